"""Pictures of one-dimensional laws."""

import re
from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from bpelib.marginals import Discrete, Draws


def plot_law(law: Any, *, level: float | None, ax: Axes | None, **style: Any) -> Axes:
    """Draw a density, a histogram of draws or the probabilities of counts, shading the interval."""
    ax = ax or plt.subplots()[1]
    counts = isinstance(law, Discrete) and not isinstance(law, Draws)
    if isinstance(law, Discrete):
        x, height = _bars(law, counts)
        style = {"drawstyle": "steps-mid", **style}
    else:
        x = _grid(law, level)
        height = law.pdf(x)
    (line,) = ax.plot(x, height, **style)
    if level is not None:
        lower, upper = law.interval(level)
        step: Any = "mid" if isinstance(law, Discrete) else None
        inside = (lower <= x) & (x <= upper)
        ax.fill_between(x, height, where=inside, step=step, color=line.get_color(), alpha=0.2, lw=0)
    ax.set_ylabel("probability" if counts else "density")
    # Unlike set_ylim, this leaves the top free to grow when another law joins the axes.
    line.sticky_edges.y.append(0)
    ax.update_datalim([(x[0], 0)])
    ax.autoscale_view()
    return ax


def _grid(law: Any, level: float | None) -> np.ndarray:
    first, low, middle, high, last = np.minimum(law.ppf([0.0005, 0.1, 0.5, 0.9, 0.9995]), 1e300)
    # A heavy tail would squeeze the bulk into a corner. A spike at zero has no bulk to keep.
    if abs(middle) > 1e-6 * abs(high) or (law.tails and law.tails.power < 1):
        last = min(last, high + 3 * (high - low), middle + 30 * (middle - first))
    marks = [] if level is None else [end for end in law.interval(level) if first < end < last]
    grid = np.union1d(np.linspace(first, last, 200), marks)
    infinite_at_zero = law.tails is not None and law.tails.at_zero < 1
    return grid[grid >= last / 400] if infinite_at_zero else grid


def _bars(law: Discrete, counts: bool) -> tuple[np.ndarray, np.ndarray]:
    first, last = law.ppf([0.0005, 0.9995])
    if counts:
        x = np.unique(law.values[(first <= law.values) & (law.values <= last)])
        return x, law.pmf(x)
    tally, edges = np.histogram(law.values, bins=50, range=(first, last))
    return (edges[:-1] + edges[1:]) / 2, tally / (law.values.size * np.diff(edges))


def plot_marginals(laws: Mapping[str, Any], *, level: float | None, ax: Any, **style: Any) -> Any:
    """Draw each law on its own axes, and return one axes or an array of them."""
    if ax is None:
        width, height = plt.rcParams["figure.figsize"]
        size = (width, height if len(laws) == 1 else 0.72 * height)
        ax = plt.subplots(1, len(laws), figsize=size, layout="constrained")[1]
    if np.size(ax) != len(laws):
        raise ValueError(f"ax must hold one axes for each of {list(laws)}, or name fewer of them.")
    for axes, (name, law) in zip(np.ravel(ax), laws.items(), strict=True):
        plot_law(law, level=level, ax=axes, **style).set_xlabel(axis_label(name))
        if len(laws) > 1:
            axes.locator_params(axis="x", nbins=3)
    return ax


def axis_label(name: object) -> str:
    """Return theta3 as a symbol, and any other name as plain text."""
    match = re.fullmatch(r"theta(\d*)", str(name))
    return rf"$\theta_{{{match[1]}}}$" if match else str(name).replace("$", r"\$")
