"""From readings and labelled counts to exposure, a clock and a dispersion."""

import numpy as np
import pandas as pd
import pytest

import bpelib as bp

COUNTS = np.array([9, 7, np.nan, 8, 0, np.nan, 2, 1])
SHUFFLED = [4, 0, 7, 1, 6, 3]
DAYS = pd.date_range("2001-01-01", "2004-12-31")
SUMMERS = pd.Series(np.where(DAYS.month.isin([6, 7]) & (DAYS.day <= 10), 80.0, 20.0), DAYS)


@pytest.mark.parametrize(
    "labels",
    [
        pd.RangeIndex(1990, 1998),
        pd.Index(np.arange(1990.0, 1998)),
        pd.CategoricalIndex(range(1990, 1998)),
        *(pd.period_range("2001-09", periods=8, freq=f) for f in ("Y", "Q", "M", "2M", "W", "D")),
        *(pd.date_range("2001-09", periods=8, freq=f) for f in ("YS", "YE", "QE", "MS", "ME", "W")),
        *(pd.date_range("2001-10-25", periods=8, freq=f, tz="Europe/London") for f in ("D", "12h")),
        pd.Index(pd.date_range("2001-02-25", periods=8).date),
    ],
)
def test_labels_absent_and_out_of_order_give_the_right_clock(labels):
    expected = bp.fit_poisson(COUNTS, model="weibull", dispersion=1).rate_curve()
    counts = pd.Series(COUNTS, labels).iloc[SHUFFLED]
    curve = bp.fit_poisson(counts, model="weibull", dispersion=1).rate_curve()
    np.testing.assert_array_equal(curve, expected)
    assert list(curve.index.astype(str)) == list(labels.astype(str).str.removesuffix(".0"))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([2001, 2002, 2002, 2003], "repeated label: 2002"),
        (["2001", "2002", "2003", "2004"], "text"),
        ([1990, 2000, 2010, 2020], "steps of 10"),
        ([200111, 200112, 200201, 200202], "only 4 of the 92"),
        ([2001.5, 2002, 2003, 2004], "fractional label"),
        ([2001, None, 2003, 2004], "missing label"),
        ([2, 0, 1, 3], "row numbers"),
        (pd.to_datetime(["2001-01-02", "2001-02-01", "2001-03-01", "2001-04-02"]), "unevenly"),
        (pd.MultiIndex.from_product([[2001, 2002], [1, 2]]), "index levels"),
    ],
)
def test_ambiguous_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        bp.fit_change_points(pd.Series([5, 0, 3, 4], labels))


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([1, 2.5], {}, "not a whole number: 2.5"),
        ([1, -99], {}, "negative"),
        ([1, 9999], {}, "missing-value code"),
        ([None, None], {}, "No period"),
        ([1, 2], {"exposure": [1, 0]}, "events with no exposure"),
        ([1, 2], {"exposure": [1, None]}, "missing value"),
        ([1, 2], {"exposure": [1]}, "2 values"),
        (pd.Series([1, 2]), {"exposure": pd.Series([1, 1], [5, 6])}, "different labels"),
        ([1, 2], {"dispersion": 0.5}, "at least 1"),
        ([1, 2], {"model": "linear"}, "one of"),
        ([1, 2], {"model": "weibull", "prior": bp.Gamma(0, 0)}, "shape must be proper"),
        (bp.datasets.coal_disasters().decimal_year.astype(int).value_counts(), {}, "no zero"),
    ],
)
def test_bad_counts_are_refused(counts, options, message):
    with pytest.raises(ValueError, match=message):
        bp.fit_poisson(counts, **options)


def test_masked_and_nullable_counts_are_unobserved():
    for counts in (np.ma.masked_equal([4, -1, 8], -1), pd.Series([4, None, 8], dtype="Int64")):
        assert bp.fit_poisson(counts)["rate"].mean() == pytest.approx(6)


def test_a_missing_day_is_missing_exposure_weighted_by_its_season():
    readings = SUMMERS.drop(pd.date_range("2002-01-01", "2002-03-31")).iloc[::-1].copy()
    readings[(readings.index.year == 2003) & (readings.index.month == 7)] = np.nan
    table = bp.count_exceedances(readings, 80, period="year")
    np.testing.assert_allclose(table.T, [[20, 20, 10, 20], [1, 1, 0.5, 1], [365, 275, 334, 366]])
    months = bp.count_exceedances(readings, 80)
    assert np.isnan(months.counts["2003-07"])
    assert months.exposure["2004-06"] == pytest.approx(6)
    assert bp.fit_poisson(months).predictive(12, exposure=1).mean() == pytest.approx(20)
    plain = bp.count_exceedances(readings, 20, period="year", strict=True, seasonal=False)
    np.testing.assert_allclose(plain.exposure, [1, 275 / 365, 334 / 365, 1])
    assert plain.counts.equals(table.counts)


def test_readings_that_cannot_show_the_seasons():
    with pytest.raises(ValueError, match="seasons cannot be told from change"):
        bp.count_exceedances(SUMMERS["2001"], 50)
    with pytest.raises(ValueError, match="indexed by date"):
        bp.count_exceedances(SUMMERS.to_numpy(), 50)
    with pytest.warns(UserWarning, match="no value in Jan, Feb of any year"):
        bp.count_exceedances(SUMMERS[DAYS.month > 2], 50)
    with pytest.warns(UserWarning, match="one class"):
        table = bp.count_exceedances(SUMMERS / 1000, 50, period="year")
    assert bp.fit_poisson(table)["rate"].mean() == pytest.approx(0.5 / 4)


@pytest.mark.parametrize("size", [1, 4])
def test_dispersion_recovers_the_size_of_clumps(size):
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.01, 2, 20_000)
    post = bp.fit_poisson(size * rng.poisson(0.3 * exposure), exposure=exposure)
    assert post.dispersion == pytest.approx(size, rel=0.05)
    assert f"Dispersion: {post.dispersion:.6g} (estimated)" in repr(post)


def test_dispersion_sees_good_and_bad_years_in_monthly_counts():
    counts = pd.Series(np.repeat([10, 20, 10], 12), pd.period_range("2001-01", "2003-12", freq="M"))
    assert bp.fit_poisson(counts.to_numpy()).dispersion == 1
    assert bp.fit_poisson(counts).dispersion == pytest.approx(120**2 / 360 * (1 + 2 / 2))


def test_one_jump_hardly_counts_as_dispersion():
    assert bp.fit_poisson(np.repeat([50, 5], 50)).dispersion == 1


FORMS = {
    "tuple": tuple,
    **{dtype: lambda x, dtype=dtype: np.array(x, dtype) for dtype in ("u1", "i2", "f2", "f4")},
    **{
        f"Series of {dtype}": lambda x, dtype=dtype: pd.Series(x, dtype=dtype)
        for dtype in ("Int64", "Float32", "category", "object")
    },
    "masked": np.ma.masked_array,
}
FITS = [bp.fit_poisson, bp.fit_change_points]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("fit", FITS)
def test_every_form_of_the_same_numbers_gives_the_same_fit(fit, form):
    counts, exposure = [200, 250, 0, 90], [200, 100, 1, 250]
    post = fit(FORMS[form](counts), exposure=FORMS[form](exposure))
    assert repr(post) == repr(fit(counts, exposure=exposure))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_readings_gives_the_same_counts(form):
    readings = pd.Series(FORMS[form](SUMMERS.astype(int).tolist())).set_axis(DAYS)
    assert bp.count_exceedances(readings, 50).equals(bp.count_exceedances(SUMMERS, 50))


@pytest.mark.parametrize("bad", [np.inf, -1, "1,5", "$139,100"])
@pytest.mark.parametrize("fit", FITS)
def test_a_bad_value_is_named_with_its_place(fit, bad):
    with pytest.raises(ValueError, match=r"counts has .* at position 1"):
        fit([1, bad])
    with pytest.raises(ValueError, match=r"exposure has .* at position 1"):
        fit([1, 2], exposure=[1, bad])


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        (pd.concat([SUMMERS, SUMMERS]), "repeated"),
        (SUMMERS.set_axis(DAYS.astype(str)), "text"),
        (SUMMERS.set_axis(pd.date_range("2001", periods=DAYS.size, freq="h")), "resample"),
        (SUMMERS.mask(DAYS.day == 9, -99), "missing-value code"),
    ],
)
def test_bad_readings_are_refused(readings, message):
    with pytest.raises(ValueError, match=message):
        bp.count_exceedances(readings, 50)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_change_points_do_not_depend_on_the_unit_of_exposure(unit):
    plain, scaled = (bp.fit_change_points(COUNTS, exposure=e) for e in (1, unit))
    np.testing.assert_allclose(scaled.changes_posterior, plain.changes_posterior)
    np.testing.assert_allclose(scaled.rate_curve() * unit, plain.rate_curve(), rtol=1e-6)
