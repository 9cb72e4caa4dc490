"""Transition counts, stored only for the contexts that occur, and the evidence they give.

With C classes and order K, a context is one integer written in base C: the day's group, then
yesterday's class, the class of the day before, and so on. A cell puts the predicted day's class
in front of that. Division by C forgets the oldest day and leaves sorted keys sorted, so one sort
at the highest order serves every lower order.

The evidence of an order is the product over contexts m of

    Γ(α_m) / Γ(α_m + n_m) × Π_i Γ(α_mi + n_mi) / Γ(α_mi),

where α_m and n_m are sums over the classes i. A context or cell with no count gives 1.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from bpelib.inputs import Array
from bpelib.models.markov.labels import Codes

Keys: TypeAlias = NDArray[Any]  # integers; Python's own once 64 bits are too few


class Tally(NamedTuple):
    """Distinct keys in increasing order, and how often each occurs."""

    keys: Keys
    counts: NDArray[np.int64]

    def divided(self, base: int) -> "Tally":
        """Drop each key's last digit, and add up the counts of the keys that then agree."""
        keys = self.keys // base
        last = np.flatnonzero(np.append(keys[1:] != keys[:-1], True))
        return Tally(keys[last], np.diff(np.cumsum(self.counts)[last], prepend=0))

    def look_up(self, keys: Keys) -> NDArray[np.int64]:
        """Return how often each of the given keys occurs."""
        at = np.searchsorted(self.keys[:-1], keys)
        return np.where(self.keys[at] == keys, self.counts[at], 0)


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
    alpha: Array  # one row for each history of the last few days, in key order

    @classmethod
    def count(
        cls, layout: Layout, codes: Codes, groups: Codes, alpha: Array
    ) -> tuple["Rows", NDArray[np.bool_]]:
        """Count every window without a gap. Also mark the days, after the first K, that count."""
        contexts, complete = layout.keys(codes, groups)
        today = codes[layout.order :]
        complete &= today >= 0
        contexts = contexts[complete]
        cells = today[complete].astype(layout.dtype) * layout.contexts + contexts
        tallies = (Tally(*np.unique(keys, return_counts=True)) for keys in (cells, contexts))
        return cls(layout, next(tallies), next(tallies), _shortened(alpha, layout)), complete

    def lowered(self) -> "Rows":
        """Return the rows of the order below, counted on the same days."""
        base = self.layout.classes
        layout = Layout(base, self.layout.groups, self.layout.order - 1)
        cells, contexts = self.cells.divided(base), self.contexts.divided(base)
        return Rows(layout, cells, contexts, _shortened(self.alpha, layout))

    def counts(self, contexts: Keys) -> NDArray[np.int64]:
        """Return n_mi, with a row for each of the given contexts."""
        classes = np.arange(self.layout.classes).astype(self.layout.dtype)
        return self.cells.look_up(classes * self.layout.contexts + contexts[:, None])

    def parameters(self, contexts: Keys) -> Array:
        """Return n_mi + α_mi, with a row for each of the given contexts."""
        return self.counts(contexts) + self.alpha[self._prior_row(contexts)]

    def _prior_row(self, keys: Keys) -> Any:
        if len(self.alpha) == 1:
            return 0
        older_days = self.layout.histories // len(self.alpha)
        return (keys // older_days % len(self.alpha)).astype(np.intp)

    def log_evidence(self) -> float:
        today = (self.cells.keys // self.layout.contexts).astype(np.intp)
        cell = self._prior_row(self.cells.keys) * self.layout.classes + today
        row = np.broadcast_to(self._prior_row(self.contexts.keys), self.contexts.keys.shape)
        return _log_rising(self.alpha.ravel(), cell, self.cells.counts) - _log_rising(
            self.alpha.sum(axis=1), row, self.contexts.counts
        )

    def log_likelihood(self) -> float:
        """Return the maximum, Σ n_mi log(n_mi / n_m)."""
        cells, contexts = self.cells.counts, self.contexts.counts
        return float(cells @ np.log(cells) - contexts @ np.log(contexts))


def _shortened(alpha: Array, layout: Layout) -> Array:
    """Average a prior table over the days that lie beyond the order."""
    return alpha.reshape(min(len(alpha), layout.histories), -1, layout.classes).mean(axis=1)


def _log_rising(alpha: Array, which: Codes, counts: NDArray[np.int64]) -> float:
    """Return Σ log Γ(α + n) / Γ(α), where ``which`` picks the α of each count."""
    # The first factor is α. At a high order most counts are 1, and have no other.
    first = np.bincount(which, minlength=len(alpha)) @ np.log(alpha)
    more = np.flatnonzero(counts > 1)
    which, counts = which[more], counts[more]
    return float(first + (gammaln(alpha[which] + counts) - gammaln(alpha + 1)[which]).sum())
