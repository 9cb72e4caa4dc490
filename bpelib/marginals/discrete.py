"""Laws on finitely many values: counts, and a sampler's draws."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logsumexp

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals.law import Law, Tails

_ROUNDING = 1e-12  # In a running sum of probabilities.


class Discrete(Law):
    """The law that gives each of the values its probability."""

    def __init__(self, values: Array, probabilities: Array, tails: Tails | None = None) -> None:
        order = np.argsort(values)
        self.values, self.probabilities, self.tails = values[order], probabilities[order], tails

    @cached_property
    def _below(self) -> Array:
        return np.concatenate([[0], np.cumsum(self.probabilities)])

    def _look_up(self, sums: Array, x: ArrayLike, side: Any = "right") -> Any:
        x = inputs.floats("x", x)
        found = np.minimum(sums[np.searchsorted(self.values, x, side=side)], 1)
        return inputs.plain(np.where(np.isnan(x), np.nan, found))

    def cdf(self, x: ArrayLike) -> Any:
        return self._look_up(self._below, x)

    def sf(self, x: ArrayLike) -> Any:
        return self._look_up(self._above, x)

    @cached_property
    def _above(self) -> Array:
        return np.append(np.cumsum(self.probabilities[::-1])[::-1], 0)

    def pmf(self, x: ArrayLike) -> Any:
        """Return the probability of exactly x."""
        from_below = self.cdf(x) - self._look_up(self._below, x, "left")
        from_above = self._look_up(self._above, x, "left") - self.sf(x)
        return inputs.plain(np.where(self.cdf(x) < 0.5, from_below, from_above))

    def _reaching(self, probability: Array) -> Any:
        """Return the first position at which the running sum reaches the probability."""
        return np.searchsorted(self._below[1:-1], probability * (1 - _ROUNDING))

    def ppf(self, q: ArrayLike) -> Any:
        return inputs.plain(self.values[self._reaching(inputs.probabilities("q", q))])

    def hdi(self, level: float = 0.95) -> tuple[float, float]:
        outside = 2 * inputs.tail_probability(level)
        first = np.flatnonzero(self._below[:-1] <= outside + _ROUNDING)
        last = self._reaching(self._below[first] + level)
        held = self._below[last + 1] - self._below[first]
        best = np.lexsort([-held, self.values[last] - self.values[first]])[0]
        return float(self.values[first[best]]), float(self.values[last[best]])

    def _apply(self, f: Callable[..., Any]) -> Array:
        result = inputs.elementwise(f)(self.values)
        if np.isnan(result).any():
            at = self.values[np.isnan(result)][0]
            raise ValueError(f"The function is NaN at {at:.6g}, where the law has mass.")
        return result

    def map(self, f: Callable[..., Any], *, tails: Tails | None = None) -> "Discrete":
        return Discrete(self._apply(f), self.probabilities, tails)

    def expect(self, f: Callable[..., Any], *, kink: float | None = None) -> float:
        possible = self.probabilities > 0
        return float(self._apply(f)[possible] @ self.probabilities[possible])

    def log_expect(self, log_f: Callable[[Array], Array], *, kink: float | None = None) -> float:
        possible = self.probabilities > 0
        logs = self._apply(log_f)[possible] + np.log(self.probabilities[possible])
        return float(logsumexp(logs)) if math.isfinite(logs.max()) else float(logs.max())

    def landmarks(self) -> Array:
        return np.unique(self.ppf(expit(np.linspace(-7, 7, 15))))

    def _draw(self, size: int, rng: np.random.Generator) -> Array:
        return self.values[self._reaching(rng.random(size))]


class Draws(Discrete):
    """A sample, standing in for the law that it came from.

    Every average of finitely many draws is finite, so draws cannot show that an estimate does not
    exist. Ask the exact marginal where there is one.
    """

    def __init__(self, values: ArrayLike) -> None:
        flat = np.ravel(values).astype(float)
        super().__init__(flat, np.full(flat.size, 1 / flat.size))

    def ppf(self, q: ArrayLike) -> Any:
        return inputs.plain(np.quantile(self.values, inputs.probabilities("q", q)))

    def pdf(self, x: ArrayLike) -> Any:
        """Return a kernel estimate of the density."""
        from scipy.stats import gaussian_kde

        x = inputs.floats("x", x)
        evenly_ranked = self.ppf((np.arange(4000) + 0.5) / 4000)  # Bounds the cost.
        smoothed = gaussian_kde(evenly_ranked, bw_method=self.values.size**-0.2)
        return inputs.plain(smoothed(x.ravel()).reshape(x.shape))

    def map(self, f: Callable[..., Any], *, tails: Tails | None = None) -> "Draws":
        return Draws(self._apply(f))
