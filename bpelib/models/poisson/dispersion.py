"""How much more the counts vary than Poisson counts would: the dispersion φ.

Given the total N of two Poisson counts with one rate, the first is binomial, with its share p of
their exposure. So φ is estimated by Σ (y - N p)² / Σ N p (1 - p) over neighbours, which a slow
trend or a rare jump hardly separates. From m pairs that estimate is rough, and a variance known
only roughly acts like a larger one, so it is multiplied by 1 + 2/m.

Neighbours share a season, so periods a few apart are compared too. A jump separates twice as many
of those pairs at twice the lag, so whatever the estimate gains by doubling the lag is taken off it.
"""

import numpy as np
import pandas as pd

from bpelib.inputs import Array

_LONGER_LAGS = (2, 4, 6)  # Up to half a year of months.
_PERIODS_PER_LAG = 8


def estimate_dispersion(labels: pd.Index, counts: Array, exposure: Array) -> float:
    """Return the largest of 1 and the dispersions between periods, months and years."""
    y, e = np.nan_to_num(counts), exposure / exposure.max()
    found = [1.0, _at_any_lag(y, e)]
    if isinstance(labels, pd.PeriodIndex | pd.DatetimeIndex):
        for unit in (12 * labels.year + labels.month, labels.year):
            group = np.asarray(unit - unit.min())
            found.append(_at_any_lag(np.bincount(group, y), np.bincount(group, e)))
    return max(found)


def _at_any_lag(y: np.ndarray, e: np.ndarray) -> float:
    y, e = y[e > 0], e[e > 0]
    found = [_at_lag(y, e, 1)]
    for lag in _LONGER_LAGS:
        if y.size >= _PERIODS_PER_LAG * lag:
            near, far = _at_lag(y, e, lag), _at_lag(y, e, 2 * lag)
            found.append(near - max(far - near, 0))
    return max(found)


def _at_lag(y: Array, e: Array, lag: int) -> float:
    """Compare how pairs of periods share their events with how Poisson counts would."""
    total, share = y[:-lag] + y[lag:], e[:-lag] / (e[:-lag] + e[lag:])
    expected = total @ (share * (1 - share))
    if expected == 0:
        return 1.0
    misses = y[:-lag] - share * total
    return float(misses @ misses / expected * (1 + 2 / np.count_nonzero(total)))
