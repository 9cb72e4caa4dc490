"""Forecasts against enumeration of paths, and against draws of the rows."""

import warnings
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import gammaln

import bpelib as bp

OZONE = bp.classify(bp.datasets.chicago_air().ozone_ppb, [20, 35])
SHORT = [0, 1, 1, 2, 0, 0, 1, 0, 2, 2, 1, 0, 0, 0, 1]


def enumerated(days, ahead, order, groups, alpha=0.7):
    """Weight each filling of the open days after ``days`` by the evidence of the whole series."""
    open_days = [t for t, day in enumerate(ahead) if day is None]
    table = np.zeros((len(ahead), 3))
    for filling in product(range(3), repeat=len(open_days)):
        path = np.array(ahead)
        path[open_days] = filling
        full = [*days, *path]
        windows = [(groups[t], *full[t - order : t + 1]) for t in range(order, len(full))]
        cells, rows = Counter(windows).values(), Counter(w[:-1] for w in windows).values()
        log_evidence = sum(gammaln(alpha + n) - gammaln(alpha) for n in cells)
        log_evidence -= sum(gammaln(3 * alpha + n) - gammaln(3 * alpha) for n in rows)
        table[range(len(ahead)), path.astype(int)] += np.exp(log_evidence)
    return table / table.sum(axis=1, keepdims=True)


def fit(days, **options):
    return bp.fit_markov(pd.Categorical(days, range(3)), concentration=0.7, **options)


@given(st.lists(st.integers(0, 2), min_size=4, max_size=25), st.integers(0, 3))
def test_forecast_matches_enumeration(days, order):
    found = fit(days, max_order=3).forecast(4, order=order)
    assert_allclose(found, enumerated(days, [None] * 4, order, [0] * 30), rtol=1e-11)
    assert found.attrs["exact_steps"] == 4


@pytest.mark.parametrize("tail", [[None], [None, None], [None, 2], [None, 1, None, 0]])
def test_missing_last_days_are_stepped_through_and_later_ones_still_count(tail):
    with pytest.warns(UserWarning, match="lacks .* from position 15"):
        found = fit([*SHORT, *tail], max_order=2).forecast(3, order=2)
    assert_allclose(found, enumerated(SHORT, [*tail, *[None] * 3], 2, [0] * 30)[-3:], rtol=1e-11)


def test_forecast_follows_the_calendar_however_by_is_given():
    dates = pd.date_range("2024-01-03", periods=len(SHORT) + 5)
    weekend = pd.Series(dates.day_of_week >= 5, dates)
    states = pd.Series(SHORT, dates[:-5])
    expected = enumerated(SHORT, [None] * 5, 1, weekend.tolist())
    ways = [
        ("weekend", None),
        (lambda days: days.day_of_week >= 5, None),
        (weekend, None),
        (weekend[:-5], weekend),
        (weekend[:-5].to_numpy(), weekend[-5:].tolist()),
    ]
    for by, later in ways:
        found = bp.fit_markov(states, max_order=1, concentration=0.7, by=by).forecast(
            5, order=1, by=later
        )
        assert list(found.index) == list(dates[-5:])
        assert_allclose(found, expected, rtol=1e-11)
    undated = fit(SHORT, max_order=1, by=weekend[:-5].tolist())
    assert_allclose(undated.forecast(5, order=1, by=weekend[-5:].tolist()), expected)
    with pytest.raises(ValueError, match="no label"):
        undated.forecast(5)


def test_london_ends_on_a_missing_day():
    no2 = bp.classify(bp.datasets.london_air().no2_max_ppb, 105)
    post = bp.fit_markov(no2, by="weekend")
    with pytest.warns(UserWarning, match="lacks 1 of its last days, from 2005-06-23") as caught:
        found = post.forecast(3)
    assert caught[0].filename == __file__
    pd.testing.assert_frame_equal(found, post.forecast(4, history=no2[:-1])[1:])


def test_a_month_without_data_is_announced():
    post = bp.fit_markov(OZONE["1990-06":"1990-07"], by="month")
    with pytest.warns(UserWarning, match=r"\['Aug'\].*prior alone"):
        post.forecast(1)


def test_average_weights_the_orders_by_their_posterior():
    post = fit(SHORT, max_order=2)
    expected = sum(
        weight * enumerated(SHORT, [None] * 3, k, [0] * 30)
        for k, weight in post.order_posterior.items()
    )
    assert_allclose(post.forecast(3, average=True), expected, rtol=1e-11)
    assert_allclose(post.predict([*SHORT, 0], average=True).iloc[-1], expected[0], rtol=1e-11)


def row_draws(post, size):
    parameters = post.transitions(1)["count"].to_numpy().reshape(-1, 3) + 0.7
    rng = np.random.default_rng(0)
    return np.stack([rng.dirichlet(row, size) for row in parameters], axis=1)


def test_far_forecasts_agree_with_powers_of_drawn_matrices():
    post = fit(SHORT, max_order=1)
    draws, found = row_draws(post, 200_000), post.forecast(40, order=1)
    assert found.attrs["exact_steps"] == 11
    assert "approximate from step 12" in repr(found)
    assert "approximate" not in repr(post.forecast(11, order=1))
    for step in (12, 20, 40):
        expected = np.linalg.matrix_power(draws, step)[:, SHORT[-1]].mean(axis=0)
        assert_allclose(found.loc[step], expected, atol=0.003)


def test_simulated_paths_match_the_forecast_and_share_their_rows():
    post = fit([*SHORT, None, 2], max_order=2)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        paths, expected = post.simulate(4, 20_000, rng=1, order=2), post.forecast(4, order=2)
    assert_allclose(
        np.transpose([(paths == i).mean(axis=1) for i in range(3)]), expected, atol=0.012
    )
    counts = (fit(SHORT, max_order=0).simulate(60, 20_000, rng=2) == 0).sum()
    a, b = 7.7, 9.4  # a beta-binomial count, over four times as variable as a binomial one
    variance = 60 * a * b * (a + b + 60) / ((a + b) ** 2 * (a + b + 1))
    assert counts.var() == pytest.approx(variance, rel=0.04)


def test_simulation_depends_only_on_rng():
    post = bp.fit_markov(OZONE, by="season")
    pd.testing.assert_series_equal(post.simulate(50, rng=1), post.simulate(50, rng=1))
    assert not post.simulate(50, rng=1).equals(post.simulate(50, rng=2))


def test_predict_equals_one_step_forecasts_and_never_sees_the_day_itself():
    post = bp.fit_markov(OZONE[:"1995"], by="month")
    new = OZONE["1996-05-25":"1996-06-06"].drop(pd.Timestamp("1996-05-29"))
    found = post.predict(new, order=2)
    assert found.iloc[:, 0].isna().tolist() == [t in (0, 1, 5, 6) for t in range(13)]
    for day in found.dropna().index:
        ahead = post.forecast(1, history=OZONE[: day - pd.Timedelta(days=1)], order=2)
        assert_allclose(found.loc[day], ahead.loc[day])


def test_long_run_matches_powers_of_drawn_matrices():
    states = pd.Series(SHORT * 3, pd.date_range("2024-01-01", periods=45))
    post = bp.fit_markov(states, max_order=1, concentration=0.7, by="weekend")
    draws, state, total = row_draws(post, 20_000).reshape(-1, 2, 3, 3), np.eye(3)[:1], 0
    for day in range(140):
        state = state @ draws[:, int(day % 7 >= 5)]
        total = total + (day >= 133) * state[:, 0] / 7
    expected = [total.mean(axis=0), total.std(axis=0), *np.quantile(total, [0.025, 0.975], axis=0)]
    assert_allclose(post.long_run(1, size=20_000, rng=1).T, expected, atol=0.005)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_long_run_is_near_the_observed_shares(order):
    found = bp.fit_markov(OZONE, by="season").long_run(order, size=300, rng=1)["mean"]
    assert_allclose(found, OZONE.value_counts(normalize=True, sort=False), atol=0.005)


def test_long_run_reaches_a_weekly_chain_that_remembers_a_week():
    states = bp.classify(bp.datasets.chicago_air().ozone_ppb, 20)
    found = bp.fit_markov(states, by="weekend").long_run(7, size=50, rng=1)["mean"]
    assert_allclose(found, states.value_counts(normalize=True, sort=False), atol=0.02)


def test_long_run_copes_with_classes_that_are_never_left():
    post = bp.fit_markov([[0] * 30, [1] * 30], max_order=1, concentration=1e-4)
    assert_allclose(post.long_run(rng=1)["mean"], 0.5, atol=0.03)
