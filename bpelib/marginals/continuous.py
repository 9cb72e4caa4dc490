"""Laws with a density: expectations by quadrature, shortest intervals, and functions of a law."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals.law import Law, Tails
from bpelib.numerics.panels import LOG_ZERO, IntegrationError, LogIntegrand
from bpelib.numerics.table import Table

_LOG_TINY = -700.0
_LOG_HUGE = 700.0
_OUTWARDS = np.sinh(np.linspace(0, 8, 81))


class Continuous(Law):
    """A law with a density, such as a parameter's marginal or a predictive lifetime."""

    @property
    @abstractmethod
    def table(self) -> Table:
        """The density of the coordinate U, of which this quantity is the function `_value`."""

    @abstractmethod
    def _value(self, u: Array) -> Array: ...

    @abstractmethod
    def logpdf(self, x: ArrayLike) -> Any:
        """Return the logarithm of the density."""

    def pdf(self, x: ArrayLike) -> Any:
        """Return the density."""
        with np.errstate(over="ignore"):
            return inputs.plain(np.exp(self.logpdf(x)))

    def _cuts_at(self, kink: float) -> Array | None:
        """Return the coordinate of a value, if that is quick to find."""
        return None

    def map(self, f: Callable[..., Any], *, tails: Tails | None = None) -> "Transformed":
        on_array = inputs.elementwise(f)
        return Transformed(self, lambda u: on_array(self._value(u)), tails)

    def landmarks(self) -> Array:
        nodes, weights = self.table.points
        picks = np.searchsorted(np.cumsum(weights), expit(np.linspace(-7, 7, 15)))
        return np.unique(self._value(nodes[picks]))

    def expect(self, f: Callable[..., Any], *, kink: float | None = None) -> float:
        on_array = inputs.elementwise(f)

        def log_part(row: Any, u: Array) -> Array:
            signed = (1 - 2 * row) * on_array(self._value(u))
            return np.log(np.maximum(signed, 0))

        log_parts = self._log_integrals(log_part, 2, kink, floor=_LOG_TINY)
        if np.isinf(log_parts).all() and log_parts.min() > 0:
            raise IntegrationError("The expectation does not exist: it diverges both ways.")
        positive, negative = np.exp(log_parts)
        return float(positive - negative)

    def log_expect(self, log_f: Callable[[Array], Array], *, kink: float | None = None) -> float:
        return float(self._log_integrals(lambda _, u: log_f(self._value(u)), 1, kink)[0])

    def _log_integrals(
        self, log_weight: LogIntegrand, count: int, kink: float | None, **options: float
    ) -> Array:
        """Average each weight, telling harmless overflow far out from a divergent integral."""
        cuts = None if kink is None else self._cuts_at(kink)
        panels = self.table.weighted(log_weight, count, cuts=cuts, **options)
        result = np.where(panels.log_total > LOG_ZERO / 2, panels.log_total, -np.inf)
        suspect = (panels.values == LOG_ZERO).any(axis=1)
        if suspect.any():
            row, nodes = panels.row[suspect], panels.nodes[suspect]
            with np.errstate(all="ignore"):
                broken = ~(log_weight(row[:, None], nodes) < np.inf)
            in_bulk = broken & (self.table.log_density(nodes) > -25)
            if in_bulk.any():
                self._refuse(nodes[in_bulk][0])
            cut_short = broken.any(axis=1) & (panels.values[suspect].max(axis=1) > result[row] - 20)
            result[row[cut_short]] = np.inf
        return result

    def _refuse(self, u: Array) -> None:
        raise IntegrationError(
            f"The function to average is not finite at {float(self._value(u)):.6g}, "
            "where the law has mass. It must be finite wherever the quantity may lie."
        )

    def hdi(self, level: float = 0.95) -> tuple[float, float]:
        from scipy.optimize import brentq

        outside = 2 * inputs.tail_probability(level)

        def ends(logit: ArrayLike) -> Array:
            """Return the interval that leaves the share expit(logit) of the rest below it."""
            return self.ppf([outside * expit(logit), 1 - outside * expit(-np.asarray(logit))])

        def imbalance(logit: float) -> float:
            lower, upper = self.logpdf(ends(logit))
            return 0.0 if lower == upper else math.tanh(lower - upper)

        # The scan chooses between modes; then the ends of the shortest interval have one density.
        scan = np.concatenate([[-np.inf], np.sinh(np.linspace(-3.7, 3.7, 21)), [np.inf]])
        lower, upper = ends(scan)
        best = int(np.argmin(upper - lower))
        if 1 < best < scan.size - 2:
            left, right = scan[best - 1], scan[best + 1]
            if imbalance(left) < 0 < imbalance(right):
                low, high = ends(brentq(imbalance, left, right, xtol=1e-10))
                return float(low), float(high)
        return float(lower[best]), float(upper[best])


class Transformed(Continuous):
    """The law of a function of a continuous quantity, as made by `Law.map`.

    Expectations and estimates work for any function. Quantiles and the density need one that
    only rises or only falls; for any other, take draws with `rvs`.
    """

    def __init__(self, base: Continuous, value: Callable[[Array], Array], tails: Tails | None):
        self._root: Any = base._root if isinstance(base, Transformed) else base
        self._function, self.tails = value, tails

    @property
    def table(self) -> Table:
        return self._root.table

    def _value(self, u: Array) -> Array:
        values = self._function(u)
        # Numbers this small have lost their digits, and would make an integrand look noisy.
        return np.where(np.abs(values) < np.finfo(float).tiny, 0.0, values)

    def _draw(self, size: int, rng: np.random.Generator) -> Array:
        return self._value(self._root.log_draw(size, rng))

    @cached_property
    def _sign(self) -> int:
        """Return 1 for a rising function and -1 for a falling one."""
        nodes, weights = self.table.points
        values = self._value(nodes[weights > 1e-14])
        values = values[np.isfinite(values)]
        steps, slack = np.diff(values), 1e-12 * np.abs(values[1:])
        if (steps >= -slack).all():
            return 1
        if (steps <= slack).all():
            return -1
        raise ValueError(
            "The function both rises and falls, so its quantiles and density have no exact form "
            "here. Means and estimates still work; for the rest, take draws with rvs()."
        )

    def _coordinate(self, x: Array) -> Array:
        """Invert the function by bisection, within the range that holds the law's mass."""
        lower, upper = (np.full(x.shape, edge) for edge in self.table.edges[[0, -1]])
        for _ in range(64):
            middle = (lower + upper) / 2
            beyond = (self._value(middle) > x) == (self._sign > 0)
            lower, upper = np.where(beyond, lower, middle), np.where(beyond, middle, upper)
        return np.where(np.isnan(x), np.nan, upper)

    def _tail(self, x: ArrayLike, upper: bool) -> Any:
        u = self._coordinate(inputs.floats("x", x))
        first, last = self.table.edges[[0, -1]]
        margin = 1e-12 * (last - first)
        u = np.select([u < first + margin, u > last - margin], [-np.inf, np.inf], u)
        return self._root.tail_at_log(u, upper == (self._sign > 0))

    def cdf(self, x: ArrayLike) -> Any:
        return self._tail(x, upper=False)

    def sf(self, x: ArrayLike) -> Any:
        return self._tail(x, upper=True)

    def ppf(self, q: ArrayLike) -> Any:
        q = inputs.probabilities("q", q)
        u = self._root.log_ppf(q if self._sign > 0 else 1 - q)
        # The ends of the range are limits, at which the function itself may be undefined.
        value = self._value(u)
        inside = self._value(np.clip(u, *self.table.edges[[0, -1]]))
        return inputs.plain(np.where(np.isnan(value), inside, value))

    def logpdf(self, x: ArrayLike) -> Any:
        x = inputs.floats("x", x)
        u = self._coordinate(x).ravel()
        step = 1e-3 * min(1.0, np.diff(self.table.edges).max())
        stencil = self._value(u[:, None] + step * np.array([-2, -1, 1, 2]))
        with np.errstate(all="ignore"):
            slope = np.abs(stencil @ [1, -8, 8, -1]) / (12 * step)
            reached = np.abs(self._value(u) - x.ravel()) <= 1e-9 * slope
            result = np.where(
                reached & (slope > 0), self.table.log_density(u) - np.log(slope), -np.inf
            )
        return inputs.plain(np.where(np.isnan(x), np.nan, result.reshape(x.shape)))

    def log_expect(self, log_f: Callable[[Array], Array], *, kink: float | None = None) -> float:
        result = super().log_expect(log_f, kink=kink)
        if self.tails is not None:
            return result
        # The integrand may die away and then revive, so look as far out as floats can go.
        for far in (self.table.edges[0] - _OUTWARDS, self.table.edges[-1] + _OUTWARDS):
            far = far[np.abs(far) < _LOG_HUGE]
            with np.errstate(all="ignore"):
                heights = log_f(self._value(far)) + self.table.log_density(far)
            last = heights[np.isfinite(heights)][-2:]
            if last.size == 2 and last[1] >= max(last[0] - 1e-6, result - 30):
                return math.inf
        return result
