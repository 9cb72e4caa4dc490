"""A large sample, condensed to a few dozen weighted points with the same log-likelihood.

A term such as log(a + b x) is a smooth function of log x, so a polynomial through its values at
Chebyshev points matches it to rounding error. The sum of that polynomial over the sample is a
weighted sum of those values, and the weights do not depend on a or b. One pass over the data finds
them; after it, a likelihood costs the same at any sample size.
"""

import math

import numpy as np
from numpy.polynomial import chebyshev

from bpelib.inputs import Array

_LOG_ACCURACY = 21  # The error in the whole sum is at most about e^-21 divided by the degree.
_VALUES_AT_ONCE = 16_384


def condense(values: Array, *, strip: float = math.pi) -> tuple[Array, Array]:
    """Return points and weights with ``f(points) @ weights == f(values).sum()``.

    Parameters
    ----------
    values
        Positive numbers.
    strip
        This holds for every f that is analytic in log x within this distance of the real line.
        For the logarithm of a polynomial with positive coefficients it is π over the degree.
    """
    if values.size == 0:
        return values, values
    logs = np.log(values)
    centre, radius = (logs.max() + logs.min()) / 2, max(np.ptp(logs) / 2, 1e-3)
    size = math.ceil((_LOG_ACCURACY + math.log(values.size)) / math.asinh(strip / radius)) + 1
    if values.size <= 2 * size:
        return values, np.ones(values.size)
    sums = np.zeros(size)
    for first in range(0, values.size, _VALUES_AT_ONCE):
        scaled = (logs[first : first + _VALUES_AT_ONCE] - centre) / radius
        sums += _chebyshev_sums(scaled, size)
    sums[0] /= 2
    angles = math.pi * (np.arange(size) + 0.5) / size
    weights = np.cos(np.outer(angles, np.arange(size))) @ sums * (2 / size)
    return np.exp(centre + radius * np.cos(angles)), weights


def _chebyshev_sums(t: Array, size: int) -> Array:
    """Sum T_0 .. T_(size-1) over t. The upper half follows from 2 T_j T_k = T_(j+k) + T_(j-k)."""
    half = size // 2
    lower = chebyshev.chebvander(t, half).T
    sums = lower @ np.ones(t.size)
    return np.append(sums, 2 * (lower[1:] @ lower[half]) - sums[-2::-1])[:size]
