"""Counts of events over time: a Poisson process whose rate is constant, drifts or jumps."""

from bpelib.models.poisson.changes import ChangePointPosterior, fit_change_points
from bpelib.models.poisson.exceedances import count_exceedances
from bpelib.models.poisson.rates import PoissonPosterior, fit_poisson

__all__ = [
    "ChangePointPosterior",
    "PoissonPosterior",
    "count_exceedances",
    "fit_change_points",
    "fit_poisson",
]
