"""The posterior of all the parameters: θ1 joined to those of Y given x.

Under gamma priors the two parts are independent. Under a pseudo-gamma prior,
θ1 | θ3 ~ Gamma(τ2 + n, Σx + ψ2 + ψ3 θ3), and integrating θ1 out leaves the posterior that θ3's own
gamma prior would give, reweighted by

    p(x | θ3) = Γ(τ2 + n)/Γ(τ2) (ψ2 + ψ3 θ3)^τ2 / (Σx + ψ2 + ψ3 θ3)^(τ2 + n).
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from bpelib.inputs import Array
from bpelib.marginals import GammaLaw, Lomax, Mixture, Positive, Tabulated, Tails
from bpelib.marginals.families import log_gamma_ratio
from bpelib.models.pseudo_exponential.conditional import FullModel, SubModel
from bpelib.models.pseudo_exponential.pairs import multiplier
from bpelib.numerics.table import Table, edges_at_peak
from bpelib.priors import Gamma, PseudoGamma


class Independent:
    """The joint posterior under independent gamma priors."""

    def __init__(self, prior: Gamma, conditional: SubModel | FullModel) -> None:
        self.prior, self.conditional = prior, conditional
        self.theta1 = prior.updated(conditional.pairs.n, conditional.pairs.sum_x, "theta1")
        self.marginals = {"theta1": self.theta1, **conditional.marginals}

    def log_theta1_density(self, u1: Array, u3: Array) -> Array:
        """Return the terms of the log posterior that involve u1 = log θ1."""
        return self.theta1.shape * u1 - np.exp(u1 + self.theta1.log_rate)

    def log_evidence(self) -> float:
        """Return the logarithm of p(x, y)."""
        return self.prior.log_constant + self.theta1.log_integral + self.conditional.log_evidence()

    def predictive_x(self) -> Positive:
        """Return the law of a new X."""
        return Lomax(self.theta1.shape, self.theta1.log_rate)

    def predictive_y(self, x: float) -> Positive:
        """Return the law of a new Y given its x."""
        return self.conditional.predictive(x)

    def draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        """Return joint draws."""
        return {"theta1": self.theta1.rvs(size, rng=rng), **self.conditional.draw(size, rng)}


class Coupled:
    """The joint posterior under a pseudo-gamma prior, given n values of x with the sum sum_x."""

    def __init__(
        self, prior: PseudoGamma, conditional: SubModel | FullModel, n: int, sum_x: float
    ) -> None:
        self.prior, self.conditional, self._n, self._sum_x = prior, conditional, n, sum_x
        self._shape = prior.tau2 + n
        # The power of θ3 that the weight adds near zero.
        self._power = (0 if prior.psi2 else prior.tau2) - (0 if prior.psi2 + sum_x else self._shape)

    def _log_weight(self, u3: Array) -> Array:
        """Return log p(x | θ3) at u3 = log θ3, without its gamma functions."""
        after = self.prior.log_rate(u3, self._sum_x)
        return self.prior.tau2 * self.prior.log_rate(u3) - self._shape * after

    def _theta1_given(self, u3: Array) -> GammaLaw:
        return GammaLaw(self._shape, self.prior.log_rate(u3, self._sum_x))

    def log_theta1_density(self, u1: Array, u3: Array) -> Array:
        """Return the terms of the log posterior that involve u1 = log θ1, or couple it to θ3."""
        return self._theta1_given(u3).log_density(u1) + self._log_weight(u3)

    @cached_property
    def _theta3(self) -> Tabulated:
        plain = self.conditional.marginals["theta3"]
        tails = Tails(plain.tails.at_zero + self._power, rate=plain.tails.rate)
        if tails.at_zero <= 0:
            raise ValueError(
                "The posterior is improper: every x is 0 and psi2 is 0, so nothing keeps theta1 "
                "finite. Use a prior with psi2 above 0."
            )
        table = _tabulate(lambda u: plain.log_density(u) + self._log_weight(u), plain)
        return Tabulated(table, tails)

    def _reweighted(self, full: FullModel, x: float) -> Table:
        """Return the density of log(θ2 + θ3 x) in the full model, which takes a second integral."""
        plain = Mixture(
            full.share, lambda z: GammaLaw(full.shape, -full.log_unit_rate(z, x)), full.edge2.tails
        )

        def log_density(u: Array) -> Array:
            flat = u.ravel()

            def log_weight(row: np.ndarray, z: Array) -> Array:
                log_total = flat[row] - full.log_unit_rate(z, x)
                given = GammaLaw(full.shape, 0).log_density(log_total)
                return given + self._log_weight(log_total + full.log_unit3(z))

            return full.share.log_average(log_weight, flat.size).reshape(u.shape)

        return _tabulate(log_density, plain)

    @cached_property
    def marginals(self) -> dict[str, Positive]:
        """The law of each parameter."""
        theta3, rate = self._theta3, self.prior.psi2 + self._sum_x
        tails = Tails(self._shape, rate) if rate else Tails(self._shape, power=theta3.tails.at_zero)
        laws: dict[str, Positive] = {"theta1": Mixture(theta3.table, self._theta1_given, tails)}
        if isinstance(self.conditional, FullModel):
            table = self._reweighted(self.conditional, 0)
            laws["theta2"] = Tabulated(table, self.conditional.edge2.tails)
        return {**laws, "theta3": theta3}

    def log_evidence(self) -> float:
        """Return the logarithm of p(x, y)."""
        constant = log_gamma_ratio(self.prior.tau2, self._n)
        return self.conditional.log_evidence() + constant + self._theta3.table.log_total

    def predictive_x(self) -> Positive:
        """Return the law of a new X."""
        return Mixture(
            self._theta3.table,
            lambda u3: Lomax(self._shape, self._theta1_given(u3).log_rate),
            Tails(1, power=self._shape),
        )

    def predictive_y(self, x: float) -> Positive:
        """Return the law of a new Y given its x, which itself says something about θ3."""
        given = self.conditional
        updated = Coupled(self.prior, given, self._n + 1, self._sum_x + x)
        if isinstance(given, FullModel):
            table, offset = updated._reweighted(given, x), 0.0
            power = given.shape + updated._power if x else given.edge2.shape
        else:
            table, offset = updated._theta3.table, math.log(multiplier(given.model, x))
            power = updated._theta3.tails.at_zero
        return Mixture(table, lambda u: GammaLaw(1, u + offset), Tails(1, power=power))

    def draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        """Return joint draws: θ3 from its marginal, and the others given it."""
        u3 = self._theta3.log_draw(size, rng)
        draws = {"theta1": np.exp(self._theta1_given(u3).log_draw(size, rng)), "theta3": np.exp(u3)}
        if isinstance(full := self.conditional, FullModel):
            total = GammaLaw(full.shape, 0)
            z = full.share.draw_weighted(
                lambda row, z: total.log_density(u3[row] - full.log_unit3(z)), size, rng
            )
            draws["theta2"] = np.exp(u3 - full.log_unit3(z) + full.log_unit2(z))
        return draws


def _tabulate(log_density: Callable[[Array], Array], plain: Positive) -> Table:
    """Tabulate a reweighted density, searching near the plain one from which it came."""
    centre, width = plain.log_location()
    return Table(log_density, edges_at_peak(log_density, centre - 12 * width, centre + 12 * width))
