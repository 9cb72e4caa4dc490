"""Each estimator against a direct minimisation of its expected loss, done with SciPy alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import bpelib as bp
from bpelib.losses import Absolute, Entropy, Linex, Power, Precautionary, Squared
from bpelib.marginals import Discrete, Draws, GammaLaw, Lomax, Mixture, Tails

GAMMA = GammaLaw(9, np.log(4))
LOSSES = [
    (Squared(), lambda d, t: (d - t) ** 2),
    (Absolute(), lambda d, t: abs(d - t)),
    (Power(1.5), lambda d, t: abs(d - t) ** 1.5),
    (Power(4), lambda d, t: (d - t) ** 4),
    (Linex(2), lambda d, t: np.exp(2 * (d - t)) - 2 * (d - t) - 1),
    (Entropy(1.5), lambda d, t: (d / t) ** 1.5 - 1.5 * np.log(d / t) - 1),
    (Entropy(-1), lambda d, t: t / d + np.log(d / t) - 1),
    (Precautionary(), lambda d, t: (d - t) ** 2 / d),
]
LAWS = {
    "gamma": (GAMMA, lambda t: 4**9 * t**8 * np.exp(-4 * t) / 40320),
    "mixture": (
        Mixture(GAMMA.table, lambda u: GammaLaw(3, u), Tails(3, power=9)),
        lambda t: 495 / 4 * (t / 4) ** 2 * (1 + t / 4) ** -12,
    ),
    "function": (GAMMA.map(lambda x: 1 / x), lambda t: 4**9 * t**-10 * np.exp(-4 / t) / 40320),
}


@pytest.mark.parametrize(("law", "density"), LAWS.values(), ids=LAWS)
@pytest.mark.parametrize(("loss", "formula"), LOSSES, ids=lambda item: repr(item)[:14])
def test_each_estimate_minimises_its_expected_loss(loss, formula, law, density):
    def expected(d):
        return sum(
            integrate.quad(lambda t: formula(d, t) * density(t), *side, epsabs=1e-13)[0]
            for side in [(0, d), (d, np.inf)]
        )

    best = optimize.minimize_scalar(expected, bounds=(0.1, 5), options={"xatol": 1e-9})
    assert law.estimate(loss) == pytest.approx(best.x, rel=1e-5)
    assert law.estimate(formula) == pytest.approx(best.x, rel=1e-5)
    assert law.expected_loss(loss, [0.7, 2]) == pytest.approx([expected(0.7), expected(2)], 1e-7)


@pytest.mark.parametrize(("loss", "formula"), LOSSES, ids=lambda item: repr(item)[:14])
def test_estimates_from_draws(loss, formula):
    draws = np.random.default_rng(1).gamma(9, 1 / 4, 2001)
    best = optimize.minimize_scalar(
        lambda d: formula(d, draws).mean(), bounds=(1, 4), options={"xatol": 1e-9}
    )
    assert Draws(draws).estimate(loss) == pytest.approx(best.x, rel=1e-6)


@given(st.sampled_from([1e-12, 1e-6, 0.01, -0.01, -0.99, 1, 1e3, 1e7]), st.integers(-9, 9))
def test_linex_keeps_its_digits_for_any_constant_and_unit(ratio, exponent):
    rate = 10.0**exponent
    by_quadrature = GammaLaw(50, np.log(rate)).map(lambda x: x, tails=Tails(50, rate))
    exact = 50 * np.log1p(ratio) / (ratio * rate)
    assert by_quadrature.estimate(Linex(ratio * rate)) == pytest.approx(exact, rel=1e-8, abs=0)


@pytest.mark.parametrize("odds", [1e-5, 0.25, 1e5])
def test_a_lopsided_loss_of_ones_own_gives_a_quantile(odds):
    def loss(d, theta):
        return d - theta if d > theta else odds * (theta - d)

    quantile = stats.gamma(9, scale=1 / 4).ppf(odds / (1 + odds))
    assert GAMMA.estimate(loss) == pytest.approx(quantile, rel=1e-4)


@pytest.mark.parametrize(
    ("law", "loss", "reason"),
    [
        (GAMMA, Linex(-4.001), "falls at the rate 4"),
        (GAMMA, Entropy(9), "near zero"),
        (Lomax(200, 0), Linex(-1e-3), "more slowly than any exponential"),
        (Lomax(200, 0), Entropy(1), "near zero"),
        (Lomax(1, 0), Squared(), "upper tail"),
        (Lomax(2, 0), Precautionary(), "upper tail"),
        (Lomax(3, 0), Power(4), "upper tail"),
        (Lomax(0.9, 0), lambda d, t: (d - t) ** 2, "infinite"),
        (GammaLaw(200, 0).map(lambda x: 1 / x), Linex(-0.01), "too heavy"),
        (GAMMA.map(lambda x: np.exp(-5 * x)), Entropy(1), "near zero"),
        (GAMMA.map(np.log).map(lambda x: x - 1), Entropy(1), "negative values"),
        (Discrete(np.array([0.0, 1.0]), np.array([0.5, 0.5])), Entropy(1), "near zero"),
        (GAMMA, lambda d, t: t - d, "keeps falling"),
    ],
)
def test_an_estimate_that_does_not_exist_is_an_error_that_says_why(law, loss, reason):
    with pytest.raises(ValueError, match=f"does not exist.*{reason}"):
        law.estimate(loss)


def test_an_expected_loss_that_diverges_is_infinite():
    assert Lomax(200, 0).expected_loss(Linex(-1), 1) == np.inf


@pytest.mark.parametrize(
    "call", [lambda: Power(0.5), lambda: Linex(0), lambda: GAMMA.estimate(bp.losses.Squared)]
)
def test_a_loss_that_makes_no_sense_is_refused(call):
    with pytest.raises(ValueError, match="must"):
        call()
