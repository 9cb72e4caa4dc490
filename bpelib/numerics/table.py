"""A density on the real line, normalised once and then averaged over, inverted or drawn from."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from bpelib.inputs import Array
from bpelib.numerics import panels as rule
from bpelib.numerics.envelope import Envelope
from bpelib.numerics.invert import invert
from bpelib.numerics.panels import LOG_ZERO, IntegrationError, LogIntegrand, Panels, Rows
from bpelib.numerics.piecewise import Piecewise

# In standard deviations: the edges on which a nearly normal density needs no splitting.
_HALF_EDGES = np.array([1.0, 2.0, 3.1, 4.3, 5.7, 7.5, 11.0, 20.0, 45.0])
_STANDARD_EDGES = np.concatenate([-_HALF_EDGES[::-1], [0], _HALF_EDGES])
_ZOOM_GRID = np.linspace(0, 1, 33)
_DEPTH = 50.0  # Deeper than the total needs, so that gentle weights stay within the table.
_ROWS_AT_ONCE = 256  # Keeps the working arrays in the processor's cache.


def edges_around(centre: float, width: float) -> Array:
    """Return first edges for a density with about this centre and standard deviation."""
    return centre + width * _STANDARD_EDGES


def edges_at_peak(log_f: Callable[[Array], Array], lower: float, upper: float) -> Array:
    """Return first edges for a density whose one mode probably lies between two points."""
    while True:
        grid = lower + (upper - lower) * _ZOOM_GRID
        with np.errstate(all="ignore"):
            values = np.fmax(log_f(grid), LOG_ZERO)
        best, step = int(values.argmax()), grid[1] - grid[0]
        if best in (0, grid.size - 1):
            return edges_around(grid[best], min(1.0, upper - lower))
        left, middle, right = values[best - 1 : best + 2]
        bend = 2 * middle - left - right
        if (bend < 25 and step < 0.5) or step < 1e-12 * (1 + abs(grid[best])):
            vertex = grid[best] + step * (right - left) / (2 * bend)
            return edges_around(vertex, min(1.0, step / np.sqrt(bend)))
        lower, upper = grid[best - 1], grid[best + 1]


class Table:
    """The density proportional to ``exp(log_f(z))``, tabulated on adaptive panels.

    Parameters
    ----------
    log_f
        Elementwise on arrays of any shape, and valid far into both tails.
    edges
        First edges, from `edges_around` or `edges_at_peak`; join several for several modes.

    Attributes
    ----------
    log_total : float
        The logarithm of the integral of ``exp(log_f)``.
    edges, share : ndarray
        The final panels, in order, and the probability of each.
    error : float
        A generous bound on the relative error of the integral.
    """

    def __init__(self, log_f: Callable[[Array], Array], edges: Array) -> None:
        self._log_f = log_f
        self._panels = panels = rule.integrate(lambda _, z: log_f(z), edges, depth=_DEPTH)
        self.log_total = float(panels.log_total[0])
        if self.log_total < LOG_ZERO / 2:
            raise IntegrationError("The density is zero wherever it was evaluated.")
        order = panels.lower.argsort()
        # A minor mode stays, however light: an average with a steep weight may revive it.
        peaked = panels.values.argmax(axis=1) % (rule.NODES.size - 1) > 0
        needed = ((panels.share > math.exp(-_DEPTH)) | peaked)[order].nonzero()[0]
        order = order[needed[0] : needed[-1] + 1]
        self.edges = np.concatenate([panels.lower[order], panels.upper[order[-1:]]])
        self.share = panels.share[order]
        self.error = float(panels.share @ panels.roughness)
        self._values = panels.values[order] - self.log_total
        self._nodes = rule.nodes_between(self.edges[:-1], self.edges[1:])
        self._widths = self.edges[1:] - self.edges[:-1]

    @cached_property
    def points(self) -> tuple[Array, Array]:
        """Nodes and probabilities: a discrete stand-in, good for smooth and gentle functions."""
        weights = np.exp(self._values) * self._widths[:, None] * rule.WEIGHTS
        return self._nodes.ravel(), weights.ravel()

    @cached_property
    def log_density(self) -> Piecewise:
        """The normalised log density, as a function that interpolates where it safely can."""
        log_f, log_total = self._log_f, self.log_total
        tolerance = float(rule.tolerance_at(log_total))
        return Piecewise(lambda z: log_f(z) - log_total, self.edges, self._values, tolerance)

    def tail(self, z: Array, upper: NDArray[np.bool_] | bool) -> Array:
        """Return the probability above z where ``upper`` holds, and below z elsewhere."""
        z = np.clip(z, self.edges[0], self.edges[-1])
        panel = self.edges[1:-1].searchsorted(z, side="right")
        edge = self.edges[panel + upper]
        part = np.exp(self.log_density(rule.nodes_between(edge, z))) @ rule.WEIGHTS
        below, above = self.tails_at_edges
        return np.where(upper, above[panel + 1], below[panel]) + part * np.abs(z - edge)

    @cached_property
    def tails_at_edges(self) -> tuple[Array, Array]:
        """The probabilities below and above each edge, each summed from its small end."""
        padded = np.concatenate([[0], self.share, [0]])
        return padded[:-1].cumsum(), padded[:0:-1].cumsum()[::-1]

    def quantiles(self, q: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Return quantiles from the nodes alone, and which of them have all their digits."""
        below, above = self.tails_at_edges
        scores = np.copysign(ndtri(np.minimum(below, above) + 1e-320), below - above)
        start = np.interp(ndtri(q), scores, self.edges)
        panel = below[1:-1].searchsorted(q)
        width, lower = self._widths[panel], self.edges[panel]
        terms = np.exp(self._values[panel]) * width[:, None]
        fraction, error = invert(terms, q - below[panel], (start - lower) / width)
        settled = error * np.maximum(width, 1) < 1e-9
        return np.where(settled, lower + fraction * width, start), settled

    def weighted(
        self,
        log_weight: LogIntegrand,
        count: int = 1,
        *,
        cuts: Array | None = None,
        **options: float,
    ) -> Panels:
        """Integrate the density times each of ``count`` weights, with extra edges at ``cuts``."""
        log_f = self._times(log_weight)
        if cuts is not None:
            return rule.integrate(log_f, np.union1d(self.edges, cuts), count, first=None, **options)

        def first(row: Rows, z: Array) -> Array:
            return np.concatenate([self._values] * count) + log_weight(row, z)

        return rule.integrate(log_f, self.edges, count, first=first, **options)

    @np.errstate(all="ignore")
    def log_mean(self, log_f: Callable[[Array], Array]) -> float:
        """Return log E[exp(log_f(Z))]. For a gentle function, the table's own nodes suffice."""
        values, span = self._values + log_f(self._nodes), self.edges[-1] - self.edges[0]
        result = rule.log_total_if_resolved(values, self._widths, span)
        return float(self.log_average(lambda _, z: log_f(z))[0]) if result is None else result

    def log_average(self, log_weight: LogIntegrand, count: int = 1, **options: float) -> Array:
        """Return log E[exp(log_weight(row, Z))] for each row below ``count``."""
        result = np.empty(count)
        for rows, weight in _batches(log_weight, count):
            result[rows] = self.weighted(weight, rows.size, cuts=None, **options).log_total
        return np.where(result > LOG_ZERO / 2, result, -np.inf)

    def draw(self, size: int, rng: np.random.Generator) -> Array:
        """Return exact independent draws."""
        envelope = Envelope(self._panels, lambda _, z: self.log_density(z) + self.log_total)
        return envelope.draw(np.zeros(size, dtype=np.intp), rng)

    def draw_weighted(
        self, log_weight: LogIntegrand, count: int, rng: np.random.Generator
    ) -> Array:
        """Return one exact draw from the density times each of ``count`` weights."""
        result = np.empty(count)
        for rows, weight in _batches(log_weight, count):
            envelope = Envelope(self.weighted(weight, rows.size), self._times(weight))
            result[rows] = envelope.draw(rows - rows[0], rng)
        return result

    def _times(self, log_weight: LogIntegrand) -> LogIntegrand:
        return lambda row, z: self.log_density(z) + log_weight(row, z)


def _batches(log_weight: LogIntegrand, count: int) -> Iterator[tuple[Rows, LogIntegrand]]:
    """Yield a few rows at a time, with the weights renumbered from zero."""
    for first in range(0, count, _ROWS_AT_ONCE):

        def renumbered(row: Rows, z: Array, first: int = first) -> Array:
            return log_weight(row + first, z)

        yield np.arange(first, min(first + _ROWS_AT_ONCE, count)), renumbered
