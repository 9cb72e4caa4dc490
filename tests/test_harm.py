"""HARM on targets whose laws are known, and what it says when it fails."""

import io
import math
import subprocess
import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import bpelib as bp
from bpelib.sampling import progress
from bpelib.sampling.chains import Proposal
from bpelib.sampling.run import _clearly_mixed

pytestmark = pytest.mark.filterwarnings("error::bpelib.sampling.ConvergenceWarning")


def normal(points):
    return -np.sum(points**2, axis=-1) / 2


def correlated(mean, sd, correlation):
    matrix = correlation + (1 - correlation) * np.eye(len(mean))
    whiten = np.linalg.inv(np.linalg.cholesky(matrix))
    return lambda points: normal((points - mean) / sd @ whiten.T)


def assert_follows(run, name, law):
    """The share of draws below five quantiles is right to within Monte Carlo error."""
    levels = np.array([0.025, 0.25, 0.5, 0.75, 0.975])
    shares = (run.to_frame()[name].to_numpy()[:, None] < law.ppf(levels)).mean(axis=0)
    error = np.sqrt(levels * (1 - levels) / run.summary().ess[name])
    assert np.all(np.abs(shares - levels) < 5 * error)


@pytest.fixture(scope="module")
def run():
    return bp.harm(normal, {"a": 0.0, "b": 1.0}, vectorized=True, rng=0)


@pytest.mark.parametrize("vectorized", [True, False])
@pytest.mark.parametrize(
    ("mean", "sd", "correlation"),
    [
        ([3.0, -3.0], [1.0, 1.0], 0.999),
        ([5e-9, 5e9], [1e-9, 1e9], 0.9),
        ([100.0, 100.0, 100.0], [1e-3, 1e-3, 1e-3], 0.0),
        (np.zeros(10), np.logspace(-3, 3, 10), 0.9),
    ],
)
def test_the_default_needs_no_tuning(mean, sd, correlation, vectorized):
    target = correlated(np.array(mean), np.array(sd), correlation)
    run = bp.harm(target, np.ones(len(mean)), vectorized=vectorized, rng=1)
    assert (run.summary().r_hat < 1.01).all()
    for name, centre, spread in zip(run.names, mean, sd, strict=True):
        assert_follows(run, name, stats.norm(centre, spread))
    found = run.to_frame().corr().iloc[0, 1]
    assert abs(np.arctanh(found) - np.arctanh(correlation)) < 0.15


def test_each_kind_of_bound_has_the_right_jacobian():
    def log_density(points):
        a, b, c, d = points.T
        assert (a > 2).all() and (b < -1).all() and (c > 1).all() and (c < 5).all()
        gammas = -np.log(a - 2) / 2 - a + 2 * np.log(-1 - b) + b
        return gammas + np.log(c - 1) - np.log(5 - c) / 2 - d**2 / 2

    bounds = {"a": (2, None), "b": (-np.inf, -1), "c": (1, 5)}
    start = pd.Series({"a": 3, "b": -2, "c": 2, "d": 0})
    run = bp.harm(log_density, start, bounds=bounds, vectorized=True, rng=2)
    assert_follows(run, "a", stats.gamma(0.5, loc=2))
    assert_follows(run, "c", stats.beta(2, 0.5, loc=1, scale=4))
    assert_follows(run, "d", stats.norm())
    assert run["b"].mean() == pytest.approx(-4, abs=5 * run.summary().mcse["b"])


def test_the_middle_of_a_narrow_support_is_reached():
    """If every move were long, nothing could enter or leave the middle of a uniform law."""
    run = bp.harm(lambda x: np.where(np.abs(x) < 1, 0, -np.inf), 0.9, vectorized=True, rng=3)
    assert_follows(run, "theta1", stats.uniform(-1, 2))


def test_a_curved_target_is_run_for_longer():
    def banana(points):
        x, y = points.T
        return -(x**2) / 2 - 2 * (y - x**2) ** 2

    run = bp.harm(banana, [0, 0], vectorized=True, rng=4)
    assert run.thin > 7
    assert_follows(run, "theta1", stats.norm())


@settings(max_examples=15)
@given(st.floats(0.5, 500), st.floats(-9, 9), st.integers(0, 1000))
def test_gamma_laws_of_any_shape_in_any_unit(shape, exponent, seed):
    scale = 10.0**exponent

    def log_density(x):
        return (shape - 1) * np.log(x) - x / scale

    run = bp.harm(log_density, 1.0, bounds=(0, None), vectorized=True, rng=seed)
    assert_follows(run, "theta1", stats.gamma(shape, scale=scale))


def test_plain_moves_have_uniform_directions_and_distances():
    moves = Proposal(np.eye(3), 2.5).draw(2000, 2, np.random.default_rng(5)).reshape(-1, 3)
    distance = np.linalg.norm(moves, axis=1)
    assert stats.kstest(distance, stats.uniform(0, 2.5).cdf).pvalue > 0.001
    for coordinate in (moves / distance[:, None]).T:  # uniform on (-1, 1), by Archimedes
        assert stats.kstest(coordinate, stats.uniform(-1, 2).cdf).pvalue > 0.001


def test_the_plain_form_defaults_to_the_papers_design():
    run = bp.harm(lambda x: -x, 1.0, bounds=(0, None), plain=True, vectorized=True, rng=6)
    assert (run.draws.shape, run.thin) == ((4, 1000, 1), 10)
    assert_follows(run, "theta1", stats.expon())
    # A move of length r is accepted with probability exp(-r), whichever way it points.
    assert run.acceptance == pytest.approx(1 - np.exp(-1), abs=0.015)


def test_acceptance_is_the_share_of_moves_and_thinning_only_selects():
    options = {"plain": True, "max_distance": 4, "iterations": 6000, "rng": 7}
    every = bp.harm(normal, [0.0, 0.0], thin=1, **options)
    path = np.concatenate([np.zeros((4, 1, 2)), every.draws], axis=1)
    assert every.acceptance == pytest.approx(np.any(np.diff(path, axis=1), axis=2).mean())
    third = bp.harm(normal, [0.0, 0.0], thin=3, **options)
    assert np.array_equal(third.draws, every.draws[:, 2::3])
    assert third.acceptance == every.acceptance


def test_burn_in_is_discarded():
    run = bp.harm(normal, 100.0, plain=True, burn_in=2000, chains=1, max_distance=3, rng=8)
    assert run.draws.shape == (1, 1000, 1)
    assert np.abs(run.draws).max() < 5
    assert run.summary().r_hat.item() < 1.01


def test_only_rng_decides_the_draws(run):
    np.random.seed(123)  # noqa: NPY002
    again = bp.harm(normal, {"a": 0, "b": 1}, vectorized=True, rng=np.random.default_rng(0))
    assert np.array_equal(run.draws, again.draws)
    assert not np.array_equal(run.draws, bp.harm(normal, [0, 1], vectorized=True, rng=1).draws)


def test_a_target_may_overwrite_its_argument():
    def careless(x):
        x -= 3
        return normal(x)

    assert_follows(bp.harm(careless, 0.0, rng=9), "theta1", stats.norm(3))


def test_separate_modes_are_reported():
    def two_modes(x):
        return np.logaddexp(normal(x - 8), normal(x + 8))

    with pytest.warns(bp.ConvergenceWarning, match="NOT CONVERGED") as caught:
        run = bp.harm(two_modes, [[8, 8], [-8, -8]], chains=16, thin=7, vectorized=True, rng=10)
    assert caught[0].filename == __file__
    assert not run.converged
    assert "NOT CONVERGED" in repr(run)


def test_chains_that_never_move_have_not_converged():
    with pytest.warns(bp.ConvergenceWarning):
        run = bp.harm(lambda x: normal(x * 1e12), [0, 0], plain=True, iterations=3000, rng=11)
    assert run.acceptance == 0
    assert (run.summary().ess == 0).all()


def test_the_quick_screen_passes_nothing_that_arviz_fails():
    rng, passed, failed = np.random.default_rng(12), 0, 0
    for memory in np.linspace(0, 0.9, 90):
        draws = rng.standard_normal((4, 500, 2))
        for t in range(1, 500):
            draws[:, t] = memory * draws[:, t - 1] + np.sqrt(1 - memory**2) * draws[:, t]
        draws[0] *= rng.choice([1, 1.5])
        table = bp.sampling.HarmRun(np.exp(draws), ("a", "b"), 0.3, 1).summary()
        good = (table.r_hat < 1.01).all() and (table.ess >= 400).all()
        quick = _clearly_mixed(np.exp(draws))
        assert good or not quick
        passed, failed = passed + quick, failed + (not good)
    assert min(passed, failed) > 10


def test_the_monte_carlo_error_does_not_depend_on_the_unit(run):
    tiny = bp.sampling.HarmRun(run.draws * 1e-30, run.names, run.acceptance, run.thin)
    assert np.allclose(tiny.summary().mcse * 1e30, run.summary().mcse)
    assert np.allclose(tiny.summary().ess, run.summary().ess)


@pytest.mark.parametrize(("sigma", "trusted"), [(0.8, True), (3, False)])
def test_a_mean_that_rests_on_a_few_draws_has_no_monte_carlo_error(run, sigma, trusted):
    skewed = bp.sampling.HarmRun(np.exp(run.draws * [0.1, sigma]), run.names, 0.3, 1)
    assert skewed.converged
    assert skewed.summary().mcse.notna().tolist() == [True, trusted]
    assert ("sd of b rest on a few extreme draws" in skewed.verdict()) != trusted


def test_the_draws_go_to_pandas_and_arviz(run):
    assert run.to_frame().loc[(5, 7), "b"] == run.draws[5, 7, 1]
    assert run["b"].mean() == pytest.approx(run.summary().loc["b", "mean"])
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        import arviz
    data = run.to_arviz()
    assert np.array_equal(data.posterior["b"], run.draws[..., 1])
    assert float(arviz.ess(data)["a"]) == pytest.approx(run.summary().ess["a"], rel=0.01)
    with pytest.raises(KeyError, match="'a', 'b'"):
        run["c"]


def test_plots_show_the_stray_chain_and_keep_names_as_text(run):
    draws = run.draws.copy()
    draws[77] += 10
    stray = bp.sampling.HarmRun(draws, ("$\\oops$", "<b>"), 0.3, 1)
    axes = stray.plot_trace()
    assert max(line.get_ydata().mean() for line in axes[0].lines) > 9
    _, grid = plt.subplots(2, 2)
    assert stray.plot_pairs(ax=grid) is grid
    for axis in (axes[0], grid[0, 0]):
        axis.figure.canvas.draw()
    assert "<b>" not in stray._repr_html_()
    with pytest.raises(ValueError, match="must hold 2 axes"):
        stray.plot_trace(ax=grid)
    plt.close("all")


@pytest.mark.parametrize(
    ("target", "start", "options", "message"),
    [
        (lambda x: -np.inf, [1.5], {}, "-inf at the start, theta1 = 1.5"),
        (lambda x: np.log(x) - x, {"rate": 1}, {}, "nan at rate = -"),
        (lambda x: math.log(x[0]) - x[0], [1], {}, "give bounds="),
        (lambda x: np.inf, [2.0], {}, "inf at theta1 = 2"),
        (lambda x: None, [2.0], {}, "nan at theta1 = 2"),
        (lambda x: -(x**2), [1, 2], {}, "returned 2 values for 1 point"),
        (lambda x: -np.sum(x**2), [1, 2], {"vectorized": True}, r"points\[:, j\]"),
        (lambda x: -(x[:, 0] ** 2), [1], {}, "Pass vectorized=True"),
        (lambda x: -(x**2).sum(axis=1), [1, 2], {}, "Pass vectorized=True"),
        (lambda x: -(x[0] ** 2) - x[1] ** 2, [1, 2], {"vectorized": True}, "Pass vectorized=False"),
        (lambda x: x @ np.ones(3), [1, 2], {}, "matmul"),
        (lambda x: 0.0, [1.0], {}, "no finite integral"),
        (lambda x: -((x[0] + x[1]) ** 2), [1, 1], {}, "no finite integral"),
        (lambda x: -np.log(x), [1.0], {"bounds": (0, None)}, "floating point"),
        (normal, [1, np.nan], {}, "missing or infinite"),
        (normal, ["1,5"], {}, "not a number"),
        (normal, [], {}, "must be a point"),
        (normal, [0.0], {"bounds": (0, None)}, "not strictly between"),
        (normal, [1.0], {"bounds": (2, 0)}, "lower one first"),
        (normal, [1, 1, 1], {"bounds": [(0, 2)] * 2}, "each of the 3 parameters"),
        (normal, {"a": 1}, {"bounds": {"b": (0, 2)}}, "key of bounds"),
        (normal, [1, 1], {"names": ["a", "a"]}, "distinct names"),
        (normal, [[1], [2], [3]], {"chains": 4}, "share evenly"),
        (normal, [1], {"max_distance": 2}, "needs plain=True"),
        (normal, [1], {"plain": True, "max_distance": 0}, "above 0"),
        (normal, [1], {"thin": 2.5}, "whole number"),
        (normal, [1], {"iterations": 20, "thin": 10}, "too few"),
        (normal, [1], {"iterations": 10**10}, "Raise thin"),
    ],
)
def test_bad_input_is_named(target, start, options, message):
    with pytest.raises(ValueError, match=message):
        bp.harm(target, start, rng=0, **options)


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_is_for_terminals_and_is_wiped(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    bp.harm(normal, [0.0], rng=0)
    if terminal:
        assert "HARM" in screen.getvalue()
        assert screen.getvalue().endswith("\r" + " " * 60 + "\r")
    else:
        assert screen.getvalue() == ""


def test_a_good_run_imports_no_diagnostics():
    code = (
        "import sys, bpelib as bp\n"
        "bp.harm(lambda x: -(x**2).sum(axis=1), [0, 0], vectorized=True, rng=0)\n"
        "assert not {'arviz_stats', 'scipy.stats', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
