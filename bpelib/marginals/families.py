"""The two laws with closed forms: the gamma posterior of a rate, and its Lomax predictive.

Each takes its rate or scale as a logarithm, which may be an array when it serves as the kernel of
a `Mixture`.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from bpelib.inputs import Array
from bpelib.marginals.law import Tails
from bpelib.marginals.positive import Positive


class GammaLaw(Positive):
    """Gamma(shape, rate), given the logarithm of the rate."""

    def __init__(self, shape: float, log_rate: Any) -> None:
        self.shape, self.log_rate = shape, log_rate

    @property
    def rate(self) -> float:
        """The rate parameter."""
        return math.exp(self.log_rate)

    @cached_property
    def tails(self) -> Tails:  # type: ignore[override]
        return Tails(at_zero=self.shape, rate=self.rate)

    @property
    def log_integral(self) -> Any:
        """The logarithm of the integral of x^(shape - 1) exp(-rate x)."""
        return math.lgamma(self.shape) - self.shape * self.log_rate

    def log_density(self, u: Array) -> Array:
        # Measured from the mode, so that no large terms cancel when the shape is in the millions.
        offset = u + self.log_rate - math.log(self.shape)
        return self.shape * (offset - np.expm1(offset)) + _log_peak(self.shape)

    def log_tail(self, u: Array, upper: Any) -> Array:
        scaled = np.exp(u + self.log_rate)
        tail, upper = np.empty(scaled.shape), np.full(scaled.shape, upper)
        tail[upper] = special.gammaincc(self.shape, scaled[upper])
        tail[~upper] = special.gammainc(self.shape, scaled[~upper])
        return np.log(tail)

    def _log_quantile(self, q: Array) -> Array:
        return np.log(special.gammaincinv(self.shape, q)) - self.log_rate

    def log_location(self) -> tuple[Any, float]:
        return special.digamma(self.shape) - self.log_rate, math.sqrt(special.zeta(2, self.shape))

    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(rng.standard_gamma(self.shape, size)) - self.log_rate

    def _draw(self, size: int, rng: np.random.Generator) -> Array:
        return rng.standard_gamma(self.shape, size) * self._value(-self.log_rate)

    def _log_moment(self, p: float) -> Any:
        return log_gamma_ratio(self.shape, p) - p * self.log_rate

    def relative_variance(self) -> float:
        """Return the variance divided by the square of the mean."""
        return 1 / self.shape

    def var(self) -> float:
        return self.shape / self.rate**2

    def log_mgf(self, t: float) -> float:
        if not self.tails.has_exponential_moment(t):
            return math.inf
        return -self.shape * math.log1p(-t / self.rate)


class Lomax(Positive):
    """The law with survival function (1 + x/scale)^(-shape), given the logarithm of the scale."""

    def __init__(self, shape: float, log_scale: Any) -> None:
        self.shape, self.log_scale = shape, log_scale
        self.tails = Tails(at_zero=1, power=shape)

    def log_density(self, u: Array) -> Array:
        ratio = u - self.log_scale
        return math.log(self.shape) + ratio + (self.shape + 1) * special.log_expit(-ratio)

    def log_tail(self, u: Array, upper: Any) -> Array:
        log_survival = self.shape * special.log_expit(self.log_scale - u)
        return np.where(upper, log_survival, np.log(-np.expm1(log_survival)))

    def _log_quantile(self, q: Array) -> Array:
        return self.log_scale + np.log(np.expm1(-np.log1p(-q) / self.shape))

    def log_location(self) -> tuple[Any, float]:
        centre = self.log_scale + special.digamma(1) - special.digamma(self.shape)
        return centre, math.sqrt(special.zeta(2, 1) + special.zeta(2, self.shape))

    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        return self._log_quantile(rng.random(size))

    def _log_moment(self, p: float) -> Any:
        return p * self.log_scale + math.lgamma(1 + p) + log_gamma_ratio(self.shape, -p)

    def relative_variance(self) -> float:
        """Return the variance divided by the square of the mean."""
        return self.shape / (self.shape - 2) if self.shape > 2 else math.inf

    def var(self) -> float:
        return self.mean() ** 2 * self.relative_variance()


def log_gamma_ratio(a: float, p: float) -> float:
    """Return log[Γ(a + p)/Γ(a)], keeping its digits when a is large."""
    ratio = special.poch(a, p)
    return math.log(ratio) if 1e-300 < ratio < math.inf else math.lgamma(a + p) - math.lgamma(a)


def _log_peak(shape: float) -> float:
    """Return shape log(shape) - shape - log Γ(shape), by Stirling's series where they cancel."""
    if shape < 1000:
        return shape * math.log(shape) - shape - math.lgamma(shape)
    return math.log(shape / (2 * math.pi)) / 2 - 1 / (12 * shape) + 1 / (360 * shape**3)
