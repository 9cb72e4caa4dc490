"""The posterior of one positive parameter θ, under any likelihood.

With u = log θ, the posterior density of u is proportional to exp(ℓ(e^u)) times the prior density of
u. One integral over u gives the evidence, and the same table gives every summary.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from bpelib.inputs import Array
from bpelib.marginals import Tabulated, Tails
from bpelib.numerics.panels import IntegrationError
from bpelib.numerics.survey import Survey
from bpelib.numerics.table import Table
from bpelib.posterior import Posterior, Target
from bpelib.priors import Gamma, Prior, gamma_priors

__all__ = ["ScalarPosterior", "fit_scalar"]

_WORST_ERROR = 1e-6  # On a generous bound: the true error is typically a hundredth of it.
_GLANCE = np.linspace(-40, 40, 321)  # Values of log θ at which to tell a likelihood from its log.


class ScalarPosterior(Posterior):
    """The exact posterior of one positive parameter, named ``theta``.

    It is built from the log-likelihood as a function of log θ, first edges that span every mode,
    and the posterior's tails. `fit_scalar` finds those; a model that knows them passes them in.
    """

    def __init__(
        self,
        title: str,
        n: int | None,
        prior: Gamma,
        log_likelihood: Callable[[Array], Array],
        edges: Array,
        tails: Tails,
    ) -> None:
        self._log_likelihood, self._prior = log_likelihood, prior
        self._start = edges[[edges.size // 2]]
        table = Table(self._log_density, edges)
        if table.error > _WORST_ERROR:
            raise IntegrationError(
                "The posterior cannot be integrated to six digits, because rounding error swamps "
                "the log-likelihood. Remove large constants from it, or rescale the parameter."
            )
        self._theta = Tabulated(table, tails)
        super().__init__(title, n, {"theta": prior}, {"theta": self._theta})

    def _log_density(self, u: Array) -> Array:
        return self._log_likelihood(u) + self._prior.log_weight(u)

    def _log_evidence(self) -> float:
        return self._theta.table.log_total

    def _mle(self) -> Mapping[str, float]:
        try:
            survey = Survey(self._log_likelihood)
        except IntegrationError:  # Far out, with no prior to damp it, rounding may swamp it.
            near = self._start - 15, self._start + 15
            survey = Survey(lambda u: self._log_likelihood(u.clip(*near)))
        peak = survey.highest_point()
        if math.isinf(peak):
            end = "zero" if peak < 0 else "infinity"
            raise ValueError(f"The MLE does not exist: the likelihood is highest towards {end}.")
        return {"theta": math.exp(peak)}

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, Array]:
        return {"theta": self._theta.rvs(size, rng=rng)}

    def _target(self) -> Target:
        return Target(("theta",), lambda z: self._log_density(z[:, 0]), self._start)


def fit_scalar(log_likelihood: Callable[[float], Any], *, prior: Prior) -> ScalarPosterior:
    """Return the exact posterior of one positive parameter, ``theta``, in a model of your own.

    Parameters
    ----------
    log_likelihood
        A function of one number, θ, that returns one number: ``-np.inf`` where θ is impossible.
        Keep every constant in it if you want the evidence. Prefer NumPy arrays inside it: they
        are far quicker than a Series, whose sum also hides NaN. A function that is recognisably
        the likelihood itself, with no logarithm taken, is refused.
    prior
        A `Gamma`. It may be improper, so long as the posterior is proper.

    Notes
    -----
    The answers are good to about eight digits, and a posterior that cannot be integrated to six is
    refused. Modes are sought from 1e-300 to 1e300, in about 2,000 calls. A mode is found, however
    sharp, if the log-likelihood slopes up to it over 2% of its value (30%, if it is over a thousand
    times larger or smaller than the highest mode). A narrower spike may be missed.

    Examples
    --------
    >>> t = np.array([0.8, 2.1, 0.3, 1.8])
    >>> post = bp.fit_scalar(lambda theta: np.sum(np.log(theta) - theta * t), prior=bp.Gamma(2, 1))
    >>> print(f"{post['theta'].mean():.6f} {post.mle['theta']:.6f} {post.log_evidence:.6f}")
    1.000000 0.800000 -5.963065
    """
    if not callable(log_likelihood):
        raise ValueError(f"log_likelihood must be a function of theta, not {log_likelihood!r}.")
    chosen = gamma_priors(prior, {"theta": Gamma(0, 0)})["theta"]
    _require_logarithm(log_likelihood)
    survey = Survey(_on_log_scale(log_likelihood), chosen.log_weight)
    tails = _tails(survey, chosen)
    return ScalarPosterior("Your own model", None, chosen, survey.extended, survey.edges(), tails)


def _on_log_scale(log_likelihood: Callable[[float], Any]) -> Callable[[Array], Array]:
    """Call a reader's function one θ at a time: a sum over the data may mix up an array."""

    def at(theta: float) -> float:
        try:
            value = log_likelihood(theta)
        except (OverflowError, ZeroDivisionError):
            return math.nan
        except ValueError as error:
            if not _raised_by_math(error):
                raise
            return math.nan
        if np.size(value) != 1 or value is None:
            found = "None" if value is None else f"{np.size(value):,} values"
            raise ValueError(
                f"log_likelihood must return one number, but it returned {found}. "
                "Return the sum over the observations."
            )
        return float(value) if isinstance(value, float) else float(np.ravel(value)[0])

    def on_array(u: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.reshape([at(theta) for theta in np.exp(u).ravel()], np.shape(u))

    return on_array


def _require_logarithm(function: Callable[[float], Any]) -> None:
    """Refuse a likelihood given in place of its logarithm, which would return the prior."""
    on_log_scale, values = _on_log_scale(function), []
    for u in _GLANCE:
        value = float(on_log_scale(u))
        if value < 0:  # A log-likelihood nearly always leaves here, on the first call.
            return
        if math.isfinite(value):
            values.append(value)
    top = max(values, default=math.nan)
    # A log-likelihood ratio for a signal over a background is also a bump on a floor of 0.
    dies_away = top > 0 and values[-1] < 1e-9 * top and not 1 < top < 1e6
    if dies_away or (top == 0 and _underflows(function)):
        raise ValueError(
            "log_likelihood looks like a likelihood, not its logarithm: it is never negative, and "
            "it dies away to 0. Return the sum of the log densities. (If it is a logarithm after "
            "all, subtract a constant from it.)"
        )


def _underflows(function: Callable[[float], Any]) -> bool:
    """Tell a product of many densities, rounded to 0, from the log-likelihood of no data."""
    underflows = []
    with np.errstate(all="ignore", under="call", call=lambda *_: underflows.append(True)):
        function(1.0)
    return bool(underflows)


def _raised_by_math(error: ValueError) -> bool:
    """Recognise math.log(0) and its kin, where NumPy would have returned a value."""
    return str(error).startswith(("math domain error", "expected a"))


def _tails(survey: Survey, prior: Gamma) -> Tails:
    """Join the likelihood's behaviour at each end to the prior's, and refuse an improper result."""
    at_zero, power = prior.shape + survey.lower.slope, -prior.shape - survey.upper.slope
    # Shaded down, so that rounding never admits a LINEX constant that is exactly on the limit.
    rate = (prior.rate + survey.upper.rate) * (1 - 1e-9)
    if at_zero <= 0 or rate < 0 or (rate == 0 and power <= 0):
        end = "zero" if at_zero <= 0 else "infinity"
        raise ValueError(
            f"The posterior of theta is improper: neither the likelihood nor the prior {prior!r} "
            f"keeps it away from {end}. Check the sign of the log-likelihood, and use a proper "
            "prior, such as bp.Gamma(1, 1)."
        )
    return Tails(at_zero, rate) if rate else Tails(at_zero, power=power)
