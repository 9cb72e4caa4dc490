"""The posterior of the Chris-Jerry parameter, from lifetimes that may be right-censored.

With m failures among n units, the likelihood is θ^(2m) (θ + 2)^(-m) exp(-θ Σt), times 1 + θt² for
each failure and 1 + θt(θt + 2)/(θ + 2) for each censored time. Under a Gamma(α, β) prior the
posterior is no gamma, but its tails are those of Gamma(α + 2m, β + Σt).

A larger θ shortens every life. So reliability, hazard, mean life and each life quantile are
monotone in θ, and their quantiles are the images of its own.
"""

import math
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from bpelib.inputs import Array
from bpelib.marginals import Law, Mixture, Positive, Tails, Transformed
from bpelib.models.lifetimes.distribution import ChrisJerryKernel
from bpelib.models.lifetimes.posterior import LifetimePosterior
from bpelib.models.lifetimes.sample import Lifetimes
from bpelib.models.scalar import ScalarPosterior
from bpelib.numerics.condense import condense
from bpelib.numerics.roots import increasing_root
from bpelib.numerics.table import edges_at_peak
from bpelib.priors import Gamma, Prior, gamma_priors


class _Likelihood:
    """The log-likelihood as a function of log θ, at a cost that does not grow with the sample."""

    def __init__(self, data: Lifetimes) -> None:
        self.failures, self.total = data.failed.size, data.total
        # Both kinds of factor are quadratics in t, and both are 1 at t = 0.
        self._failed = condense(data.failed[data.failed > 0], strip=math.pi / 2)
        self._censored = condense(data.censored[data.censored > 0], strip=math.pi / 2)

    def __call__(self, u: Array) -> Array:
        theta = np.exp(u)
        result = self.failures * (2 * u - np.log(theta + 2)) - theta * self.total
        theta = theta[..., None]
        t, weights = self._failed
        result += np.log1p(theta * t * t) @ weights
        t, weights = self._censored
        if t.size:
            result += np.log1p(theta * t * (theta * t + 2) / (theta + 2)) @ weights
        return np.where(np.isfinite(result), result, -np.inf)  # It overflows only where it is nil.

    def slope(self, u: float) -> float:
        """Return the derivative, read from the imaginary part of a tiny complex step."""
        return float(self(np.array([u + 1e-20j]))[0].imag * 1e20)


class ChrisJerryPosterior(LifetimePosterior, ScalarPosterior):
    """The exact posterior of the Chris-Jerry parameter. `LifetimePosterior` lists its methods."""

    def __init__(self, data: Lifetimes, prior: Gamma) -> None:
        self._lifetimes = data
        self._likelihood = likelihood = _Likelihood(data)
        outline = prior.updated(2 * likelihood.failures, likelihood.total, "theta")
        # Each unit adds between 0 and 3 to the shape of a gamma with the outline's rate.
        shapes = prior.shape + np.array([likelihood.failures, 3 * data.n])
        lower, upper = np.log(shapes) - outline.log_rate
        edges = edges_at_peak(lambda u: likelihood(u) + prior.log_weight(u), lower - 1, upper + 1)
        super().__init__("Chris-Jerry lifetimes", data.n, prior, likelihood, edges, outline.tails)

    def _mle(self) -> Mapping[str, float]:
        likelihood = self._likelihood
        if likelihood.failures == 0 or likelihood.total == 0:
            reason = "every time is 0" if likelihood.failures else "no unit has failed"
            raise ValueError(f"The MLE does not exist, because {reason}. The posterior does.")
        start = math.log(2 * likelihood.failures / likelihood.total)
        return {"theta": math.exp(increasing_root(lambda u: -likelihood.slope(u), start, 0.5))}

    def _law_of(self, log_value: Callable[[ChrisJerryKernel], Array], tails: Tails) -> Law:
        """Return the posterior of a positive property of the lifetime law, given its logarithm."""

        def value(u: Array) -> Array:
            with np.errstate(all="ignore"):
                return np.exp(log_value(ChrisJerryKernel(np.clip(u, -1e4, 1e4))))

        return Transformed(self._theta, value, tails)

    @property
    def _life_tails(self) -> Tails:
        """The tails of a typical life, which is like 1/θ at both ends."""
        return Tails(math.inf, power=self._theta.tails.at_zero)

    def predictive(self) -> Positive:
        return Mixture(self._theta.table, ChrisJerryKernel, Tails(1, power=self._life_tails.power))

    def mean_life(self) -> Law:
        return self._law_of(lambda law: law._log_moment(1), self._life_tails)

    def _life_quantile(self, p: float) -> Law:
        return self._law_of(
            lambda law: law._log_quantile(np.full(np.shape(law.log_theta), p)), self._life_tails
        )

    def _reliability(self, t: float) -> Law:
        tails = Tails(self._theta.tails.rate / t, rate=math.inf)  # R is like exp(-θt) near zero.
        return self._law_of(lambda law: law.log_tail(np.log(t), True), tails)

    def _hazard(self, t: float) -> Law:
        theta = self._theta.tails  # The hazard is like θ²/2 near zero, and like θ far out.
        tails = Tails(theta.at_zero / 2, theta.rate)
        return self._law_of(lambda law: law.log_hazard_at(np.log(t)), tails)

    def _reliability_quantiles(self, t: Array, q: Array) -> Array:
        laws = ChrisJerryKernel(self._theta.log_ppf(1 - q))
        return np.exp(laws.log_tail(np.log(t)[:, None], True))

    def _hazard_quantiles(self, t: Array, q: Array) -> Array:
        return np.exp(ChrisJerryKernel(self._theta.log_ppf(q)).log_hazard_at(np.log(t)[:, None]))

    def _header(self) -> list[str]:
        weight = float(ChrisJerryKernel(math.log(self._theta.mean())).weight)
        mixture = f"Exponential weight at the mean: {weight:.3g} (it depends on the unit of time)"
        return [*super()._header(), mixture]


def fit_chris_jerry(
    t: ArrayLike, *, event: ArrayLike | None = None, prior: Prior = None
) -> ChrisJerryPosterior:
    """Return the exact posterior of the Chris-Jerry parameter, ``theta``.

    The law is not a scale family, so the fit depends on the unit of t. The unit sets the weight
    θ/(θ + 2) of the exponential part, which the printed result shows: near 1 the law is in effect
    exponential, and near 0 it is Gamma(3). `fit_weibull` has no such dependence.

    Parameters
    ----------
    t
        Times, zero or more, with none missing.
    event
        1 where the unit failed at that time, and 0 where it was still working (right-censored).
        By default every unit failed.
    prior
        A `Gamma`. The default, 1/θ, is improper: it needs a failure, and gives no evidence.

    Examples
    --------
    >>> post = bp.fit_chris_jerry(bp.datasets.kevlar().fatigue_life, prior=bp.Gamma(2, 1))
    >>> print(f"{post['theta'].mean():.6f} {post.mle['theta']:.6f} {post.log_evidence:.4f}")
    1.177760 1.172454 -126.7440
    """
    chosen = gamma_priors(prior, {"theta": Gamma(0, 0)})["theta"]
    return ChrisJerryPosterior(Lifetimes.checked(t, event), chosen)
