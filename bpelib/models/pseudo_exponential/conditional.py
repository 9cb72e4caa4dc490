"""The posterior of the parameters of Y given x, under gamma priors.

In a sub-model, θ3 ~ Gamma(α3 + n, β3 + T).

In the full model, let B2 = β2 + Σy and B3 = β3 + Σxy, and put θ2 = s(1 - w)/B2 and θ3 = s w/B3.
Then s ~ Gamma(n + α2 + α3, 1), independent of w, whose density is proportional to
w^(α3 - 1) (1 - w)^(α2 - 1) Π(1 - w + w r), with r = x B2/B3. We work in z = logit w.
"""

import math
from functools import cached_property

import numpy as np
from scipy.special import log_expit

from bpelib.inputs import Array
from bpelib.marginals import GammaLaw, Lomax, Mixture, Positive, Tails
from bpelib.models.pseudo_exponential.pairs import Pairs, multiplier
from bpelib.numerics.condense import condense
from bpelib.numerics.table import Table, edges_at_peak
from bpelib.priors import Gamma


class SubModel:
    """The conjugate posterior of θ3 in sub-model I or II."""

    def __init__(self, pairs: Pairs, model: str, prior: Gamma) -> None:
        self.pairs, self.model, self._prior = pairs, model, prior
        self.theta3 = prior.updated(pairs.n, pairs.total(model), "theta3")
        self.marginals: dict[str, Positive] = {"theta3": self.theta3}

    def log_evidence(self) -> float:
        """Return the logarithm of p(y | x)."""
        constant = np.log(multiplier(self.model, self.pairs.x)).sum()
        return constant + self._prior.log_constant + self.theta3.log_integral

    def predictive(self, x: float) -> Positive:
        """Return the law of a new Y given its x."""
        log_scale = self.theta3.log_rate - math.log(multiplier(self.model, x))
        return Lomax(self.theta3.shape, log_scale)

    def draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        """Return draws of θ3."""
        return {"theta3": self.theta3.rvs(size, rng=rng)}


class FullModel:
    """The posterior of (θ2, θ3), as a gamma total s and an independent share w."""

    def __init__(self, pairs: Pairs, prior2: Gamma, prior3: Gamma) -> None:
        self.pairs, self._priors = pairs, (prior2, prior3)
        positive = pairs.x[pairs.x > 0]
        # A pair with x = 0 has the rate θ2, so it updates that prior as in a sub-model.
        self.edge2 = prior2.updated(pairs.n - positive.size, pairs.sum_y, "theta2")
        self.edge3 = prior3.updated(0, pairs.sum_xy, "theta3")
        self.shape = pairs.n + prior2.shape + prior3.shape
        self._powers = np.array([self.edge3.shape, self.edge2.shape])
        points, self._weights = condense(positive)
        ratios = points * math.exp(self.edge2.log_rate - self.edge3.log_rate)
        self._factors = np.array([ratios, np.ones(ratios.size)])

    def log_share_density(self, z: Array) -> Array:
        """Return the unnormalised log density of z = logit w."""
        log_w = log_expit(z.ravel())
        log_shares = np.array([log_w, log_w - z.ravel()])
        factors = np.exp(log_shares).T @ self._factors  # w r + (1 - w), for every w and r.
        product = np.log(factors, out=factors) @ self._weights
        return (product + self._powers @ log_shares).reshape(z.shape)

    @cached_property
    def share(self) -> Table:
        """The posterior of z."""
        reach = math.log(self.shape / min(self.edge2.shape, self.edge3.shape)) + 1
        edges = edges_at_peak(self.log_share_density, -reach, reach)
        # Far out the density falls only exponentially, so give each tail two more panels.
        far = (edges[-1] - edges[0]) * np.array([0.5, 2.0])
        edges = np.concatenate([edges[0] - far[::-1], edges, edges[-1] + far])
        return Table(self.log_share_density, edges)

    def log_unit2(self, z: Array) -> Array:
        """Return log(θ2/s)."""
        return log_expit(-z) - self.edge2.log_rate

    def log_unit3(self, z: Array) -> Array:
        """Return log(θ3/s)."""
        return log_expit(z) - self.edge3.log_rate

    def log_unit_rate(self, z: Array, x: float) -> Array:
        """Return log((θ2 + θ3 x)/s)."""
        if x == 0:
            return self.log_unit2(z)
        return np.logaddexp(self.log_unit2(z), self.log_unit3(z) + math.log(x))

    @cached_property
    def marginals(self) -> dict[str, Positive]:
        """The laws of θ2 and θ3: gamma mixtures, whose tails are those of the two edge terms."""
        return {
            "theta2": Mixture(
                self.share, lambda z: GammaLaw(self.shape, -self.log_unit2(z)), self.edge2.tails
            ),
            "theta3": Mixture(
                self.share, lambda z: GammaLaw(self.shape, -self.log_unit3(z)), self.edge3.tails
            ),
        }

    def log_evidence(self) -> float:
        """Return the logarithm of p(y | x)."""
        prior2, prior3 = self._priors
        scaling = (self.pairs.n + prior2.shape) * self.edge2.log_rate
        scaling += prior3.shape * self.edge3.log_rate
        constants = prior2.log_constant + prior3.log_constant
        return constants + math.lgamma(self.shape) - scaling + self.share.log_total

    def predictive(self, x: float) -> Positive:
        """Return the law of a new Y given its x."""
        tails = Tails(1, power=self.shape if x else self.edge2.shape)
        return Mixture(self.share, lambda z: Lomax(self.shape, -self.log_unit_rate(z, x)), tails)

    def draw(self, size: int, rng: np.random.Generator) -> dict[str, Array]:
        """Return joint draws of θ2 and θ3."""
        z, total = self.share.draw(size, rng), rng.standard_gamma(self.shape, size)
        with np.errstate(over="ignore"):
            return {
                "theta2": total / (1 + np.exp(z)) / self.edge2.rate,
                "theta3": total / (1 + np.exp(-z)) / self.edge3.rate,
            }
