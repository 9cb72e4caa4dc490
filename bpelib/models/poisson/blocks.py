"""Long sums on the log scale, in a bounded amount of memory."""

from collections.abc import Callable

import numpy as np

from bpelib.inputs import Array

_CELLS_AT_ONCE = 200_000


def log_sum(terms: Array) -> Array:
    """Return log Σ exp(terms) along the last axis, in a fraction of SciPy's time."""
    top = terms.max(axis=-1)
    shifted = terms - np.where(np.isfinite(top), top, 0)[..., None]
    # An exponential that underflows is many times slower than one that is merely negligible.
    np.maximum(shifted, -100, out=shifted)
    return top + np.log(np.exp(shifted, out=shifted).sum(axis=-1))


def in_blocks(f: Callable[[Array], Array], points: Array, width: int) -> Array:
    """Apply f, which spends ``width`` cells on each row of a column, to each distinct point."""
    distinct, where = np.unique(np.ravel(points), return_inverse=True)
    size = max(_CELLS_AT_ONCE // max(width, 1), 1)
    parts = [f(distinct[at : at + size, None]) for at in range(0, max(distinct.size, 1), size)]
    found = np.concatenate(parts)
    return found[where].reshape(np.shape(points) + found.shape[1:])
