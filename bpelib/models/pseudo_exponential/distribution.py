"""The pseudo-exponential distribution, with its parameters known.

With c = θ1 θ2 / θ3 and g = exp(c) E1(c), the mean of Y is (θ1/θ3) g, and the correlation is
(1 - cg - g) / sqrt(2/c - 2g - g²).
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial.laguerre import laggauss
from numpy.typing import ArrayLike
from scipy import special

from bpelib import inputs
from bpelib.inputs import Array, Seed
from bpelib.marginals import GammaLaw, Mixture, Positive, Tails


@dataclass(frozen=True)
class PseudoExponential:
    """The law of a pair with X ~ Exp(theta1) and Y | X = x ~ Exp(theta2 + theta3 x).

    Either theta2 or theta3 may be zero, but not both.

    Examples
    --------
    >>> law = bp.PseudoExponential(2, 1, 5)
    >>> print(f"{law.pdf(0.5, 0.2):.5f} {law.corr():.5f}")
    1.27878 -0.34743
    >>> x, y = law.rvs(1000, rng=1).T
    """

    theta1: float
    theta2: float
    theta3: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "theta1", inputs.number("theta1", self.theta1, above=0))
        for name in ("theta2", "theta3"):
            object.__setattr__(self, name, inputs.number(name, getattr(self, name), at_least=0))
        if self.theta2 == self.theta3 == 0:
            raise ValueError("theta2 and theta3 are both 0, which leaves Y with no rate.")

    def _rate(self, x: Array) -> Array:
        return self.theta2 + self.theta3 * x

    def logpdf(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Return the logarithm of the joint density."""
        x, y = inputs.floats("x", x), inputs.floats("y", y)
        with np.errstate(all="ignore"):
            inside = np.log(self.theta1 * self._rate(x)) - self.theta1 * x - self._rate(x) * y
        outside = (x < 0) | (y < 0) | np.isinf(x) | np.isinf(y)
        return inputs.plain(np.where(outside, -np.inf, inside))

    def pdf(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Return the joint density."""
        return inputs.plain(np.exp(self.logpdf(x, y)))

    def sf(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Return the probability that X > x and Y > y."""
        x, y = _in_range(x, y)
        with np.errstate(over="ignore"):
            exponent = self.theta1 * x + self._rate(x) * y
        return inputs.plain(np.exp(-exponent) * self.theta1 / (self.theta1 + self.theta3 * y))

    def cdf(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Return the probability that X ≤ x and Y ≤ y."""
        x, y = _in_range(x, y)
        with np.errstate(over="ignore"):
            y_above = self.sf(0, y) * -np.expm1(-(self.theta1 + self.theta3 * y) * x)
        return inputs.plain(np.maximum(-np.expm1(-self.theta1 * x) - y_above, 0))

    def marginal_x(self) -> Positive:
        """Return the law of X, which is exponential."""
        return GammaLaw(1, math.log(self.theta1))

    def conditional_y(self, x: float) -> Positive:
        """Return the law of Y given X = x, which is exponential."""
        rate = self.theta2 + self.theta3 * inputs.number("x", x, at_least=0)
        return GammaLaw(1, math.log(inputs.number("theta2 + theta3 x", rate, above=0)))

    def marginal_y(self) -> Positive:
        """Return the law of Y, whose survival function is exp(-θ2 y) θ1 / (θ1 + θ3 y)."""
        tails = Tails(1, rate=self.theta2) if self.theta2 else Tails(1, power=1)
        return Mixture(
            self.marginal_x().table, lambda u: GammaLaw(1, np.log(self._rate(np.exp(u)))), tails
        )

    def mean(self) -> Array:
        """Return the means of X and Y. That of Y is infinite when theta2 is 0."""
        mean_y = self._scaled_moments()[0] / self.theta2 if self.theta2 else math.inf
        return np.array([1 / self.theta1, mean_y])

    def var(self) -> Array:
        """Return the variances of X and Y. That of Y is infinite when theta2 is 0."""
        variance_y = self._scaled_moments()[1] / self.theta2**2 if self.theta2 else math.inf
        return np.array([1 / self.theta1**2, variance_y])

    def std(self) -> Array:
        """Return the standard deviations of X and Y."""
        return np.sqrt(self.var())

    def cov(self) -> Array:
        """Return the covariance matrix."""
        return np.outer(self.std(), self.std()) * [[1, self.corr()], [self.corr(), 1]]

    def corr(self) -> float:
        """Return the correlation of X and Y, which lies between -0.3622 and 0."""
        if self.theta2 == 0:
            raise ValueError("With theta2 = 0 the mean of Y is infinite, so it has no correlation.")
        _, variance, covariance = self._scaled_moments()
        return covariance / math.sqrt(variance)

    def _scaled_moments(self) -> tuple[float, float, float]:
        """Return the mean and variance of θ2 Y, and its covariance with θ1 X."""
        inverse_c = self.theta3 / (self.theta1 * self.theta2)
        if inverse_c > 0.1:
            c = 1 / inverse_c
            g = math.exp(c) * float(special.exp1(c))
            return c * g, 2 * c - 2 * c**2 * g - (c * g) ** 2, c * (1 - c * g - g)
        # Near independence the terms above cancel, but the integrals behind them are easy.
        t, weights = laggauss(40)
        given = 1 / (1 + inverse_c * t)
        mean = float(given @ weights)
        return (
            mean,
            float(2 * given**2 @ weights) - mean**2,
            -inverse_c * float(t * given**2 @ weights),
        )

    def rvs(self, size: int | tuple[int, ...] | None = None, *, rng: Seed = None) -> Array:
        """Return draws, with x and y along the last axis: ``x, y = law.rvs(n).T``."""

        def draw(count: int, generator: np.random.Generator) -> Array:
            x = generator.standard_exponential(count) / self.theta1
            return np.column_stack([x, generator.standard_exponential(count) / self._rate(x)])

        return inputs.shaped_draws(draw, size, rng)


def _in_range(x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Move points to the support, and make infinities finite so that 0 times them is 0."""
    return np.clip(inputs.floats("x", x), 0, 1e150), np.clip(inputs.floats("y", y), 0, 1e150)
