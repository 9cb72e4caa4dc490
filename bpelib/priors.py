"""Prior distributions, and the ways of saying which parameter has which."""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals import GammaLaw

__all__ = ["Gamma", "PseudoGamma"]


@dataclass(frozen=True)
class Gamma:
    """The prior proportional to θ^(shape - 1) exp(-rate θ). A zero makes it improper.

    Examples
    --------
    >>> prior = bp.Gamma(2, 4)
    >>> round(prior.law().mean(), 6), bp.Gamma(0, 0).proper
    (0.5, False)
    """

    shape: float
    rate: float

    def __post_init__(self) -> None:
        for name in ("shape", "rate"):
            object.__setattr__(self, name, inputs.number(name, getattr(self, name), at_least=0))

    @property
    def proper(self) -> bool:
        """Whether the prior integrates to one."""
        return self.shape > 0 and self.rate > 0

    def law(self) -> GammaLaw:
        """Return the prior as a law, with a marginal's methods: pdf, interval, rvs and the rest."""
        if not self.proper:
            raise ValueError(f"{self!r} is improper, so it is not a probability law.")
        return GammaLaw(self.shape, math.log(self.rate))

    @property
    def log_constant(self) -> float:
        """The logarithm of the constant that normalises the prior, or 0 if it is improper."""
        return -self.law().log_integral if self.proper else 0.0

    def log_weight(self, u: Array) -> Array:
        """Return the log prior density of log θ at u, normalised if the prior is proper."""
        decay = self.rate * np.exp(u) if self.rate else 0.0
        return self.log_constant + self.shape * u - decay

    def updated(self, count: float, total: float, name: str) -> GammaLaw:
        """Return the posterior of the rate ``name`` under the likelihood θ^count exp(-total θ)."""
        if self.shape + count <= 0 or self.rate + total <= 0:
            end, part = ("zero", "shape") if self.shape + count <= 0 else ("infinity", "rate")
            raise ValueError(
                f"The posterior of {name} is improper: neither the data nor the prior {self!r} "
                f"keep it away from {end}. Give it a prior with a {part} above 0."
            )
        return GammaLaw(self.shape + count, math.log(self.rate + total))

    def __repr__(self) -> str:
        return f"Gamma({self.shape:g}, {self.rate:g})"


@dataclass(frozen=True)
class PseudoGamma:
    """A dependent prior: θ3 ~ Gamma(tau1, psi1) and θ1 | θ3 ~ Gamma(tau2, psi2 + psi3 θ3).

    Examples
    --------
    >>> print(f"{bp.PseudoGamma(3, 3, 2, 1, 5).pdf(0.5, 1.0):.5f}")
    0.72770
    """

    tau1: float
    tau2: float
    psi1: float
    psi2: float
    psi3: float
    proper = True

    def __post_init__(self) -> None:
        for name in ("tau1", "tau2", "psi1", "psi3"):
            object.__setattr__(self, name, inputs.number(name, getattr(self, name), above=0))
        object.__setattr__(self, "psi2", inputs.number("psi2", self.psi2, at_least=0))

    @property
    def theta3(self) -> Gamma:
        """The marginal prior of θ3."""
        return Gamma(self.tau1, self.psi1)

    def log_rate(self, log_theta3: Array, sum_x: float = 0.0) -> Array:
        """Return the log rate of θ1 given θ3: before any data, or after x's with this sum."""
        slope = math.log(self.psi3) + log_theta3
        return np.logaddexp(math.log(self.psi2 + sum_x), slope) if self.psi2 + sum_x else slope

    def pdf(self, theta1: ArrayLike, theta3: ArrayLike) -> Any:
        """Return the joint prior density."""
        theta1, theta3 = inputs.floats("theta1", theta1), inputs.floats("theta3", theta3)
        with np.errstate(all="ignore"):
            u1, u3 = np.log(theta1), np.log(theta3)
            given = GammaLaw(self.tau2, self.log_rate(u3)).log_density(u1)
            density = np.exp(self.theta3.log_weight(u3) + given - u1 - u3)
        return inputs.plain(np.where((theta1 <= 0) | (theta3 <= 0), 0.0, density))

    def __repr__(self) -> str:
        return f"PseudoGamma({', '.join(f'{value:g}' for value in astuple(self))})"


Prior: TypeAlias = Gamma | PseudoGamma | Mapping[Any, Gamma | PseudoGamma] | None


def gamma_priors(prior: Prior, defaults: Mapping[str, Gamma]) -> dict[str, Gamma]:
    """Return each parameter's prior, given None, one `Gamma` for all, or a dict for some."""
    if isinstance(prior, Gamma):
        return dict.fromkeys(defaults, prior)
    if prior is not None and not isinstance(prior, Mapping):
        raise ValueError(
            "prior must be bp.Gamma(shape, rate), or a dict of them with keys from "
            f"{list(defaults)}, not {prior!r}."
        )
    chosen = dict(defaults)
    for name, one in (prior or {}).items():
        if name not in defaults:
            raise ValueError(f"prior names {name!r}, but here it may name only {list(defaults)}.")
        if not isinstance(one, Gamma):
            raise ValueError(f"The prior of {name} must be bp.Gamma(shape, rate), not {one!r}.")
        chosen[name] = one
    return chosen
