"""A figure with a slider, for notebooks and static pages alike.

Every frame is drawn in advance and embedded as a picture, so moving the slider needs no kernel
and no server. The markup has no ids, so any number of sliders can share a page.
"""

import base64
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from numbers import Integral, Real
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

_MAX_FRAMES = 50
_SHARPNESS = 1.5  # picture pixels per screen pixel
_ON_INPUT = (
    "const box = this.closest('.bp-slider'), frames = box.querySelectorAll('img');"
    "frames.forEach((frame, i) => frame.style.display = i == this.value ? 'block' : 'none');"
    "const text = frames[this.value].dataset.value;"
    "box.querySelector('b').textContent = text; this.setAttribute('aria-valuetext', text)"
)
# JupyterLab strips scripts and <noscript> tags from a notebook that it does not yet trust, so
# this hint appears exactly when the slider cannot move.
_HINT = "<noscript><small>To move the slider, run this cell or allow scripts.</small></noscript>"


@dataclass(frozen=True, repr=False)
class Slider:
    """What :func:`slider` returns. A notebook displays it; ``html`` can go into any web page."""

    description: str
    html: str

    def __repr__(self) -> str:
        return self.description

    def _repr_html_(self) -> str:
        return self.html


def slider(
    draw: Callable[[Any], Figure],
    values: Iterable[Any],
    *,
    label: str,
    alt: str | Callable[[Any], str],
) -> Slider:
    """Draw one figure for each value, and show them behind a slider that starts at the first.

    Parameters
    ----------
    draw
        Takes a value and returns a matplotlib Figure, which is then closed. Fix the axis limits,
        so that only what depends on the value moves.
    values
        From 2 to 50 numbers or names. Each frame adds about 25 kB to the notebook.
    label
        What the slider moves, as plain text.
    alt
        What the figure shows, for readers who cannot see it: one text for all frames, or a
        function of the value. Each frame's text begins with the label and its value.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> def draw(rate):
    ...     fig, ax = plt.subplots()
    ...     t = np.linspace(0, 3)
    ...     ax.plot(t, rate * np.exp(-rate * t))
    ...     ax.set_ylim(0, 4)
    ...     return fig
    >>> bp.plots.slider(draw, [0.5, 1, 4], label="rate", alt="An exponential density.")
    Slider over rate: 0.5, 1, 4
    """
    values = list(values)
    if not 2 <= len(values) <= _MAX_FRAMES:
        raise ValueError(f"values must hold 2 to {_MAX_FRAMES} values, not {len(values):,}.")
    _require_text("label", label)
    texts = [_text(value) for value in values]
    frames: list[str] = []
    for value, text in zip(values, texts, strict=True):
        description = _require_text("alt", alt(value) if callable(alt) else alt)
        picture, width = _picture(draw(value))
        display = "none" if frames else "block"
        frames.append(
            f'<img alt="{escape(f"{label} = {text}. {description}")}" data-value="{escape(text)}" '
            f'width="{width}" style="display:{display};max-width:100%" '
            f'src="data:image/webp;base64,{picture}">'
        )
    parts = [*frames, _control(label, texts), _HINT]
    # The two "ignore" classes stop MathJax from reading a label with dollar signs as maths.
    html = "\n".join(['<div class="bp-slider tex2jax_ignore mathjax_ignore">', *parts, "</div>"])
    return Slider(f"Slider over {label}: {', '.join(texts)}", html)


def _require_text(name: str, text: Any) -> str:
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"{name} must be some text, not {text!r}.")
    return text


def _text(value: Any) -> str:
    if isinstance(value, Integral):
        return f"{int(value):,}"
    return f"{float(value):,g}" if isinstance(value, Real) else str(value)


def _picture(figure: Figure) -> tuple[str, int]:
    """Close the figure, and return it as base64 WebP with its width on the screen."""
    if not isinstance(figure, Figure):
        raise ValueError(
            f"draw must return a matplotlib Figure, not {type(figure).__name__}. "
            "End it with `return fig` or `return ax.figure`."
        )
    plt.close(figure)
    file = io.BytesIO()
    # Lossless WebP is a third of the size of PNG.
    figure.savefig(file, format="webp", dpi=_SHARPNESS * figure.dpi, pil_kwargs={"lossless": True})
    return base64.b64encode(file.getvalue()).decode(), round(figure.get_figwidth() * figure.dpi)


def _control(label: str, texts: list[str]) -> str:
    first = escape(texts[0])
    return (
        '<label style="display:block;margin-top:8px">'
        f'<input type="range" min="0" max="{len(texts) - 1}" value="0" autocomplete="off" '
        f'aria-label="{escape(label)}" aria-valuetext="{first}" oninput="{escape(_ON_INPUT)}" '
        "data-lm-suppress-shortcuts "  # or JupyterLab takes the arrow keys for itself
        'style="width:320px;max-width:100%;vertical-align:middle;margin-right:12px"> '
        f"<span>{escape(label)} = <b>{first}</b></span></label>"
    )
