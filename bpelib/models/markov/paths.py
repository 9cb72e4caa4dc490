"""Future paths of a chain whose rows are uncertain.

Integrating out a Dirichlet row leaves an urn: after context m the next class is i with
probability ∝ n_mi + α_mi + (the path's own earlier steps from m to i). So a forecast is a sum
over paths, and no power of the mean matrix. While the paths are few, all are followed and the
sum is exact. After that an evenly spaced selection stands for them (quasi-Monte Carlo), and the
result is still the same in every run.
"""

from dataclasses import dataclass

import numpy as np

from bpelib.inputs import Array
from bpelib.models.markov.counts import Keys, Rows
from bpelib.models.markov.labels import Codes

_EXACT_PATHS = 2**16
_EXACT_CELLS = 2**20  # paths times classes, which sets the memory
_KEPT_PATHS = 2**14
_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over (0, 1)


@dataclass
class Paths:
    """Weighted paths, each with the contexts that it has left and the classes that it chose."""

    rows: Rows
    history: Keys  # (path,): the key of the last K days
    weight: Array  # (path,)
    visited: Keys  # (path, slot): contexts, then -1 for the free slots
    chosen: Codes  # (path, slot, class)
    exact: bool = True

    @classmethod
    def start(cls, rows: Rows, last_days: Codes) -> "Paths":
        """Return the one path that ends in the given K classes."""
        layout = rows.layout
        history, _ = layout.keys(last_days, np.zeros(layout.order + 1, dtype=np.int8))
        free = np.full((1, 1), -1, dtype=layout.dtype)
        return cls(rows, history, np.ones(1), free, np.zeros((1, 1, layout.classes), np.int32))

    def look_ahead(self, group: int) -> tuple[Array, Codes]:
        """Return each path's probabilities for the next day, and the slot of the row it uses."""
        contexts = self.history + int(group) * self.rows.layout.histories
        if (self.visited[:, -1] >= 0).any():
            self.visited = np.hstack([self.visited, np.full_like(self.visited[:, :1], -1)])
            self.chosen = np.hstack([self.chosen, np.zeros_like(self.chosen[:, :1])])
        slots = ((self.visited == contexts[:, None]) | (self.visited < 0)).argmax(axis=1)
        each = np.arange(len(slots))
        self.visited[each, slots] = contexts
        urns = self.rows.parameters(contexts) + self.chosen[each, slots]
        return urns / urns.sum(axis=1, keepdims=True), slots

    def extend(self, slots: Codes, today: Codes) -> None:
        """Add one day to each path."""
        self.chosen[np.arange(len(slots)), slots, today] += 1
        self.history = self.rows.layout.advance(self.history, today)

    def keep(self, parents: Codes, weight: Array) -> None:
        """Replace the paths by copies of some of them."""
        self.history, self.weight = self.history[parents], weight / weight.sum()
        self.visited, self.chosen = self.visited[parents], self.chosen[parents]

    def follow(self, groups: Codes, known: Codes) -> tuple[Array, int]:
        """Follow the paths through days whose class is known, or -1 if it is open.

        Return each day's class probabilities, and the number of days for which they are exact.
        """
        shares, exact_days = np.empty((len(known), self.rows.layout.classes)), 0
        for day, (group, seen) in enumerate(zip(groups, known, strict=True)):
            chances, slots = self.look_ahead(group)
            shares[day] = self.weight @ chances
            exact_days += self.exact
            if seen >= 0:
                self.weight *= chances[:, seen] / shares[day, seen]
                self.extend(slots, np.full(len(slots), seen))
            elif self.exact:
                self._branch(chances, slots)
            else:
                # Paths in like contexts get evenly spread numbers, which beats random ones.
                uniform = np.empty(len(slots))
                spread = (np.arange(len(slots)) * _GOLDEN + day * 2**0.5) % 1
                uniform[np.argsort(self.history, kind="stable")] = spread
                self.extend(slots, _pick(chances, uniform))
        return shares, exact_days

    def _branch(self, chances: Array, slots: Codes) -> None:
        """Give each path every next class or, if that is too many, keep evenly spaced children."""
        weight = (chances.T * self.weight).ravel()
        children = np.arange(len(weight))
        if len(weight) > min(_EXACT_PATHS, _EXACT_CELLS // chances.shape[1]):
            self.exact = False
            quantiles = (np.arange(_KEPT_PATHS) + 0.5) / _KEPT_PATHS
            children = np.searchsorted(np.cumsum(weight), quantiles * weight.sum())
            weight = np.ones(_KEPT_PATHS)
        today, parents = np.divmod(children, len(slots))
        self.keep(parents, weight)
        self.extend(slots[parents], today)

    def draw(self, groups: Codes, size: int, rng: np.random.Generator) -> Codes:
        """Continue ``size`` random paths, and return their classes as (day, path)."""
        self.keep(rng.choice(len(self.weight), size, p=self.weight), np.ones(size))
        drawn = np.empty((len(groups), size), dtype=np.int16)
        for day, group in enumerate(groups):
            chances, slots = self.look_ahead(group)
            drawn[day] = _pick(chances, rng.random(size))
            self.extend(slots, drawn[day])
        return drawn


def _pick(chances: Array, uniform: Array) -> Codes:
    """Turn one number in [0, 1) for each row of probabilities into a class."""
    return (chances[:, :-1].cumsum(axis=1) <= uniform[:, None]).sum(axis=1)
