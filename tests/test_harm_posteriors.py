"""HARM against the exact posteriors."""

import warnings

import numpy as np
import pytest
from scipy import stats

import bpelib as bp

pytestmark = pytest.mark.filterwarnings("error::bpelib.sampling.ConvergenceWarning")

VAGUE = bp.Gamma(0.001, 0.001)


def simulated(n, theta2, theta3, seed):
    rng = np.random.default_rng(seed)
    x = rng.exponential(1 / 2, n)
    return x, rng.exponential(1 / (theta2 + theta3 * x))


def factbook():
    table = bp.datasets.factbook()
    return table.gdp_per_capita_thousand_usd, table.infant_mortality_per_1000


def prior_of(kind, model):
    if not kind.startswith("psi2"):
        return {"default": None, "gamma": bp.Gamma(0.5, 0.5)}[kind]
    pair = bp.PseudoGamma(3, 3, 2, float(kind[-1]), 5)
    return {("theta1", "theta3"): pair, "theta2": bp.Gamma(2, 2)} if model == "full" else pair


def z_scores(post, run):
    table = run.summary()
    return ((table["mean"] - [post[name].mean() for name in run.names]) / table.mcse).to_numpy()


@pytest.mark.parametrize("kind", ["default", "gamma", "psi2=0", "psi2=7"])
@pytest.mark.parametrize("model", ["I", "II", "full"])
def test_every_model_and_kind_of_prior(model, kind):
    post = bp.fit_pseudo_exponential(
        *simulated(10, 0, 3, seed=1), model=model, prior=prior_of(kind, model)
    )
    run = post.harm(rng=0)
    assert run.names == post.names
    assert np.abs(z_scores(post, run)).max() < 4
    levels = np.array([0.025, 0.5, 0.975])
    for name in run.names:
        error = np.sqrt(levels * (1 - levels) / run.summary().ess[name])
        assert np.all(np.abs(run[name].cdf(post[name].ppf(levels)) - levels) < 5 * error)


def test_errors_are_as_large_as_the_mcse_says():
    post = bp.fit_pseudo_exponential(*factbook())
    scores = np.array([z_scores(post, post.harm(rng=seed)) for seed in range(40)])
    assert np.abs(scores.mean(axis=0)).max() < 3 / np.sqrt(40)
    assert 0.8 < scores.std() < 1.25


@pytest.mark.parametrize("unit", [1e-9, 1000, 1e9])
def test_the_unit_does_not_matter(unit):
    x, y = factbook()
    post = bp.fit_pseudo_exponential(x * unit, y)
    run = post.harm(rng=1)
    assert np.abs(z_scores(post, run)).max() < 4
    assert run.summary().ess.min() > 15_000


def test_x_that_barely_varies():
    rng = np.random.default_rng(2)
    post = bp.fit_pseudo_exponential(1 + rng.random(200) / 1000, rng.exponential(1, 200))
    assert np.abs(z_scores(post, post.harm(rng=2))).max() < 4


def test_the_plain_form_walks_in_raw_units():
    post = bp.fit_pseudo_exponential(*simulated(5, 1, 1, seed=3), prior=bp.Gamma(2, 2))
    start = {"theta3": 3.0, "theta1": 1.0, "theta2": 2.0}
    run = post.harm(plain=True, max_distance=2, start=start, thin=1, chains=16, rng=3)
    assert np.linalg.norm(run.draws[:, 0] - [1, 2, 3], axis=-1).max() < 2
    assert np.linalg.norm(np.diff(run.draws, axis=1), axis=-1).max() < 2
    assert np.abs(z_scores(post, run)).max() < 4


def test_the_plain_form_says_that_it_fails_on_the_factbook():
    with pytest.warns(bp.ConvergenceWarning) as caught:
        run = bp.fit_pseudo_exponential(*factbook()).harm(plain=True, rng=4)
    assert caught[0].filename == __file__
    assert run.acceptance < 0.005


@pytest.mark.parametrize(("start", "message"), [([1, 1], "as many"), ([1, 0, 1], "theta2 = 0")])
def test_a_bad_start_is_named(start, message):
    with pytest.raises(ValueError, match=message):
        bp.fit_pseudo_exponential(*factbook()).harm(start=start)


def test_a_vague_prior_gives_a_right_answer_or_a_warning():
    failures = 0
    for seed, (n, theta2) in enumerate([(50, 0), (500, 0), *[(n, 1) for n in range(60, 160, 10)]]):
        post = bp.fit_pseudo_exponential(*simulated(n, theta2, 3, seed), prior=VAGUE)
        with warnings.catch_warnings(record=True, action="always") as caught:
            run = post.harm(thin=7, rng=seed)  # one attempt is enough for the test
        assert len(caught) == (not run.converged)
        if run.converged:
            for name, score in zip(run.names, z_scores(post, run), strict=True):
                assert abs(score) < 4 or f"{name} rest on a few extreme draws" in run.verdict()
        failures += not run.converged
    assert failures >= 3


def test_a_plain_that_no_chain_enters_is_measured():
    def peak_and_plain(z):
        plain = stats.expon.logpdf(-z, scale=1e7)
        return np.logaddexp(np.log(0.7) + stats.norm.logpdf(z), np.log(0.3) + plain)

    with pytest.warns(bp.ConvergenceWarning, match="no chain has reached"):
        run = bp.harm(peak_and_plain, 0, chains=1, iterations=7000, vectorized=True, rng=0)
    assert run.summary().r_hat.item() < 1.01
    assert 0.15 < run.unvisited < 0.45
