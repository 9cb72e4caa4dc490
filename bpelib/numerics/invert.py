"""Where the area under a panel's polynomial reaches a given size."""

import numpy as np
from numpy.polynomial.polynomial import polyval

from bpelib.inputs import Array
from bpelib.numerics import panels as rule

_EXPONENTS = np.arange(rule.NODES.size + 1)
_STEPS = 3
_ROUNDING = 1e-14  # In a probability near 1.


def _to_area_and_slope() -> Array:
    """Return the map from node values to two polynomials: the area so far, and its derivative."""
    slope = np.vstack([rule.TO_POWERS, np.zeros(rule.NODES.size)]) / 2
    area = np.roll(slope / (_EXPONENTS + 1)[:, None], 1, axis=0)
    area[0] = -((-1.0) ** _EXPONENTS) @ area
    return np.vstack([area, slope]).T


_TO_AREA_AND_SLOPE = _to_area_and_slope()


def _miss_and_slope(terms: Array, area: Array) -> Array:
    """Return each panel's two polynomials on [-1, 1], with the wanted area taken off the first."""
    polynomials = (terms @ _TO_AREA_AND_SLOPE).reshape(len(terms), 2, _EXPONENTS.size)
    polynomials[:, 0, 0] -= area
    return polynomials


def invert(terms: Array, area: Array, start: Array) -> tuple[Array, Array]:
    """Return the fraction of each panel that has the given area, and a bound on its error.

    ``terms`` has a line for each panel: the density at its nodes, times its width. Newton's method
    takes a few steps from the fractions in ``start``.
    """
    polynomials, t = _miss_and_slope(terms, area), 2 * start - 1
    for _ in range(_STEPS):
        miss, slope = (polynomials @ (t[:, None] ** _EXPONENTS)[..., None]).T[0]
        t = t - miss / slope
    _, roughness = rule.mean_and_roughness(terms)
    error = (np.abs(miss) + roughness + _ROUNDING) / np.abs(slope)
    return (t + 1) / 2, np.where(np.abs(t) < 1 + 1e-9, error, np.inf)


def bisect(terms: Array, area: Array) -> Array:
    """Return the same fractions more slowly, but from no start and without fail."""
    miss, t = _miss_and_slope(terms, area)[:, 0].T, np.zeros(len(terms))
    for halving in range(1, 40):
        t -= np.sign(polyval(t, miss, tensor=False)) / 2**halving
    return (t + 1) / 2
