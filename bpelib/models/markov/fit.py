"""Fit a Markov chain of unknown order.

Given the order K, the row of each context m has a Dirichlet(α_m) prior and so a
Dirichlet(n_m + α_m) posterior. The order has a Poisson(λ) prior on 0..K_max, so

    Pr(K | data) ∝ evidence(K) × λ^K / K!.

Every order is scored on the same days: those with K_max observed days before them.
"""

from typing import Any

from bpelib import inputs
from bpelib.models.markov import groups, prior, record
from bpelib.models.markov.chain import Chain
from bpelib.models.markov.posterior import MarkovPosterior

MAX_ORDER = 100
_PER_CELL = 5


def fit_markov(
    states: Any,
    *,
    max_order: int | None = None,
    concentration: Any = None,
    order_rate: float = 1,
    by: Any = None,
) -> MarkovPosterior:
    """Return the exact posterior of a Markov chain's order and transition probabilities.

    Parameters
    ----------
    states : sequence of labels, or a list or dict of such sequences
        The result of `classify`, or any labels. No transition crosses a gap, which is a
        missing label or, in a Series indexed by date, an absent date. The categories of a
        categorical are all classes, seen or not.
    max_order : int, optional
        The largest order considered, at most 100. By default, the largest that leaves five
        transitions per cell and, despite gaps, half of the transitions, whatever ``by`` is.
    concentration : float, sequence or table, optional
        The Dirichlet parameters: one number (1 is the textbook prior), one per class, or a
        table with a row per context of some order, oldest day first. Higher orders use the
        table's row for their latest days, and lower orders average its rows. By default they
        are the overall class shares times the number of classes, which invents no rare events,
        plus 1 shared among the classes of the context's own days.
    order_rate : float
        The mean of the Poisson prior on the order, before it is cut off at ``max_order``.
    by : {"season", "month", "weekend"}, labels, or a function of dates, optional
        Gives each group of predicted days its own rows. Labels come one for each day, or as
        a Series indexed by date, which may reach into the future.

    Examples
    --------
    >>> ozone = bp.classify(bp.datasets.chicago_air().ozone_ppb, [20, 35])
    >>> bp.fit_markov(ozone).order, bp.fit_markov(ozone, by="season").order
    (3, 1)
    """
    data = record.read("states", states)
    max_order = _max_order(max_order, data)
    rate = inputs.number("order_rate", order_rate, above=0)
    rows, description = prior.dirichlet(concentration, data)
    chain = Chain(data, *groups.read(by, data), rows)
    return MarkovPosterior(chain, max_order, rate, description)


def _max_order(asked: Any, data: record.Record) -> int:
    order = _supported_order(data) if asked is None else inputs.whole("max_order", asked)
    if order > MAX_ORDER:
        raise ValueError(f"max_order must be at most {MAX_ORDER}, not {order}.")
    if data.windows(0) == 0:
        raise ValueError("states has only missing values. Give at least one label.")
    if asked is None and data.windows(1) == 0 and data.windows(0) > 1:
        raise ValueError(
            "states never has two days in a row, so it holds no transition. If it is weekly or "
            "monthly and each value follows the last, pass states.to_numpy()."
        )
    if data.windows(order) == 0:
        raise ValueError(
            f"max_order={order} needs {order + 1} observed days in a row, and states never has "
            "that many. Lower max_order, or leave it out."
        )
    return order


def _supported_order(data: record.Record) -> int:
    """Return the largest order that the data can support: a higher one can win on noise."""
    base, order = max(len(data.classes), 2), 0
    while data.windows(order + 1) >= max(_PER_CELL * base ** (order + 2), data.windows(1) / 2):
        order += 1
    return order
