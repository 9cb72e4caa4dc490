"""One-dimensional laws: what a posterior's marginals and predictives are made of."""

from bpelib.marginals.continuous import Continuous, Transformed
from bpelib.marginals.discrete import Discrete, Draws
from bpelib.marginals.families import GammaLaw, Lomax
from bpelib.marginals.law import Law, Tails
from bpelib.marginals.mixture import Kernel, Mixture
from bpelib.marginals.positive import Positive, Tabulated

__all__ = [
    "Continuous",
    "Discrete",
    "Draws",
    "GammaLaw",
    "Kernel",
    "Law",
    "Lomax",
    "Mixture",
    "Positive",
    "Tabulated",
    "Tails",
    "Transformed",
]
