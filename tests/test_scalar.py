"""fit_scalar, against closed forms."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats

import bpelib as bp
from bpelib.losses import Entropy, Linex, Precautionary

T = np.array([0.8, 2.1, 0.3, 1.8])
FLAT, LOG_FLAT = bp.Gamma(1, 0), bp.Gamma(0, 0)
Q = np.array([0.001, 0.025, 0.5, 0.975, 0.999])


def assert_same_law(law, exact):
    assert law.mean() == approx(exact.mean(), rel=1e-8, abs=0)
    assert law.std() == approx(exact.std(), rel=1e-8, abs=0)
    assert law.ppf(Q) == approx(exact.ppf(Q), rel=1e-8, abs=0)


def log_normal_pdf(x, mean, sd):
    return -0.5 * ((x - mean) / sd) ** 2 - math.log(sd * math.sqrt(2 * math.pi))


@given(st.integers(1, 10**5), st.floats(-100, 100), st.floats(0.001, 20))
def test_a_gamma_posterior_is_found_at_any_scale(n, power, shape):
    total, rate = n * 10.0**power, 10.0**power
    post = bp.fit_scalar(lambda th: n * np.log(th) - th * total, prior=bp.Gamma(shape, rate))
    assert_same_law(post["theta"], stats.gamma(shape + n, scale=1 / (rate + total)))
    evidence = math.lgamma(shape + n) - (shape + n) * math.log(rate + total)
    evidence += shape * math.log(rate) - math.lgamma(shape)
    assert post.log_evidence == approx(evidence, rel=1e-9, abs=1e-8)
    assert post.mle["theta"] == approx(n / total, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "log_likelihood",
    [
        lambda th: np.sum(np.log(th) - th * T),
        lambda th: 4 * np.log(th) - np.sum(th * T),  # Given four values of theta, this mixes them.
        lambda th: np.sum(np.log(th * np.exp(-th * T))),  # This underflows.
        lambda th: np.log(np.prod(th * np.exp(-th * T))),
        lambda th: sum(math.log(th * math.exp(-th * t)) for t in T),  # This raises instead.
        lambda th: np.log(th**2 / th * np.exp(-th * pd.Series(T))).sum(),  # This skips inf * 0.
        lambda th: np.array([4 * np.log(th) - 5 * th]),
    ],
)
def test_every_way_of_writing_a_likelihood_gives_one_posterior_and_its_tails(log_likelihood):
    law = bp.fit_scalar(log_likelihood, prior=bp.Gamma(2, 1))["theta"]
    assert_same_law(law, stats.gamma(6, scale=1 / 6))
    for c in (1e4, 2, -5.99):
        assert law.estimate(Linex(c)) == approx(6 * math.log1p(c / 6) / c, rel=1e-7)
    assert law.estimate(Entropy(5.99)) == approx(special.poch(6, -5.99) ** (-1 / 5.99) / 6)
    for loss in (Linex(-6), Entropy(6)):
        with pytest.raises(ValueError, match="does not exist"):
            law.estimate(loss)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((1, 1e-4), (1000, 1e-2)),
        ((1, 1e-5), (1.03, 1e-5)),
        ((1, 0.1), (5, 1e-3)),
        ((1e-6, 1e-9), (1e6, 1e3)),
    ],
)
def test_two_sharp_modes_keep_their_weights(first, second):
    def log_likelihood(th):
        parts = log_normal_pdf(th, *first) + np.log(0.3), log_normal_pdf(th, *second) + np.log(0.7)
        return np.logaddexp(*parts)

    law = bp.fit_scalar(log_likelihood, prior=FLAT)["theta"]
    assert law.mean() == approx(0.3 * first[0] + 0.7 * second[0], rel=1e-8)
    assert law.ppf([0.15, 0.65]) == approx([first[0], second[0]], rel=1e-8, abs=0)
    assert np.mean(law.rvs(4000, rng=1) < (first[0] + second[0]) / 2) == approx(0.3, abs=0.03)


def test_a_kink():
    post = bp.fit_scalar(lambda th: -abs(th - 100) / 2, prior=FLAT)
    assert_same_law(post["theta"], stats.laplace(100, 2))
    assert post.mle["theta"] == approx(100, rel=1e-8)


def test_a_mode_on_a_boundary_with_a_power_tail():
    post = bp.fit_scalar(lambda th: -4 * np.log(th) if th >= 2.1 else -np.inf, prior=LOG_FLAT)
    law = post["theta"]
    assert_same_law(law, stats.pareto(4, scale=2.1))
    assert (post.mle["theta"], law.cdf(2.09)) == approx((2.1, 0))
    assert law.log_moment(4) == math.inf
    with pytest.raises(ValueError, match="more slowly than any exponential"):
        law.estimate(Linex(-1e-6))


@pytest.mark.parametrize("n", [1, 1000])
def test_a_probability_has_every_linex_estimate(n):
    def log_likelihood(th):
        return 3 * np.log(th) + n * np.log1p(-th) if th < 1 else -np.inf

    law = bp.fit_scalar(log_likelihood, prior=FLAT)["theta"]
    assert_same_law(law, stats.beta(4, n + 1))
    assert law.estimate(Linex(-300)) == approx(np.log(special.hyp1f1(4, n + 5, 300)) / 300)
    assert 0.5 < law.estimate(Linex(-1e5)) < 1


def test_an_inverse_gamma_posterior_has_only_some_moments():
    law = bp.fit_scalar(lambda th: -2 * np.log(th) - 5 / th, prior=LOG_FLAT)["theta"]
    assert (law.mean(), law.std()) == (approx(5, rel=1e-8), math.inf)
    assert law.estimate(Entropy(30)) == approx(5 * special.poch(2, 30) ** (-1 / 30))
    with pytest.raises(ValueError, match="does not exist"):
        law.estimate(Precautionary())


def test_a_vague_prior_that_the_data_leave_spiked_at_zero():
    post = bp.fit_scalar(lambda th: -3 * th, prior=bp.Gamma(0.001, 0.001))
    exact = stats.gamma(0.001, scale=1 / 3.001)
    assert (post["theta"].mean(), post["theta"].cdf(1e-100)) == approx(
        (exact.mean(), exact.cdf(1e-100)), rel=1e-8
    )
    assert post.log_evidence == approx(0.001 * math.log(0.001 / 3.001), rel=1e-7)
    with pytest.raises(ValueError, match="highest towards zero"):
        _ = post.mle


def test_the_mle_survives_rounding_error_far_from_the_data():
    counts = np.array([0, 3, 1, 7, 2, 0, 12, 4])

    def log_likelihood(size):
        coefficient = special.gammaln(counts + size) - special.gammaln(size)
        return np.sum(coefficient + size * np.log(size) - (size + counts) * np.log(size + 3.625))

    size = bp.fit_scalar(log_likelihood, prior=bp.Gamma(2, 1)).mle["theta"]
    score = np.mean(special.digamma(counts + size)) - special.digamma(size)
    assert score == approx(np.log1p(3.625 / size), rel=1e-6)


def test_harm_samples_the_same_posterior():
    post = bp.fit_scalar(lambda th: 4 * math.log(th) - 5 * th, prior=bp.Gamma(2, 1))
    assert post.harm(rng=1)["theta"].mean() == approx(1, abs=0.02)


@pytest.mark.parametrize(
    ("log_likelihood", "prior", "message"),
    [
        (lambda th: -3 * th, LOG_FLAT, "improper.*zero"),
        (lambda th: np.log(th / (1 + th)), LOG_FLAT, "improper.*infinity"),
        (lambda th: -np.log1p(th), FLAT, "improper.*infinity"),
        (lambda th: np.log(th) + 2 * th, bp.Gamma(1, 1), "improper.*infinity"),
        (lambda th: np.log(th) + np.log(1 - th), FLAT, r"nan at theta = 1\.0"),
        (lambda th: np.nan if 2 < th < 3 else -th, FLAT, "nan at theta = 2"),
        (lambda th: np.inf if 2 < th < 3 else -th, FLAT, "inf at theta = 2"),
        (lambda th: np.nan, FLAT, "not finite at any theta"),
        (lambda th: np.log(th) - th * T, FLAT, "returned 4 values"),
        (lambda th: None, FLAT, "returned None"),
        (lambda th: 1e12 * (np.log(th) - th), FLAT, "digits|noisy"),
        (lambda th: -th + 0.01 * math.sin(1e12 * min(th, 1e3)), FLAT, "too rough"),
        (-3.2, FLAT, "must be a function"),
        (lambda th: -th, (2, 1), "prior must be"),
    ],
)
def test_what_cannot_be_integrated_is_refused(log_likelihood, prior, message):
    with pytest.raises(ValueError, match=message):
        bp.fit_scalar(log_likelihood, prior=prior)


@pytest.mark.parametrize(
    "likelihood",
    [
        lambda th: th**4 * math.exp(-5 * th),
        lambda th: np.exp(-3 * th),  # Every unit censored.
        lambda th: np.prod(th * np.exp(-th * T * 1e-9)),  # Far above 1.
        lambda th: np.prod(th * np.exp(-th * np.tile(T, 500))),  # Rounded to 0 everywhere.
    ],
)
def test_a_likelihood_in_place_of_its_logarithm_is_refused(likelihood):
    with pytest.raises(ValueError, match="not its logarithm"):
        bp.fit_scalar(likelihood, prior=bp.Gamma(2, 1))


@pytest.mark.parametrize(
    ("log_likelihood", "mean"),
    [
        (lambda th: 0, 2),
        (lambda th: np.log1p(th), (2 + 6) / (1 + 2)),
        (lambda th: np.log1p(24 * np.exp(-th)), (2 + 24 / 4) / (1 + 24 / 4)),
    ],
)
def test_a_log_likelihood_may_be_nowhere_negative(log_likelihood, mean):
    assert bp.fit_scalar(log_likelihood, prior=bp.Gamma(2, 1))["theta"].mean() == approx(mean)


def test_a_mistake_in_the_readers_function_reaches_them_unchanged():
    with pytest.raises(ValueError, match="broadcast"):
        bp.fit_scalar(lambda th: np.sum(th * T - T[:3]), prior=FLAT)
