"""Look beyond the draws for probability that every chain has missed.

Chains can agree and all be wrong. A gamma prior of shape 0.001 leaves, in log θ, a plain that is
too low to be entered and so long that it may hold half of the posterior. No statistic of the
draws can reveal it, but a few more values of the log density can.
"""

import numpy as np

from bpelib.inputs import Array
from bpelib.sampling.chains import LogDensity

_LINES = 9  # draws from which to look out
_NEGLIGIBLE = -25.0  # a fall in log density past which we look no further


def unvisited_share(log_density: LogDensity, path: Array) -> float:
    """Estimate roughly the share of the target that lies along the axes, far beyond the path."""
    points = path.reshape(-1, path.shape[-1])
    bases = points[np.linspace(0, len(points) - 1, _LINES).astype(int)]
    odds = 0.0
    for axis, values in enumerate(points.T):
        span = np.ptp(values)
        for stride, edge in [(-span, values.min()), (span, values.max())] if span else []:
            beyond = _line_integrals(log_density, bases, axis, edge, stride)
            # Among the draws, the same integral is about four standard deviations.
            odds += np.median(beyond) / (4 * values.std())
    return float(1 - 1 / (1 + odds))


def _line_integrals(
    log_density: LogDensity, bases: Array, axis: int, edge: float, stride: float
) -> Array:
    """Integrate the density, relative to each base's, from edge + stride out in doubling steps."""
    heights, probes, total = log_density(bases), bases.copy(), np.zeros(len(bases))
    for distance in stride * 2.0 ** np.arange(30):
        probes[:, axis] = edge + distance
        fall = log_density(probes) - heights
        total += np.exp(fall) * abs(distance) * np.log(2)
        if np.median(fall) < _NEGLIGIBLE:
            break
    return total
