"""A law that is known in closed form given one other quantity, and averaged over that quantity."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from bpelib.inputs import Array
from bpelib.marginals.law import Tails
from bpelib.marginals.positive import Positive, log_gap, miss_of_tail
from bpelib.numerics import panels as rule
from bpelib.numerics.table import Table

_SMALLEST_LOG_TAIL = -600.0  # A kernel's own tail underflows soon after.
_MIDDLE_AND_END = np.array([[0.5], [1.0]])


class Kernel(Protocol):
    """A law with array parameters, such as `GammaLaw`. `Positive` describes the methods."""

    def log_density(self, u: Array) -> Array: ...
    def log_tail(self, u: Array, upper: Any) -> Array: ...
    def log_location(self) -> tuple[Any, Any]: ...
    def log_draw(self, size: int, rng: np.random.Generator) -> Array: ...
    def _log_moment(self, p: float) -> Any: ...
    def relative_variance(self) -> Any: ...


class Mixture(Positive):
    """The law of X, where z has the density ``mixing`` and X given z has the law ``kernel(z)``."""

    def __init__(self, mixing: Table, kernel: Callable[[Array], Kernel], tails: Tails) -> None:
        self.mixing, self.kernel, self.tails = mixing, kernel, tails

    def log_density(self, u: Array) -> Array:
        flat = u.ravel()
        return self.mixing.log_average(
            lambda row, z: self.kernel(z).log_density(flat[row]), flat.size
        ).reshape(u.shape)

    def log_tail(self, u: Array, upper: Any) -> Array:
        upper = np.broadcast_to(upper, u.shape)
        return self.mixing.log_average(
            lambda row, z: self.kernel(z).log_tail(u[row], upper[row]),
            u.size,
            floor=_SMALLEST_LOG_TAIL,
        )

    @cached_property
    def _on_nodes(self) -> "_FiniteMixture":
        return _FiniteMixture(self.mixing, self.kernel)

    def log_location(self) -> tuple[float, float]:
        return self._on_nodes.centre, self._on_nodes.width

    def _log_quantile(self, q: Array) -> Array:
        return self._solve_the_rest(q, *self._on_nodes.solve(q))

    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        return self.kernel(self.mixing.draw(size, rng)).log_draw(size, rng)

    def _log_moment(self, p: float) -> float:
        return self.mixing.log_mean(lambda z: self.kernel(z)._log_moment(p))

    def var(self) -> float:
        if not self.has_moment(2):
            return math.inf

        def log_spread(z: Array) -> Array:
            """The law of total variance, relative to the square of the mean."""
            kernel = self.kernel(z)
            offset = kernel._log_moment(1) - self._log_mean
            within = 2 * offset + np.log(kernel.relative_variance())
            return np.logaddexp(within, 2 * log_gap(offset))

        spread: Any = self.mixing.log_mean(log_spread)
        if spread > -1:  # Nothing cancels now, and the plain moment follows a remote peak better.
            spread = log_gap(self._log_moment(2) - 2 * self._log_mean)
        return float(self._value(2 * self._log_mean + spread))


class _FiniteMixture:
    """The mixture over the table's own nodes: exact unless the kernel is narrow beside them."""

    def __init__(self, mixing: Table, kernel: Callable[[Array], Kernel]) -> None:
        heavy = (mixing.share > 1e-15).repeat(rule.NODES.size)
        nodes, weights = (part[heavy] for part in mixing.points)
        self._kernel, self._weights = kernel(nodes), weights
        centres, widths = self._kernel.log_location()
        centres = centres + np.zeros(nodes.size)  # A kernel may give one number for all.
        self.centre = float(centres @ weights)
        offsets = centres - self.centre
        squares = offsets * offsets
        self.width = math.sqrt((squares + widths**2) @ weights)
        # For a first guess, take each kernel's third cumulant to be a log gamma's, about -width⁴.
        third = (squares * offsets - widths**4) @ weights
        self._skew = max(-1.0, min(1.0, third / self.width**3))
        self._short = 0.05 * np.minimum(widths, 1.0).min()  # A step that no kernel bends much in.
        near = np.abs(offsets - offsets[:: rule.NODES.size].repeat(rule.NODES.size)) < 8 * widths
        self._gentle = near.reshape(-1, rule.NODES.size).all(axis=1)

    def solve(self, q: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Return the quantiles of log X, and which of them have all their digits."""
        target, upper = ndtri(q), q > 0.5
        u = self.centre + self.width * (target + self._skew * (target**2 - 1) / 6)
        for _ in range(6):
            tails = np.exp(self._kernel.log_tail(u[:, None], upper[:, None]))
            tail, density = tails @ self._weights, self._density(u)
            miss, slope = miss_of_tail(np.log(tail), np.log(density), target)
            step = -miss / slope
            step = np.where(np.abs(step) < 5 * self.width, step, 0)
            lacking = np.where(upper, tail - (1 - q), q - tail)
            rest, converged = self._finish(u, step, density, lacking)
            u += step + rest
            if converged.all():
                break
        return u, converged & (self._error(tails) + 4e-14 < 4e-9 * density)

    def _density(self, u: Array) -> Array:
        return np.exp(self._kernel.log_density(u[..., None])) @ self._weights

    def _finish(self, u: Array, step: Array, start: Array, area: Array) -> tuple[Array, Any]:
        """Return what a step from u lacks to cover the area, and whether that can be trusted.

        Simpson's rule gives the area under a short step, for far less than another tail.
        """
        middle, end = self._density(u + _MIDDLE_AND_END * step)
        rest = (area - step * (start + 4 * middle + end) / 6) / end
        trusted = (np.abs(step) < self._short) & (np.abs(rest) < 1e-4 * min(self.width, 0.1))
        trusted &= np.abs(start + end - 2 * middle) < 2e-3 * middle
        return np.where(trusted, rest, 0), trusted

    def _error(self, tails: Array) -> Array:
        """Return a generous bound on the rule's error in each average of tails.

        Where the kernel moves gently across a panel, the coefficients fall geometrically, and the
        rule is exact to twice their degree: its error is about the square of their size.
        """
        terms = (tails * self._weights).reshape(len(tails), self._gentle.size, rule.NODES.size)
        mass, size = rule.mean_and_roughness(terms / rule.WEIGHTS)
        return np.where(self._gentle, size * size / (mass + 1e-300), size).sum(axis=1)
