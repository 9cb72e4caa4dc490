"""The quadrature against the finite mixture, an exact route that shares no code with it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

import bpelib as bp

LEVELS = np.array([0.001, 0.025, 0.5, 0.975, 0.999])


class FiniteMixture:
    """Expands the product of (θ2 + θ3 x) into n + 1 products of two gamma laws."""

    def __init__(self, x, y, prior2, prior3):
        log_e = np.zeros(1)
        with np.errstate(divide="ignore"):
            for log_x in np.log(x):
                log_e = np.logaddexp(np.append(log_e, -np.inf), np.append(-np.inf, log_e + log_x))
        k = np.flatnonzero(np.isfinite(log_e))
        self.shape = {"theta2": prior2.shape + (len(x) - k), "theta3": prior3.shape + k}
        self.rate = {"theta2": prior2.rate + y.sum(), "theta3": prior3.rate + x @ y}
        self.log_terms = log_e[k] + sum(
            special.gammaln(a) - a * np.log(self.rate[name]) for name, a in self.shape.items()
        )
        self.weight = special.softmax(self.log_terms)
        self.log_integral = special.logsumexp(self.log_terms)

    def mean_and_sd(self, name):
        a, centre = self.shape[name], self.weight @ self.shape[name]
        return np.array([centre, np.sqrt(self.weight @ (a + (a - centre) ** 2))]) / self.rate[name]

    def cdf(self, name, q):
        return special.gammainc(self.shape[name], self.rate[name] * q[:, None]) @ self.weight


def simulated_case(seed):
    """Simulate awkward data and priors: any units, tiny shapes, boundaries, zeros and ties."""
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 2, 3, 10, 60, 400, 1500])
    truth = [(1, 1), (0, 1), (1, 0), (1, 30), (30, 1)][rng.integers(5)]
    x, y = bp.PseudoExponential(1, *truth).rvs(n, rng=rng).T
    x = [x, x, x**4, 1 + x / 1000, np.where(np.arange(n) % 3 == 1, 0, x)][rng.integers(5)]
    x, y = x * 10.0 ** rng.choice([-9, 0, 0, 3, 9]), y * 10.0 ** rng.choice([-9, 0, 0, 9])
    shapes, rates = rng.choice([0.001, 0.05, 0.5, 2, 300], 2), rng.choice([0.001, 2], 2)
    return x, y, *map(bp.Gamma, shapes, rates)


def log_gamma_constant(shape, rate):
    return shape * np.log(rate) - special.gammaln(shape)


def check_against_finite_mixture(seed):
    x, y, prior2, prior3 = simulated_case(seed)
    priors = {"theta1": bp.Gamma(1, 1), "theta2": prior2, "theta3": prior3}
    post = bp.fit_pseudo_exponential(x, y, prior=priors)
    exact = FiniteMixture(x, y, prior2, prior3)
    constants = sum(log_gamma_constant(p.shape, p.rate) for p in priors.values())
    log_evidence = exact.log_integral + constants - log_gamma_constant(1 + len(x), 1 + x.sum())
    assert post.log_evidence == pytest.approx(log_evidence, rel=1e-12, abs=1e-8)
    for name in ("theta2", "theta3"):
        law = post[name]
        np.testing.assert_allclose([law.mean(), law.std()], exact.mean_and_sd(name), rtol=1e-8)
        quantiles = law.ppf(LEVELS)
        shown = quantiles > 1e-280  # Lower quantiles underflow when a shape is near 0.001.
        assert (exact.cdf(name, quantiles[shown] * (1 - 1e-8)) <= LEVELS[shown]).all()
        assert (exact.cdf(name, quantiles[shown] * (1 + 1e-8)) >= LEVELS[shown]).all()
        assert (exact.cdf(name, np.array([1e-280])) >= LEVELS[~shown]).all()


@settings(max_examples=120)
@given(st.integers(0, 10**6))
def test_gamma_priors_match_the_finite_mixture(seed):
    check_against_finite_mixture(seed)


def check_pseudo_gamma(seed):
    """Reweight each term of the finite mixture on a fine grid of log θ3."""
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 3, 12, 40])
    x, y = bp.PseudoExponential(1, *rng.choice([0.1, 1, 10], 2)).rvs(n, rng=rng).T
    x, y = x * 10.0 ** rng.choice([-6, 0, 6]), y * 10.0 ** rng.choice([-6, 0, 6])
    tau1, tau2, psi1 = rng.choice([0.5, 3, 40], 3)
    psi2, psi3 = rng.choice([0, 1, 7]), rng.choice([0.1, 5, 300])
    prior, prior2 = bp.PseudoGamma(tau1, tau2, psi1, psi2, psi3), bp.Gamma(rng.choice([0.01, 2]), 2)
    post = bp.fit_pseudo_exponential(x, y, prior={("theta1", "theta3"): prior, "theta2": prior2})

    plain = FiniteMixture(x, y, prior2, bp.Gamma(tau1, psi1))
    u = np.arange(-90, 15, 0.02)
    theta3, a2, a3 = np.exp(u), plain.shape["theta2"][:, None], plain.shape["theta3"][:, None]
    rate1 = x.sum() + psi2 + psi3 * theta3
    log_grid = (
        plain.log_terms[:, None]
        + log_gamma_constant(a3, plain.rate["theta3"])
        + (a3 * u - plain.rate["theta3"] * theta3)
        + (log_gamma_constant(tau2, psi2 + psi3 * theta3) - log_gamma_constant(tau2 + n, rate1))
    )
    grid = special.softmax(log_grid)
    constants = log_gamma_constant(tau1, psi1) + log_gamma_constant(prior2.shape, prior2.rate)
    log_evidence = special.logsumexp(log_grid) + np.log(0.02) + constants
    assert post.log_evidence == pytest.approx(log_evidence, abs=1e-7)
    means = [(tau2 + n) / rate1, a2 / plain.rate["theta2"], theta3]
    expected = [(grid * mean).sum() for mean in means]
    np.testing.assert_allclose(post.summary()["mean"], expected, rtol=1e-7)
    upper = post["theta2"].ppf(0.975) * plain.rate["theta2"]
    assert (grid * special.gammainc(a2, upper)).sum() == pytest.approx(0.975, abs=1e-8)


@given(st.integers(0, 10**6))
def test_pseudo_gamma_full_model_matches_the_reweighted_finite_mixture(seed):
    check_pseudo_gamma(seed)


def test_a_million_pairs_keep_their_digits():
    # With every x equal, the rate θ2 + θ3 x is gamma and its share in θ3 is beta.
    n, x = 10**6, 3.0
    y = np.random.default_rng(1).exponential(size=n)
    priors = {"theta2": bp.Gamma(2, 0), "theta3": bp.Gamma(5, 0)}
    law = bp.fit_pseudo_exponential(np.full(n, x), y, prior=priors)["theta3"]
    scale = 1 / (x * y.sum())
    mean, square = (n + 7) * 5 / 7, (n + 7) * (n + 8) * 5 * 6 / (7 * 8)
    assert law.mean() == pytest.approx(scale * mean, rel=1e-8)
    assert law.std() == pytest.approx(scale * np.sqrt(square - mean**2), rel=1e-8)
