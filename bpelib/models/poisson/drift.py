"""Rates that drift, and the one integral over the shape of the drift.

The expected count up to time t is θ n g(t/n), with g(1) = 1. Period t takes the part
w_t = n [g(t/n) - g((t - 1)/n)] of it, so its count has the mean θ w_t e_t. Given the shape κ,
the rate θ is Gamma(a, b(κ)), where a = α + Σ y_t and b(κ) = β + Σ w_t e_t. Integrating θ out leaves

    p(κ | D) ∝ p(κ) Π w_t^y_t / b(κ)^a.

We work in z = log κ.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import exprel

from bpelib.inputs import Array
from bpelib.marginals import GammaLaw, Mixture, Positive, Tabulated, Tails
from bpelib.models.poisson.blocks import in_blocks, log_sum
from bpelib.models.poisson.record import Record
from bpelib.numerics.panels import Rows, nodes_between
from bpelib.numerics.piecewise import Piecewise
from bpelib.numerics.table import Table, edges_at_peak
from bpelib.priors import Gamma


def _weibull(z: Array, start: Array, end: Array) -> Array:
    """Return log[g(end) - g(start)] for g(u) = u^κ."""
    log_drop = z + np.log(np.log1p((end - start) / start))
    log_share = np.where(log_drop < -40, log_drop, np.log(-np.expm1(-np.exp(log_drop))))
    return np.exp(z) * np.log(end) + log_share


def _log_linear(z: Array, start: Array, end: Array) -> Array:
    """Return log[g(end) - g(start)] for g(u) = (κ^u - 1)/(κ - 1), which is u at κ = 1."""
    length, size = end - start, np.abs(z)
    from_peak = np.where(z > 0, end - 1, start)
    return z * from_peak + np.log(length * exprel(-size * length) / exprel(-size))


CURVES = {"weibull": _weibull, "log-linear": _log_linear}


class Drift:
    """The joint posterior of the average rate and the shape."""

    def __init__(self, record: Record, model: str, rate: Gamma, shape: Gamma) -> None:
        if not shape.proper:
            raise ValueError(
                f"The prior of shape must be proper, and {shape!r} is not. To set the rate's "
                'alone, pass prior={"rate": bp.Gamma(...)}.'
            )
        y, e = record.scaled()
        self._curve, self._n, self._priors = CURVES[model], record.n, (rate, shape)
        self.a = rate.updated(y.sum(), e.sum(), "rate").shape
        self._events, self._counts = np.flatnonzero(y), y[y > 0]
        # A run of equal exposures is one term of b, so a complete record has one term in all.
        cuts = np.flatnonzero(np.diff(e, prepend=-1, append=-1))
        seen = e[cuts[:-1]] > 0
        self._runs, self._log_exposure = (
            (cuts[:-1][seen], cuts[1:][seen]),
            np.log(e[cuts[:-1]][seen]),
        )
        # Two values of z towards each end, so far out that only the limiting behaviour is left.
        far = 60.0 if model == "weibull" else 60.0 * record.n
        self._far = np.array([[-far, -2 * far], [far, 2 * far]])

    def log_part(self, z: Array, start: Rows, end: Rows) -> Array:
        """Return the log of the expected count between two times, at an average rate of 1."""
        with np.errstate(all="ignore"):
            return math.log(self._n) + self._curve(z, start / self._n, end / self._n)

    def _log_total_exposure(self, z: Array) -> Array:
        def total(column: Array) -> Array:
            return log_sum(self.log_part(column, *self._runs) + self._log_exposure)

        return in_blocks(total, z, self._log_exposure.size)

    def _log_b(self, z: Array) -> Array:
        total, beta = self._log_total_exposure(z), self._priors[0].rate
        return np.logaddexp(total, math.log(beta)) if beta else total

    @cached_property
    def log_b(self) -> Piecewise:
        """The function log b(κ), tabulated so that later calls need no sum over the record."""
        edges = self.table.edges
        return Piecewise(
            self._log_b, edges, self._log_b(nodes_between(edges[:-1], edges[1:])), 1e-12
        )

    def _log_timing(self, z: Array) -> Array:
        """Return Σ y_t log w_t."""

        def total(column: Array) -> Array:
            return self.log_part(column, self._events, self._events + 1) @ self._counts

        return in_blocks(total, z, self._counts.size)

    def log_shape_density(self, z: Array) -> Array:
        """Return the unnormalised log density of z."""
        with np.errstate(all="ignore"):
            return self._priors[1].log_weight(z) + self._log_timing(z) - self.a * self._log_b(z)

    def log_joint_density(self, point: Array) -> Array:
        """Return the log density of each row (log θ, log κ)."""
        u, z = point.T
        with np.errstate(all="ignore"):
            return np.fmax(self.table.log_density(z) + self.rate_given(z).log_density(u), -np.inf)

    def rate_given(self, z: Array) -> GammaLaw:
        """Return the law of θ given z."""
        return GammaLaw(self.a, self.log_b(z))

    @cached_property
    def table(self) -> Table:
        """The posterior of z."""
        return Table(self.log_shape_density, edges_at_peak(self.log_shape_density, -12, 12))

    def marginals(self) -> dict[str, Positive]:
        """Return the laws of the rate and the shape."""
        low, high = self._far[0], np.array([60.0, 61.0])
        at_zero = _slope(self.log_shape_density(low), low)
        rate = -_slope(self.log_shape_density(high), np.exp(high))
        if not (at_zero > 0 and rate > 0):
            raise ValueError(
                "The posterior is improper: an end of the record is unobserved, and nothing "
                "bounds the rate there. Give rate a proper prior, such as bp.Gamma(1, 1)."
            )
        return {
            "rate": Mixture(self.table, self.rate_given, self.tails(lambda z: -self.log_b(z))),
            "shape": Tabulated(self.table, Tails(float(at_zero), rate=float(rate))),
        }

    def log_evidence(self) -> float:
        """Return the log evidence, without the record's own constant."""
        return self._priors[0].log_constant + math.lgamma(self.a) + self.table.log_total

    def power(self, log_scale: Callable[[Array], Array]) -> Array:
        """Return the power at which the moments of a scale that depends on z stop, or NaN.

        NaN means that the scale is bounded. Several scales may lie along leading axes.
        """
        scales = log_scale(self._far.ravel())
        scales = scales.reshape(*scales.shape[:-1], 2, 2)
        powers = -_slope(self.log_shape_density(self._far), scales)
        growing = scales[..., 1] > scales[..., 0] + 1e-6
        return np.fmin.reduce(np.where(growing, np.fmin(powers, np.inf), np.nan), axis=-1)

    def tails(self, log_scale: Callable[[Array], Array]) -> Tails:
        """Return the tails of a Gamma(a, 1) quantity times a scale that depends on z."""
        if not np.isnan(power := self.power(log_scale)):
            return Tails(self.a, power=float(power))
        return Tails(self.a, rate=math.exp(-self._highest(log_scale)[1]))

    def _highest(self, f: Callable[[Array], Array]) -> tuple[float, float]:
        """Return where on the whole line a smooth function is highest, and its value there."""
        grid = np.sinh(np.linspace(-1, 1, 129) * np.arcsinh(self._far[1, 0]))
        for _ in range(7):
            values = f(grid)
            best = int(np.nanargmax(values))
            z, grid = grid[best], np.linspace(grid[max(best - 1, 0)], grid[best : best + 2][-1], 33)
        return float(z), float(values[best])

    def mle(self) -> dict[str, float]:
        """Return the peak of the likelihood, found with the rate at its best for each shape."""
        total = self._counts.sum()

        def profile(z: Array) -> Array:
            return self._log_timing(z) - total * self._log_total_exposure(z)

        z, height = self._highest(profile)
        if height <= profile(self._far[:, 0]).max() + 1e-9 * (1 + total):
            raise ValueError(
                "The MLE does not exist: the likelihood is highest as the shape goes to zero or "
                "infinity, as when every event falls in the first or the last observed period."
            )
        rate = total * math.exp(-self._log_total_exposure(np.array(z)))
        return {"rate": rate, "shape": math.exp(z)}


def _slope(y: Array, x: Array) -> Array:
    """Return the slope between pairs of points, rounded so that a whole number is exactly one."""
    with np.errstate(all="ignore"):
        return np.round((y[..., 1] - y[..., 0]) / (x[..., 1] - x[..., 0]), 9)
