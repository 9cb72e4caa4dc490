"""Laws of positive quantities, worked out on the log scale so that units do not matter."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, ndtri_exp

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals.continuous import Continuous
from bpelib.marginals.law import Tails
from bpelib.numerics.roots import newton
from bpelib.numerics.table import Table, edges_around

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class Positive(Continuous):
    """The law of X = exp(U). A subclass describes U, and the rest follows."""

    tails: Tails

    @abstractmethod
    def log_density(self, u: Array) -> Array:
        """Return the log density of log X at u."""

    @abstractmethod
    def log_tail(self, u: Array, upper: Any) -> Array:
        """Return the log probability that log X is above u where ``upper``, or else below it."""

    @abstractmethod
    def log_location(self) -> tuple[Any, Any]:
        """Return the rough mean and standard deviation of log X."""

    @abstractmethod
    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        """Return draws of log X."""

    @cached_property
    def table(self) -> Table:
        centre, width = self.log_location()
        return Table(self.log_density, edges_around(centre, width))

    @np.errstate(over="ignore")
    def _value(self, u: Array) -> Array:
        return np.exp(u)

    def _cuts_at(self, kink: float) -> Array | None:
        return np.log([kink]) if kink > 0 else None

    def _draw(self, size: int, rng: np.random.Generator) -> Array:
        return self._value(self.log_draw(size, rng))

    @cached_property
    def _log_mean(self) -> Any:
        return self.log_moment(1)

    def mean(self) -> float:
        return float(self._value(self._log_mean))

    def _log_moment(self, p: float) -> float:
        return self.table.log_mean(lambda u: p * u)

    def var(self) -> float:
        if not self.has_moment(2):
            return math.inf
        centre = self._log_mean
        log_spread = self.table.log_mean(lambda u: 2 * log_gap(u - centre))
        return float(self._value(2 * centre + log_spread))

    def logpdf(self, x: ArrayLike) -> Any:
        x = inputs.floats("x", x)
        result = np.where(np.isnan(x), np.nan, -np.inf)
        # At zero the density has a finite limit only if its power there is zero.
        result[(x == 0) & (self.tails.at_zero < 1)] = np.inf
        inside = ((x > 0) & (x < np.inf)) | ((x == 0) & (self.tails.at_zero == 1))
        u = np.log(np.where(x[inside] > 0, x[inside], 1e-200))
        with np.errstate(all="ignore"):
            result[inside] = self.log_density(u) - u
        return inputs.plain(result)

    def tail_at_log(self, u: Array, upper: bool) -> Any:
        """Return the probability above or below exp(u), where u may be infinite."""
        result = np.where(np.isnan(u), np.nan, (u < 0) == upper)
        inside = np.isfinite(u)
        with np.errstate(all="ignore"):
            result[inside] = np.exp(np.minimum(self.log_tail(u[inside], upper), 0))
        return inputs.plain(result)

    def cdf(self, x: ArrayLike) -> Any:
        return self.tail_at_log(_log(x), upper=False)

    def sf(self, x: ArrayLike) -> Any:
        return self.tail_at_log(_log(x), upper=True)

    def ppf(self, q: ArrayLike) -> Any:
        return inputs.plain(self._value(self.log_ppf(inputs.probabilities("q", q))))

    @np.errstate(all="ignore")
    def log_ppf(self, q: Array) -> Array:
        """Return the quantiles of log X."""
        result = np.where(q < 0.5, -np.inf, np.inf)
        inside = (q > 0) & (q < 1)
        result[inside] = self._log_quantile(q[inside])
        return result

    def _log_quantile(self, q: Array) -> Array:
        centre, width = self.log_location()
        return self._solve(q, centre + width * ndtri(q))

    def _solve(self, q: Array, start: Array) -> Array:
        """Solve on the normal-score scale, where the distribution function is nearly straight."""
        target = ndtri(q)
        return newton(lambda u: score_miss(self, u, target), start)

    def _solve_the_rest(self, q: Array, u: Array, settled: NDArray[np.bool_]) -> Array:
        """Finish those of a quicker method's quantiles that lack some of their digits."""
        if not settled.all():
            u[~settled] = self._solve(q[~settled], u[~settled])
        return u


class Tabulated(Positive):
    """The law of a positive quantity whose logarithm has the density in ``table``."""

    def __init__(self, table: Table, tails: Tails) -> None:
        self.table, self.tails = table, tails

    def log_density(self, u: Array) -> Array:
        return self.table.log_density(u)

    def log_tail(self, u: Array, upper: Any) -> Array:
        return np.log(self.table.tail(u, upper))

    def log_location(self) -> tuple[float, float]:
        nodes, weights = self.table.points
        centre = float(nodes @ weights)
        return centre, math.sqrt((nodes - centre) ** 2 @ weights)

    def log_draw(self, size: int, rng: np.random.Generator) -> Array:
        return self.table.draw(size, rng)

    def _log_quantile(self, q: Array) -> Array:
        return self._solve_the_rest(q, *self.table.quantiles(q))


def score_miss(law: Any, u: Array, target: Array) -> tuple[Array, Array]:
    """Return how far the normal score of log X at u is from the target, and its slope."""
    return miss_of_tail(law.log_tail(u, target > 0), law.log_density(u), target)


def miss_of_tail(log_tail: Array, log_density: Array, target: Array) -> tuple[Array, Array]:
    """Return how far a normal score is from its target, and its slope.

    The tail is the upper one where the target is positive, so that it keeps its digits.
    """
    score = np.where(target > 0, -1, 1) * ndtri_exp(np.minimum(log_tail, 0))
    return score - target, np.exp(log_density + score**2 / 2 + _LOG_ROOT_TWO_PI)


def log_gap(u: Array) -> Array:
    """Return log abs(exp(u) - 1), without overflow or cancellation."""
    return np.maximum(u, 0) + np.log(-np.expm1(-np.abs(u)))


def _log(x: ArrayLike) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.maximum(inputs.floats("x", x), 0)))
