"""Lifetimes, some of which may not have ended yet: the Chris-Jerry law and its Weibull rival."""

from bpelib.models.lifetimes.chris_jerry import ChrisJerryPosterior, fit_chris_jerry
from bpelib.models.lifetimes.distribution import ChrisJerry
from bpelib.models.lifetimes.posterior import LifetimePosterior
from bpelib.models.lifetimes.weibull import WeibullPosterior, fit_weibull

__all__ = [
    "ChrisJerry",
    "ChrisJerryPosterior",
    "LifetimePosterior",
    "WeibullPosterior",
    "fit_chris_jerry",
    "fit_weibull",
]
