"""Change points, against full enumeration and on series whose truth is known."""

import itertools
import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bpelib as bp

ALPHA, BETA = 1.5, 0.4
PERIOD = st.tuples(st.integers(0, 25) | st.just(np.nan), st.floats(0.1, 3))


def enumerate_cuttings(y, e, most):
    """Yield each cutting's edges and prior times evidence, predicting one count at a time."""
    n, total = len(y), sum(0.5**k for k in range(most + 1))
    for k in range(most + 1):
        for cuts in itertools.combinations(range(1, n), k):
            edges, weight, laws = [0, *cuts, n], 0.5**k / total / math.comb(n - 1, k), []
            for start, end in itertools.pairwise(edges):
                a, b = ALPHA, BETA
                for t in start + np.flatnonzero(~np.isnan(y[start:end])):
                    weight *= stats.nbinom.pmf(y[t], a, b / (b + e[t]))
                    a, b = a + y[t], b + e[t]
                laws += [(a, b)] * (end - start)
            yield cuts, weight, np.array(laws).T


def ratio_cdf(x, cuttings):
    weights = np.array([weight for _, weight, _ in cuttings])
    (a1, a2), (b1, b2) = np.moveaxis([laws[:, t - 1 : t + 1] for t, _, laws in cuttings], 0, -1)
    return np.average(stats.betaprime.cdf(x, a2, a1, scale=b1 / b2), weights=weights)


@given(st.lists(PERIOD, min_size=1, max_size=5), st.integers(1, 4))
def test_agrees_with_full_enumeration(periods, most):
    y, e = np.array([*periods, (3, 1)]).T
    prior = bp.Gamma(ALPHA, BETA)
    post = bp.fit_change_points(y, exposure=e, max_changes=most, dispersion=1, prior=prior)
    every = list(enumerate_cuttings(y, e, min(most, len(y) - 1)))
    cuts, weights, laws = zip(*every, strict=True)
    assert post.log_evidence == pytest.approx(np.log(sum(weights)), abs=1e-10)
    weights, sizes = np.array(weights) / sum(weights), np.array([len(one) for one in cuts])
    np.testing.assert_allclose(post.changes_posterior, np.bincount(sizes, weights))
    opens = np.array([np.isin(range(len(y)), one) for one in cuts])
    a, b = np.moveaxis(laws, 1, 0)
    for k, chosen in [(None, weights), (1, weights * (sizes == 1) / weights[sizes == 1].sum())]:
        np.testing.assert_allclose(post.locations(k), chosen @ opens, atol=1e-12)
        curve = post.rate_curve(0.9, changes=k)
        np.testing.assert_allclose(curve["mean"], chosen @ (a / b), rtol=1e-7)
        for column, q in [("lower", 0.05), ("upper", 0.95)]:
            below = chosen @ stats.gamma.cdf(curve[column].to_numpy(), a, scale=1 / b)
            np.testing.assert_allclose(below, q, atol=1e-7)
    single = [(one[0], *rest) for one, *rest in every if len(one) == 1]
    assert ratio_cdf(post.ratio().ppf(0.3), single) == pytest.approx(0.3)
    at = len(y) // 2
    there = [(at, *rest) for one, *rest in every if at in one]
    assert ratio_cdf(post.ratio(at).ppf(0.3), there) == pytest.approx(0.3)


def test_reference_values_and_the_published_date():
    years = bp.datasets.coal_disasters().decimal_year.astype(int)
    counts = years.value_counts().reindex(range(1851, 1963), fill_value=0)
    post = bp.fit_change_points(counts, max_changes=4, dispersion=1, prior=bp.Gamma(1, 1))
    expected = [-206.449834758, -177.507586504, -176.025798372, -175.851774773, -175.756995844]
    np.testing.assert_allclose(post.log_evidence_by_changes, expected, rtol=1e-10)
    assert post.changes_posterior[1] == pytest.approx(0.191223358419, rel=1e-9)
    assert post.locations(1)[1892] == post.locations(1).max() == pytest.approx(0.245020171994)
    assert post.locations(3).sum() == pytest.approx(3)


def test_the_curve_finds_narrow_peaks_far_apart():
    rates = np.repeat([1e6, 3e4, 7e6, 2e2], 10)
    curve = bp.fit_change_points(rates, dispersion=1).rate_curve(changes=3)
    a, b = 1 + 10 * rates, 10 + 1 / rates.mean()
    np.testing.assert_allclose(curve["upper"], stats.gamma.ppf(0.975, a) / b, rtol=1e-7)


def test_mass_at_the_cap_is_flagged():
    counts = np.repeat([5, 50, 5, 50], 20)
    tight, roomy = (bp.fit_change_points(counts, max_changes=most) for most in (2, 8))
    assert "raise max_changes" in repr(tight)
    assert not roomy.at_cap
    assert list(roomy.locations().nlargest(3).index.sort_values()) == [20, 40, 60]


def test_refusals():
    with pytest.raises(ValueError, match=r"limit is 20,000.*coarser"):
        bp.fit_change_points(np.ones(20_001))
    with pytest.raises(ValueError, match="proper prior"):
        bp.fit_change_points([1, 2], prior=bp.Gamma(0, 0))
    post = bp.fit_change_points(
        pd.Series([1, 2, 9], pd.period_range("2001-01", "2001-03", freq="M"))
    )
    with pytest.raises(ValueError, match="at most 2"):
        post.locations(3)
    assert post.ratio("2001-03").median() > 1
    for label in ("2001-01", "2001", "1999-01", 2):
        with pytest.raises(ValueError, match="at must name one period"):
            post.ratio(label)


def seasonal_chains(exceeded, size, rng):
    """Simulate stationary series from a chain with the monthly rows of a real one."""
    rows = exceeded.groupby([exceeded.index.month, exceeded.shift()]).mean().unstack().fillna(0)
    rows, days = rows.to_numpy(), np.zeros((len(exceeded), size), dtype=int)
    for t, month in enumerate(exceeded.index.month):
        days[t] = rng.random(size) < rows[month - 1, days[t - 1]]
    return pd.DataFrame(days, exceeded.index)


def steady_days(load, column, threshold, size, rng):
    readings = load()[column]
    return seasonal_chains((readings >= threshold).astype(float).mask(readings.isna()), size, rng)


def alarms(days, count=lambda days: bp.count_exceedances(days, 0.5)):
    return np.mean([bp.fit_change_points(count(days[i])).change_probability > 0.5 for i in days])


@pytest.mark.parametrize(
    ("load", "column", "threshold", "power"),
    [
        (bp.datasets.chicago_air, "ozone_ppb", 35, 0.55),
        (bp.datasets.london_air, "pm10_mean_ug_m3", 50, 0.3),  # Half as long a record.
    ],
)
def test_few_false_alarms_and_some_power(load, column, threshold, power):
    rng = np.random.default_rng(0)
    days = steady_days(load, column, threshold, 200, rng)
    assert alarms(days) <= 0.05
    later = np.arange(len(days))[:, None] > len(days) / 2
    assert alarms(days.mask(later & (rng.random(days.shape) < 0.4), 0).iloc[:, :50]) > power


def test_few_false_alarms_from_rare_events_in_a_short_record():
    days = steady_days(bp.datasets.chicago_air, "ozone_ppb", 45, 200, np.random.default_rng(0))
    assert alarms(days[:"1994"]) <= 0.05
    assert bp.fit_change_points([1] * 12 + [0] * 12).change_probability > 0.8


def test_seasons_in_bare_monthly_counts_are_not_changes():
    days = steady_days(bp.datasets.chicago_air, "ozone_ppb", 25, 50, np.random.default_rng(0))
    assert alarms(days[:"1992"], lambda days: days.resample("MS").sum().to_numpy()) <= 0.05


def test_plot_shows_the_curve_and_the_locations():
    post = bp.fit_change_points(pd.Series([9, 8, 1, 2], index=range(2001, 2005)))
    top, bottom = post.plot()
    np.testing.assert_array_equal(top.lines[-1].get_ydata(), post.rate_curve()["mean"])
    tips = [segment[1] for segment in bottom.collections[0].get_segments()]
    np.testing.assert_allclose(tips, post.locations().reset_index())
    with pytest.raises(ValueError, match="two axes"):
        post.plot(ax=top)
    plt.close("all")
