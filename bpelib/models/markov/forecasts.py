"""Forecasts, simulations and one-step predictions, labelled by day and by class."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bpelib import inputs
from bpelib.models.markov import record
from bpelib.models.markov.chain import Chain
from bpelib.models.markov.labels import Codes
from bpelib.models.markov.paths import Paths

Weights = dict[int, float]  # the probability of each order in use


@dataclass(frozen=True)
class Outlook:
    """The end of a history, from its last days without a gap, and the days to forecast."""

    chain: Chain
    codes: Codes  # -1 for a missing day, and for each day ahead
    groups: Codes
    future: pd.Index

    def paths(self, order: int) -> tuple[Paths, Codes, Codes]:
        """Return where an order's paths start, and the groups and classes of the later days."""
        start = _last_full_context(self.codes[: -len(self.future)], order)
        paths = Paths.start(self.chain.rows(order), self.codes[start - order : start])
        return paths, self.groups[start:], self.codes[start:]


def outlook(chain: Chain, steps: int, history: Any, by: Any, order: int) -> Outlook:
    """Gather what a forecast of at most the given order needs, and say what it lacks."""
    steps = inputs.whole("steps", steps, at_least=1)
    past = chain.data if history is None else record.read("history", history, chain.data.classes)
    if len(past.calendars) > 1:
        raise ValueError("There are several sequences. Say which to continue with history=.")
    start = _last_full_context(past.codes, order)
    days = _extended(past.calendars[0], start, steps)
    groups = chain.grouping.on(days, by, steps)
    _warn_of_gaps(past, start)
    _warn_of_empty_groups(chain, groups)
    return Outlook(
        chain,
        np.concatenate([past.codes[start - order :], np.full(steps, -1)]),
        np.concatenate([np.full(order, -1), groups]),
        days[-steps:] if past.dated else pd.RangeIndex(1, steps + 1, name="step"),
    )


def _last_full_context(codes: Codes, order: int) -> int:
    """Return the position just after the last run of ``order`` observed days."""
    gaps = np.flatnonzero(np.concatenate([[True], codes < 0, [True]])) - 1
    ends = gaps[1:][np.diff(gaps) > order]
    if ends.size == 0:
        raise ValueError(
            f"history needs {order} observed day(s) in a row for a chain of order {order}. "
            "Give a longer history, or a lower order=."
        )
    return int(ends[-1])


def _extended(days: pd.Index, start: int, steps: int) -> pd.Index:
    if not isinstance(days, pd.DatetimeIndex):
        return pd.RangeIndex(start, len(days) + steps)
    first = days[0] + pd.Timedelta(start, "D")
    return pd.date_range(first, periods=len(days) - start + steps, name="date", unit=days.unit)


def _warn_of_gaps(past: record.Record, start: int) -> None:
    missing = int((past.codes[start:] < 0).sum())
    if missing:
        day = past.calendars[0][start].date() if past.dated else f"position {start}"
        warnings.warn(
            f"The history lacks {missing} of its last days, from {day}. "
            "The forecast steps through the gap, and starts after the history's last row.",
            stacklevel=4,
        )


def _warn_of_empty_groups(chain: Chain, groups: Codes) -> None:
    empty = np.setdiff1d(groups, chain.rows(0).contexts.keys)
    if empty.size:
        warnings.warn(
            f"The data have no day in {chain.grouping.labels[empty].tolist()}, "
            "so the forecast for such days comes from the prior alone.",
            stacklevel=4,
        )


def forecast(ahead: Outlook, weights: Weights) -> pd.DataFrame:
    steps = len(ahead.future)
    total, exact_steps = np.zeros((steps, len(ahead.chain.data.classes))), steps
    for order, weight in weights.items():
        paths, groups, known = ahead.paths(order)
        shares, exact_days = paths.follow(groups, known)
        total += weight * shares[-steps:]
        exact_steps = min(exact_steps, max(0, exact_days - (len(known) - steps)))
    table = pd.DataFrame(total, index=ahead.future, columns=ahead.chain.data.classes)
    table.attrs["exact_steps"] = exact_steps
    if exact_steps < steps:  # attrs are not displayed, but this name is
        return table.rename_axis(columns=f"approximate from step {exact_steps + 1}")
    return table


def simulate(ahead: Outlook, weights: Weights, size: int, rng: np.random.Generator) -> Codes:
    """Return class codes as (day, path). Each path draws its order, then its classes."""
    steps = len(ahead.future)
    orders = rng.choice(list(weights), size, p=list(weights.values()))
    drawn = np.empty((steps, size), dtype=np.int16)
    for order in np.unique(orders).tolist():
        paths, groups, known = ahead.paths(order)
        paths.follow(groups[:-steps], known[:-steps])
        drawn[:, orders == order] = paths.draw(groups[-steps:], (orders == order).sum(), rng)
    return drawn


def predict(chain: Chain, states: Any, by: Any, weights: Weights) -> pd.DataFrame:
    data = record.read("states", states, chain.data.classes)
    if len(data.calendars) > 1:
        raise ValueError("predict takes one sequence at a time.")
    groups = chain.grouping.codes(data, by)
    total = np.zeros((len(data.codes), len(data.classes)))
    covered = np.zeros((len(data.codes), 1))
    for order, weight in weights.items():
        rows = chain.rows(order)
        contexts, complete = rows.layout.keys(data.codes, groups)
        urns = rows.parameters(contexts[complete])
        days = order + np.flatnonzero(complete)
        total[days] += weight * urns / urns.sum(axis=1, keepdims=True)
        covered[days] += weight
    # Just after a gap the higher orders have no context. The others stand in if they carry
    # most of the posterior; an improbable order must not answer alone.
    total /= np.where(covered > 0.5, covered, np.nan)
    undated_series = isinstance(data.given[0], pd.Series) and not data.dated
    index = data.given[0].index if undated_series else data.calendars[0]
    return pd.DataFrame(total, index=index, columns=data.classes)
