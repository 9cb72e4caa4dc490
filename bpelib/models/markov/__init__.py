"""Markov chains of unknown order, for classified readings or any sequence of labels."""

from bpelib.models.markov.fit import fit_markov
from bpelib.models.markov.labels import classify
from bpelib.models.markov.posterior import MarkovPosterior

__all__ = ["MarkovPosterior", "classify", "fit_markov"]
