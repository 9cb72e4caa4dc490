"""The pieces from which the Weibull posterior is built: sums of powers, roots and tail rates."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import gammaln

from bpelib.inputs import Array
from bpelib.marginals import GammaLaw, Lomax
from bpelib.numerics.condense import condense
from bpelib.numerics.table import edges_at_peak


class PowerSum:
    """The sum of t^k over positive values t, for any k, at a cost that their number does not set.

    It is kept as largest^k times the sum of exp(-k gap), with gap = log(largest/t). That second
    factor is free of units and lies between 1 and the count, so it cannot overflow.
    """

    def __init__(self, t: Array) -> None:
        self.count = t.size
        self.log_largest = math.log(t.max()) if t.size else 0.0
        gaps = np.log(t.max(initial=0) / t)
        self.ties = int((gaps == 0).sum())
        # Whatever k is, exp(-k gap) is bounded while log(gap) is within π/2 of the real line.
        self._gaps, self._weights = condense(gaps[gaps > 0], strip=1.4)

    def log_relative(self, k: Array) -> Array:
        """Return the logarithm of the sum of (t/largest)^k."""
        if self.count == 0:
            return np.full(k.shape, -np.inf)
        # The integrals for many ages share their nodes, so most of the k are repeats.
        distinct, inverse = np.unique(k, return_inverse=True) if k.size > 999 else (k, ...)
        terms = np.exp(distinct[..., None] * -self._gaps)
        return np.log(self.ties + terms @ self._weights)[inverse].reshape(k.shape)

    def mean_gap(self, k: float) -> float:
        """Return the mean gap when each t has the weight t^k."""
        terms = np.exp(-k * self._gaps) * self._weights
        return float(terms @ self._gaps / (self.ties + terms.sum()))


class Root:
    """The law of X, where X^power has the law ``base``: a kernel for a `Mixture` over the shape."""

    def __init__(self, base: GammaLaw | Lomax, power: Array) -> None:
        self._base, self._power = base, power

    def log_density(self, u: Array) -> Array:
        return self._base.log_density(u * self._power) + np.log(np.abs(self._power))

    def log_tail(self, u: Array, upper: Any) -> Array:
        return self._base.log_tail(u * self._power, upper != np.signbit(self._power))

    def log_location(self) -> tuple[Any, Any]:
        centre, width = self._base.log_location()
        size = np.maximum(np.abs(self._power), 0.05)  # Rare tiny shapes must not set the scale.
        return centre / np.copysign(size, self._power), width / size

    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        return self._base.log_draw(size, rng) / self._power

    def _log_moment(self, p: float) -> Any:
        base, order = self._base, p / self._power
        assert isinstance(base, GammaLaw), "a root of a Lomax law has no moments here"
        return gammaln(base.shape + order) - gammaln(base.shape) - order * base.log_rate

    def relative_variance(self) -> float:
        return math.inf


def least_rate(kernel: Callable[[Array], GammaLaw]) -> float:
    """Return the least rate of a gamma kernel over all shapes, which is the mixture's tail rate."""
    edges = edges_at_peak(lambda v: -kernel(v).log_rate, -40, 24)
    near = np.interp(np.linspace(-0.05, 0.05, 101) + edges.size // 2, range(edges.size), edges)
    # Shaded down, so that the grid never admits a LINEX constant that is exactly on the limit.
    return float(np.exp(kernel(near).log_rate.min() - 2e-7))
