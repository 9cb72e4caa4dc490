"""The bivariate pseudo-exponential model: X ~ Exp(θ1), and Y given x ~ Exp(θ2 + θ3 x).

Sub-model I has θ2 = θ3, and sub-model II has θ2 = 0.
"""

from bpelib.models.pseudo_exponential.distribution import PseudoExponential
from bpelib.models.pseudo_exponential.fit import (
    PseudoExponentialPosterior,
    fit_pseudo_exponential,
    fit_pseudo_exponential_sums,
)

__all__ = [
    "PseudoExponential",
    "PseudoExponentialPosterior",
    "fit_pseudo_exponential",
    "fit_pseudo_exponential_sums",
]
