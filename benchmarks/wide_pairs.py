"""The pseudo-exponential calls, and what every law can do. See wide.py."""

import numpy as np
import pandas as pd
from problems import simulated_pairs

import bpelib as bp

PSEUDO_GAMMA = bp.PseudoGamma(3, 3, 2, 1, 5)
FITS = {
    "sub-model": {"model": "I", "prior": bp.Gamma(2, 2)},
    "sub-model, pseudo-gamma": {"model": "I", "prior": PSEUDO_GAMMA},
    "full": {"prior": bp.Gamma(2, 2)},
    "full, pseudo-gamma": {"prior": {("theta1", "theta3"): PSEUDO_GAMMA, "theta2": bp.Gamma(2, 2)}},
}
GRID, LEVELS = np.linspace(0, 100, 1000), np.linspace(0.001, 0.999, 1000)
USES = {
    "summary": lambda post: post.summary(),
    "evidence and MLE": lambda post: (post.log_evidence, post.mle),
    "HDI": lambda post: post["theta3"].hdi(),
    "1,000 quantiles": lambda post: post["theta3"].ppf(LEVELS),
    "predictive pdf, 1,000 points": lambda post: post.predictive_y(10).pdf(GRID),
    "predictive cdf, 1,000 points": lambda post: post.predictive_x().cdf(GRID),
    "10,000 draws": lambda post: post.sample(10_000, rng=1),
    "plot": lambda post: post.plot(),
}
LOSSES = [
    bp.losses.Squared(),
    bp.losses.Absolute(),
    bp.losses.Power(1.5),
    bp.losses.Linex(-300),
    bp.losses.Entropy(1),
    bp.losses.Precautionary(),
]


def fitted(options, use, column=np.asarray):
    def prepare(n):
        x, y = map(column, simulated_pairs(n))
        return lambda: use(bp.fit_pseudo_exponential(x, y, **options))

    return prepare


def estimate(loss):
    return fitted(FITS["full"], lambda post: post["theta3"].estimate(loss))


CASES = [
    *(
        (f"{model}: {name}", 500, fitted(options, use))
        for model, options in FITS.items()
        for name, use in USES.items()
    ),
    ("full: summary, from Series", 500, fitted(FITS["full"], USES["summary"], pd.Series)),
    ("full: summary, large", 100_000, fitted(FITS["full"], USES["summary"])),
    *((f"full: {loss!r}", 500, estimate(loss)) for loss in LOSSES),
    (
        "full: a loss of one's own",
        500,
        estimate(lambda d, theta: np.maximum(d - theta, 9 * (theta - d))),
    ),
]
