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
        u, settled = self._on_nodes.solve(ndtri(q))
        if not settled.all():
            u[~settled] = super()._log_quantile(q[~settled])
        return u

    def _guess_quantile(self, score: Array) -> Array:
        return self._on_nodes.solve(score)[0]

    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        return self.kernel(self.mixing.draw(size, rng)).log_draw(size, rng)

    def _log_moment(self, p: float) -> float:
        return float(self.mixing.log_average(lambda _, z: self.kernel(z)._log_moment(p))[0])

    def var(self) -> float:
        if not self.has_moment(2):
            return math.inf

        def log_spread(_: Any, z: Array) -> Array:
            """The law of total variance, relative to the square of the mean."""
            kernel = self.kernel(z)
            offset = kernel._log_moment(1) - self._log_mean
            within = 2 * offset + np.log(kernel.relative_variance())
            return np.logaddexp(within, 2 * log_gap(offset))

        spread = self.mixing.log_average(log_spread)[0]
        if spread > -1:  # Nothing cancels now, and the plain moment follows a remote peak better.
            spread = log_gap(self._log_moment(2) - 2 * self._log_mean)
        return float(self._value(2 * self._log_mean + spread))


class _FiniteMixture:
    """The mixture over the table's own nodes: exact unless the kernel is narrow beside them."""

    def __init__(self, mixing: Table, kernel: Callable[[Array], Kernel]) -> None:
        heavy = mixing.share > 1e-15
        nodes, weights = (part.reshape(heavy.size, -1)[heavy] for part in mixing.points)
        self._kernel, self._weights = kernel(nodes), weights
        centres, widths = self._kernel.log_location()
        self.centre = float((centres * weights).sum())
        offsets = centres - self.centre + np.zeros(nodes.shape)
        self.width = math.sqrt(((offsets**2 + widths**2) * weights).sum())
        # For a first guess, take each kernel's third cumulant to be a log gamma's, about -width⁴.
        third = ((offsets * offsets * offsets - widths**4) * weights).sum()
        self._skew = max(-1.0, min(1.0, third / self.width**3))
        self._gentle = (np.abs(offsets - offsets[:, :1]) < 8 * widths).all(axis=1)

    def solve(self, target: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Return the points with these normal scores, and which of them have all their digits."""
        u = self.centre + self.width * (target + self._skew * (target**2 - 1) / 6)
        for _ in range(6):
            at, upper = u[:, None, None], target[:, None, None] > 0
            terms = np.exp(self._kernel.log_tail(at, upper)) * self._weights
            tail = terms.sum(axis=(1, 2))
            density = (np.exp(self._kernel.log_density(at)) * self._weights).sum(axis=(1, 2))
            miss, slope = miss_of_tail(np.log(tail), np.log(density), target)
            step = miss / slope
            u -= np.where(np.abs(step) < 5 * self.width, step, 0)
            converged = np.maximum(np.abs(miss), np.abs(step)) < 1e-5
            if converged.all():
                break
        return u, converged & (self._error(terms) + 4e-14 < 4e-9 * density)

    def _error(self, terms: Array) -> Array:
        """Return a generous bound on the rule's error in each sum of terms.

        Where the kernel moves gently across a panel, the coefficients fall geometrically, and the
        rule is exact to twice their degree: its error is about the square of their size.
        """
        mass = terms.sum(axis=2)
        roughness = rule.highest_coefficients(terms / rule.WEIGHTS) / np.maximum(mass, 1e-300)
        return (mass * np.where(self._gentle, roughness**2, roughness)).sum(axis=1)
