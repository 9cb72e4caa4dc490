"""A law that is known in closed form given one other quantity, and averaged over that quantity."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from scipy.special import ndtri

from bpelib.inputs import Array
from bpelib.marginals.law import Tails
from bpelib.marginals.positive import Positive, log_gap, normal_score, score_miss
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
        nodes, weights = self.mixing.points
        heavy = weights > 1e-14
        return _FiniteMixture(self.kernel(nodes[heavy]), weights[heavy])

    def log_location(self) -> tuple[float, float]:
        return self._on_nodes.centre, self._on_nodes.width

    def _log_quantile(self, q: Array) -> Array:
        # The mixing table's own nodes usually give the answer, which one full integral confirms.
        target = ndtri(q)
        u, slope = self._on_nodes.solve(target)
        miss = normal_score(self, u, target > 0) - target
        u -= miss / slope
        if (unsettled := ~((np.abs(miss) < 1e-7) & (slope > 0.01))).any():
            u[unsettled] = super()._log_quantile(q[unsettled])
        return u

    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        return self.kernel(self.mixing.draw(size, rng)).log_draw(size, rng)

    def _log_moment(self, p: float) -> float:
        return self._log_mean if p == 1 else self._average_moment(p)

    @cached_property
    def _log_mean(self) -> float:
        return self._average_moment(1)

    def _average_moment(self, p: float) -> float:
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

        return math.exp(2 * self._log_mean + self.mixing.log_average(log_spread)[0])


class _FiniteMixture:
    """A mixture over fixed nodes: quick, and accurate unless the kernel is narrow beside them."""

    def __init__(self, kernel: Kernel, weights: Array) -> None:
        self._kernel, self._weights = kernel, weights
        centres, widths = kernel.log_location()
        self.centre = float((centres * weights).sum())
        offsets = centres - self.centre
        self.width = math.sqrt(((offsets**2 + widths**2) * weights).sum())
        self._skew = max(-1.0, min(1.0, (offsets**3 * weights).sum() / self.width**3))

    def log_density(self, u: Array) -> Array:
        return np.log(np.exp(self._kernel.log_density(u[:, None])) @ self._weights)

    def log_tail(self, u: Array, upper: Any) -> Array:
        return np.log(np.exp(self._kernel.log_tail(u[:, None], upper[:, None])) @ self._weights)

    def solve(self, target: Array) -> tuple[Array, Array]:
        """Return the points with about these normal scores, and the slope of the score there."""
        u = self.centre + self.width * (target + self._skew * (target**2 - 1) / 6)
        for _ in range(5):
            miss, slope = score_miss(self, u, target)
            step = miss / slope
            u -= np.where(np.abs(step) < 5 * self.width, step, 0)
            if np.abs(miss).max(initial=0) < 3e-4:
                break
        return u, slope
