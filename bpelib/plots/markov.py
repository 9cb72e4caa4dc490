"""Pictures of a Markov chain's posterior: its order, its rows and its forecast."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

_MAX_ROWS, _MAX_CLASSES = 64, 12


def orders(summary: pd.DataFrame, ax: Axes | None) -> Axes:
    """Draw the posterior of each order as a bar, and its prior as a dot."""
    ax = ax or plt.subplots()[1]
    ax.bar(summary.index, summary["posterior"], color="C0", label="posterior")
    ax.plot(summary.index, summary["prior"], "o", color="C1", label="prior", clip_on=False)
    ax.set(xlabel="order $K$", ylabel="probability", ylim=(0, 1))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend()
    return ax


def rows(transitions: pd.DataFrame, ax: Axes | None) -> Axes:
    """Draw a table of transitions as a heat map, with a row for each context."""
    classes = transitions.index.unique("t")
    contexts = transitions.index.droplevel("t")[:: len(classes)]
    if len(contexts) > _MAX_ROWS or len(classes) > _MAX_CLASSES:
        raise ValueError(
            f"{len(contexts):,} contexts by {len(classes)} classes are too many to draw (the limit "
            f"is {_MAX_ROWS} by {_MAX_CLASSES}). Ask for a lower order, or read transitions()."
        )
    days = transitions["count"].to_numpy().reshape(len(contexts), -1).sum(axis=1)
    notes = [f"n = {n:,}" if n else "prior only" for n in days]
    ax = ax or plt.subplots(figsize=(6.8, 1.4 + 0.3 * len(contexts)), layout="constrained")[1]
    sns.heatmap(
        transitions["mean"].to_numpy().reshape(len(contexts), -1),
        xticklabels=[_text(label) for label in classes],
        yticklabels=[f"{_text(c)}  ({note})" for c, note in zip(contexts, notes, strict=True)],
        vmin=0,
        vmax=1,
        cmap="mako_r",
        annot=True,
        fmt="#.2g",
        cbar_kws={"label": "posterior mean"},
        ax=ax,
    )
    ax.set(xlabel="next class", ylabel="context")
    ax.tick_params(axis="y", rotation=0)
    return ax


def forecast(table: pd.DataFrame, ax: Axes | None) -> Axes:
    """Draw the probability of each class against the day."""
    ax = ax or plt.subplots()[1]
    lines = ax.plot(table.index, table.to_numpy(), marker="o" if len(table) <= 31 else None)
    if isinstance(table.index, pd.DatetimeIndex):
        ticks = AutoDateLocator(minticks=1, maxticks=8)
        margin = pd.Timedelta(hours=13)  # left alone, one day would get an axis four years long
        ax.set_xlim(table.index[0] - margin, table.index[-1] + margin)
        ax.xaxis.set(major_locator=ticks, major_formatter=ConciseDateFormatter(ticks))
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel=table.index.name, ylabel="probability", ylim=(0, 1))
    ax.legend(lines, [_text(label) for label in table.columns], title="class")
    return ax


def _text(label: Any) -> str:
    """Return a label, or a context's labels, with no dollar sign to start mathematics."""
    parts = label if isinstance(label, tuple) else (label,)
    return ", ".join(map(str, parts)).replace("$", r"\$")
