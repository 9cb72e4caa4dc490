"""The peaks and far ends of a log-likelihood about which nothing is known in advance.

Everything is in u = log θ. A scan covers all the θ that floats can hold, and is refined around each
peak until the peak is resolved. Far out, most likelihoods behave like θ^slope exp(-rate θ). Second
differences in u cancel the power and leave the rate, so four points tell the two apart. That form
then stands in where the function itself overflows or underflows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bpelib.inputs import Array
from bpelib.numerics.panels import LOG_ZERO, IntegrationError, Rows
from bpelib.numerics.table import edges_around

_FARTHEST = 700.0
_COARSE = np.union1d(np.linspace(-_FARTHEST, _FARTHEST, 201), np.linspace(-42, 42, 337))
_NEAR_THE_TOP = np.linspace(-7, 7, 700)
_LAST_RESORT = np.linspace(-25, 25, 20_000)
_EIGHTHS = np.arange(1, 8) / 8
_NEIGHBOURS = np.arange(-3, 3)  # The gaps refined around a peak: a second one may hide in them.
_MOST_POINTS = 50_000
_UNDERFLOW = 600.0  # A density this far below its peak is about to round to zero.


@dataclass(frozen=True)
class End:
    """Beyond ``limit``, the function is taken to be height + slope (u - anchor) - rate Δθ."""

    limit: float
    slope: float
    rate: float = 0.0
    anchor: float = 0.0
    height: float = -math.inf

    def __call__(self, u: Array) -> Array:
        if self.height == -math.inf:
            return np.full(u.shape, -np.inf)
        decay = self.rate * (np.exp(u) - math.exp(self.anchor)) if self.rate else 0.0
        return self.height + self.slope * (u - self.anchor) - decay


class Survey:
    """A scan of ``log_f(u) + log_weight(u)``, which finds its peaks and the ends of ``log_f``."""

    @np.errstate(all="ignore")
    def __init__(
        self, log_f: Callable[[Array], Array], log_weight: Callable[[Array], Array] = np.zeros_like
    ) -> None:
        self._log_f, self._log_weight = log_f, log_weight
        self._record(_COARSE, log_f(_COARSE))
        self._drop_false_end(-1)
        self._drop_false_end(1)
        if self._heights.max() == LOG_ZERO and not self._broken.all():
            self._visit(_LAST_RESORT)
        if self._heights.max() == LOG_ZERO:
            raise ValueError(
                "The log-likelihood is not finite at any theta that was tried: at theta = 1 it is "
                f"{log_f(np.zeros(1))[0]}. Look for missing values in the data, and add up log "
                "densities, since a product of densities underflows."
            )
        self._visit(self._u[self._heights.argmax()] + _NEAR_THE_TOP)
        self._resolve_peaks()
        self._top = int(self._heights.argmax())

    def _visit(self, points: Array) -> None:
        points = points[(self._u[0] < points) & (points < self._u[-1])]
        self._record(np.append(self._u, points), np.append(self._values, self._log_f(points)))

    def _record(self, u: Array, values: Array) -> None:
        self._u, order = np.unique(u, return_index=True)
        self._values = values[order]
        self._broken = ~(self._values < np.inf)
        heights = np.fmax(self._values + self._log_weight(self._u), LOG_ZERO)
        self._heights = np.where(self._broken, LOG_ZERO, heights)

    def _drop_false_end(self, side: int) -> None:
        """Forget finite values that resume after overflow, as when a pandas sum skips NaN terms."""
        u, values = self._u[::side], self._values[::side]
        finite = np.flatnonzero(np.isfinite(values))
        for start in finite[1:][np.diff(finite) > 1]:
            if side * u[start] > 100 or not values[start:].any():
                return self._record(u[:start], values[:start])

    def _peaks(self) -> tuple[Rows, Array]:
        """Return the local maxima that might matter, and the larger fall beside each."""
        left, middle, right = self._heights[:-2], self._heights[1:-1], self._heights[2:]
        fall = middle - np.minimum(left, right)
        beyond_rounding = fall > 1e-13 * np.abs(middle)
        might_matter = middle + 8 * fall > self._heights.max() - 200
        found = (middle > left) & (middle >= right) & beyond_rounding & might_matter
        return np.flatnonzero(found) + 1, fall[found]

    def _resolve_peaks(self) -> None:
        while True:
            peaks, fall = self._peaks()
            u, gaps = self._u, np.diff(self._u)
            room = gaps[peaks - 1] + gaps[peaks] > 1e-13 * (1 + np.abs(u[peaks]))
            sharp = peaks[(fall > 0.5) & room]
            if sharp.size == 0:
                return
            if u.size + sharp.size * _NEIGHBOURS.size * _EIGHTHS.size > _MOST_POINTS:
                raise IntegrationError("The log-likelihood is too rough or too noisy to integrate.")
            near = np.unique(np.clip(sharp[:, None] + _NEIGHBOURS, 0, gaps.size - 1))
            self._visit((u[near, None] + gaps[near, None] * _EIGHTHS).ravel())

    def edges(self) -> Array:
        """Return first edges for a `Table`, which span every peak."""
        peaks = np.union1d(self._peaks()[0], [self._top])
        # Each peak's width is the distance to the nearest point that is clearly lower on each side.
        edges = []
        for peak in peaks:
            offset = (self._u - self._u[peak])[self._heights < self._heights[peak] - 0.5]
            sides = [side.min(initial=1.0) for side in (-offset[offset < 0], offset[offset > 0])]
            edges.append(edges_around(self._u[peak], max(sides)))
        return np.unique(np.concatenate(edges))

    def highest_point(self) -> float:
        """Return where the function is highest, which is -inf or inf if that is at an end."""
        from scipy.optimize import minimize_scalar

        best = self._heights[self._top]
        for end in (0, -1):
            if self._heights[end] >= best - 1e-12 * (1 + abs(best)):
                return math.copysign(math.inf, self._u[end])
        left, middle, right = self._u[self._top - 1 : self._top + 2]

        def depth(share: float) -> float:
            with np.errstate(all="ignore"):
                value = self._log_f(np.array([middle + share * (right - left)]))[0]
            return best - max(value, best - 1e6)

        bounds = (left - middle) / (right - left), (right - middle) / (right - left)
        found = minimize_scalar(depth, bounds=bounds, options={"xatol": 1e-10})
        return middle + (found.x * (right - left) if found.fun < 0 else 0.0)

    @cached_property
    def lower(self) -> End:
        """The function towards θ = 0."""
        return self._end(-1)

    @cached_property
    def upper(self) -> End:
        """The function towards θ = ∞."""
        return self._end(1)

    def _end(self, side: int) -> End:
        outwards = slice(self._top, None, side)
        u, heights, broken = self._u[outwards], self._heights[outwards], self._broken[outwards]
        stop = int(broken.argmax()) if broken.any() else u.size
        last = np.flatnonzero(heights[:stop] > LOG_ZERO)[-1]
        distance, fall = abs(u[last] - u[0]), heights[0] - heights[last]
        if stop < u.size:
            # Overflow is harmless only far from the mass, and with no more mass behind it.
            remote = fall > _UNDERFLOW or abs(u[stop] - u[0]) > 30
            if not remote or heights[stop:].max() > heights[0] - 30:
                self._refuse(u[stop])
        if last == u.size - 1:
            return self._fitted_end(u[last], side, max(distance, 100))
        if distance > 30 and (fall > 30 or last + 1 == stop):
            return self._fitted_end(u[last], side, distance)
        if fall > _UNDERFLOW:  # It is underflow if the usual form holds right up to the stop.
            end, at = self._fitted_end(u[last], side, distance), u[[last]]
            with np.errstate(all="ignore"):
                if abs(end(at) - self._log_f(at))[0] < 5:
                    return end
        return _closed(u[last + (last + 1 < stop)], side)

    def _fitted_end(self, limit: float, side: int, distance: float) -> End:
        # Rounding error spoils the last stretch before the limit, so keep back from it.
        back = np.array([0.7, 0.6, 0.5, 0.4] if distance > 30 else [0.4, 0.3, 0.2, 0.1])
        u = limit - side * distance * back
        values = self._log_f(u)
        if not np.isfinite(values).all():
            return _closed(limit, side)
        inner, outer = bends = -np.diff(values, 2)
        rate = 0.0
        if abs(outer) > 1e-6 * (1 + abs(values[-1])) and abs(outer) > 0.9 * abs(inner):
            if side < 0 and outer > 0:
                return _closed(limit, side)
            before, rate = bends / np.diff(np.exp(u), 2) if side > 0 else (0.0, 0.0)
            if rate > 1.1 * abs(before):
                return _closed(limit, side)
            if 0 < rate < 0.9 * before:  # Slower than any exponential, faster than any power.
                return End(limit, slope=-math.inf)
        slope = (values[-1] - values[-2] + rate * (np.exp(u[-1]) - np.exp(u[-2]))) / (u[-1] - u[-2])
        if abs(slope - round(slope, 2)) < 1e-6:  # So that moments stop exactly where they should.
            slope = round(slope, 2)
        return End(limit, float(slope), float(rate), u[-1], values[-1])

    def extended(self, u: Array) -> Array:
        """Return ``log_f``, continued by its fitted ends, and refuse a NaN between them."""
        below, above = u < self.lower.limit, u > self.upper.limit
        between = ~(below | above)
        values = np.empty(u.shape)
        with np.errstate(all="ignore"):
            values[below], values[above] = self.lower(u[below]), self.upper(u[above])
        values[between] = self._log_f(u[between])
        broken = between & ~(values < np.inf)
        if broken.any():
            self._refuse(u[broken][0])
        return values

    def _refuse(self, u: float) -> None:
        raise ValueError(
            f"The log-likelihood is {self._log_f(np.array([u]))[0]} at theta = {math.exp(u):.6g}. "
            "It must be a finite number, or -np.inf where theta is impossible."
        )


def _closed(limit: float, side: int) -> End:
    """Return an end where the function stops, or falls faster than any power or exponential."""
    return End(limit, slope=-side * math.inf, rate=math.inf if side > 0 else 0.0)
