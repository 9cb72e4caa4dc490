"""Fitting the pseudo-exponential models: from a reader's data and prior to a posterior."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals import Positive
from bpelib.models.pseudo_exponential.conditional import FullModel, SubModel
from bpelib.models.pseudo_exponential.joint import Coupled, Independent
from bpelib.models.pseudo_exponential.pairs import MODELS, Pairs
from bpelib.models.pseudo_exponential.target import target_of
from bpelib.posterior import Posterior, Target
from bpelib.priors import Gamma, Prior, PseudoGamma, gamma_priors

_PAIR = ("theta1", "theta3")
_SUB_MODEL_DEFAULTS = {"theta1": Gamma(0, 0), "theta3": Gamma(0, 0)}
# With zero shapes here, the full model's posterior would be improper.
_FULL_DEFAULTS = {"theta1": Gamma(0, 0), "theta2": Gamma(0.5, 0), "theta3": Gamma(0.5, 0)}


class PseudoExponentialPosterior(Posterior):
    """The exact posterior of a pseudo-exponential model, with its two predictives."""

    def __init__(self, pairs: Pairs, model: str, prior: Prior) -> None:
        self._pairs, self.model = pairs, model
        priors = _priors_by_name(prior, model)
        coupling = priors.get(_PAIR)
        prior3 = coupling.theta3 if coupling else priors["theta3"]
        conditional: SubModel | FullModel
        if model == "full":
            title, conditional = "full model", FullModel(pairs, priors["theta2"], prior3)
        else:
            title, conditional = f"sub-model {model}", SubModel(pairs, model, prior3)
        self._joint = (
            Coupled(coupling, conditional, pairs.n, pairs.sum_x)
            if coupling
            else Independent(priors["theta1"], conditional)
        )
        super().__init__(f"Pseudo-exponential {title}", pairs.n, priors, self._joint.marginals)

    def predictive_x(self) -> Positive:
        """Return the law of a new X, given the data."""
        return self._joint.predictive_x()

    def predictive_y(self, x: float) -> Positive:
        """Return the law of a new Y, given its x and the data."""
        x = inputs.number("x", x, at_least=0)
        if x == 0 and self.model == "II":
            raise ValueError("x must be above 0, because sub-model II gives Y no rate at 0.")
        return self._joint.predictive_y(x)

    @property
    def observations(self) -> tuple[Array, ...] | None:
        if self._pairs.columns is None:
            return None
        x, y = self._pairs.columns
        in_order = np.sort(x + 1j * y)  # By x, then y: the order of the rows does not matter.
        return (np.array("pairs"), in_order.real, in_order.imag)

    def _log_evidence(self) -> float:
        return self._joint.log_evidence()

    def _mle(self) -> Mapping[str, float]:
        return self._pairs.mle(self.model)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, Array]:
        return self._joint.draw(size, rng)

    def _target(self) -> Target:
        return target_of(self._joint)


def fit_pseudo_exponential(
    x: ArrayLike, y: ArrayLike, *, model: str = "full", prior: Prior = None
) -> PseudoExponentialPosterior:
    """Return the exact posterior of X ~ Exp(theta1), Y | x ~ Exp(theta2 + theta3 x).

    Parameters
    ----------
    x, y
        Paired values, zero or more, with none missing.
    model
        ``"full"``, ``"I"`` (theta2 = theta3) or ``"II"`` (theta2 = 0).
    prior
        One `Gamma` for every parameter, a `PseudoGamma` for a sub-model, or a dict by name, such
        as ``{("theta1", "theta3"): PseudoGamma(...), "theta2": Gamma(2, 2)}``. A parameter left
        out gets the default, which is improper and free of units: 1/θ, but θ^(-1/2) for the full
        model's theta2 and theta3.

    Examples
    --------
    >>> data = bp.datasets.factbook()
    >>> x, y = data.gdp_per_capita_thousand_usd, data.infant_mortality_per_1000
    >>> post = bp.fit_pseudo_exponential(x, y)
    >>> print(f"{post['theta3'].mean():.6g}, against the MLE {post.mle['theta3']:.4g}")
    0.00293773, against the MLE 0.002925
    """
    model = inputs.choice("model", model, MODELS)
    return PseudoExponentialPosterior(Pairs.checked(x, y, model), model, prior)


def fit_pseudo_exponential_sums(
    n: int, sum_x: float, sum_y: float, sum_xy: float, *, model: str, prior: Prior = None
) -> PseudoExponentialPosterior:
    """Return the posterior of sub-model ``"I"`` or ``"II"`` from the count and three sums alone.

    It does all that `fit_pseudo_exponential`'s does, but for the evidence, which needs each x.

    Examples
    --------
    >>> post = bp.fit_pseudo_exponential_sums(225, 5003.81, 4457.28, 43800.49, model="II")
    >>> print(f"{post['theta1'].mean():.6f}")
    0.044966
    """
    if model == "full":
        raise ValueError('The full model needs each x. From sums, fit model="I" or model="II".')
    pairs = Pairs(
        inputs.whole("n", n, at_least=1),
        inputs.number("sum_x", sum_x, at_least=0),
        inputs.number("sum_y", sum_y, at_least=0),
        inputs.number("sum_xy", sum_xy, at_least=0),
    )
    return PseudoExponentialPosterior(pairs, inputs.choice("model", model, MODELS[1:]), prior)


def _priors_by_name(prior: Prior, model: str) -> dict[Any, Any]:
    defaults = _FULL_DEFAULTS if model == "full" else _SUB_MODEL_DEFAULTS
    if isinstance(prior, PseudoGamma):
        if model == "full":
            raise ValueError(
                "A pseudo-gamma prior says nothing of theta2, which the full model needs. Use "
                f'prior={{("theta1", "theta3"): bp.{prior!r}, "theta2": bp.Gamma(2, 2)}}.'
            )
        return {_PAIR: prior}
    if not isinstance(prior, Mapping) or _PAIR not in prior:
        return gamma_priors(prior, defaults)
    if not isinstance(prior[_PAIR], PseudoGamma):
        raise ValueError(f"The prior of {_PAIR} must be a bp.PseudoGamma, not {prior[_PAIR]!r}.")
    rest = {name: one for name, one in prior.items() if name != _PAIR}
    unpaired = {name: one for name, one in defaults.items() if name not in _PAIR}
    return {_PAIR: prior[_PAIR], **gamma_priors(rest, unpaired)}
