"""The book's one colour-blind-safe theme."""

import seaborn as sns

# Okabe and Ito's palette, without its yellow, which is hard to see on white.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]


def use_theme() -> None:
    """Give all later figures the book's look. No other call changes matplotlib's settings.

    Examples
    --------
    >>> bp.plots.use_theme()
    """
    sns.set_theme(
        style="ticks",
        palette=COLOURS,
        font="DejaVu Sans",
        font_scale=0.9,
        rc={
            "figure.figsize": (6.8, 3.6),
            "figure.dpi": 110,
            "figure.constrained_layout.use": True,
            # An opaque background keeps figures legible on a dark page.
            "figure.facecolor": "white",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "lines.linewidth": 1.8,
            "image.cmap": "mako_r",
        },
    )
