"""Hit-and-run Metropolis (HARM), for any log density and for the library's posteriors."""

from bpelib.sampling.run import ConvergenceWarning, HarmRun
from bpelib.sampling.sampler import harm, harm_posterior

__all__ = ["ConvergenceWarning", "HarmRun", "harm", "harm_posterior"]
