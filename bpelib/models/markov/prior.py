"""The priors of a chain: Dirichlet parameters for the rows, and a Poisson law for the order.

With C classes whose overall shares are p, the default is

    α_mi = C p_i + (the share of class i among the days of context m),

where order 0, whose context is empty, takes p_i for that share. The first term weighs as much as
the textbook's α = 1, but invents no rare events. The second is one more imaginary transition, to
a day that repeats one of the context's. Without it, a rare day that does not repeat is just what
every order expects, so that independent days could never reject a memory. The chain of prior
means still has the long-run shares p.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln, log_softmax

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.models.markov.record import Record

_LARGEST = 1e8  # above this, differences of log gamma functions lose their digits


class RowPrior(NamedTuple):
    """The Dirichlet parameters: a table, and a weight to share among the context's classes."""

    table: Array  # one row for each history of the last few days, in key order
    lean: float = 0.0

    def at(self, order: int) -> "RowPrior":
        """Return the prior for a lower order, averaged over the days that lie beyond it."""
        rows, size = self.table.shape
        table = self.table.reshape(min(rows, size**order), -1, size).mean(axis=1)
        if order == 0:
            return RowPrior(table + self.lean * table / table.sum())
        return RowPrior(table, self.lean)


def log_order_prior(rate: float, max_order: int) -> Array:
    """Return the log probabilities of a Poisson law, truncated to 0..max_order."""
    orders = np.arange(max_order + 1)
    return log_softmax(orders * np.log(rate) - gammaln(orders + 1))


def dirichlet(concentration: Any, data: Record) -> tuple[RowPrior, str]:
    """Return the prior of the rows, and a description."""
    size = len(data.classes)
    if concentration is None:
        return _default(np.bincount(data.codes + 1, minlength=size + 1)[1:])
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
    return RowPrior(alpha), _describe(alpha)


def _default(counts: NDArray[np.intp]) -> tuple[RowPrior, str]:
    size = len(counts)
    table = size * (counts[None, :] + 1 / size) / (counts.sum() + 1)
    description = f"{_describe(table)} from the overall class shares"
    if np.count_nonzero(counts) == 1:  # this says nothing about memory, so the orders must tie
        return RowPrior(table), description
    return RowPrior(table, lean=1.0), f"{description}, plus 1 for a repeat"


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
