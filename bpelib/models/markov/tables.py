"""What the rows say: transition probabilities, and the long-run share of each class."""

from functools import reduce

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.models.markov.chain import Chain
from bpelib.models.markov.counts import Keys, Layout
from bpelib.models.markov.groups import POOLED
from bpelib.models.markov.labels import Codes

_LISTED_CELLS = 10**5  # a larger table lists only the contexts that were seen
_MAX_CELLS = 5 * 10**6
_MAX_HISTORIES = {1: 512, 7: 256, 365: 81}  # by the days in a cycle, since each adds to the work


def _listed(chain: Chain, order: int) -> tuple[Keys, pd.MultiIndex]:
    """Return the contexts to list, and their labels: the group, then the oldest day onwards."""
    rows = chain.rows(order)
    layout, contexts = rows.layout, rows.contexts.keys
    if layout.contexts * layout.classes <= _LISTED_CELLS:
        contexts = np.arange(layout.contexts, dtype=layout.dtype)
    if len(contexts) * layout.classes > _MAX_CELLS:
        raise ValueError(
            f"Order {order} has {len(contexts):,} contexts in the data, and a table is limited to "
            f"{_MAX_CELLS:,} cells. Ask for a lower order, or use forecast() or predict()."
        )
    digits = layout.digits(contexts)
    levels = [chain.grouping.labels, *[chain.data.classes] * order]
    names = [chain.grouping.name, *(f"t-{lag}" for lag in range(order, 0, -1))]
    first = int(chain.grouping is POOLED and order > 0)
    index = pd.MultiIndex(levels[first:], digits[first:], names=names[first:])
    ranked = np.lexsort(digits[::-1])
    return contexts[ranked], index[ranked]


def _estimate(estimate: str, parameters: Array, index: pd.Index) -> Array:
    if inputs.choice("estimate", estimate, ["mean", "mode"]) == "mode":
        parameters = parameters - 1
        failed = (parameters < 0).any(axis=1) | (parameters.sum(axis=1) == 0)
        if failed.any():
            raise ValueError(
                f"The row after {index[failed][0]} has no single mode: its density is flat, or "
                "unbounded where a count plus its Dirichlet parameter is below 1. "
                "Use estimate='mean', or fit with a concentration above 1."
            )
    return parameters / parameters.sum(axis=1, keepdims=True)


def matrix(chain: Chain, order: int, estimate: str) -> pd.DataFrame:
    contexts, index = _listed(chain, order)
    values = _estimate(estimate, chain.rows(order).parameters(contexts), index)
    index = index if index.nlevels > 1 else index.get_level_values(0)
    return pd.DataFrame(values, index=index, columns=chain.data.classes.rename("t"))


def transitions(chain: Chain, order: int, estimate: str, level: float) -> pd.DataFrame:
    contexts, index = _listed(chain, order)
    counts, own = chain.rows(order).counts(contexts), chain.rows(order).parameters(contexts)
    rest, size = own.sum(axis=1, keepdims=True) - own, own.shape[1]
    columns = {"count": counts, estimate: _estimate(estimate, own, index)}
    for name, tail in _tails(level).items():
        # One cell of a Dirichlet row is a beta variable, unless it is the only cell.
        columns[name] = np.where(rest > 0, betaincinv(own, rest, tail), 1.0)
    columns["prior_only"] = np.repeat(counts.sum(axis=1) == 0, size)
    cells = pd.MultiIndex(
        [*index.levels, chain.data.classes],
        [*(np.repeat(codes, size) for codes in index.codes), np.tile(np.arange(size), len(index))],
        names=[*index.names, "t"],
    )
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index=cells)


def _tails(level: float) -> dict[str, float]:
    tail = inputs.tail_probability(level)
    return {f"{100 * p:g}%": p for p in (tail, 1 - tail)}


def long_run(
    chain: Chain, order: int, level: float, size: int, rng: np.random.Generator
) -> pd.DataFrame:
    tails, rows = _tails(level), chain.rows(order)
    layout, cycle = rows.layout, _cycle(chain)
    limit = _MAX_HISTORIES[len(cycle)]
    if layout.histories > limit:
        raise ValueError(
            f"Order {order} has {layout.histories:,} contexts, and long_run is limited to "
            f"{limit}. Ask for a lower order, or average a long simulate()."
        )
    parameters = rows.parameters(np.arange(layout.contexts, dtype=layout.dtype))
    batches = np.array_split(np.arange(size), 1 + size * layout.histories**2 // 2**20)
    shares = np.concatenate(
        [_shares(layout, _dirichlet(parameters, len(b), rng), cycle) for b in batches]
    )
    columns = {"mean": shares.mean(axis=0), "sd": shares.std(axis=0, ddof=1)}
    columns |= {name: np.quantile(shares, tail, axis=0) for name, tail in tails.items()}
    return pd.DataFrame(columns, index=chain.data.classes)


def _cycle(chain: Chain) -> Codes:
    """Return the group of each day in one turn of the calendar."""
    length = chain.grouping.cycle
    if length is None:
        raise ValueError(
            "The long run depends on how the labels of by= will continue, which is unknown. "
            "Give them to simulate(steps, by=...) and average its paths."
        )
    return chain.grouping.on(pd.date_range("2001-01-01", periods=length), None, length)


def _dirichlet(parameters: Array, size: int, rng: np.random.Generator) -> Array:
    """Draw (size, row, class). NumPy's own method copes with parameters near zero."""
    return np.stack([rng.dirichlet(row, size) for row in parameters], axis=1)


def _shares(layout: Layout, draws: Array, cycle: Codes) -> Array:
    """Return each draw's class shares, averaged over a turn of the calendar in equilibrium."""
    size = layout.histories
    draws = draws.reshape(len(draws), layout.groups, size, layout.classes)
    history = np.arange(size)
    spells = np.split(cycle, np.flatnonzero(np.diff(cycle)) + 1)
    moves = np.zeros((layout.groups, len(draws), size, size))
    for i in range(layout.classes):
        moves[..., history, layout.advance(history, np.array(i))] += draws[..., i].swapaxes(0, 1)
    turn = reduce(np.matmul, (np.linalg.matrix_power(moves[s[0]], len(s)) for s in spells))
    # A vanishing chance of a restart keeps this solvable when some contexts are never left.
    balance = np.eye(size) - (1 - 1e-12) * turn
    state = np.linalg.solve(balance.mT, np.ones((size, 1))).mT
    total = np.zeros((len(draws), 1, layout.classes))
    for group in cycle:
        total += state @ draws[:, group]
        state = state @ moves[group]
    return total[:, 0] / total.sum(axis=2)
