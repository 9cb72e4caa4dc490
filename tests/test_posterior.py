"""What every posterior shares: printing, plotting and comparison."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest

import bpelib as bp

X, Y, PRIOR = np.array([0.2, 1.5, 0.7]), np.array([0.9, 0.05, 0.3]), bp.Gamma(2, 2)


def test_a_fit_loads_no_heavy_package():
    program = """
import sys, bpelib as bp
print(bp.fit_pseudo_exponential([1, 2], [2, 1]), bp.fit_chris_jerry([1, 2]))
print(bp.fit_weibull([1, 2]), bp.fit_poisson([1, 2, 3]), bp.fit_markov([0, 1, 1, 0] * 9))
heavy = {"matplotlib", "seaborn", "scipy.stats", "scipy.optimize", "arviz", "arviz_stats"}
sys.exit(", ".join(heavy & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_small_values_print_with_significant_digits():
    post = bp.fit_pseudo_exponential([3e9], [1], model="II")
    assert "3.33333e-10" in repr(post)
    assert "3.33333e-10" in post._repr_html_()


def test_a_fit_keeps_its_own_copy_of_the_data():
    x = X.copy()
    post = bp.fit_pseudo_exponential(x, Y, model="I", prior=PRIOR)
    before = post.log_evidence
    x *= 2
    assert post.log_evidence == before


def test_compare_gives_odds_whatever_the_order_of_the_rows():
    one = bp.fit_pseudo_exponential(X, Y, model="I", prior=PRIOR)
    two = bp.fit_pseudo_exponential(X[::-1], Y[::-1], model="II", prior=PRIOR)
    table, odds = bp.compare({"I": one, "II": two}), np.exp(two.log_evidence - one.log_evidence)
    assert table.bayes_factor.tolist() == pytest.approx([1, odds])
    assert table.probability.tolist() == pytest.approx([1 / (1 + odds), odds / (1 + odds)])


@pytest.mark.parametrize("other", [(X * 1000, Y), (X[1:], Y[1:]), (X, Y[::-1])])
def test_compare_refuses_different_observations(other):
    pairs = {"first": (X, Y), "second": other}
    fits = {name: bp.fit_pseudo_exponential(*data, prior=PRIOR) for name, data in pairs.items()}
    with pytest.raises(ValueError, match="different observations"):
        bp.compare(fits)


def test_a_plot_draws_each_density_on_the_axes_given():
    post = bp.fit_pseudo_exponential(X, Y, prior=PRIOR)
    figure, axes = plt.subplots(3)
    assert post.plot(ax=axes) is axes
    for ax, name in zip(axes, post.names, strict=True):
        x, density = ax.lines[0].get_data()
        assert np.trapezoid(density, x) == pytest.approx(1, abs=0.005)
        assert np.trapezoid(x * density, x) == pytest.approx(post[name].mean(), rel=0.01)
    plt.close(figure)


def test_plots_and_intervals_cope_with_a_spike_at_zero():
    post = bp.fit_pseudo_exponential(X, Y, prior=bp.Gamma(0.001, 0.001))
    lower, upper = post["theta2"].hdi()
    assert (lower, post["theta2"].cdf(upper)) == pytest.approx((0, 0.95))
    assert all(np.isfinite(ax.lines[0].get_ydata()).all() for ax in post.plot())
    assert np.isfinite(bp.Gamma(0.001, 0.001).law().plot().lines[0].get_ydata()).all()
    plt.close("all")


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_the_prior_that_the_evidence_error_shows_works_in_any_unit(unit):
    t = bp.datasets.kevlar().fatigue_life * unit
    default = bp.fit_weibull(t)
    with pytest.raises(ValueError, match="needs a proper prior") as error:
        _ = default.log_evidence
    shown = eval(str(error.value).split("prior=")[1].rstrip("."), {"bp": bp})
    refit = bp.fit_weibull(t, prior=shown)
    assert np.isfinite(refit.log_evidence)
    assert refit["shape"].median() == pytest.approx(default["shape"].median(), rel=0.1)


@pytest.mark.parametrize("event", [[1, 1, 0], [0, 0, 0]])
def test_a_very_heavy_tail_does_not_hide_the_bulk(event):
    scale = bp.fit_weibull([1, 2, 3], event=event, prior={"rate": bp.Gamma(1, 1)})["scale"]
    x = scale.plot().lines[0].get_xdata()
    assert scale.median() < x.max() < 50 * scale.median()
    plt.close("all")
