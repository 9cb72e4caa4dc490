"""Every kind of law, against the SciPy distribution that it should equal."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import bpelib as bp
from bpelib.marginals import Discrete, Draws, GammaLaw, Lomax, Mixture, Tabulated, Tails
from bpelib.numerics.condense import condense
from bpelib.numerics.panels import IntegrationError
from bpelib.numerics.table import Table, edges_around

LEVELS = np.array([0.001, 0.3, 0.5, 0.975, 0.999])
GAMMA = GammaLaw(6, np.log(2))
LAWS = {
    "gamma": (GAMMA, stats.gamma(6, scale=1 / 2)),
    "lomax": (Lomax(5, np.log(3)), stats.lomax(5, scale=3)),
    "tabulated": (
        Tabulated(
            Table(lambda u: 0.5 * u - 1e7 * np.exp(u), edges_around(5, 0.1)), Tails(0.5, 1e7)
        ),
        stats.gamma(0.5, scale=1e-7),
    ),
    "mixture": (
        Mixture(GAMMA.table, lambda u: GammaLaw(3, u), Tails(3, power=6)),
        stats.betaprime(3, 6, scale=2),
    ),
    "mixture with a narrow kernel": (
        Mixture(GAMMA.table, lambda u: GammaLaw(1e5, u), Tails(1e5, power=6)),
        stats.betaprime(1e5, 6, scale=2),
    ),
    "falling function": (GAMMA.map(lambda x: 1 / x), stats.invgamma(6, scale=2)),
    "signed function": (GAMMA.map(np.log), stats.loggamma(6, loc=-np.log(2))),
    "function of a function": (GAMMA.map(np.sqrt).map(lambda x: 2 * x * x), stats.gamma(6)),
}


@pytest.mark.parametrize(("law", "known"), LAWS.values(), ids=LAWS)
class TestEachLaw:
    def test_functions_and_moments(self, law, known):
        x = known.ppf(LEVELS)
        np.testing.assert_allclose(law.ppf(LEVELS), x, rtol=1e-8)
        for method in ("pdf", "cdf", "sf"):
            np.testing.assert_allclose(getattr(law, method)(x), getattr(known, method)(x), 1e-8)
        assert (law.mean(), law.std()) == pytest.approx((known.mean(), known.std()), rel=1e-8)
        assert law.expect(lambda v: v > x[1]) == pytest.approx(0.7, rel=1e-8)

    def test_the_hdi_is_the_shortest_interval(self, law, known):
        lower, upper = law.hdi(0.9)
        shortest = optimize.minimize_scalar(
            lambda p: known.ppf(p + 0.9) - known.ppf(p), bounds=(0, 0.1), options={"xatol": 1e-12}
        )
        assert known.cdf(upper) - known.cdf(lower) == pytest.approx(0.9, abs=1e-8)
        assert upper - lower == pytest.approx(shortest.fun, rel=1e-8)

    def test_draws(self, law, known):
        assert stats.kstest(law.rvs(20_000, rng=1), known.cdf).pvalue > 0.001
        assert law.rvs((2, 3), rng=1).shape == (2, 3)
        assert isinstance(law.rvs(rng=1), float)

    def test_the_ends_of_the_line(self, law, known):
        x = np.array([[-np.inf, -1e300], [np.nan, np.inf]])
        np.testing.assert_array_equal(law.cdf(x), [[0, 0], [np.nan, 1]])
        np.testing.assert_array_equal(law.pdf(x), [[0, 0], [np.nan, 0]])
        assert law.ppf([]).size == law.pdf([]).size == 0
        with pytest.raises(ValueError, match="not a probability"):
            law.ppf(95)


def test_divergent_moments_are_infinite():
    assert Lomax(1, 0).mean() == Lomax(2, 0).std() == np.inf
    assert GammaLaw(0.9, 0).map(lambda x: 1 / x).mean() == np.inf
    assert GammaLaw(2, 0).map(lambda x: 1 / x).std() == np.inf
    assert Lomax(0.9, 0).expect(lambda x: x) == np.inf


def test_a_function_that_turns_has_a_mean_but_no_quantiles():
    law = GAMMA.map(lambda x: (x - 3) ** 2)
    assert law.mean() == pytest.approx(1.5, rel=1e-9)
    with pytest.raises(ValueError, match="rises and falls"):
        law.median()


def test_a_function_that_is_undefined_in_the_bulk_is_refused():
    with pytest.raises(ValueError, match="not finite at"):
        GAMMA.expect(lambda x: np.log(x - 3))


def test_a_function_need_not_take_arrays():
    assert GAMMA.expect(lambda x: 1 if x > 2 else 0) == pytest.approx(special.gammaincc(6, 4))


def test_a_divergent_integral_is_refused():
    with pytest.raises(IntegrationError, match="diverges"):
        Table(lambda z: -np.logaddexp(0, z), edges_around(0, 1))


def test_counts_match_scipy():
    known, values = stats.poisson(4.2), np.arange(80.0)
    law = Discrete(values, known.pmf(values))
    np.testing.assert_allclose(law.pmf([0, 2.5, 30]), known.pmf([0, 2.5, 30]), rtol=1e-9)
    np.testing.assert_array_equal(law.ppf(LEVELS), known.ppf(LEVELS))
    assert (law.mean(), law.var(), law.sf(6)) == pytest.approx((4.2, 4.2, known.sf(6)))
    assert law.hdi(0.9) == (1, 7)


def test_draws_stand_in_for_their_law():
    law = Draws(np.random.default_rng(1).gamma(6, 1 / 2, 200_000))
    assert law.hdi() == pytest.approx(GAMMA.hdi(), abs=0.06)
    assert law.pdf(3) == pytest.approx(GAMMA.pdf(3), rel=0.02)
    assert law.map(np.log).mean() == pytest.approx(special.digamma(6) - np.log(2), abs=0.004)


@pytest.mark.parametrize("spread", [0, 0.01, 1, 15])
def test_a_condensed_sample_keeps_its_log_likelihood(spread):
    x = np.random.default_rng(1).lognormal(3, spread, 50_000)
    points, weights = condense(x)
    assert points.size < 1000
    for slope in (1e-6, 0.05, 1e6):
        assert np.log1p(slope * points) @ weights == pytest.approx(np.log1p(slope * x).sum(), 1e-12)


def test_the_prior_is_a_law_too():
    assert bp.Gamma(2, 4).law().interval() == pytest.approx(
        stats.gamma(2, scale=0.25).interval(0.95)
    )


def test_a_variance_that_comes_from_far_beyond_the_bulk():
    # A gamma variable times exp(10 Z): its second moment is set where Z is 20 deviations out.
    normal = Table(lambda z: -z * z / 2, edges_around(0, 1))
    law = Mixture(normal, lambda z: GammaLaw(4, -10 * z), Tails(4))
    assert law.var() == pytest.approx(20 * np.exp(200) - 16 * np.exp(100), rel=1e-8)


@pytest.mark.parametrize("seed", range(40))
def test_quantiles_from_the_nodes_alone_keep_their_digits(seed):
    rng = np.random.default_rng(seed)
    (a, b), rate = 10 ** rng.uniform(-0.5, 3.5, 2), 10 ** rng.uniform(-9, 9)
    table = GammaLaw(b, np.log(rate)).table
    q = special.expit(rng.uniform(-12, 12, 30))
    mixture = Mixture(table, lambda u: GammaLaw(a, u), Tails(a, power=b))
    # Each side comes from the beta share that is small there, and so keeps its digits.
    ratio = special.betaincinv(a, b, q) / special.betaincinv(b, a, 1 - q)
    np.testing.assert_allclose(mixture.ppf(q), rate * ratio, rtol=1e-8)
    gamma = Tabulated(table, Tails(b, rate))
    np.testing.assert_allclose(gamma.ppf(q), special.gammaincinv(b, q) / rate, rtol=1e-8)


@pytest.mark.parametrize("slope", [0.5, 3, 9, 40])
def test_an_average_follows_a_weight_that_leaves_the_table(slope):
    normal = Table(lambda z: -z * z / 2, edges_around(0, 1))
    assert normal.log_mean(lambda z: slope * z) == pytest.approx(slope**2 / 2, abs=1e-9)
    narrow = normal.log_mean(lambda z: -((slope * z) ** 2) / 2)
    assert narrow == pytest.approx(-np.log1p(slope**2) / 2, abs=1e-9)
