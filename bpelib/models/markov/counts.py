"""Transition counts, stored only for the contexts that occur, and the evidence they give.

With C classes and order K, a context is one integer written in base C: the day's group, then
yesterday's class, the class of the day before, and so on. A cell puts the predicted day's class
in front of that. Division by C forgets the oldest day and leaves sorted keys sorted, so one sort
at the highest order serves every lower order.

The evidence of an order is the product over contexts m of

    Γ(α_m) / Γ(α_m + n_m) × Π_i Γ(α_mi + n_mi) / Γ(α_mi),

where α_m and n_m are sums over the classes i. A context or cell with no count gives 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, gammaln

from bpelib.inputs import Array
from bpelib.models.markov.labels import Codes
from bpelib.models.markov.prior import RowPrior

Keys: TypeAlias = NDArray[Any]  # integers; Python's own once 64 bits are too few

_BLOCK = 2**16  # keys that are handled at once, so that the arithmetic stays in the cache


class Tally(NamedTuple):
    """Distinct keys in increasing order, and the running total of their counts, from 0."""

    keys: Keys
    totals: Keys

    @classmethod
    def of(cls, keys: Keys) -> "Tally":
        """Count the keys, which are sorted in place."""
        keys.sort()
        return cls(keys, np.arange(len(keys) + 1, dtype=np.min_scalar_type(len(keys)))).merged()

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.diff(self.totals).astype(np.int64)

    def merged(self) -> "Tally":
        """Add up the counts of neighbouring keys that agree."""
        edges = np.flatnonzero(np.concatenate([[True], self.keys[1:] != self.keys[:-1], [True]]))
        return Tally(self.keys[edges[:-1]], self.totals[edges])

    def divided(self, base: int) -> "Tally":
        """Drop each key's last digit."""
        return Tally(self.keys // base, self.totals).merged()

    def look_up(self, keys: Keys) -> NDArray[np.int64]:
        """Return how often each of the given keys occurs."""
        at = np.searchsorted(self.keys[:-1], keys)
        return (self.totals[at + 1] - self.totals[at]).astype(np.int64) * (self.keys[at] == keys)

    def alike(self, kind: Callable[[Keys], Codes]) -> tuple[Codes, Codes, Codes]:
        """List pairs of a kind of key and a count, and how many keys have that pair."""
        base, parts = int(self.totals[-1]) + 1, []
        for at in range(0, len(self.keys), _BLOCK):
            block = Tally(self.keys[at : at + _BLOCK], self.totals[at : at + _BLOCK + 1])
            pairs = Tally.of(kind(block.keys) * base + block.counts)
            parts.append([*np.divmod(pairs.keys, base), pairs.counts])
        kinds, counts, times = np.hstack(parts)
        return kinds, counts, times


@dataclass(frozen=True)
class Layout:
    """The arithmetic of keys at one order."""

    classes: int
    groups: int
    order: int

    @property
    def histories(self) -> int:
        return self.classes**self.order

    @property
    def contexts(self) -> int:
        return self.groups * self.histories

    @property
    def dtype(self) -> np.dtype:
        return np.promote_types(np.int32, np.min_scalar_type(-2 * self.classes * self.contexts))

    def keys(self, codes: Codes, groups: Codes) -> tuple[Keys, NDArray[np.bool_]]:
        """Return the context of each day after the first K, and whether it is free of gaps."""
        keys = groups[self.order :].astype(self.dtype)
        complete = keys >= 0
        for lag in range(1, self.order + 1):
            earlier = codes[self.order - lag :][: len(keys)]
            keys *= self.classes
            keys += earlier
            complete &= earlier >= 0
        return keys, complete

    def advance(self, history: Keys, today: Codes) -> Keys:
        """Return the key of the last K days once today's class is known."""
        return (today.astype(self.dtype) * self.histories + history) // self.classes

    def repeats(self, cells: Keys) -> Codes:
        """Count the days of each cell's context that have the predicted day's class."""
        today, found = cells // self.contexts, np.zeros(cells.shape, dtype=np.int8)
        for _ in range(self.order):
            rest = cells // self.classes
            found += cells - rest * self.classes == today  # several times faster than %
            cells = rest
        return found

    def digits(self, contexts: Keys) -> list[Codes]:
        """Return the group of each context, then its classes from the oldest day on."""
        days = [contexts // self.classes**age % self.classes for age in range(self.order)]
        return [digit.astype(np.intp) for digit in [contexts // self.histories, *days]]


@dataclass(frozen=True)
class Rows:
    """The Dirichlet posterior of every row at one order."""

    layout: Layout
    cells: Tally
    contexts: Tally
    prior: RowPrior

    @classmethod
    def count(
        cls, layout: Layout, codes: Codes, groups: Codes, prior: RowPrior
    ) -> tuple["Rows", NDArray[np.bool_]]:
        """Count every window without a gap. Also mark the days, after the first K, that count."""
        contexts, complete = layout.keys(codes, groups)
        today = codes[layout.order :]
        complete &= today >= 0
        contexts = contexts[complete]
        cells = Tally.of(today[complete].astype(layout.dtype) * layout.contexts + contexts)
        return cls(layout, cells, Tally.of(contexts), prior.at(layout.order)), complete

    def lowered(self) -> "Rows":
        """Return the rows of the order below, counted on the same days."""
        base = self.layout.classes
        layout = Layout(base, self.layout.groups, self.layout.order - 1)
        cells, contexts = self.cells.divided(base), self.contexts.divided(base)
        return Rows(layout, cells, contexts, self.prior.at(layout.order))

    def counts(self, contexts: Keys) -> NDArray[np.int64]:
        """Return n_mi, with a row for each of the given contexts."""
        return self.cells.look_up(self._cells_of(contexts))

    def parameters(self, contexts: Keys) -> Array:
        """Return n_mi + α_mi, with a row for each of the given contexts."""
        distinct, where = np.unique(contexts, return_inverse=True)
        cells = self._cells_of(distinct)
        return (self.cells.look_up(cells) + self._alpha(self._kind(cells)))[where]

    def scores(self) -> tuple[float, float]:
        """Return the log evidence, and the maximised log-likelihood Σ n_mi log(n_mi / n_m)."""
        kinds, counts, times = self.cells.alike(self._kind)
        above = _terms(self._alpha(kinds), counts) @ times
        rows, counts, times = self.contexts.alike(self._prior_row)
        below = _terms(self.prior.table.sum(axis=1)[rows] + self.prior.lean, counts) @ times
        evidence, likelihood = above - below
        return evidence, likelihood

    def _cells_of(self, contexts: Keys) -> Keys:
        classes = np.arange(self.layout.classes).astype(self.layout.dtype)
        return classes * self.layout.contexts + contexts[:, None]

    def _prior_row(self, keys: Keys) -> Any:
        size = len(self.prior.table)
        return (keys // (self.layout.histories // size) % size).astype(np.int64) if size > 1 else 0

    def _kind(self, cells: Keys) -> Codes:
        """Number the cells by all that α depends on: a place in the table, and the repeats."""
        layout = self.layout
        today = (cells // layout.contexts).astype(np.int64)
        place = self._prior_row(cells) * layout.classes + today
        return place * (layout.order + 1) + (layout.repeats(cells) if self.prior.lean else 0)

    def _alpha(self, kinds: Codes) -> Array:
        place, repeats = np.divmod(kinds, self.layout.order + 1)
        return self.prior.table.flat[place] + self.prior.lean * repeats / max(self.layout.order, 1)


def _terms(alpha: Array, counts: Codes) -> Array:
    """Return each count's part in the log evidence, and in the maximised log-likelihood."""
    log_rising = gammaln(counts) - betaln(alpha, counts)  # log Γ(α + n) / Γ(α), even for a huge α
    return np.array([log_rising, counts * np.log(counts)])
