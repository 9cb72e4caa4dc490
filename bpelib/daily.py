"""The checks that every daily series shares: its dates, its readings and its thresholds.

Dates are sorted, and an absent date becomes a gap. Whatever could be read in two ways
(dates as text, several readings a day, a missing-value code) is an error that gives the remedy.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bpelib import inputs

_NINES = np.array([99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999])


def on_calendar(name: str, series: pd.Series) -> pd.Series:
    """Return a dated series with one row for every day in turn, and any other series as it is.

    The result is dated exactly when its index is a ``DatetimeIndex``.
    """
    days = dates(name, series.index)
    if days is None or days.empty:
        return series
    calendar = pd.date_range(days.min(), days.max(), name=days.name, unit=days.unit)
    return series.set_axis(days).reindex(calendar)


def dates(name: str, index: pd.Index) -> pd.DatetimeIndex | None:
    """Return the local date of each label, or None if the labels are not dates."""
    stamps = time_stamps(name, index)
    if stamps is None:
        return None
    remedy = "Correct that date, or drop its row with series[series.index.notna()]."
    inputs.reject(name, stamps, stamps.isna(), "a missing date", remedy)
    days = stamps.tz_localize(None).normalize()
    if not days.is_unique:
        day = days[days.duplicated()][0]
        same_day = stamps[days == day]
        if same_day.nunique() > 1:
            raise ValueError(
                f"{name} has hourly or other time stamps, {same_day.nunique()} of them on "
                f"{day.date()}, but it needs one value a day. Mark missing-value codes as missing, "
                "then take each day's maximum or mean, as with series.resample('D').max()."
            )
        raise ValueError(
            f"{name} has a repeated date: {day.date()} appears {len(same_day)} times. If several "
            "sites or hours are stacked, select one, or take the worst of each day with "
            "series.groupby(level=0).max()."
        )
    return days


def time_stamps(name: str, index: pd.Index) -> pd.DatetimeIndex | None:
    """Return labels that are times of any type as time stamps, and None for plain numbers."""
    if isinstance(index, pd.MultiIndex):
        raise ValueError(
            f"{name} has {index.nlevels} index levels, but it needs one, the date. "
            "Select one site, or give each its own column with series.unstack(level)."
        )
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(index.tolist(), name=index.name)
    if isinstance(index, pd.PeriodIndex):
        if (index.end_time - index.start_time > pd.Timedelta(days=1)).any():
            raise ValueError(
                f"{name} is labelled by periods longer than a day, such as {index[0]}. "
                "Give daily values, or drop the labels with series.to_numpy()."
            )
        return index.to_timestamp()
    if index.inferred_type in ("datetime64", "datetime", "date"):
        return pd.DatetimeIndex(index)
    if not pd.api.types.is_numeric_dtype(index.infer_objects()) and len(index):
        raise ValueError(
            f"{name} is labelled by text or other objects, such as {index[0]!r}, not by dates. "
            "Convert dates with series.index = pd.to_datetime(series.index, format=...), where "
            "the format says if the day comes first. Drop other labels with series.to_numpy()."
        )
    return None


def reject_missing_codes(name: str, values: Any, numbers: inputs.Array) -> None:
    """Refuse -99, -999, -9999 and their kin. Small negative readings are real, and pass."""
    size = np.abs(numbers)
    coded = size >= _NINES[0]
    nearest = _NINES[np.searchsorted((_NINES[1:] + _NINES[:-1]) / 2, size[coded])]
    coded[coded] = np.abs(size[coded] / nearest - 1) < 1e-7  # float32 blurs -99.9
    # A positive 999 may be a reading, so it counts only when it stands far above the rest.
    ceiling = 3 * np.nanmax(size, where=~coded, initial=_NINES[0])
    remedy = (
        "Mark it as missing before taking any daily mean or maximum, as with "
        "pd.read_csv(..., na_values=[code]) or series.mask(series == code)."
    )
    bad = coded & ((numbers < 0) | (numbers > ceiling))
    inputs.reject(name, values, bad, "what looks like a missing-value code", remedy)


def readings(name: str, values: Any) -> pd.Series:
    """Return readings as floats, with NaN for every gap, on the calendar if they are dated."""
    numbers = inputs.column(name, values, missing=True, negative=True)
    reject_missing_codes(name, values, numbers)
    if np.isnan(numbers).all():
        raise ValueError(f"{name} has only missing values. Give at least one reading.")
    if isinstance(values, pd.Series):
        return on_calendar(name, pd.Series(numbers, index=values.index, name=values.name))
    return pd.Series(numbers)


def thresholds(name: str, values: Any) -> inputs.Array:
    """Return one threshold, or several in increasing order, as an array."""
    cuts = inputs.column(name, [values] if np.ndim(values) == 0 else values, negative=True)
    falls = np.diff(cuts, prepend=-np.inf) <= 0
    inputs.reject(name, cuts, falls, "a value out of order", "List each once, lowest first.")
    return cuts


def classes(name: str, values: Any, cuts: inputs.Array, *, strict: bool = False) -> pd.Series:
    """Count the thresholds that each reading reaches or, if ``strict``, lies above.

    The counts are integers, with -1 for a gap, and are labelled as `readings` labels them.
    """
    series = readings(name, values)
    numbers = series.to_numpy()
    # 0.07 ppm times 1000 is 70.00000000000001: rounding must not carry it across 70.
    single = str(getattr(values, "dtype", "")).lower() == "float32"
    slack = 2 * float(np.finfo(np.float32 if single else np.float64).eps) * np.abs(cuts)
    edges = cuts + slack if strict else cuts - slack
    codes = np.searchsorted(edges, numbers, side="left" if strict else "right")
    gaps = np.isnan(numbers)
    _warn_if_far_below_zero(name, numbers[~gaps])
    _warn_if_one_class(name, numbers[~gaps], codes[~gaps], cuts)
    return pd.Series(np.where(gaps, -1, codes), index=series.index, name=series.name)


def _warn_if_far_below_zero(name: str, numbers: inputs.Array) -> None:
    """A daily mean over hours that hold -99 is no longer -99, but it stands out."""
    lowest, lower, upper, highest = np.quantile(numbers, [0, 0.25, 0.75, 1])
    # A concentration keeps clear of zero. A temperature need not, so it gets the wider fence.
    fence = 1.5 if lower > upper / 3 else 3
    if lowest < min(-0.1 * abs(highest), lower - fence * (upper - lower)):
        warnings.warn(
            f"{name} goes down to {lowest:g}, far below zero and below the rest. If a "
            "missing-value code such as -99 went into an average, mark it as missing first.",
            stacklevel=4,
        )


def _warn_if_one_class(
    name: str, numbers: inputs.Array, codes: NDArray[np.intp], cuts: inputs.Array
) -> None:
    if codes.min() == codes.max():
        warnings.warn(
            f"Every reading falls in one class: {name} runs from {numbers.min():g} to "
            f"{numbers.max():g}, and is cut at {', '.join(f'{cut:g}' for cut in cuts)}. "
            "Check that readings and thresholds share a unit (1 ppm is 1,000 ppb).",
            stacklevel=4,  # the caller of the public function that called `classes`
        )
