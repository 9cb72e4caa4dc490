"""Reading time from the labels of a series of counts.

Years, periods and dates all give a clock that ticks once a period. Labels are sorted, and an
absent one is a period that nobody observed. Labels that could be read in two ways are an error.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bpelib import daily, inputs

_MOST_PERIODS = 10_000_000
_REMEDY = (
    "If the others were not observed, add them with counts.reindex(all_labels). If the counts are "
    "consecutive and in order, drop their labels with counts.to_numpy()."
)


def read_clock(index: pd.Index) -> tuple[NDArray[np.int64], pd.Index]:
    """Return each label's period, counted from 0, and the label of every period in turn."""
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(index.tolist(), name=index.name)
    if not isinstance(index, pd.PeriodIndex):
        stamps = daily.time_stamps("counts", index)
        index = index if stamps is None else stamps
    inputs.reject("counts", index, index.isna(), "a missing label", "Correct or drop that row.")
    remedy = "Select one site, or add up each period with counts.groupby(level=0).sum()."
    inputs.reject("counts", index, index.duplicated(), "a repeated label", remedy)
    if isinstance(index, pd.PeriodIndex):
        ticks, step = (index.asi8 - index.asi8.min()) // index.freq.n, index.freq
    elif isinstance(index, pd.DatetimeIndex):
        ticks, step = _date_ticks(index)
    else:
        ticks, step = _number_ticks(index), 1
    return ticks, _all_labels(index, ticks, step)


def _all_labels(index: pd.Index, ticks: NDArray[np.int64], step: Any) -> pd.Index:
    size, first = int(ticks.max()) + 1, index.min()
    if size == index.size:
        return index.sort_values()
    if size > _MOST_PERIODS:
        raise ValueError(f"The labels of counts span {size:,} periods. Use coarser ones.")
    if isinstance(index, pd.PeriodIndex):
        return pd.period_range(first, periods=size, freq=step, name=index.name)
    if isinstance(index, pd.DatetimeIndex):
        return pd.date_range(first, periods=size, freq=step, name=index.name, unit=index.unit)
    return pd.RangeIndex(int(first), int(first) + size, name=index.name)


def _number_ticks(index: pd.Index) -> NDArray[np.int64]:
    numbers = inputs.floats("counts", index)
    remedy = "Label periods by whole numbers, pd.Period or dates, or pass counts.to_numpy()."
    inputs.reject("counts", index, numbers % 1 != 0, "a fractional label", remedy)
    if numbers.min() == 0 and not index.is_monotonic_increasing:
        raise ValueError(
            "counts is labelled by what look like row numbers, out of order. If the rows are in "
            "time order pass counts.to_numpy(), and if the labels are, counts.sort_index()."
        )
    ticks = (numbers - numbers.min()).astype(np.int64)
    if (step := np.gcd.reduce(ticks)) > 1:
        raise ValueError(f"The labels of counts go up in steps of {step}. {_REMEDY}")
    return _mostly_present(ticks, "as happens when dates are written as numbers like 200512")


def _date_ticks(dates: pd.DatetimeIndex) -> tuple[NDArray[np.int64], Any]:
    """Find the longest step, in months, days or less, that lands on every date."""
    local = dates.tz_localize(None)
    times = local - local.normalize()
    month_ends = local.is_month_end.all()
    step: Any
    if times.nunique() > 1:
        ticks, size = _in_steps(dates.as_unit("ns").asi8)
        step = pd.Timedelta(size)
    elif month_ends or local.day.nunique() == 1:
        ticks, size = _in_steps(np.asarray(12 * local.year + local.month))
        return ticks, pd.offsets.MonthEnd(size) if month_ends else pd.DateOffset(months=size)
    else:
        ticks, size = _in_steps(np.asarray((local - local.min()).days))
        step = pd.DateOffset(days=size) if dates.tz else pd.offsets.Day(size)
    if ticks.size > 1 and np.median(np.diff(np.sort(ticks))) > 1:
        _mostly_present(ticks, "because its dates are unevenly spaced (to_period() may mend that)")
    return ticks, step


def _in_steps(numbers: np.ndarray) -> tuple[NDArray[np.int64], int]:
    elapsed = (numbers - numbers.min()).astype(np.int64)
    size = max(int(np.gcd.reduce(elapsed)), 1)
    return elapsed // size, size


def _mostly_present(ticks: NDArray[np.int64], cause: str) -> NDArray[np.int64]:
    if ticks.max() >= 2 * ticks.size:
        raise ValueError(
            f"counts has labels for only {ticks.size:,} of the {ticks.max() + 1:,} periods that "
            f"they span, {cause}. {_REMEDY}"
        )
    return ticks
