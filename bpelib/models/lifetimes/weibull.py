"""The Weibull posterior, from lifetimes that may be right-censored.

The survival function is exp(-λ t^k), with rate λ and shape k. With m failures and a Gamma(α, β)
prior on λ, the rate is conjugate once the shape is given:

    λ | k ~ Gamma(a, B(k)),  with a = α + m and B(k) = β + Σ t^k over all units.

Integrating λ out leaves k with a density proportional to p(k) k^m Π t^(k-1) / B(k)^a, where the
product is over the failures. Every other law is a closed form averaged over that one, in v = log k.

Results give the scale λ^(-1/k) in place of λ. The scale is an age, whereas the unit of λ depends on
k, so in most units its posterior spreads over many powers of ten.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals import GammaLaw, Law, Lomax, Mixture, Positive, Tabulated, Tails
from bpelib.models.lifetimes.posterior import LifetimePosterior
from bpelib.models.lifetimes.sample import Lifetimes
from bpelib.models.lifetimes.weibull_parts import PowerSum, Root, least_rate
from bpelib.numerics.interpolate import interpolate
from bpelib.numerics.roots import increasing_root
from bpelib.numerics.table import Table, edges_at_peak
from bpelib.posterior import Target
from bpelib.priors import Gamma, Prior, gamma_priors

# The shape's prior puts 95% between 0.005 and 25, and is free of units.
_DEFAULTS = {"rate": Gamma(0, 0), "shape": Gamma(0.5, 0.1)}
# As the shape nears 0, lives spread over so many powers of ten that no moment survives.
_NO_MOMENTS = Tails(at_zero=0, power=0)


class WeibullPosterior(LifetimePosterior):
    """The exact posterior of a Weibull shape and scale. `LifetimePosterior` lists its methods."""

    def __init__(self, data: Lifetimes, priors: Mapping[str, Gamma]) -> None:
        self._lifetimes, self._priors, self._m = data, priors, data.failed.size
        rate, shape = priors["rate"], priors["shape"]
        self._powers = powers = PowerSum(np.append(data.failed, data.censored[data.censored > 0]))
        self._a = rate.updated(self._m, data.total, "rate").shape
        self._sum_of_gaps = float((powers.log_largest - np.log(data.failed)).sum())
        # For large k, B(k) grows like exp(k growth), and k's density falls like exp(-k decay).
        self._growth = max(powers.log_largest, 0) if rate.rate else powers.log_largest
        excess = self._a * self._growth - self._m * powers.log_largest
        tails = shape.updated(self._m, self._sum_of_gaps + excess, "shape").tails
        if tails.at_zero < 0.1:
            raise ValueError(
                f"No unit has failed, and the prior {shape!r} leaves the Weibull shape too near 0 "
                'to compute with. Say what shapes are plausible, as in {"shape": bp.Gamma(2, 1)}.'
            )
        edges = edges_at_peak(self._log_shape_density, -3, 4)
        self._shape = Tabulated(Table(self._log_shape_density, edges), tails)
        marginals = {"shape": self._shape, "scale": self._life(lambda _: 0.0, _NO_MOMENTS)}
        super().__init__("Weibull lifetimes", data.n, priors, marginals)

    def __getitem__(self, name: str) -> Any:
        return self._rate_times(1.0) if name == "rate" else super().__getitem__(name)

    def _log_b(self, k: Array, log_unit: Any) -> Array:
        """Return log(B(k)/unit^k). Dividing first keeps the unit's large powers from cancelling."""
        powers, beta = self._powers, self._priors["rate"].rate
        from_data = powers.log_relative(k) + k * (powers.log_largest - log_unit)
        return np.logaddexp(from_data, math.log(beta) - k * log_unit) if beta else from_data

    def _log_shape_density(self, v: Array) -> Array:
        k, top = np.exp(v), self._powers.log_largest
        exponent = self._sum_of_gaps + (self._a - self._m) * top
        likelihood = self._m * v - k * exponent - self._a * self._log_b(k, top)
        return likelihood + self._priors["shape"].log_weight(v)

    def _log_evidence(self) -> float:
        constants = self._priors["rate"].log_constant + math.lgamma(self._a)
        return constants - np.log(self._lifetimes.failed).sum() + self._shape.table.log_total

    def _mle(self) -> Mapping[str, float]:
        powers = self._powers
        if not (self._lifetimes.failed < math.exp(powers.log_largest) * (1 - 1e-12)).any():
            raise ValueError(
                "The MLE does not exist, because no unit failed before the longest time recorded. "
                "The posterior does."
            )
        mean_gap = self._sum_of_gaps / self._m

        def minus_score(v: float) -> float:
            return mean_gap - powers.mean_gap(math.exp(v)) - math.exp(-v)

        k = np.exp([increasing_root(minus_score, -math.log(mean_gap), 1)])
        log_scale = powers.log_largest + (powers.log_relative(k) - math.log(self._m)) / k
        return {"shape": k[0], "scale": np.exp(log_scale[0])}

    def _given(self, v: Array, log_t: Any = 0.0, order: int = 0) -> GammaLaw:
        """Return the law, given the shape, of λ t^k (order 0) or its derivative in t (order 1)."""
        return GammaLaw(self._a, self._log_b(np.exp(v), log_t) - order * (v - log_t))

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, Array]:
        v = self._shape.log_draw(size, rng)
        with np.errstate(over="ignore"):
            scale = np.exp(-self._given(v).log_draw(size, rng) / np.exp(v))
        return {"shape": np.exp(v), "scale": scale}

    def _rate_times(self, t: float, order: int = 0) -> Positive:
        """Return the law of the cumulative hazard at t (order 0), or of the hazard (order 1)."""
        log_t, shape = math.log(t), self._shape.tails

        def kernel(v: Array) -> GammaLaw:
            return self._given(v, log_t, order)

        # The kernel's scale is like exp(k drift) for large k, and like k^order for small k.
        drift = log_t - self._growth
        at_zero = min(
            self._a,
            shape.at_zero if order else math.inf,
            shape.rate / -drift if drift < 0 else math.inf,
        )
        if drift > 0 or (order and drift == 0):
            tails = Tails(at_zero, power=shape.rate / drift if drift else math.inf)
        else:
            tails = Tails(at_zero, rate=least_rate(kernel))
        return Mixture(self._shape.table, kernel, tails)

    def _reliability(self, t: float) -> Law:
        cumulative = self._rate_times(t)
        return cumulative.map(lambda h: np.exp(-h), tails=Tails(cumulative.tails.rate, math.inf))

    def _hazard(self, t: float) -> Law:
        _require_age_above_zero(np.array([t]))
        return self._rate_times(t, order=1)

    def _life(self, log_multiple: Callable[[Array], Any], tails: Tails) -> Positive:
        """Return the law of the life X at which λ X^k is exp(log_multiple(k))."""

        def kernel(v: Array) -> Root:
            k = np.exp(v)
            return Root(GammaLaw(self._a, self._log_b(k, 0) + log_multiple(k)), -k)

        return Mixture(self._shape.table, kernel, tails)

    def _life_quantile(self, p: float) -> Law:
        return self._life(lambda _: math.log(-math.log1p(-p)), _NO_MOMENTS)

    def mean_life(self) -> Law:
        # As k nears 0, E[X^-q | k] is like (q/B(0))^(q/k).
        tails = Tails(at_zero=self._priors["rate"].rate + self._powers.count, power=0)
        return self._life(lambda k: k * gammaln(1 + 1 / k), tails)

    def predictive(self) -> Positive:
        def kernel(v: Array) -> Root:
            return Root(Lomax(self._a, self._given(v).log_rate), np.exp(v))

        return Mixture(self._shape.table, kernel, _NO_MOMENTS)

    def _quantiles(self, t: Array, q: Array, order: int) -> Array:
        """Return ``_rate_times(age, order).ppf(q)`` for each age, interpolating if they are many.

        On log scales a quantile is nearly straight, except within about 1/k of the longest time.
        So the coordinate x stretches the ages there.
        """
        centre, width = self._powers.log_largest, 1 / max(self._shape.median(), 1)

        def at(x: Array) -> Array:
            return self._rate_times(math.exp(centre + width * math.sinh(x[0])), order).log_ppf(q)

        x, inverse = np.unique(np.arcsinh((np.log(t) - centre) / width), return_inverse=True)
        return np.exp(interpolate(at, x[:, None]))[inverse]

    def _reliability_quantiles(self, t: Array, q: Array) -> Array:
        cumulative = self._quantiles(np.where(t > 0, t, 1), 1 - q, order=0)
        return np.where(t[:, None] > 0, np.exp(-cumulative), 1)

    def _hazard_quantiles(self, t: Array, q: Array) -> Array:
        _require_age_above_zero(t)
        return self._quantiles(t, q, order=1)

    def _target(self) -> Target:
        """Use z = (log(λ B(k)), log k): log λ and log k are almost collinear in most units."""

        def log_density(z: Array) -> Array:
            return self._a * z[:, 0] - np.exp(z[:, 0]) + self._log_shape_density(z[:, 1])

        def to_parameters(z: Array) -> Array:
            k, log_rate = np.exp(z[..., 1]), z[..., 0] - self._given(z[..., 1]).log_rate
            return np.stack([k, np.exp(-log_rate / k)], axis=-1)

        def to_coordinates(theta: Array) -> Array:
            k, scale = theta.T
            return np.column_stack([self._log_b(k, np.log(scale)), np.log(k)])

        def log_jacobian(z: Array) -> Array:
            """Return log scale: dk is k dz[1], and at a fixed k, d scale is -scale dz[0]/k."""
            return np.log(to_parameters(z)[..., 1])

        start = np.array([math.log(self._a), 0.0])
        return Target(self.names, log_density, start, to_parameters, to_coordinates, log_jacobian)

    def _header(self) -> list[str]:
        return [
            *super()._header(),
            "R(t) = exp(-(t/scale)^shape), and rate = scale^-shape",
            "Quote the scale's median: shapes near 0 make its mean infinite",
        ]


def _require_age_above_zero(t: Array) -> None:
    remedy = "There a Weibull hazard is 0 or infinite, by its shape. Use ages above 0."
    inputs.reject("t", t, t == 0, "an age of zero", remedy)


def fit_weibull(
    t: ArrayLike, *, event: ArrayLike | None = None, prior: Prior = None
) -> WeibullPosterior:
    """Return the exact posterior of the law with survival function exp(-(t/scale)^shape).

    The scale, or characteristic life, is the age by which 63.2% of units have failed. The prior is
    on the shape and on the rate, scale^-shape, whose posterior is ``post["rate"]``. Under the
    default prior the shape, scale, lives and reliability do not depend on the unit of t.

    Summarise lives by their medians and intervals. A gamma prior allows shapes near 0, so the
    scale, the predictive, the mean life and the life quantiles all have infinite means, and say so.

    Parameters
    ----------
    t, event
        As for `fit_chris_jerry`, except that no unit may fail at time 0.
    prior
        One `Gamma` for both parameters, or a dict with the keys ``"rate"`` and ``"shape"``. The
        defaults are the improper 1/rate, which needs a failure, and Gamma(0.5, 0.1) for the shape.

    Examples
    --------
    >>> post = bp.fit_weibull(bp.datasets.kevlar().fatigue_life)
    >>> print(f"{post['shape'].mean():.4f} {post['scale'].median():.4f}")
    1.3255 2.1445
    """
    data = Lifetimes.checked(t, event)
    if not data.failed.all():
        failed = event is None or inputs.floats("event", event) == 1
        at_zero = (inputs.floats("t", t) == 0) & failed
        remedy = "A Weibull density is 0 or infinite there. Give the time more precisely."
        inputs.reject("t", t, at_zero, "a failure at time zero", remedy)
    return WeibullPosterior(data, gamma_priors(prior, _DEFAULTS))
