"""Exact draws from integrated densities, by rejection under a step envelope."""

import numpy as np
from numpy.typing import NDArray

from bpelib.inputs import Array
from bpelib.numerics.panels import LogIntegrand, Panels, Rows, evaluate

_MARGIN = 0.05  # Between the nodes of a resolved panel, the log density bends by under 0.01.
_DRAWS_AT_ONCE = 8192  # Keeps the working arrays in the processor's cache.
_SIGNPOSTS = 4096


class Envelope:
    """One step between each two nodes of the panels, lying above the density ``exp(log_f)``."""

    def __init__(self, panels: Panels, log_f: LogIntegrand) -> None:
        order = np.argsort(panels.row, kind="stable")
        row, nodes, values = panels.row[order], panels.nodes[order], panels.values[order]
        ceiling = np.maximum(values[:, :-1], values[:, 1:]) + _MARGIN
        floor = np.minimum(values[:, :-1], values[:, 1:]) - _MARGIN
        self._log_f, self._ceiling = log_f, ceiling.ravel()
        self._surely_below = np.exp(floor - ceiling).ravel()
        self._left, self._width = nodes[:, :-1].ravel(), np.diff(nodes).ravel()
        area = np.exp(ceiling - panels.log_total[row, None]).ravel() * self._width
        below = np.concatenate([[0], np.cumsum(area)])
        first_panels = np.searchsorted(row, np.arange(panels.log_total.size + 1))
        bounds = below[ceiling.shape[1] * first_panels]
        self._starts, self._totals = bounds[:-1], np.diff(bounds)
        self._ends = np.append(below[1:-1], np.inf)
        self._spacing = below[-1] / _SIGNPOSTS
        self._signposts = self._ends.searchsorted(np.arange(_SIGNPOSTS + 1) * self._spacing)

    @np.errstate(all="ignore")
    def draw(self, rows: Rows, rng: np.random.Generator) -> Array:
        """Draw one point from each of the given densities."""
        draws, rejected = np.empty(rows.size), np.zeros(rows.size, dtype=bool)
        uniform = rng.random((3, rows.size))
        for first in range(0, rows.size, _DRAWS_AT_ONCE):
            part = slice(first, first + _DRAWS_AT_ONCE)
            draws[part], failed = self._propose(rows[part], uniform[:, part])
            rejected[first + failed] = True
        if (again := np.flatnonzero(rejected)).size:
            draws[again] = self.draw(rows[again], rng)
        return draws

    def _propose(self, rows: Rows, uniform: Array) -> tuple[Array, NDArray[np.intp]]:
        """Return points under the envelope, and the positions of those that are rejected."""
        step = self._step_at(self._starts.take(rows) + uniform[0] * self._totals.take(rows))
        points = self._left.take(step) + uniform[1] * self._width.take(step)
        doubtful = np.flatnonzero(uniform[2] >= self._surely_below.take(step))
        height = evaluate(self._log_f, rows[doubtful], points[doubtful, None])[:, 0]
        chance = np.exp(height - self._ceiling[step[doubtful]])
        return points, doubtful[uniform[2, doubtful] >= chance]

    def _step_at(self, area: Array) -> Rows:
        """Find each area's step. The nearest signpost is usually right, and saves a search."""
        step = self._signposts.take((area / self._spacing).astype(np.intp))
        further = np.flatnonzero(area >= self._ends.take(step))
        step[further] = self._ends.searchsorted(area[further], side="right")
        return step
