"""The pseudo-exponential distribution, the MLE, draws, and what a fit refuses."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import bpelib as bp

fit = bp.fit_pseudo_exponential
X, Y = np.array([0.2, 1.5, 0.7, 2.4]), np.array([0.9, 0.05, 0.3, 0.4])
PSEUDO_GAMMA = bp.PseudoGamma(3, 3, 2, 1, 5)
FULL_PSEUDO_GAMMA = {("theta1", "theta3"): PSEUDO_GAMMA, "theta2": bp.Gamma(2, 2)}


@pytest.mark.parametrize("theta", [(2, 1, 5), (1, 3, 0.01), (1, 2, 0), (0.5, 0.05, 2)])
def test_moments_match_integration(theta):
    theta1, theta2, theta3 = theta

    def moment(i, j):
        def integrand(x):
            return x**i * max(j, 1) / (theta2 + theta3 * x) ** j * theta1 * np.exp(-theta1 * x)

        return integrate.quad(integrand, 0, np.inf, epsabs=0, epsrel=1e-11)[0]

    law, mean = bp.PseudoExponential(*theta), np.array([moment(1, 0), moment(0, 1)])
    second = [[moment(2, 0), moment(1, 1)], [moment(1, 1), moment(0, 2)]]
    np.testing.assert_allclose(law.mean(), mean, rtol=1e-9)
    np.testing.assert_allclose(law.cov(), second - np.outer(mean, mean), rtol=1e-7, atol=1e-12)
    assert law.marginal_y().var() == pytest.approx(law.var()[1], rel=1e-8)


@pytest.mark.parametrize("theta", [(2, 1, 5), (2, 0, 5)])
def test_probabilities_match_the_density_and_the_draws(theta):
    law = bp.PseudoExponential(*theta)
    below = integrate.dblquad(lambda y, x: law.pdf(x, y), 0, 0.6, 0, 0.3)[0]
    assert law.cdf(0.6, 0.3) == pytest.approx(below, rel=1e-8)
    x, y = law.rvs(100_000, rng=1).T
    assert np.mean((x > 0.2) & (y > 0.1)) == pytest.approx(law.sf(0.2, 0.1), abs=0.006)
    assert stats.kstest(y[:500], law.marginal_y().cdf).pvalue > 0.001
    assert (law.cdf(np.inf, np.inf), law.sf(-1, -1), law.pdf(-1, 1)) == (1, 1, 0)


def test_sub_model_two_has_no_mean_of_y_and_no_correlation():
    law = bp.PseudoExponential(1, 0, 1)
    assert law.mean()[1] == law.marginal_y().mean() == np.inf
    with pytest.raises(ValueError, match="no correlation"):
        law.corr()


@given(st.integers(0, 10**6))
def test_no_search_beats_the_mle(seed):
    rng = np.random.default_rng(seed)
    x, y = bp.PseudoExponential(1, *rng.choice([0.01, 1], 2)).rvs(8, rng=rng).T

    def cost(theta):
        rate = theta[0] + theta[1] * x
        return (rate * y - np.log(rate)).sum()

    mle = fit(x, y).mle[["theta2", "theta3"]].to_numpy()
    search = optimize.minimize(cost, [0.5, 0.5], bounds=[(1e-12, None)] * 2, tol=1e-14)
    assert cost(mle) <= search.fun + 1e-9


def test_the_mle_may_lie_on_either_boundary():
    assert fit([1, 2, 3], [1, 2, 3]).mle.tolist() == [0.5, 0.5, 0]
    assert fit([1, 2, 4], [8, 1, 0.125]).mle["theta2"] == 0


@pytest.mark.parametrize("scale", [1e-9, 1e9])
@pytest.mark.parametrize("model", ["full", "II"])
def test_the_default_prior_is_free_of_units(model, scale):
    plain, scaled = fit(X, Y, model=model).summary(), fit(X * scale, Y / 7, model=model).summary()
    factors = {"theta1": 1 / scale, "theta2": 7, "theta3": 7 / scale}
    expected = plain.mul([factors[name] for name in plain.index], axis=0)
    np.testing.assert_allclose(scaled, expected, rtol=1e-8)


@pytest.mark.parametrize("prior", [None, PSEUDO_GAMMA])
@pytest.mark.parametrize("model", ["I", "II"])
def test_sums_give_the_same_posterior_as_pairs(model, prior):
    post = bp.fit_pseudo_exponential_sums(4, X.sum(), Y.sum(), X @ Y, model=model, prior=prior)
    np.testing.assert_allclose(post.summary(), fit(X, Y, model=model, prior=prior).summary())


@pytest.mark.parametrize(
    ("model", "prior"),
    [("full", bp.Gamma(0.5, 2)), ("full", FULL_PSEUDO_GAMMA), ("I", PSEUDO_GAMMA)],
)
class TestEachKindOfPosterior:
    @pytest.mark.parametrize("x", [0, 1.3])
    def test_a_prediction_is_a_ratio_of_evidences(self, model, prior, x):
        post = fit(X, Y, model=model, prior=prior)
        longer = fit([*X, x], [*Y, 0.6], model=model, prior=prior)
        predicted = post.predictive_x().logpdf(x) + post.predictive_y(x).logpdf(0.6)
        assert predicted == pytest.approx(longer.log_evidence - post.log_evidence, abs=1e-8)

    def test_draws_follow_the_marginals_and_the_seed(self, model, prior):
        post = fit(X, Y, model=model, prior=prior)
        draws = post.sample(20_000, rng=3)
        for name in post.names:
            counts = np.histogram(draws[name], post[name].ppf(np.linspace(0, 1, 21)))[0]
            assert stats.chisquare(counts).pvalue > 0.001
        assert post.sample(5, rng=3).equals(post.sample(5, rng=3))
        assert post.sample(0).empty


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit(X, Y, prior=bp.Gamma(0, 0)), "posterior of theta2 is improper"),
        (lambda: fit([0, 0], [1, 2]), "improper"),
        (lambda: fit([1, 2], [0, 0], model="I"), "posterior of theta3 is improper"),
        (lambda: fit([1, 0], [1, 2], model="II"), "a zero: 0 at position 1"),
        (lambda: fit(X, Y, model="III"), "'full', 'I', 'II'"),
        (lambda: fit(X, Y, prior=PSEUDO_GAMMA), "says nothing of theta2"),
        (lambda: fit(X, Y, prior=(2, 2)), r"bp.Gamma\(shape, rate\)"),
        (lambda: fit(X, Y, model="I", prior={"theta2": bp.Gamma(1, 1)}), "names 'theta2'"),
        (lambda: fit(X, Y, prior={**FULL_PSEUDO_GAMMA, "theta1": bp.Gamma(1, 1)}), "'theta1'"),
        (lambda: fit(X, Y).log_evidence, "needs a proper prior"),
        (lambda: fit([2, 2], [1, 3]).mle, "x never varies"),
        (lambda: fit([1, 2], [0, 0], prior=bp.Gamma(1, 1)).mle, "grows without limit"),
        (lambda: fit(X, Y, model="II").predictive_y(0), "above 0"),
        (lambda: bp.fit_pseudo_exponential_sums(3, 1, 1, 1, model="full"), "needs each x"),
        (lambda: bp.Gamma(-1, 1), "shape must be at least 0"),
    ],
)
def test_refusals_say_why(call, message):
    with pytest.raises(ValueError, match=message):
        call()
