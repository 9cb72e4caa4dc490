"""Simulation-based calibration: over the prior, the truth's posterior rank must be uniform."""

import numpy as np
import pytest
from scipy import stats

import bpelib as bp

GAMMA, PSEUDO_GAMMA = bp.Gamma(2, 2), bp.PseudoGamma(3, 3, 2, 1, 5)
THRESHOLD = 0.001


def simulate(model, dependent, rng):
    """Draw parameters from the prior and five pairs from the model, using NumPy alone."""
    theta1, theta2, theta3 = rng.gamma(2, 1 / 2, size=3)
    if dependent:
        theta3 = rng.gamma(3, 1 / 2)
        theta1 = rng.gamma(3, 1 / (1 + 5 * theta3))
    theta2 = {"full": theta2, "I": theta3, "II": 0}[model]
    x = rng.exponential(1 / theta1, size=5)
    y = rng.exponential(1 / (theta2 + theta3 * x))
    return {"theta1": theta1, "theta2": theta2, "theta3": theta3}, x, y


def smallest_p_value(model, dependent, fit, replications=200):
    rng, ranks = np.random.default_rng(2), []
    for _ in range(replications):
        truth, x, y = simulate(model, dependent, rng)
        post = fit(x[1:], y[1:])
        # The product's rank among joint draws tests the dependence, which marginals cannot.
        product = np.prod([truth[name] for name in post.names])
        below = (post.sample(49, rng=rng).prod(axis=1) < product).sum()
        ranks.append(
            [post[name].cdf(truth[name]) for name in post.names]
            + [post.predictive_x().cdf(x[0]), post.predictive_y(x[0]).cdf(y[0])]
            + [(below + rng.random()) / 50]
        )
    return stats.kstest(ranks, "uniform").pvalue.min()


@pytest.mark.parametrize("dependent", [False, True])
@pytest.mark.parametrize("model", ["I", "II", "full"])
def test_the_posterior_is_calibrated(model, dependent):
    prior = PSEUDO_GAMMA if dependent else GAMMA
    if dependent and model == "full":
        prior = {("theta1", "theta3"): PSEUDO_GAMMA, "theta2": GAMMA}

    def fit(x, y):
        return bp.fit_pseudo_exponential(x, y, model=model, prior=prior)

    assert smallest_p_value(model, dependent, fit) > THRESHOLD


def test_calibration_rejects_a_posterior_that_is_wrong_on_purpose():
    def fit_with_one_too_many(x, y):
        return bp.fit_pseudo_exponential(x, y, prior=bp.Gamma(GAMMA.shape + 1, GAMMA.rate))

    assert smallest_p_value("full", False, fit_with_one_too_many) < THRESHOLD
