"""The lifetime models, against SciPy's laws, brute-force grids and reference values."""

import math

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import integrate, optimize, special, stats

import bpelib as bp
from bpelib.losses import Entropy, Linex, Power, Squared

KEVLAR = bp.datasets.kevlar().fatigue_life.to_numpy()
TREATED = bp.datasets.leukaemia_remission().query("treatment == '6-MP'")
WEEKS, RELAPSED = TREATED.remission_weeks.to_numpy(), TREATED.event.to_numpy()
PRIOR = bp.Gamma(2, 1)
both_models = pytest.mark.parametrize("fit", [bp.fit_chris_jerry, bp.fit_weibull])


def close(value, rel=1e-8):
    return approx(value, rel=rel, abs=0)


def mixed(method, t, theta):
    """Chris-Jerry's pdf, cdf or sf, from SciPy's two gamma laws."""
    one, three = (getattr(stats.gamma, method)(t, a, scale=1 / theta) for a in (1, 3))
    return (theta * one + 2 * three) / (theta + 2)


def chris_jerry_grid(t, event, prior, centre, reach):
    """Return an even grid in log θ, its posterior probabilities, and the log evidence."""
    u, step = np.linspace(-reach, min(reach, 4), 601, retstep=True)
    theta = centre * np.exp(u)
    terms = np.where(event, mixed("pdf", t, theta[:, None]), mixed("sf", t, theta[:, None]))
    with np.errstate(divide="ignore"):
        log_joint = np.log(terms).sum(axis=1) + np.log(theta)
    log_joint += stats.gamma.logpdf(theta, prior.shape, scale=1 / prior.rate)
    return theta, special.softmax(log_joint), special.logsumexp(log_joint) + math.log(step)


@given(st.floats(-9, 9))
def test_the_distribution_is_its_mixture(power):
    theta = 10.0**power
    law, t = bp.ChrisJerry(theta), np.array([0, 1e-12, 1e-3, 0.5, 3, 40, 600]) / theta
    for method in ("pdf", "cdf", "sf"):
        assert getattr(law, method)(t) == close(mixed(method, t, theta), 1e-11)
    assert law.hazard(t) == close(mixed("pdf", t, theta) / mixed("sf", t, theta), 1e-11)
    assert law.logsf(t[:3]) == close(np.log1p(-mixed("cdf", t[:3], theta)), 1e-11)
    assert law.logcdf(t[-2:]) == close(np.log1p(-mixed("sf", t[-2:], theta)), 1e-11)
    q = np.array([1e-30, 0.001, 0.5, 0.999])
    assert mixed("cdf", law.ppf(q), theta) == close(q, 1e-9)


def test_the_distribution_at_its_ends():
    law, ends = bp.ChrisJerry(2), [-1, np.inf]
    assert law.logsf(1e200) == close(-2e200)
    assert law.hazard([0, 1e200, *ends]) == close([1, 2, 0, 2])
    assert (list(law.logsf(ends)), list(law.logcdf(ends))) == ([0, -np.inf], [-np.inf, 0])
    assert list(law.ppf([0, 1])) == [0, np.inf]
    with pytest.raises(ValueError, match="theta must be above 0"):
        bp.ChrisJerry(0)


@pytest.mark.parametrize("theta", [0.1, 1.2, 30])
def test_moments_and_draws(theta):
    law = bp.ChrisJerry(theta)
    for order in (0.5, 1, 2, 4):
        exact = integrate.quad(lambda t, p=order: t**p * mixed("pdf", t, theta), 0, 80 / theta)[0]
        assert law.moment(order) == close(exact, 1e-7)
    assert (law.var(), law.moment(-1)) == close((law.moment(2) - law.mean() ** 2, math.inf))
    draws = law.rvs(5000, rng=1)
    assert stats.kstest(draws, law.cdf).pvalue > 0.01
    assert stats.kstest(draws, bp.ChrisJerry(1.1 * theta).cdf).pvalue < 0.01


@pytest.mark.parametrize(
    ("t", "event", "prior", "expected"),
    [
        (KEVLAR, None, PRIOR, (1.17776040531, 0.087104303779, 1.01319447045, -126.743983936)),
        (
            WEEKS,
            RELAPSED,
            PRIOR,
            (0.114448468413, 0.0192021950593, 0.0795800390584, -47.9627176148),
        ),
        (
            [0, 1, 2],
            None,
            bp.Gamma(0.5, 0.5),
            (1.88449899084, 0.713300410739, 0.758877375352, -4.30507554274),
        ),
    ],
)
def test_chris_jerry_reference_values(t, event, prior, expected):
    post = bp.fit_chris_jerry(t, event=event, prior=prior)
    law = post["theta"]
    assert (law.mean(), law.std(), law.ppf(0.025), post.log_evidence) == close(expected)


def test_estimates_on_kevlar_up_to_where_they_stop():
    law = bp.fit_chris_jerry(KEVLAR, prior=PRIOR)["theta"]
    estimates = [law.estimate(loss) for loss in (Linex(1000), Linex(-140), Power(4), Entropy(1))]
    assert estimates == close([0.361096899548, 3.20917109185, 1.18203598041, 1.17131810959])
    for loss in (Linex(-KEVLAR.sum() - 1.0001), Entropy(2 + 2 * 76)):
        with pytest.raises(ValueError, match="does not exist"):
            law.estimate(loss)


@pytest.mark.parametrize(
    ("n", "censored", "unit"),
    [(1, 0, 1), (5, 1, 1), (30, 0.3, 1e-9), (30, 0.9, 1e9), (1500, 0.5, 1)],
)
def test_chris_jerry_against_a_grid(n, censored, unit):
    rng = np.random.default_rng(n)
    t, event = unit * rng.lognormal(size=n), rng.random(n) >= censored
    prior, age = bp.Gamma(4, unit), 1.3 * unit
    post = bp.fit_chris_jerry(t, event=event, prior=prior)
    theta, p, evidence = chris_jerry_grid(t, event, prior, post["theta"].mean(), 16 / n**0.4)
    survival, density = mixed("sf", age, theta), mixed("pdf", age, theta)
    mean_life = (theta + 6) / (theta * (theta + 2))
    assert (post.log_evidence, post["theta"].mean()) == close((evidence, p @ theta))
    assert (post.predictive().sf(age), post.reliability(age).mean()) == close([p @ survival] * 2)
    assert post.predictive().pdf(age) == close(p @ density)
    assert post.hazard(age).mean() == close(p @ (density / survival))
    assert (post.mean_life().mean(), post.predictive().mean()) == close([p @ mean_life] * 2)
    lower, upper = post.life_quantile(0.1).interval()
    assert mixed("cdf", [upper, lower], np.array(post["theta"].interval())) == close([0.1, 0.1])


def test_chris_jerry_agrees_with_fit_scalar_and_its_mle():
    def log_likelihood(theta):
        terms = np.where(RELAPSED, mixed("pdf", WEEKS, theta), mixed("sf", WEEKS, theta))
        return np.log(terms).sum()

    own = bp.fit_scalar(log_likelihood, prior=PRIOR)
    post = bp.fit_chris_jerry(WEEKS, event=RELAPSED, prior=PRIOR)
    pd.testing.assert_frame_equal(own.summary(), post.summary(), rtol=1e-9, atol=0)
    assert own.mle["theta"] == close(post.mle["theta"], 1e-6)
    assert bp.compare({"own": own, "built in": post}).probability.tolist() == close([0.5, 0.5])


def test_one_failure_leaves_a_mean_life_but_no_variance():
    post = bp.fit_chris_jerry([3.0])
    for law in (post.mean_life(), post.life_quantile(0.1), post.predictive()):
        assert math.isfinite(law.mean()) and law.std() == math.inf


def weibull_grid(t, event, rate_prior, shape_prior):
    """Return a grid of rates and shapes, its posterior probabilities, and the log evidence."""
    v, step_v = np.linspace(-14, 3, 400, retstep=True)
    w, step_w = np.linspace(-14, 5, 220, retstep=True)
    shape = np.exp(v)[:, None]
    # Any shear of the grid keeps its cells' areas. This one follows the posterior's ridge.
    log_rate = w - np.logaddexp(np.log(rate_prior.rate or 1e-300), shape * np.log(t.max()))
    log_joint = shape_prior.shape * np.log(shape) - shape_prior.rate * shape
    log_joint = log_joint + rate_prior.shape * log_rate - rate_prior.rate * np.exp(log_rate)
    for time, failed in zip(t, event, strict=True):
        log_cumulative = log_rate + shape * np.log(time)
        log_joint += failed * (log_cumulative + np.log(shape / time)) - np.exp(log_cumulative)
    evidence = special.logsumexp(log_joint) + math.log(step_v * step_w)
    return log_rate, shape, special.softmax(log_joint), evidence


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("rate_prior", [bp.Gamma(0, 0), bp.Gamma(2, 3)])
def test_weibull_against_two_dimensional_integration(unit, rate_prior):
    t, age = WEEKS * unit, 15 * unit
    post = bp.fit_weibull(t, event=RELAPSED, prior={"rate": rate_prior, "shape": PRIOR})
    log_rate, shape, p, evidence = weibull_grid(t, RELAPSED, rate_prior, PRIOR)
    cumulative = np.exp(log_rate + shape * np.log(age))
    survival, hazard = np.exp(-cumulative), cumulative * shape / age
    assert post["shape"].mean() == close(np.sum(p * shape))
    assert post["rate"].expect(np.log) == close(np.sum(p * log_rate))
    assert post.predictive().sf(age) == close(np.sum(p * survival))
    assert post.predictive().pdf(age) == close(np.sum(p * hazard * survival))
    assert post.reliability(age).estimate(Entropy(-2)) == close(np.sum(p * survival**2) ** 0.5)
    assert post.hazard(age).mean() == close(np.sum(p * hazard))
    log_b10 = (math.log(-math.log(0.9)) - log_rate) / shape
    log_mean_life = special.gammaln(1 + 1 / shape) - log_rate / shape
    lives = [post["scale"], post.life_quantile(0.1), post.mean_life()]
    for law, log_life in zip(lives, [-log_rate / shape, log_b10, log_mean_life], strict=True):
        expected = np.sum(p * special.expit(math.log(age) - log_life))
        assert law.expect(lambda life: age / (age + life)) == close(expected, 1e-6)
    if rate_prior.proper:
        assert post.log_evidence == close(evidence + math.log(3**2))
        assert post["rate"].mean() == close(np.sum(p * np.exp(log_rate)))


@given(st.floats(-9, 9), st.integers(1, 600), st.floats(0.3, 20))
def test_the_default_weibull_fit_is_free_of_units(power, n, shape):
    t, unit = np.random.default_rng(n).weibull(shape, n), 10.0**power
    plain, scaled = bp.fit_weibull(t), bp.fit_weibull(t * unit)
    assert scaled["shape"].interval() == close(plain["shape"].interval())
    assert scaled.life_quantile(0.1).median() == close(unit * plain.life_quantile(0.1).median())
    assert scaled.predictive().sf(unit) == close(plain.predictive().sf(1))


@pytest.mark.parametrize("n", [10, 5000])
def test_the_weibull_mle_solves_the_likelihood_equations(n):
    rng = np.random.default_rng(n)
    t, event = 40 * rng.weibull(1.7, n), rng.random(n) < 0.7

    def score(k):
        return 1 / k + np.log(t[event]).mean() - np.average(np.log(t), weights=t**k)

    k = optimize.brentq(score, 0.1, 20, xtol=1e-14)
    scale = (np.sum(t**k) / event.sum()) ** (1 / k)
    assert bp.fit_weibull(t, event=event).mle.to_dict() == close({"shape": k, "scale": scale})


def test_weibull_lives_have_infinite_means():
    post = bp.fit_weibull(KEVLAR)
    for law in (post["scale"], post.predictive(), post.mean_life(), post.life_quantile(0.1)):
        assert law.mean() == math.inf
        with pytest.raises(ValueError, match="does not exist"):
            law.estimate(Squared())
    log_rate, shape, p, _ = weibull_grid(WEEKS, RELAPSED, bp.Gamma(0, 0), PRIOR)
    inverse = np.sum(p * np.exp(log_rate / shape - special.gammaln(1 + 1 / shape)))
    small = bp.fit_weibull(WEEKS, event=RELAPSED, prior={"shape": PRIOR})
    assert small.mean_life().estimate(Entropy(1)) == close(1 / inverse)


def test_weibull_tails_decide_which_estimates_exist():
    # With one failure at 0.5, k ~ Gamma(3, 1), and the rate given k is exponential with mean 2^k.
    post = bp.fit_weibull([0.5], prior={"shape": bp.Gamma(2, 1)})
    assert post["rate"].mean() == close((1 - math.log(2)) ** -3)
    assert post["rate"].std() == math.inf
    # The hazard at 0.5/e has the scale 2e k exp(-k), whose greatest value is 2.
    assert post.hazard(0.5 / math.e).tails.rate == close(0.5, 1e-6)
    # At the failure itself the cumulative hazard is Exp(1), so the reliability is uniform.
    assert post.reliability(0.5).interval() == close((0.025, 0.975))
    with pytest.raises(ValueError, match="does not exist"):
        post.reliability(0.5).estimate(Entropy(1))


@both_models
def test_bands_are_the_intervals_of_the_laws(fit):
    post, ages = fit(WEEKS, event=RELAPSED), [0.01, 10, 80]
    for band, law in ((post.reliability_band, post.reliability), (post.hazard_band, post.hazard)):
        expected = np.array([law(age).ppf([0.05, 0.5, 0.95]) for age in ages])
        assert band(ages, level=0.9).to_numpy() == close(expected)
    assert post.reliability_band(0).to_numpy().tolist() == [[1, 1, 1]]
    assert post.reliability(0).interval() == (1, 1)
    _, ax = plt.subplots()
    assert post.plot_hazard(ax=ax) is post.plot_reliability(ages[::-1], ax=ax) is ax
    assert ax.lines[1].get_ydata() == close(post.reliability_band(ages)["median"].to_numpy())
    plt.close()


@pytest.mark.parametrize(("n", "shape", "unit"), [(8, 0.5, 1), (60, 4, 1e9), (3000, 25, 1e-9)])
def test_a_weibull_band_at_many_ages_is_as_good_as_one_age_at_a_time(n, shape, unit):
    post = bp.fit_weibull(unit * np.random.default_rng(n).weibull(shape, n))
    ages = np.random.default_rng(0).permutation(np.repeat(np.linspace(0.3, 1.1, 500), 2) * unit)
    for band, law in ((post.reliability_band, post.reliability), (post.hazard_band, post.hazard)):
        expected = np.array([law(age).ppf([0.025, 0.5, 0.975]) for age in ages[:20]])
        assert band(ages).to_numpy()[:20] == close(expected, 1e-7)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_weibull_scale_survives_units_in_which_the_rate_does_not(unit):
    t = np.random.default_rng(1).weibull(60, 40)
    plain, post = bp.fit_weibull(t), bp.fit_weibull(t * unit)
    assert post.summary().loc["scale"].to_numpy() == close(
        unit * plain.summary().loc["scale"].to_numpy()
    )
    assert post.mle["scale"] == close(unit * stats.weibull_min.fit(t, floc=0)[2], 1e-4)
    assert post.sample(9, rng=1).scale.tolist() == close(
        unit * plain.sample(9, rng=1).scale.to_numpy()
    )
    table = post.harm(rng=1).summary().loc["scale"]
    assert (
        abs(table["mean"] - post["scale"].expect(lambda x: np.minimum(x, 2 * unit)))
        < 4 * table.mcse
    )


@pytest.mark.parametrize(
    "options", [{}, {"plain": True, "max_distance": 1, "chains": 32, "iterations": 3000}]
)
def test_harm_draws_the_weibull_scale_in_either_form(options):
    post = bp.fit_weibull(KEVLAR[::5])
    run = post.harm(rng=1, **options)
    for name in ("shape", "scale"):
        assert run[name].cdf(post[name].ppf([0.1, 0.5, 0.9])) == approx([0.1, 0.5, 0.9], abs=0.02)


def test_one_failure_leaves_a_scale_that_overflows_and_harm_says_what_to_trust():
    post = bp.fit_weibull([1, 5, 5, 5, 5], event=[1, 0, 0, 0, 0])
    run = post.harm(rng=1)
    assert run.converged and "scale rest on a few extreme draws" in run.verdict()
    assert post["scale"].cdf(run.summary().loc["scale", "50%"]) == approx(0.5, abs=0.015)


@both_models
def test_draws_and_harm_follow_the_exact_laws(fit):
    post = fit(WEEKS * 1000, event=RELAPSED)
    draws, run = post.sample(400, rng=1), post.harm(rng=1)
    for name in post.names:
        assert stats.kstest(draws[name], post[name].cdf).pvalue > 0.001
        assert run[name].cdf(post[name].ppf([0.1, 0.9])) == approx([0.1, 0.9], abs=0.015)
    for law in (post.predictive(), post.mean_life(), post.life_quantile(0.1), post.hazard(9000)):
        assert stats.kstest(law.rvs(400, rng=2), law.cdf).pvalue > 0.001


@both_models
def test_with_no_failure_the_prior_must_be_proper(fit):
    with pytest.raises(ValueError, match="improper"):
        fit([1, 2], event=[0, 0])
    post = fit([1, 2, 0], event=[0, 0, 0], prior=PRIOR)
    before = fit([0], event=[0], prior=PRIOR)
    assert before.log_evidence == approx(0, abs=1e-9)
    assert fit([2], event=[0], prior=PRIOR).log_evidence == close(np.log(before.predictive().sf(2)))
    with pytest.raises(ValueError, match="MLE does not exist"):
        _ = post.mle


@both_models
@pytest.mark.parametrize(
    ("t", "event", "message"),
    [
        ([1, np.nan], None, "missing value.*position 1"),
        ([1, -2], None, "negative"),
        (["1,5", "2"], None, "not a number"),
        ([], None, "empty"),
        ([1, 2], [1, 2], "event has an unknown code: 2 at position 1"),
        ([1, 2], [1, None], r"event has a missing value.*fillna\(0\)"),
        ([1, 2], pd.Series([True, None], dtype="boolean"), "label 1.*fillna"),
        ([1, 2], ["failed", "running"], r"'failed' at position 0.*\.map\("),
        ([1, 2], pd.Series([None, "F"], dtype="category"), r"'F' at label 1.*\.map\("),
        ([1, 2], pd.Series(["F", "C"], dtype="string"), r"\.map\("),
        ([1, 2], 1, "one column"),
        ([1, np.inf], None, "infinite value: inf at position 1"),
        (np.ma.array([1, 2], mask=[0, 1]), None, "missing value.*position 1"),
        (pd.Series([1, None], dtype="Int64"), None, "missing value.*label 1"),
        (pd.Series([1, "$139,100"]), None, "139,100' at label 1"),
        (pd.to_timedelta([1, 2], unit="D"), None, "Choose a unit"),
        (pd.DataFrame({"t": [1, 2]}), None, "one column"),
        ([1, 2], [1], "2 values but event has 1"),
        (pd.Series([1, 2]), pd.Series([1, 0], index=[1, 0]), "different labels"),
        ([0, 0], None, "improper|time zero"),
    ],
)
def test_bad_lifetimes_are_refused(fit, t, event, message):
    with pytest.raises(ValueError, match=message):
        fit(t, event=event)


FORMS = {
    "list": np.ndarray.tolist,
    "tuple": tuple,
    "masked": np.ma.array,
    **{
        kind: lambda x, kind=kind: x.astype(kind)
        for kind in ("int8", "uint8", "float16", "float32")
    },
    **{
        kind: lambda x, kind=kind: pd.Series(x, index=np.arange(x.size)[::-1]).astype(kind)
        for kind in ("Int64", "Float32", "category", "object")
    },
}


@both_models
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_the_same_numbers_gives_the_same_answers(fit, form):
    clean, post = fit(WEEKS, event=RELAPSED), fit(form(WEEKS), event=form(RELAPSED))
    assert post.summary().equals(clean.summary())
    assert post.hazard_band(form(WEEKS[:5])).equals(clean.hazard_band(WEEKS[:5]))
    assert np.array_equal(post.predictive().sf(form(WEEKS)), clean.predictive().sf(WEEKS))


def test_bad_questions_are_refused():
    post = bp.fit_weibull(KEVLAR)
    for call, message in [
        (lambda: post.life_quantile(10), "0.1 for the B10"),
        (lambda: post.reliability([1, 2]), "reliability_band"),
        (lambda: post.reliability(-1), "at least 0"),
        (lambda: post.hazard_band([0, 1]), "age of zero"),
        (lambda: bp.fit_weibull([0, 0, 1], event=[0, 1, 1]), "time zero: 0 at position 1"),
        (lambda: bp.fit_weibull([2, 2], prior=bp.Gamma(0, 0)), "shape is improper"),
        (lambda: bp.fit_weibull([2], event=[0], prior=bp.Gamma(0.001, 0.001)), "too near 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_the_two_models_can_be_compared_only_on_the_same_lifetimes():
    one = bp.fit_chris_jerry(TREATED.remission_weeks, event=TREATED.event == 1, prior=PRIOR)
    reordered = bp.fit_weibull(WEEKS[::-1], event=RELAPSED[::-1], prior=PRIOR)
    table = bp.compare({"one": one, "two": reordered})
    assert table.log_evidence.tolist() == [one.log_evidence, reordered.log_evidence]
    with pytest.raises(ValueError, match="different observations"):
        bp.compare({"one": one, "two": bp.fit_weibull(WEEKS, prior=PRIOR)})
    assert "(12 censored)" in repr(one) and "weight at the mean: 0.0541" in repr(one)
