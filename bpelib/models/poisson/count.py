"""The law of a future count: a negative binomial, averaged over the shape if the rate drifts.

If the count's mean is Gamma(a, 1) times a scale s, a Poisson count is negative binomial, with the
mean a s and the variance a s (1 + s). Under a dispersion φ we take the negative binomial with the
same mean and the variance a s (φ + s). Its size is a s / x, where x = φ - 1 + s.

The support is never cut short: tails, quantiles and exponential moments have closed forms, and
any other expectation is summed outwards until its own terms die away.
"""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincc, betaln, expit, log_expit

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals import Discrete, Law, Tails
from bpelib.marginals.positive import log_gap
from bpelib.models.poisson.blocks import log_sum
from bpelib.numerics.panels import IntegrationError, LogIntegrand
from bpelib.numerics.table import Table

_MOST_VALUES = 4_000_000
_MOST_MIXED_VALUES = 100_000  # Each of these takes an integral.


class Count(Law):
    """A predictive count. It has a marginal's methods, and `pdf` is the same as `pmf`."""

    tails: Tails

    def __init__(
        self,
        a: float,
        log_scale: Callable[[Array], Array],
        dispersion: float,
        mean_tails: Tails,
        mixing: Table | None = None,
    ) -> None:
        self._a, self._log_scale, self._dispersion, self._mixing = a, log_scale, dispersion, mixing
        rate = math.log1p(1 / (dispersion - 1 + 1 / mean_tails.rate)) if mean_tails.rate else 0.0
        self.tails = Tails(at_zero=0, rate=rate, power=mean_tails.power)
        self._windows: dict[int, tuple[Array, Array]] = {}

    def _given(self, z: Array) -> tuple[Array, Array]:
        """Return the negative binomial's size, and log x."""
        log_scale = self._log_scale(z)
        with np.errstate(divide="ignore"):
            log_x = np.logaddexp(log_scale, np.log(self._dispersion - 1))
        return np.maximum(self._a * np.exp(log_scale - log_x), 1e-300), log_x

    def _log_average(self, log_weight: LogIntegrand, rows: int = 1, **options: float) -> Array:
        if self._mixing is not None:
            return self._mixing.log_average(log_weight, rows, **options)
        with np.errstate(divide="ignore"):
            return log_weight(np.arange(rows), np.zeros(rows))

    def _log_pmf(self, y: Array) -> Array:
        def given(row: Any, z: Array) -> Array:
            size, log_x = self._given(z)
            ways = -betaln(size, y[row] + 1) - np.log(size + y[row])
            return ways + size * log_expit(-log_x) + y[row] * log_expit(log_x)

        return self._log_average(given, y.size)

    def pmf(self, x: ArrayLike) -> Any:
        """Return the probability of exactly x."""
        x = inputs.floats("x", x)
        result = np.where(np.isnan(x), np.nan, 0.0)
        possible = (x >= 0) & (x < np.inf) & (x == np.floor(x))
        result[possible] = np.exp(self._log_pmf(x[possible]))
        return inputs.plain(result)

    pdf = pmf

    def _tail(self, x: ArrayLike, upper: bool) -> Any:
        x = inputs.floats("x", x)
        result = np.where(np.isnan(x), np.nan, (x < 0) == upper)
        inside = (x >= 0) & (x < np.inf)
        beyond = np.floor(x[inside]) + 1

        def given(row: Any, z: Array) -> Array:
            size, log_x = self._given(z)
            # Of two equal forms, take the one whose last argument is small and keeps its digits.
            small, tail = log_x < 0, np.empty(z.shape)
            p, q = np.where(small, beyond[row], size), np.where(small, size, beyond[row])
            for function, chosen in ((betainc, small == upper), (betaincc, small != upper)):
                tail[chosen] = function(p[chosen], q[chosen], expit(-np.abs(log_x[chosen])))
            return np.log(tail)

        result[inside] = np.exp(np.minimum(self._log_average(given, beyond.size, floor=-600), 0))
        return inputs.plain(result)

    def cdf(self, x: ArrayLike) -> Any:
        return self._tail(x, upper=False)

    def sf(self, x: ArrayLike) -> Any:
        return self._tail(x, upper=True)

    def ppf(self, q: ArrayLike) -> Any:
        q = inputs.probabilities("q", q)
        flat = q.ravel()
        below, above = np.full(flat.size, -1.0), np.full(flat.size, np.inf)
        while True:
            trial = np.where(
                above < np.inf, (below + np.minimum(above, 1e300)) // 2, 16 * below + 16
            )
            open_ = (flat < 1) & (below < trial) & (trial < np.minimum(above, 1e300))
            if not open_.any():
                return inputs.plain(above.reshape(q.shape))
            reached, low, high = open_.copy(), open_ & (flat <= 0.5), open_ & (flat > 0.5)
            reached[low] = self.cdf(trial[low]) >= flat[low] * (1 - 1e-12)
            reached[high] = self.sf(trial[high]) <= (1 - flat[high]) * (1 + 1e-12)
            below, above = np.where(open_ & ~reached, trial, below), np.where(reached, trial, above)

    @cached_property
    def _log_mean(self) -> float:
        return math.log(self._a) + float(self._log_average(lambda _, z: self._log_scale(z))[0])

    def mean(self) -> float:
        return math.exp(self._log_mean) if self.has_moment(1) else math.inf

    def var(self) -> float:
        if not self.has_moment(2):
            return math.inf

        def log_spread(_: Any, z: Array) -> Array:
            """The law of total variance."""
            log_mean = math.log(self._a) + self._log_scale(z)
            within = log_mean - log_expit(-self._given(z)[1])
            return np.logaddexp(within, 2 * (self._log_mean + log_gap(log_mean - self._log_mean)))

        return math.exp(self._log_average(log_spread)[0])

    def _log_moment(self, p: float) -> float:
        if p == 1:
            return self._log_mean
        return math.log(self.var() + self.mean() ** 2) if p == 2 else super()._log_moment(p)

    def log_mgf(self, t: float) -> float:
        if not self.tails.has_exponential_moment(t):
            return math.inf

        def given(_: Any, z: Array) -> Array:
            size, log_x = self._given(z)
            log_step = log_x + log_gap(np.array(t))
            return size * (log_expit(-log_step) if t < 0 else -np.log1p(-np.exp(log_step)))

        return float(self._log_average(given)[0])

    def landmarks(self) -> Array:
        return self._landmarks

    @cached_property
    def _landmarks(self) -> Array:
        return np.unique(self.ppf(expit(np.linspace(-7, 7, 7))))

    def _between(self, first: float, last: float) -> Array:
        most = _MOST_VALUES if self._mixing is None else _MOST_MIXED_VALUES
        if last - max(first, 0) > most:
            raise IntegrationError(
                f"This needs a sum over more than {most:,} counts, if it exists at all. The mean, "
                "quantiles and LINEX estimate need none; for the rest, take draws with rvs()."
            )
        return np.arange(max(first, 0), last + 1)

    def _window(self, level: int) -> tuple[Array, Array]:
        """Return counts around the bulk, further out at each level, and their log probabilities."""
        if level not in self._windows:
            first, last = self.landmarks()[[0, -1]]
            margin = 2**level * (last - first + 16)
            y = self._between(first - margin, last + margin)
            self._windows[level] = y, self._log_pmf(y)
        return self._windows[level]

    def log_expect(self, log_f: Callable[[Array], Array], *, kink: float | None = None) -> float:
        for level in count():
            y, log_pmf = self._window(level)
            with np.errstate(all="ignore"):
                terms = log_f(y) + log_pmf
            if np.isnan(terms).any():
                at = y[np.isnan(terms)][0]
                raise ValueError(f"The function is NaN at {at:.0f}, where the law has mass.")
            overflow = terms == np.inf
            if (log_pmf[overflow] > -700).any():
                return math.inf
            # Overflow this far out is harmless, provided that the terms die away before it.
            terms = terms[~overflow]
            total, edge = float(log_sum(terms)), max(terms.size // 8, 1)
            if log_sum(np.append(terms[: edge if y[0] else 0], terms[-edge:])) <= total - 20:
                break
        return total

    def expect(self, f: Callable[..., Any], *, kink: float | None = None) -> float:
        on_array = inputs.elementwise(f)
        positive = self.log_expect(lambda y: np.log(np.maximum(on_array(y), 0)))
        negative = self.log_expect(lambda y: np.log(np.maximum(-on_array(y), 0)))
        return float(np.exp(positive) - np.exp(negative))

    def _finite(self, first: float, last: float) -> Discrete:
        """Return the law with all its mass beyond two counts moved on to them."""
        y = self._between(first - 1, last + 1)
        probabilities = np.exp(self._log_pmf(y))
        probabilities[[0, -1]] = self.cdf(y[0]), self.sf(y[-1] - 1)
        return Discrete(y, probabilities)

    def hdi(self, level: float = 0.95) -> tuple[float, float]:
        lower, upper = self.interval(level)  # The shortest one overlaps this, and is no longer.
        return self._finite(2 * lower - upper, 2 * upper - lower).hdi(level)

    def map(self, f: Callable[..., Any], *, tails: Tails | None = None) -> Discrete:
        """Return the law of f(X), leaving out what lies beyond a probability of 1e-12."""
        return self._finite(*self.ppf([1e-12, 1 - 1e-12])).map(f, tails=tails)

    def plot(self, *, level: float | None = 0.95, ax: Any = None, **style: Any) -> Any:
        return self._finite(*self.interval(0.9991)).plot(level=level, ax=ax, **style)

    def _draw(self, size: int, rng: np.random.Generator) -> Array:
        z = np.zeros(size) if self._mixing is None else self._mixing.draw(size, rng)
        shape, log_x = self._given(z)
        means = rng.standard_gamma(shape) * np.exp(log_x)
        # NumPy refuses a Poisson mean this large, at which the noise is negligible anyway.
        return np.where(means < 1e18, rng.poisson(np.minimum(means, 1e18)), means)
