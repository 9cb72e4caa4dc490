"""A costly, smooth function of one or two variables, found at many points from a few dozen calls.

This is Newton's interpolation. Take the Chebyshev polynomials, or their products, in order of total
degree, and subtract from each its own interpolant, so that it vanishes wherever the function has
been called. Call the function where what is left is largest, and add the multiple of it that
removes the error there. Each call thus tests the interpolant at the point where it is least to be
trusted. The calls come in rounds of 2, 3, 4 and so on, and we stop when a whole round was foreseen.
"""

from collections.abc import Callable

import numpy as np

from bpelib.inputs import Array

_FORESEEN = 1e-7  # The round that passes this test is kept too, which gains about one more digit.
_MAX_ROUNDS = 16
_MAX_CALLS = (_MAX_ROUNDS + 1) * (_MAX_ROUNDS + 2) // 2
_POINTS_AT_ONCE = 50_000


def interpolate(f: Callable[[Array], Array], points: Array) -> Array:
    """Return ``[f(point) for point in points]``, with absolute errors of about 1e-8.

    The points are distinct rows, of one coordinate or of two, and f returns a vector.
    """
    if len(points) <= _MAX_CALLS:
        return np.array([f(point) for point in points])
    if len(points) <= _POINTS_AT_ONCE and (values := _one_polynomial(f, points)) is not None:
        return values
    # Halving the longer side makes the function easier for a polynomial to follow.
    along = points[:, np.argmax(np.ptp(points, axis=0))]
    lower = along < (along.min() + along.max()) / 2
    halves = np.concatenate([interpolate(f, points[lower]), interpolate(f, points[~lower])])
    return halves[np.argsort(np.argsort(~lower, kind="stable"))]


def _one_polynomial(f: Callable[[Array], Array], points: Array) -> Array | None:
    """Return the interpolant at every point, or None if the highest degree is not enough."""
    angles = np.arccos(2 * (points - points.min(axis=0)) / np.ptp(points, axis=0) - 1).T
    basis, called = np.ones((_MAX_CALLS, len(points))), [0]
    values = np.outer(f(points[0]), basis[0])
    for turn in range(1, _MAX_ROUNDS + 1):
        errors = []
        for power in range(turn + 1):
            degrees = [power, turn - power] if len(angles) == 2 else [len(called)]
            term = np.cos(np.c_[degrees] * angles).prod(axis=0)
            earlier = basis[: len(called)]
            term -= np.linalg.solve(earlier[:, called].T, term[called]) @ earlier
            worst = int(np.argmax(np.abs(term)))
            errors.append(f(points[worst]) - values[:, worst])
            basis[len(called)] = term / term[worst]
            values += np.outer(errors[-1], basis[len(called)])
            called.append(worst)
        if np.abs(errors).max() < _FORESEEN:
            return values.T
    return None
