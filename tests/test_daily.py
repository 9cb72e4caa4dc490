"""Daily series as people have them: the same result as clean input, or a message with the cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bpelib as bp
from bpelib import daily

DAYS = pd.date_range("2021-03-26", periods=6)  # British clocks change on the 28th
CLEAN = pd.Series([10.0, 70.0, np.nan, -2.0, 71.0, 40.0], index=DAYS)


def classes(values, cuts, **options):
    return daily.classes("readings", values, daily.thresholds("cuts", cuts), **options).tolist()


@pytest.mark.parametrize(
    "messy",
    [
        CLEAN.dropna(),
        CLEAN.iloc[::-1],
        CLEAN.astype("Int64"),
        CLEAN.astype("float32"),
        CLEAN.astype("category"),
        CLEAN.to_period("D"),
        CLEAN.tz_localize("Europe/London"),
        CLEAN.tz_localize("Asia/Tokyo"),
        CLEAN.set_axis(DAYS.date),
        CLEAN.set_axis(DAYS + pd.Timedelta(hours=9)),
        CLEAN.set_axis(pd.CategoricalIndex(DAYS)),
    ],
)
def test_messy_series_reads_as_the_clean_one(messy):
    found = daily.readings("readings", messy)
    assert list(found.index) == list(DAYS)
    np.testing.assert_array_equal(found, CLEAN)


@given(st.lists(st.integers(0, 60), min_size=1, unique=True))
def test_each_value_stays_on_its_date_and_the_rest_are_gaps(offsets):
    series = pd.Series(offsets, index=DAYS[0] + pd.to_timedelta(offsets, unit="D"))
    expected = [d if d in offsets else np.nan for d in range(min(offsets), max(offsets) + 1)]
    np.testing.assert_array_equal(daily.readings("readings", series), expected)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pd.concat([CLEAN, CLEAN]), "repeated date: 2021-03-26 appears 2 times.*stacked"),
        (CLEAN.set_axis(DAYS.strftime("%d/%m/%Y")), "text.*'26/03/2021'.*to_datetime"),
        (CLEAN.set_axis(pd.date_range("2021", periods=6, freq="h")), "hourly.*resample"),
        (CLEAN.set_axis(pd.period_range("2021", periods=6, freq="h")), "hourly"),
        (CLEAN.set_axis(pd.period_range("2021", periods=6, freq="M")), "longer than a day"),
        (CLEAN.set_axis([*DAYS[:5], pd.NaT]), "missing date.*position 5"),
        (pd.concat({"a": CLEAN, "b": CLEAN}), "2 index levels"),
        (CLEAN.fillna(-99), "missing-value code: -99.0 at label 2021-03-28"),
        (CLEAN.fillna(-9999), "missing-value code"),
        (CLEAN.fillna(-99.9).astype("float32"), "missing-value code"),
        (CLEAN.fillna(9999), "missing-value code"),
        (CLEAN * np.nan, "only missing"),
        (CLEAN.fillna(np.inf), "infinite"),
        (["1,5", "2"], "not a number: '1,5'"),
    ],
)
def test_ambiguous_input_names_its_cause(values, message):
    with pytest.raises(ValueError, match=message):
        daily.readings("readings", values)


def test_real_readings_are_not_taken_for_codes():
    real = [-9.99, -0.99, 99, 99.9, 620, 999]
    assert daily.readings("readings", real).tolist() == real


def test_at_or_above_and_strictly_above():
    assert classes(CLEAN, [40, 70]) == [0, 2, -1, 0, 2, 1]
    assert classes(CLEAN, [40, 70], strict=True) == [0, 1, -1, 0, 2, 0]
    assert classes([-1, 0, 1], 0) == [0, 1, 1]
    assert classes([-1, 0, 1], 0, strict=True) == [0, 0, 1]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("strict", [False, True])
def test_converting_ppm_to_ppb_moves_no_reading_across_a_threshold(dtype, strict):
    ppb = np.arange(1, 1100)
    converted = (ppb * 0.001).astype(dtype) * 1000
    assert (converted != ppb).any()
    assert classes(converted, ppb, strict=strict) == list(ppb - strict)


def test_thresholds_in_the_wrong_unit_warn():
    with pytest.warns(UserWarning, match=r"one class.*0\.071.*ppm"):
        classes(CLEAN / 1000, 70)


@pytest.mark.filterwarnings("error")
def test_a_code_averaged_into_a_day_warns_and_a_cold_day_does_not():
    chicago = bp.datasets.chicago_air()
    assert all(max(classes(chicago[name], 20)) == 1 for name in chicago)
    spoilt = chicago.ozone_ppb.mask(chicago.index == "1990-06-01", (18 * -99 + 6 * 40) / 24)
    with pytest.warns(UserWarning, match="-64.25.*missing-value code"):
        classes(spoilt, 20)


def test_a_few_coded_hours_in_a_daily_mean_warn():
    means = np.append(np.linspace(10, 40, 59), (7 * -99 + 17 * 25) / 24)
    with pytest.warns(UserWarning, match="-11.1.*missing-value code"):
        classes(means, 20)


@pytest.mark.parametrize("cuts", [[35, 20], [20, 20], [], [np.nan], "70"])
def test_bad_thresholds(cuts):
    with pytest.raises(ValueError, match="cuts"):
        daily.thresholds("cuts", cuts)
