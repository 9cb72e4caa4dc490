"""Exact Bayesian inference for paired data, lifetimes and air quality.

Imports point one way, down this list::

    study                        repeats fits over simulated data
    models/                      each model's distribution and its fit_* function
    posterior, comparison,       what every fit returns, and what you can do with it
      losses, sampling/
    plots/                       imported only when a plot is asked for
    priors, marginals/           one-dimensional laws
    numerics/, inputs, daily     one quadrature, and one set of input checks
"""

import importlib
from types import ModuleType

from bpelib import datasets, losses
from bpelib.comparison import compare
from bpelib.models.lifetimes import ChrisJerry, fit_chris_jerry, fit_weibull
from bpelib.models.markov import classify, fit_markov
from bpelib.models.poisson import count_exceedances, fit_change_points, fit_poisson
from bpelib.models.pseudo_exponential import (
    PseudoExponential,
    fit_pseudo_exponential,
    fit_pseudo_exponential_sums,
)
from bpelib.models.scalar import fit_scalar
from bpelib.priors import Gamma, PseudoGamma
from bpelib.sampling import ConvergenceWarning, harm
from bpelib.study import simulation_study

__all__ = [
    "ChrisJerry",
    "ConvergenceWarning",
    "Gamma",
    "PseudoExponential",
    "PseudoGamma",
    "classify",
    "compare",
    "count_exceedances",
    "datasets",
    "fit_change_points",
    "fit_chris_jerry",
    "fit_markov",
    "fit_poisson",
    "fit_pseudo_exponential",
    "fit_pseudo_exponential_sums",
    "fit_scalar",
    "fit_weibull",
    "harm",
    "losses",
    "simulation_study",
]


def __getattr__(name: str) -> ModuleType:
    """Load ``bp.plots`` on first use, because matplotlib is slow to import."""
    if name == "plots":
        return importlib.import_module("bpelib.plots")
    raise AttributeError(f"module 'bpelib' has no attribute {name!r}")
