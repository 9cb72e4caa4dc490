"""The order posterior and the rows, against published values and a day-by-day urn."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import bpelib as bp

RAIN = bp.datasets.alofi_rain().rain_mm
OZONE = bp.classify(bp.datasets.chicago_air().ozone_ppb, [20, 35])


def urn_log_evidence(days, order, max_order, alpha, groups=None):
    """Multiply one-step predictions, which uses no gamma function and no key arithmetic."""
    seen, total = Counter(), 0.0
    for t in range(max_order, len(days)):
        if None not in days[t - max_order : t + 1]:
            context = tuple(days[t - order : t])
            row, prior = (groups and groups[t], context), alpha(context)
            total += math.log((seen[row, days[t]] + prior[days[t]]) / (seen[row] + sum(prior)))
            seen.update([row, (row, days[t])])
    return total


def test_alofi_matches_the_published_log_likelihoods():
    post = bp.fit_markov(RAIN, max_order=3, concentration=1)
    published = [-1133.827, -1038.063, -1025.095, -1005.563]
    assert_allclose(post.log_likelihood_by_order, published, atol=5e-4)
    evidence = [-1140.03209754, -1053.51300979, -1060.49045782, -1082.84494177]
    assert_allclose(post.log_evidence_by_order, evidence, rtol=1e-10)
    assert post.order_posterior[2] == pytest.approx(0.00046612279723, rel=1e-8)
    assert post.summary().parameters.tolist() == [2, 6, 18, 54]


def test_london_with_absent_dates():
    pm10 = bp.classify(bp.datasets.london_air().pm10_mean_ug_m3.dropna(), [50])
    post = bp.fit_markov(pm10, max_order=5, concentration=0.5, order_rate=2)
    assert post.log_evidence_by_order[5] == pytest.approx(-696.986703984, rel=1e-10)
    assert_allclose(post.order_posterior[1:3], [0.0158464812422, 0.982622893228], rtol=1e-8)


def test_seasons_explain_chicagos_memory():
    pooled, seasonal = (
        bp.fit_markov(OZONE, max_order=6, concentration=1, by=by) for by in (None, "season")
    )
    assert (pooled.order, seasonal.order) == (3, 1)
    assert pooled.log_evidence_by_order[3] == pytest.approx(-3444.52858854, rel=1e-10)
    assert seasonal.log_evidence_by_order[1] == pytest.approx(-3187.9, abs=0.05)
    bp.compare({"pooled": pooled, "seasonal": seasonal})
    with pytest.raises(ValueError, match="different observations"):
        bp.compare({"six": pooled, "five": bp.fit_markov(OZONE, max_order=5)})


def test_observations_are_the_scored_days_whatever_came_before():
    def same(one, two):
        return all(map(np.array_equal, one.observations, two.observations))

    post = bp.fit_markov(RAIN, max_order=3)
    assert same(post, bp.fit_markov(pd.Categorical(RAIN[2:], ["6+", "0", "1-5"]), max_order=1))
    assert not same(post, bp.fit_markov(RAIN.replace({"0": "6+", "6+": "0"}), max_order=3))


@given(
    st.lists(st.sampled_from([0, 0, 1, 1, 2, 2, None]), min_size=8, max_size=60),
    st.integers(0, 3),
    st.floats(0.01, 20),
    st.floats(0.1, 5),
)
def test_evidence_and_order_posterior_match_the_urn(days, max_order, scale, rate):
    assume(any(None not in days[t : t + max_order + 1] for t in range(len(days) - max_order)))
    alpha, groups = scale * np.array([1, 2, 0.5]), [t % 3 == 0 for t in range(len(days))]
    states = pd.Categorical(days, [0, 1, 2])
    post = bp.fit_markov(
        states, max_order=max_order, concentration=alpha, order_rate=rate, by=groups
    )
    orders = np.arange(max_order + 1)
    expected = [urn_log_evidence(days, k, max_order, lambda _: alpha, groups) for k in orders]
    assert_allclose(post.log_evidence_by_order, expected, rtol=1e-10)
    joint = np.exp(expected) * stats.poisson.pmf(orders, rate) / stats.poisson.cdf(max_order, rate)
    assert_allclose(post.order_posterior, joint / joint.sum(), rtol=1e-9)
    assert post.log_evidence == pytest.approx(np.log(joint.sum()), rel=1e-10)


@pytest.mark.parametrize(("classes", "max_order"), [(2, 29), (2, 30), (2, 61), (2, 62), (5, 30)])
def test_orders_whose_keys_outgrow_machine_integers(classes, max_order):
    days = np.tile(np.random.default_rng(1).integers(classes, size=70), 3).tolist()
    post = bp.fit_markov(days, max_order=max_order, concentration=1)
    for k in (0, 3, max_order):
        expected = urn_log_evidence(days, k, max_order, lambda _: [1] * classes)
        assert post.log_evidence_by_order[k] == pytest.approx(expected, rel=1e-11)
    assert post.forecast(2, order=max_order).iloc[0, days[0]] == pytest.approx(3 / (2 + classes))
    assert post.transitions(max_order)["count"].sum() == len(days) - max_order


def test_a_prior_table_serves_its_own_order_and_the_others():
    rng = np.random.default_rng(2)
    table, days = rng.uniform(0.2, 5, (3, 3, 3)), rng.integers(3, size=80).tolist()

    def alpha(context):
        return table.mean(axis=tuple(range(2 - len(context))))[context[-2:]]

    expected = [urn_log_evidence(days, k, 3, alpha) for k in range(4)]
    labelled = pd.DataFrame(table.reshape(9, 3), pd.MultiIndex.from_product([range(3)] * 2))
    for form in (table, table.reshape(9, 3), labelled.iloc[::-1, ::-1]):
        post = bp.fit_markov(days, max_order=3, concentration=form)
        assert_allclose(post.log_evidence_by_order, expected, rtol=1e-12)
    counts = post.transitions(2)["count"].to_numpy().reshape(9, 3) + table.reshape(9, 3)
    assert_allclose(post.transition_matrix(2), counts / counts.sum(axis=1, keepdims=True))


def test_rows_use_every_window_of_their_order():
    post = bp.fit_markov(RAIN, max_order=3, concentration=2)
    counts = pd.crosstab([RAIN.shift(2), RAIN.shift(1)], RAIN).to_numpy()
    rest = counts.sum(axis=1, keepdims=True) - counts
    table = post.transitions(2, level=0.9)
    assert_allclose(table["count"], counts.ravel())
    law = stats.beta(counts.ravel() + 2, rest.ravel() + 4)
    assert_allclose(table[["mean", "5%", "95%"]].T, [law.mean(), *law.interval(0.9)], rtol=1e-9)
    assert_allclose(post.transition_matrix(2, estimate="mode"), (counts + 1) / (counts + rest + 3))


def test_an_unseen_context_is_prior_only_and_has_no_mode():
    post = bp.fit_markov(pd.Categorical(list("abba"), list("abc")), max_order=1, concentration=1)
    assert post.transitions(1).prior_only.tolist() == [False] * 6 + [True] * 3
    assert_allclose(post.transition_matrix(1).loc["c"], 1 / 3)
    with pytest.raises(ValueError, match=r"'c'.*no single mode"):
        post.transitions(1, estimate="mode")


def test_the_default_order_limit_keeps_noise_from_winning():
    rng = np.random.default_rng(3)
    fits = [bp.fit_markov(rng.integers(5, size=300)) for _ in range(100)]
    assert {post.max_order for post in fits} == {1}
    assert sum(post.order == 0 for post in fits) >= 97
    weekdays = OZONE[OZONE.index.day_of_week < 5]
    assert bp.fit_markov(weekdays).max_order == 2  # order 3 would score only two days a week


def test_the_default_prior_invents_no_rare_events():
    rare = bp.classify(bp.datasets.chicago_air().ozone_ppb["1996":], 55)
    seen = (rare == ">=55").mean()
    default, textbook = (
        bp.fit_markov(rare, by="month", concentration=c).long_run(1, rng=1)["mean"][">=55"]
        for c in (None, 1)
    )
    assert default < 1.5 * seen
    assert textbook > 5 * seen


def default_alpha(days, classes):
    counts = np.array([days.count(i) for i in range(classes)])
    shares = (counts + 1 / classes) / (counts.sum() + 1)
    return lambda m: classes * shares + (np.eye(classes)[list(m)].mean(axis=0) if m else shares)


@pytest.mark.parametrize(
    ("classes", "max_order", "size"), [(3, 4, 255), (2, 70, 256), (4, 2, 900), (6, 7, 75_000)]
)
def test_the_default_prior_matches_the_urn(classes, max_order, size):
    days = np.random.default_rng(4).integers(classes, size=size).tolist()
    days[5] = None
    post, alpha = bp.fit_markov(days, max_order=max_order), default_alpha(days, classes)
    for k in [max_order] if size > 1000 else [0, 1, 2, max_order]:
        expected = urn_log_evidence(days, k, max_order, alpha)
        assert post.log_evidence_by_order[k] == pytest.approx(expected, rel=1e-11)
    rows = post.transitions(2)["count"].unstack()
    rows = rows + np.array([alpha(context) for context in rows.index])
    assert_allclose(post.transition_matrix(2), rows.div(rows.sum(axis=1), axis=0))


def orders_found(chances, by):
    """Fit 40 simulated records, where a rare day has a base chance and more after each lag."""
    rng, days = np.random.default_rng(5), np.zeros((3650, 40), dtype=int)
    for t in range(2, len(days)):
        days[t] = rng.random(40) < np.dot(chances, [np.ones(40), days[t - 1], days[t - 2]])
    records = pd.DataFrame(days, pd.date_range("2001", periods=len(days)))
    return [bp.fit_markov(records[j], by=by).order for j in records]


@pytest.mark.parametrize(
    ("chances", "by", "order"),
    [
        ((0.01, 0, 0), None, 0),
        ((0.001, 0, 0), None, 0),
        ((0.01, 0, 0), "month", 0),
        ((0.007, 0.3, 0), None, 1),
        ((0.03, 0.4, 0), "month", 1),
        ((0.01, 0.3, 0.25), None, 2),
    ],
)
def test_the_defaults_find_the_order_of_a_rare_class(chances, by, order):
    assert orders_found(chances, by).count(order) >= 36


@pytest.mark.parametrize("by", [None, "month"])
def test_a_record_of_one_class_shows_no_memory(by):
    assert bp.fit_markov(OZONE.where(OZONE == "<20", "<20"), by=by).order == 0


def test_a_huge_concentration_keeps_its_digits():
    days = np.random.default_rng(6).integers(3, size=2000).tolist()
    post = bp.fit_markov(days, max_order=6, concentration=1e8)
    expected = urn_log_evidence(days, 6, 6, lambda _: [1e8] * 3)
    assert post.log_evidence_by_order[6] == pytest.approx(expected, rel=1e-11)


def test_report_shows_prior_size_and_thinness_and_escapes_labels():
    post = bp.fit_markov(["<b>$1", "$2"] * 6, max_order=3, concentration=0.5)
    for text in (repr(post), post._repr_html_()):
        assert all(part in text for part in ("Dirichlet(0.5, 0.5)", "n = 9", "thin", "per_cell"))
    assert "<b>" not in post._repr_html_()


def test_plots_draw_the_numbers_on_the_given_axes():
    from matplotlib.figure import Figure

    post = bp.fit_markov(OZONE.cat.rename_categories(["$a", "_b", r"$\c$"]), by="weekend")
    figure = Figure()
    one, two, three = figure.subplots(3)
    assert post.plot(ax=one) is one
    assert_allclose([bar.get_height() for bar in one.patches], post.order_posterior)
    heat = post.plot_transitions(1, ax=two).collections[0].get_array()
    assert_allclose(heat, post.transition_matrix(1))
    curves = [line.get_ydata() for line in post.plot_forecast(4, ax=three).lines]
    assert_allclose(np.transpose(curves), post.forecast(4))
    figure.draw_without_rendering()  # a label read as mathematics would fail here
