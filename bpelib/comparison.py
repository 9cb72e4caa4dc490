"""Bayes factors and model probabilities, from each fit's evidence."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

__all__ = ["compare"]


def compare(fits: Mapping[Any, Any]) -> pd.DataFrame:
    """Compare fits to the same observations, giving each the same prior probability.

    Parameters
    ----------
    fits
        Posteriors by name, each under a proper prior. A fit from `fit_scalar` never sees its data,
        so it is for you to ensure that its likelihood scores the same ones, with every constant.

    Returns
    -------
    DataFrame
        The log evidence, the Bayes factor against the best fit, and the posterior probability.

    Examples
    --------
    >>> x, y, prior = [0.2, 1.5, 0.7], [0.9, 0.05, 0.3], bp.Gamma(2, 2)
    >>> fits = {m: bp.fit_pseudo_exponential(x, y, model=m, prior=prior) for m in ("I", "II")}
    >>> bp.compare(fits).probability.idxmax()
    'I'
    """
    if not isinstance(fits, Mapping) or not fits:
        raise ValueError('fits must be a dict of fits by name, as in {"I": one, "II": two}.')
    for name, fit in fits.items():
        if not hasattr(type(fit), "log_evidence") and not hasattr(fit, "log_evidence"):
            raise ValueError(f"{name!r} is a {type(fit).__name__}, which has no evidence.")
    log_evidence = np.array([fit.log_evidence for fit in fits.values()])
    _require_same_observations(fits)
    return pd.DataFrame(
        {
            "log_evidence": log_evidence,
            "bayes_factor": np.exp(log_evidence - log_evidence.max()),
            "probability": softmax(log_evidence),
        },
        index=list(fits),
    )


def _require_same_observations(fits: Mapping[Any, Any]) -> None:
    scored = {name: fit.observations for name, fit in fits.items()}
    known = [(name, data) for name, data in scored.items() if data is not None]
    for name, data in known[1:]:
        first_name, first = known[0]
        if len(data) != len(first) or not all(map(np.array_equal, data, first)):
            raise ValueError(
                f"{first_name!r} and {name!r} scored different observations, so their evidence "
                "cannot be compared. Fit both to the same data in the same units, with the same "
                "max_order or dispersion where the model has one."
            )
