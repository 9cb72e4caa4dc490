"""The priors of a chain: Dirichlet parameters for the rows, and a Poisson law for the order."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln, log_softmax

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.models.markov.record import Record

_LARGEST = 1e8  # above this, differences of log gamma functions lose their digits


def log_order_prior(rate: float, max_order: int) -> Array:
    """Return the log probabilities of a Poisson law, truncated to 0..max_order."""
    orders = np.arange(max_order + 1)
    return log_softmax(orders * np.log(rate) - gammaln(orders + 1))


def dirichlet(concentration: Any, data: Record) -> tuple[Array, str]:
    """Return α, with a row for each history that it depends on, and a description."""
    size = len(data.classes)
    if concentration is None:
        # As heavy as the textbook's α = 1 in every cell, but it does not invent rare events.
        totals = np.bincount(data.codes + 1, minlength=size + 1)[1:] + 1 / size
        alpha = size * totals[None, :] / totals.sum()
        return alpha, f"{_describe(alpha)}, centred on the overall class shares"
    alpha = inputs.floats("concentration", _in_class_order(concentration, data.classes))
    bad = ~((alpha > 0) & (alpha <= _LARGEST)).ravel()
    remedy = f"Each Dirichlet parameter must be above 0 and at most {_LARGEST:g}."
    inputs.reject("concentration", alpha, bad, "a value out of range", remedy)
    alpha = np.full(size, alpha) if alpha.ndim == 0 else alpha
    days = round(np.log(max(alpha.size, 1)) / np.log(max(size, 2))) - 1
    if alpha.shape[-1] != size or alpha.size != size ** (days + 1):
        raise ValueError(
            f"concentration has shape {alpha.shape}. Give one number, one for each of the {size} "
            f"classes, or a table with {size} columns and a row for each context of one order."
        )
    # The reader lists contexts with the oldest day first; keys put yesterday first.
    table = alpha.reshape((size,) * (max(days, 0) + 1))
    alpha = np.moveaxis(table.T, 0, -1).reshape(-1, size)
    return alpha, _describe(alpha)


def _describe(alpha: Array) -> str:
    if len(alpha) > 1 or alpha.size > 8:
        return f"Dirichlet with parameters from {alpha.min():.3g} to {alpha.max():.3g}"
    return f"Dirichlet({', '.join(f'{a:.3g}' for a in alpha[0])})"


def _in_class_order(concentration: Any, classes: pd.Index) -> Any:
    """Match a dict, Series or DataFrame to the classes by its labels, never by position."""
    if isinstance(concentration, dict):
        concentration = pd.Series(concentration)
    if isinstance(concentration, pd.Series):
        return _select(concentration, classes.tolist())
    if isinstance(concentration, pd.DataFrame):
        days = concentration.index.nlevels
        contexts = classes.tolist() if days == 1 else list(product(classes, repeat=days))
        return _select(_select(concentration.T, classes.tolist()).T, contexts)
    return concentration


def _select(table: Any, wanted: list[Any]) -> Any:
    if len(table) != len(wanted) or set(table.index) != set(wanted):
        raise ValueError(
            f"concentration has the labels {table.index.tolist()}, but it needs {wanted}."
        )
    return table.reindex(wanted)
