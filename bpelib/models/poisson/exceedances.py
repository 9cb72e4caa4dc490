"""From daily readings to counts of exceedances, and the exposure that goes with each count.

A day's weight is the share of all observed days in its calendar month that were exceedances. A
period's exposure is the weight of its observed days over that of a whole year, times the number
of periods in a year. So a missing day in the clean season costs little, and one at the peak a lot.
"""

import calendar
import warnings

import numpy as np
import pandas as pd

from bpelib import daily, inputs

_PERIODS = {"month": ("M", 12), "year": ("Y", 1)}
_MONTH_LENGTHS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])


def count_exceedances(
    readings: pd.Series,
    threshold: float,
    *,
    period: str = "month",
    strict: bool = False,
    seasonal: bool = True,
) -> pd.DataFrame:
    """Count the days at or above a threshold in each month or year, with their exposure.

    Parameters
    ----------
    readings
        One value a day, indexed by date. An empty cell or absent date is missing exposure.
    threshold
        In the unit of the readings.
    period
        ``"month"`` or ``"year"``.
    strict
        Count only days strictly above the threshold, as legal limits do.
    seasonal
        Weight each day by how often its calendar month exceeds the threshold. That takes two
        years of readings. With ``False`` all days weigh the same.

    Returns
    -------
    DataFrame
        By period: ``counts`` (NaN if no day was observed), ``exposure`` and the observed ``days``.
        A complete year has an exposure of 1, or of 12 over its months. Pass the whole table to
        `fit_poisson` or `fit_change_points`.

    Examples
    --------
    >>> no2 = bp.datasets.london_air().no2_max_ppb
    >>> last = bp.count_exceedances(no2, 105, period="year").loc["2005"]
    >>> print(f"{last.counts:.0f} of {last.days:.0f} days, with exposure {last.exposure:.2f}")
    66 of 172 days, with exposure 0.47
    """
    code, per_year = _PERIODS[inputs.choice("period", period, _PERIODS)]
    cut = np.array([inputs.number("threshold", threshold)])
    classes = daily.classes("readings", readings, cut, strict=strict)
    if not isinstance(classes.index, pd.DatetimeIndex):
        raise ValueError(
            "readings must be a Series indexed by date, as in "
            "table.set_index(pd.to_datetime(table['date'], format=...))['ozone']."
        )
    days = pd.DataFrame({"counts": classes == 1, "exposure": 0.0, "days": classes >= 0})
    weights = _seasonal_weights(days) if seasonal else np.ones(12)
    whole_year = weights @ _MONTH_LENGTHS + weights[1] * days.index.is_leap_year
    days["exposure"] = days["days"] * weights[days.index.month - 1] * per_year / whole_year
    table = days.groupby(days.index.to_period(code).rename(period)).sum()
    return table.assign(counts=table["counts"].where(table["days"] > 0).astype(float))


def _seasonal_weights(days: pd.DataFrame) -> inputs.Array:
    """Return each calendar month's share of days that were exceedances."""
    seen = days[days["days"]]
    by_month = seen.groupby(seen.index.month)
    years = pd.Series(seen.index.year).groupby(seen.index.month).nunique()
    if (years > 1).mean() <= 0.5:
        raise ValueError(
            f"readings run from {seen.index[0].date()} to {seen.index[-1].date()} and show most "
            "calendar months only once, so seasons cannot be told from change. Give two years or "
            "more, or pass seasonal=False and expect the seasons to count as changes."
        )
    shares = by_month["counts"].mean().reindex(range(1, 13))
    if shares.isna().any():
        never = ", ".join(calendar.month_abbr[month] for month in shares.index[shares.isna()])
        warnings.warn(
            f"readings has no value in {never} of any year, so a rate fitted to these counts "
            "leaves those months out.",
            stacklevel=3,
        )
    return (shares if shares.max() > 0 else shares + 1).fillna(0).to_numpy()
