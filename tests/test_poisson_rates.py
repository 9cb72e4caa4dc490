"""Constant and drifting rates, against direct integration over both parameters."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import bpelib as bp
from bpelib import losses

COUNTS = np.array([7, 9, np.nan, 4, 6, 0, 3, 2, np.nan, 1])
EXPOSURE = np.array([1, 0.9, 0, 0.5, 1, 0.2, 1, 1, 0.4, 0.7])
SEEN = ~np.isnan(COUNTS)
PRIOR = {"rate": bp.Gamma(2, 0.5), "shape": bp.Gamma(3, 2)}
CURVES = {
    "constant": lambda u, shape: u + 0 * shape,
    "weibull": lambda u, shape: u**shape,
    "log-linear": lambda u, shape: (shape**u - 1) / (shape - 1),
}
DRIFTS = ["weibull", "log-linear"]


def fit(model, dispersion=1.0):
    prior = PRIOR["rate"] if model == "constant" else PRIOR
    return bp.fit_poisson(
        COUNTS, exposure=EXPOSURE, model=model, dispersion=dispersion, prior=prior
    )


def parts(model, shape, periods=10):
    return 10 * np.diff(CURVES[model](np.arange(periods + 1) / 10, shape[..., None]))


def log_rule(low, high, size=160):
    nodes, weights = np.polynomial.legendre.leggauss(size)
    points = low * (high / low) ** ((nodes + 1) / 2)
    return points, points * weights * np.log(high / low) / 2


def joint(model, rate, shape, dispersion=1.0):
    """Prior times likelihood, straight from the definitions."""
    y = COUNTS[SEEN] / dispersion
    mean = (rate[..., None] * parts(model, shape) * EXPOSURE)[..., SEEN] / dispersion
    log_likelihood = (special.xlogy(y, mean) - mean - special.gammaln(y + 1)).sum(axis=-1)
    prior = stats.gamma.pdf(rate, 2, scale=2) * stats.gamma.pdf(shape, 3, scale=0.5)
    return prior * np.exp(log_likelihood)


def grid(model, dispersion=1.0, most_rate=40, most_shape=25):
    (rate, dr), (shape, ds) = log_rule(0.2, most_rate), log_rule(1e-5, most_shape)
    rate, shape = np.meshgrid(rate, shape, indexing="ij")
    return rate, shape, joint(model, rate, shape, dispersion) * np.outer(dr, ds)


def test_reference_values():
    years = bp.datasets.coal_disasters().decimal_year.astype(int)
    counts = years.value_counts().reindex(range(1851, 1963), fill_value=0).astype(float)
    counts.iloc[30:40] = np.nan
    prior = {"rate": bp.Gamma(1, 1), "shape": bp.Gamma(2, 2)}
    post = bp.fit_poisson(counts, model="weibull", dispersion=1, prior=prior)
    expected = [
        [1.60781287736, 0.124821876734, 1.37247419126, 1.86150854879],
        [0.649403625823, 0.0487482960476, 0.557272479636, 0.748275556578],
    ]
    np.testing.assert_allclose(post.summary().drop(columns="50%"), expected, rtol=1e-8)
    assert post.log_evidence == pytest.approx(-170.912618131, rel=1e-10)


@pytest.mark.parametrize("dispersion", [1.0, 2.5])
@pytest.mark.parametrize("model", CURVES)
def test_agrees_with_two_dimensional_integration(model, dispersion):
    post, (rate, shape, mass) = fit(model, dispersion), grid(model, dispersion)
    assert post.log_evidence == pytest.approx(np.log(mass.sum()), abs=1e-8)
    for name, values in list({"rate": rate, "shape": shape}.items())[: len(post.names)]:
        mean = np.average(values, weights=mass)
        assert post[name].mean() == pytest.approx(mean, rel=1e-8)
        assert post[name].var() == pytest.approx(np.average((values - mean) ** 2, weights=mass))
        below = grid(model, dispersion, **{f"most_{name}": post[name].ppf(0.9)})[2]
        assert below.sum() / mass.sum() == pytest.approx(0.9, rel=1e-8)


@pytest.mark.parametrize("model", CURVES)
def test_rate_curve(model):
    curve, (rate, shape, mass) = fit(model).rate_curve(0.9), grid(model)
    means = np.tensordot(mass, rate[..., None] * parts(model, shape)) / mass.sum()
    np.testing.assert_allclose(curve["mean"], means, rtol=1e-7)
    shape, ds = log_rule(1e-5, 25, 500)
    share, dshare = log_rule(1e-3, 1)
    for period, column, q in [(0, "lower", 0.05), (8, "upper", 0.95)]:
        top = np.minimum(curve[column][period] / parts(model, shape)[:, period], 60)
        below = joint(model, np.outer(share, top), shape) * np.outer(dshare, top * ds)
        assert below.sum() / mass.sum() == pytest.approx(q, rel=1e-6)


@pytest.mark.parametrize("model", DRIFTS)
def test_mle(model):
    def minus_log_likelihood(logs):
        mean = np.exp(logs[0]) * parts(model, np.exp(logs[1:]))[0] * EXPOSURE
        return -stats.poisson.logpmf(COUNTS[SEEN], mean[SEEN]).sum()

    found = optimize.minimize(minus_log_likelihood, [1, -1], method="Nelder-Mead", tol=1e-11)
    np.testing.assert_allclose(fit(model).mle, np.exp(found.x), rtol=1e-6)
    for counts in ([5, 0, 0], [0, 0, 5], [0, 0, 0], [4]):
        with pytest.raises(ValueError, match="MLE does not exist"):
            _ = bp.fit_poisson(counts, model=model).mle


@pytest.mark.parametrize("model", CURVES)
def test_draws_and_harm_agree_with_the_marginals(model):
    post = fit(model)
    draws, run = post.sample(4000, rng=1), post.harm(rng=1).summary()
    for name in post.names:
        assert stats.kstest(draws[name][:1000], post[name].cdf).pvalue > 0.001
        assert abs(run["mean"][name] - post[name].mean()) < 4.5 * run["mcse"][name]
    if model != "constant":
        rate, shape, mass = grid(model)
        product = draws["rate"] * draws["shape"]
        assert abs(product.mean() - np.average(rate * shape, weights=mass)) < 4 * product.sem()


@pytest.mark.parametrize("model", CURVES)
def test_predictive_averages_the_poisson_law(model):
    law, (rate, shape, mass) = fit(model).predictive(3, exposure=[0, 1, 0.5]), grid(model)
    future = rate * (parts(model, shape, 13)[..., 11:] @ [1, 0.5])
    y = np.arange(15)
    pmf = [np.average(stats.poisson.pmf(one, future), weights=mass) for one in y]
    np.testing.assert_allclose(law.pmf(y), pmf, rtol=1e-7)
    np.testing.assert_allclose(law.cdf(y + 0.5), np.cumsum(pmf), rtol=1e-7)
    np.testing.assert_allclose(law.sf(y), 1 - np.cumsum(pmf), atol=1e-8)
    assert law.ppf(0.6) == np.searchsorted(np.cumsum(pmf), 0.6)
    mean = np.average(future, weights=mass)
    assert law.mean() == pytest.approx(mean, rel=1e-7)
    assert law.var() == pytest.approx(mean + np.average((future - mean) ** 2, weights=mass))
    linex = -np.log(np.average(np.exp(future * np.expm1(-2)), weights=mass)) / 2
    assert law.estimate(losses.Linex(2)) == pytest.approx(linex, rel=1e-7)
    assert law.rvs(20_000, rng=0).mean() == pytest.approx(mean, abs=4 * law.std() / 141)


@pytest.mark.parametrize("dispersion", [1, 3])
def test_predictive_under_every_loss(dispersion):
    law = bp.fit_poisson([30, 50], dispersion=dispersion).predictive()
    spread = 1.5 * dispersion  # The variance over the mean.
    exact, y = stats.nbinom(40 / (spread - 1), 1 / spread), np.arange(20_000)
    log_pmf, limit = exact.logpmf(y), -np.log(1 - 1 / spread)
    np.testing.assert_array_equal(law.ppf([1e-9, 0.5, 0.99]), exact.ppf([1e-9, 0.5, 0.99]))
    assert law.sf(400) == pytest.approx(exact.sf(400), rel=1e-9, abs=0)
    assert law.hdi(0.9) == bp.marginals.Discrete(y, np.exp(log_pmf)).hdi(0.9)
    assert law.map(lambda y: y > 45).mean() == pytest.approx(exact.sf(45))
    for c in (5, 1e-4, -0.9 * limit):  # The last has its weight far beyond the law's own bulk.
        estimate = -special.logsumexp(log_pmf - c * y) / c
        assert law.estimate(losses.Linex(c)) == pytest.approx(estimate, rel=1e-8)
    c = -0.5 * limit
    risk = np.exp(special.logsumexp(log_pmf + c * (60 - y))) - c * 20 - 1
    assert law.expected_loss(losses.Linex(c), 60) == pytest.approx(risk, rel=1e-8)
    for loss in (losses.Power(3), losses.Precautionary(), losses.Squared()):
        best = optimize.minimize_scalar(lambda d, f=loss: f(d, y) @ np.exp(log_pmf), (35, 45))
        assert law.estimate(loss) == pytest.approx(best.x, rel=1e-6)
    assert law.estimate(lambda d, y: max(d - y, 4 * (y - d))) == pytest.approx(exact.ppf(0.8))
    for loss in (losses.Linex(-1.001 * limit), losses.Entropy(1)):
        with pytest.raises(ValueError, match="does not exist"):
            law.estimate(loss)


@pytest.mark.parametrize("model", DRIFTS)
def test_an_extrapolated_count_has_no_exponential_moment(model):
    with pytest.raises(ValueError, match="does not exist"):
        fit(model).predictive().estimate(losses.Linex(-0.01))


def test_tails_follow_from_an_unobserved_start():
    # As the shape goes to 0 its density is like κ^(2 - 1), and the rate is like 1/κ.
    post = bp.fit_poisson([None, 3, 4], model="weibull", prior={"shape": bp.Gamma(2, 2)})
    assert (post["shape"].tails.at_zero, post["rate"].tails.power) == (2, 2)
    assert post["rate"].std() == np.inf > post["rate"].mean()
    with pytest.raises(ValueError, match="improper"):
        bp.fit_poisson([None, 3, 4], model="weibull", prior={"rate": bp.Gamma(4, 0)})


@given(
    st.lists(st.integers(0, 200), min_size=1, max_size=12),
    st.sampled_from(list(CURVES)),
    st.sampled_from([1e-9, 7.0, 1e9]),
)
def test_the_unit_of_exposure_only_rescales_the_rate(counts, model, unit):
    plain, scaled = (bp.fit_poisson(counts, exposure=e, model=model) for e in (1, unit))
    assert scaled.dispersion == pytest.approx(plain.dispersion)
    assert scaled["rate"].median() * unit == pytest.approx(plain["rate"].median())
    assert scaled.predictive(exposure=unit).cdf(5) == pytest.approx(plain.predictive().cdf(5))


def test_compare_accepts_rival_models_and_refuses_other_data():
    prior = {"rate": bp.Gamma(1, 1)}
    fits = {model: bp.fit_poisson(COUNTS, model=model, prior=prior) for model in CURVES}
    fits["changes"] = bp.fit_change_points(COUNTS, prior=prior)
    assert bp.compare(fits).probability.idxmin() == "constant"
    assert fits["changes"].log_evidence_by_changes[0] == pytest.approx(
        fits["constant"].log_evidence
    )
    for other in (
        bp.fit_poisson(COUNTS[:-1], dispersion=fits["constant"].dispersion, prior=prior),
        bp.fit_change_points(COUNTS, dispersion=7),
    ):
        with pytest.raises(ValueError, match="different observations"):
            bp.compare({**fits, "other": other})
    with pytest.raises(ValueError, match="proper prior"):
        _ = bp.fit_poisson(COUNTS).log_evidence


def test_a_forecast_needs_its_exposure_when_the_record_is_not_in_shares():
    post = bp.fit_poisson([30, 40], exposure=[365, 365], dispersion=1)
    with pytest.raises(ValueError, match="exposure reaches 365"):
        post.predictive()
    with pytest.raises(ValueError, match="one value for each period"):
        post.predictive(exposure=[1, 2])
    assert post.predictive(2, exposure=365).mean() == pytest.approx(70)


def test_recent_takes_the_level_from_the_end_and_the_spread_from_the_whole():
    post = bp.fit_poisson([90, 20, 70, 10, 14, None])
    law = post.recent(3).predictive()
    assert (law.mean(), law.var()) == pytest.approx((12, 12 * 1.5 * post.dispersion))
    assert repr(post.recent(99)) == repr(post)
    assert bp.fit_poisson([9, 0], dispersion=1).recent(1)["rate"].mean() == pytest.approx(0.5)
    for periods, message in [(0, "at least 1"), (1, "no exposure")]:
        with pytest.raises(ValueError, match=message):
            post.recent(periods)


def test_plots_show_the_curve_and_keep_labels_as_text():
    counts = pd.Series(COUNTS, pd.period_range("2001-01", periods=10, freq="M", name="$x^$"))
    post = bp.fit_poisson(counts, model="weibull")
    ax = post.plot_rate()
    ax.figure.canvas.draw()
    np.testing.assert_array_equal(ax.lines[-1].get_ydata(), post.rate_curve()["mean"])
    x, height = post.predictive().plot().lines[0].get_data()
    np.testing.assert_allclose(height, post.predictive().pmf(x), rtol=1e-8)
    plt.close("all")
