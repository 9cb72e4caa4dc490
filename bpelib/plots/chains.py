"""Trace and pair plots of a sampler's draws."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.plots.laws import axis_label


def trace(draws: Array, names: tuple[str, ...], *, chains: int, ax: Any) -> Any:
    """Draw ``chains`` paths for each parameter, and return the axes."""
    chains = min(inputs.whole("chains", chains, at_least=1), len(draws))
    if ax is None:
        size = (6.8, 0.8 + 1.3 * len(names))
        _, ax = plt.subplots(len(names), sharex=True, figsize=size, layout="constrained")
    panels = _panels(ax, len(names))
    for panel, name, paths in zip(panels, names, np.moveaxis(draws, -1, 0), strict=True):
        # Spread the choice from the lowest chain to the highest, so that a stray one is seen.
        ranks = np.linspace(0, len(paths) - 1, chains).round().astype(int)
        shown = np.sort(np.argsort(paths.mean(axis=1))[ranks])
        panel.plot(paths[shown].T, linewidth=0.7, alpha=0.85)
        panel.set_ylabel(axis_label(name))
    panels[-1].set_xlabel("draw")
    return ax


def pairs(draws: pd.DataFrame, *, ax: Any) -> Any:
    """Draw histograms on the diagonal and up to 2,000 points below it, and return the axes."""
    count = draws.shape[1]
    if ax is None:
        side = min(7.5, 1.5 + 1.6 * count)
        _, ax = plt.subplots(count, count, sharex="col", figsize=(side, side), layout="constrained")
    points = draws.to_numpy()[:: -(-len(draws) // 2000)]
    for (row, column), panel in np.ndenumerate(_panels(ax, count**2).reshape(count, count)):
        if column > row:
            panel.set_visible(False)
        elif column == row:
            sns.histplot(x=draws.iloc[:, row].to_numpy(), bins=40, element="step", ax=panel)
            panel.set_yticks([])
        else:
            sns.scatterplot(x=points[:, column], y=points[:, row], s=5, alpha=0.4, lw=0, ax=panel)
        panel.locator_params(axis="x", nbins=3)
        panel.set_xlabel(axis_label(draws.columns[column]) if row == count - 1 else "")
        panel.set_ylabel(axis_label(draws.columns[row]) if column == 0 else "")
    return ax


def _panels(ax: Any, count: int) -> Any:
    panels = np.ravel(ax)
    if len(panels) != count:
        raise ValueError(f"ax must hold {count} axes, as from plt.subplots, not {len(panels)}.")
    return panels
