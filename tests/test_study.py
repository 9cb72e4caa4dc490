"""The simulation study, against exact sampling theory and against one fit per data set."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bpelib as bp
from bpelib.numerics.interpolate import interpolate

TRUTHS = {
    "I": bp.PseudoExponential(2, 3, 3),
    "II": bp.PseudoExponential(2, 0, 11),
    "full": bp.PseudoExponential(2, 1, 3),
}
SCORES = ["bias", "rmse", "coverage", "width"]


def study(model, sizes, prior=None, **options):
    options = {"priors": {"prior": prior}, "rng": 1, **options}
    table = bp.simulation_study(TRUTHS[model], sizes, model=model, **options)
    return table.set_index(["estimator", "parameter"])


def scores(truth, results):
    estimate, lower, upper = np.transpose(results)
    error, covered = estimate - truth, (lower <= truth) & (truth <= upper)
    return [error.mean(), np.sqrt(np.mean(error**2)), covered.mean(), np.mean(upper - lower)]


def mean_and_interval(law):
    return law.mean(), *law.interval()


def theory(theta, n, numerator, offset, lower, upper):
    """Score the estimate numerator/(offset + S), whose interval has two other numerators."""
    total = stats.gamma(n, scale=1 / theta)
    inverse = total.expect(lambda s: 1 / (offset + s))
    return [
        numerator * inverse - theta,
        np.sqrt(total.expect(lambda s: (numerator / (offset + s) - theta) ** 2)),
        total.cdf(upper / theta - offset) - total.cdf(lower / theta - offset),
        (upper - lower) * inverse,
    ]


def assert_within_error(row, expected):
    for name, value in zip(SCORES, expected, strict=True):
        assert abs(row[name] - value) < 4 * row[f"{name}_mcse"], name


@pytest.mark.parametrize(("model", "level"), [("I", 0.95), ("II", 0.8)])
@pytest.mark.parametrize(("alpha", "beta"), [(0, 0), (3, 0.5)])
def test_gamma_priors_and_the_mle_match_sampling_theory(model, level, alpha, beta):
    n, table = 20, study(model, 20, bp.Gamma(alpha, beta), level=level, replications=60_000)
    bayes, wald = stats.gamma(alpha + n).interval(level), stats.norm(n, n**0.5).interval(level)
    for name in ("theta1", "theta3"):
        theta = getattr(TRUTHS[model], name)
        assert_within_error(table.loc["prior", name], theory(theta, n, alpha + n, beta, *bayes))
        assert_within_error(table.loc["MLE", name], theory(theta, n, n, 0, *wald))


@pytest.mark.parametrize(("n", "psi2"), [(4, 7), (20, 0), (500, 1)])
def test_interpolation_gives_what_one_fit_per_data_set_gives(n, psi2):
    prior, count = bp.PseudoGamma(3, 3, 2, psi2, 5), 200
    sums = np.random.default_rng(1).standard_gamma(n, (count, 2)) / [2, 3]
    fits = [
        bp.fit_pseudo_exponential_sums(n, sum_x, total / 4, 3 * total / 4, model="I", prior=prior)
        for sum_x, total in sums
    ]
    table = study("I", n, prior, replications=count).loc["prior"]
    for name, row in table.iterrows():
        expected = scores(row.truth, [mean_and_interval(fit[name]) for fit in fits])
        np.testing.assert_allclose(row[SCORES].to_numpy(float), expected, rtol=1e-7)


@pytest.mark.parametrize("model", ["I", "II"])
def test_simulating_the_sums_is_as_good_as_simulating_the_pairs(model):
    prior, rng = bp.Gamma(2, 0.3), np.random.default_rng(2)
    x, y = TRUTHS[model].rvs((1500, 10), rng=rng).transpose(2, 0, 1)
    fits = [bp.fit_pseudo_exponential(*d, model=model, prior=prior) for d in zip(x, y, strict=True)]
    for name, row in study(model, 10, prior, replications=1500).loc["prior"].iterrows():
        expected = scores(row.truth, [mean_and_interval(fit[name]) for fit in fits])
        errors = row[[f"{score}_mcse" for score in SCORES]].to_numpy(float)
        assert (abs(row[SCORES].to_numpy(float) - expected) < 4 * np.sqrt(2) * errors).all()


def test_monte_carlo_errors_are_the_spread_between_studies():
    runs = pd.concat(
        study("I", 30, bp.Gamma(4, 2), replications=300, rng=seed).loc[[("prior", "theta3")]]
        for seed in range(150)
    )
    for name in SCORES:
        assert runs[name].std() / runs[f"{name}_mcse"].mean() == pytest.approx(1, abs=0.2)


def test_the_full_model_is_one_fit_per_data_set():
    prior = {("theta1", "theta3"): bp.PseudoGamma(3, 3, 2, 1, 5), "theta2": bp.Gamma(2, 2)}
    seeds = np.random.default_rng(1).integers(2**63, size=4)
    data = [TRUTHS["full"].rvs(25, rng=seed).T for seed in seeds]
    fits = [bp.fit_pseudo_exponential(x, y, prior=prior) for x, y in data]
    table = study("full", 25, prior, replications=4)
    for name, row in table.loc["prior"].iterrows():
        expected = scores(row.truth, [mean_and_interval(fit[name]) for fit in fits])
        np.testing.assert_allclose(row[SCORES].to_numpy(float), expected, rtol=1e-10)
        mle = np.mean([fit.mle[name] for fit in fits])
        assert table.loc["MLE", name].bias == pytest.approx(mle - row.truth)


def test_large_full_studies_reach_the_information_bound():
    n, table, x = 2000, study("full", 2000), stats.expon(scale=1 / 2)
    moment = [x.expect(lambda x, k=k: x**k / (1 + 3 * x) ** 2) for k in range(3)]
    sds = np.sqrt(np.array([4, *np.diag(np.linalg.inv([moment[:2], moment[1:]]))]) / n)
    for estimator in ("prior", "MLE"):
        rows = table.loc[estimator]
        np.testing.assert_allclose(rows.width, 2 * 1.959964 * sds, rtol=0.01)
        assert (abs(rows.rmse - sds) < 4 * rows.rmse_mcse).all()
        assert (abs(rows.coverage - 0.95) < 0.05).all()


def test_every_estimator_sees_the_same_data_whatever_the_others_are():
    alone = study("II", [10, 40])
    together = study("II", [10, 40], priors={"other": bp.Gamma(1, 1), "prior": None})
    pd.testing.assert_frame_equal(together.drop(index="other", level=0), alone)
    rmse = alone.rmse.groupby("estimator").agg(list)
    np.testing.assert_allclose(rmse["prior"], rmse["MLE"], rtol=1e-10)
    assert not study("II", [10, 40], rng=2).equals(alone)


@given(st.integers(-9, 9), st.integers(5, 10**7))
def test_units_only_rescale_the_default_study(power, n):
    truth = bp.PseudoExponential(2 * 10.0**power, 0, 11 * 10.0**power)
    scaled, plain = bp.simulation_study(truth, n, model="II", rng=1), study("II", n)
    np.testing.assert_allclose(scaled.coverage, plain.coverage)
    np.testing.assert_allclose(scaled.rmse, plain.rmse * 10.0**power, rtol=1e-7)


def test_averages_that_diverge_are_infinite():
    table = study("II", [1, 2, 3, 5], bp.Gamma(1, 1), replications=500).sort_index(kind="stable")
    infinite = np.isinf(table.loc[("MLE", "theta1"), ["bias", "rmse", "rmse_mcse", "coverage"]])
    assert infinite.sum().tolist() == [1, 2, 3, 0]
    assert np.isfinite(table.loc["prior"]).all(axis=None)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"truth": (2, 3, 3)}, "truth must be bp.PseudoExponential"),
        ({"model": "II"}, "Sub-model II has theta2 = 0"),
        ({"truth": TRUTHS["full"]}, "Sub-model I has theta2 = theta3"),
        ({"model": "1"}, "model must be one of"),
        ({"sizes": []}, "sizes is empty"),
        ({"sizes": [20, 2.5]}, "whole number"),
        ({"sizes": "20"}, "not a number"),
        ({"sizes": 1, "model": "full"}, "at least 2"),
        ({"priors": bp.Gamma(1, 1)}, "from labels to priors"),
        ({"priors": {"theta1": bp.Gamma(1, 1)}}, "name of a parameter"),
        ({"priors": {"MLE": None}}, 'may be "MLE"'),
        ({"priors": {"mine": (1, 1)}}, "prior must be bp.Gamma"),
        ({"priors": {"flat": bp.Gamma(0, 0)}, "model": "full"}, "improper"),
        ({"replications": 1}, "replications must be at least 2"),
        ({"level": 95}, "level must lie between 0 and 1"),
    ],
)
def test_bad_designs_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        bp.simulation_study(**{"truth": TRUTHS["I"], "sizes": 20, "model": "I", **change})


def wavy(point):
    x, y = np.transpose(point)
    return np.stack([np.logaddexp(x, y), np.sin(x) * y], axis=-1)


@given(st.integers(1, 3000), st.floats(0.01, 2), st.integers(0, 99))
def test_interpolation_holds_at_every_point(count, spread, seed):
    points = spread * np.random.default_rng(seed).standard_normal((count, 2))
    np.testing.assert_allclose(interpolate(wavy, points), wavy(points), rtol=0, atol=1e-7)


def test_interpolation_needs_few_calls_and_survives_a_kink():
    points, calls = np.random.default_rng(0).uniform(-0.5, 0.5, (20_000, 2)), []
    interpolate(lambda point: calls.append(point) or wavy(point), points)
    assert len(calls) < 70
    np.testing.assert_allclose(interpolate(np.abs, points - 0.1), np.abs(points - 0.1), atol=1e-7)
