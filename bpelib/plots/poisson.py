"""Pictures of a rate over time, and of the dates at which it may have changed."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bpelib.inputs import Array
from bpelib.plots.laws import axis_label

_OBSERVED = "observed"


def plot_rate(curve: pd.DataFrame, observed: Array, *, ax: Axes | None, **style: Any) -> Axes:
    """Draw a rate in its band, over the observed rates unless the axes already show them."""
    ax = ax or plt.subplots()[1]
    times = _times(curve.index, ax)
    if not any(line.get_gid() == _OBSERVED for line in ax.lines):
        ax.plot(times, observed, ".", color="0.45", markersize=4, gid=_OBSERVED)
    (line,) = ax.plot(times, curve["mean"].to_numpy(), **style)
    ax.fill_between(times, curve["lower"], curve["upper"], color=line.get_color(), alpha=0.2, lw=0)
    ax.set_ylabel("events per unit of exposure")
    return ax


def plot_locations(locations: pd.Series, *, ax: Axes | None, **style: Any) -> Axes:
    """Draw a stem at each period, as tall as the probability that it opens a new regime."""
    ax = ax or plt.subplots()[1]
    style = {"color": "C1", "linewidth": np.clip(300 / locations.size, 1, 8), **style}
    stems = ax.vlines(_times(locations.index, ax), 0, locations.to_numpy(), **style)
    stems.sticky_edges.y.append(0)
    ax.autoscale_view()
    ax.set_ylabel("probability\nof a change")
    return ax


def stacked_axes(ax: Any) -> Any:
    """Return the given pair of axes, or a new tall one above a short one."""
    if ax is None:
        width, height = plt.rcParams["figure.figsize"]
        options: Any = {"height_ratios": [2, 1], "sharex": True, "layout": "constrained"}
        return plt.subplots(2, figsize=(width, 1.25 * height), **options)[1]
    if np.size(ax) != 2:
        raise ValueError("ax must hold two axes. For one, use plot_rate or plot_locations.")
    return ax


def _times(labels: pd.Index, ax: Axes) -> np.ndarray:
    """Name the time axis, and return the labels in a form that matplotlib can place."""
    ax.set_xlabel(axis_label("period" if labels.name is None else labels.name))
    if isinstance(labels, pd.PeriodIndex):
        return labels.to_timestamp().to_numpy()
    if isinstance(labels, pd.DatetimeIndex):
        return labels.tz_localize(None).to_numpy()
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return labels.to_numpy(dtype=float)
