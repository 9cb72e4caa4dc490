"""The Chris-Jerry distribution, with its parameter known.

Its density is θ²/(θ + 2) (1 + θt²) exp(-θt): a mixture of Exp(θ), with the weight θ/(θ + 2), and
Gamma(3, θ). Its survival function is (1 + θt(θt + 2)/(θ + 2)) exp(-θt), and

    E[T^p] = Γ(1 + p) (θ + (1 + p)(2 + p)) / (θ^p (θ + 2)).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals import Positive, Tails

_LOG_TWO = math.log(2)


class ChrisJerryKernel(Positive):
    """The Chris-Jerry law given log θ, which may be an array. It works on log t throughout."""

    def __init__(self, log_theta: Any) -> None:
        self.log_theta = log_theta
        self._log_total = np.logaddexp(log_theta, _LOG_TWO)  # Of θ + 2.
        self.weight = np.exp(log_theta - self._log_total)
        self._rest = np.exp(_LOG_TWO - self._log_total)

    def _log_rise(self, u: Array) -> Array:
        """Return the log of θ²(1 + θt²)/(θ + 2), the density without its exp(-θt)."""
        return 2 * self.log_theta - self._log_total + np.logaddexp(0, self.log_theta + 2 * u)

    def _log_excess(self, u: Array) -> Array:
        """Return the log of 1 + θt(θt + 2)/(θ + 2), the survival function without its exp(-θt)."""
        scaled = u + self.log_theta
        return np.logaddexp(0, scaled + np.logaddexp(scaled, _LOG_TWO) - self._log_total)

    def log_density(self, u: Array) -> Array:
        return u + self._log_rise(u) - np.exp(u + self.log_theta)

    def log_tail(self, u: Array, upper: Any) -> Array:
        scaled = np.exp(u + self.log_theta)
        log_above = self._log_excess(u) - scaled
        # The closed form cancels at small t, where the two parts' own tails keep every digit.
        below = self._rest * special.gammainc(3, scaled) - self.weight * np.expm1(-scaled)
        early = below < 0.5
        return np.where(
            upper,
            np.where(early, np.log1p(-below), log_above),
            np.where(early, np.log(below), np.log1p(-np.exp(log_above))),
        )

    def log_hazard_at(self, u: Array) -> Array:
        """Return the log hazard at t = exp(u)."""
        return self._log_rise(u) - self._log_excess(u)

    def log_location(self) -> tuple[Any, Any]:
        # The two parts' logarithms have means 1.5 apart, and variances 1.25 apart.
        centre = special.digamma(1) + 1.5 * self._rest - self.log_theta
        return centre, np.sqrt(special.zeta(2) + self._rest * (2.25 * self.weight - 1.25))

    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        shape = np.where(rng.random(size) < self.weight, 1.0, 3.0)
        return np.log(rng.standard_gamma(shape)) - self.log_theta

    def _log_moment(self, p: float) -> Any:
        mixed = self.weight + self._rest * (1 + p) * (2 + p) / 2
        return math.lgamma(1 + p) + np.log(mixed) - p * self.log_theta

    def relative_variance(self) -> Any:
        """Return the variance divided by the square of the mean."""
        return (2 + 10 * self._rest) / (1 + 2 * self._rest) ** 2 - 1


class ChrisJerry(ChrisJerryKernel):
    """The Chris-Jerry law of a lifetime, with SciPy's method names and a marginal's.

    Attributes
    ----------
    theta : float
        The parameter. It is no mere rate: it also sets the shape.
    weight : float
        The exponential part's share of the mixture, θ/(θ + 2).

    Examples
    --------
    >>> law = bp.ChrisJerry(2)
    >>> print(f"{law.mean():.4f} {law.sf(1):.4f} {law.hazard(1):.4f} {law.logsf(1000):.3f}")
    1.0000 0.4060 1.0000 -1986.183
    >>> from scipy.stats import kstest
    >>> bool(kstest(law.rvs(500, rng=1), law.cdf).pvalue > 0.05)
    True
    """

    def __init__(self, theta: float) -> None:
        self.theta = inputs.number("theta", theta, above=0)
        super().__init__(math.log(self.theta))
        self.weight, self.tails = float(self.weight), Tails(at_zero=1, rate=self.theta)

    def _at(self, x: ArrayLike, formula: Any, before: float, at_infinity: float) -> Any:
        """Evaluate a formula in log x, with the given values for negative and infinite x."""
        x = inputs.floats("x", x)
        with np.errstate(all="ignore"):
            inside = formula(np.log(x))
        return inputs.plain(np.select([x < 0, x == np.inf], [before, at_infinity], inside))

    def logcdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the distribution function."""
        return self._at(x, lambda u: self.log_tail(u, False), -np.inf, 0)

    def logsf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the survival function: minus the cumulative hazard."""
        return self._at(x, lambda u: self.log_tail(u, True), 0, -np.inf)

    def loghazard(self, x: ArrayLike) -> Any:
        """Return the logarithm of the hazard."""
        return self._at(x, self.log_hazard_at, -np.inf, self.log_theta)

    def hazard(self, x: ArrayLike) -> Any:
        """Return the hazard: the rate of failure among units that have reached the age x."""
        return inputs.plain(np.exp(self.loghazard(x)))

    def moment(self, order: float) -> float:
        """Return E[T^order], which is ``inf`` for an order of -1 or less."""
        return float(self._value(np.array(self.log_moment(inputs.number("order", order)))))

    def var(self) -> float:
        return float(self.mean() ** 2 * self.relative_variance())

    def __repr__(self) -> str:
        return f"ChrisJerry({self.theta:g})"
