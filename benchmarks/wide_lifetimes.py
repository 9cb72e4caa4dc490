"""The lifetime models, fit_scalar, HARM and the simulation study. See wide.py."""

import numpy as np
import pandas as pd

import bpelib as bp

FITS = {"Chris-Jerry": bp.fit_chris_jerry, "Weibull": bp.fit_weibull}
AGES = np.linspace(0.005, 5, 1000)
USES = {
    "printed result": repr,
    "evidence and MLE": lambda post: (post.log_evidence, post.mle),
    "B10 interval": lambda post: post.life_quantile(0.1).interval(),
    "B10 HDI": lambda post: post.life_quantile(0.1).hdi(),
    "mean life, median": lambda post: post.mean_life().median(),
    "R(t), summary row": lambda post: post.reliability(1).describe(),
    "R(t), LINEX estimate": lambda post: post.reliability(1).estimate(bp.losses.Linex(2)),
    "hazard, summary row": lambda post: post.hazard(1).describe(),
    "reliability band, 1,000 ages": lambda post: post.reliability_band(AGES),
    "hazard band, 1,000 ages": lambda post: post.hazard_band(AGES),
    "predictive sf, 1,000 ages": lambda post: post.predictive().sf(AGES),
    "10,000 draws": lambda post: post.sample(10_000, rng=1),
    "HARM": lambda post: post.harm(rng=1),
    "plot": lambda post: post.plot(),
    "plot of reliability": lambda post: post.plot_reliability(),
    "plot of R(t)": lambda post: post.reliability(1).plot(),
}
RUN_USES = {
    "summary": lambda run: run.summary(),
    "trace plot": lambda run: run.plot_trace(),
    "pair plot": lambda run: run.plot_pairs(),
}
PSEUDO_GAMMA = {"pseudo-gamma": bp.PseudoGamma(3, 3, 2, 1, 5)}


def simulated_lives(n):
    rng = np.random.default_rng(n)
    life, stop = 2 * rng.weibull(1.5, n), rng.uniform(1, 5, n)
    return np.minimum(life, stop), life < stop


def fitted(fit, use, column=np.asarray):
    def prepare(n):
        t, event = map(column, simulated_lives(n))
        return lambda: use(fit(t, event=event, prior=bp.Gamma(2, 1)))

    return prepare


def known_law(method):
    def prepare(n):
        points = np.linspace(0.001, 0.999, n)
        return lambda: getattr(bp.ChrisJerry(1.2), method)(points)

    return prepare


def own_law(n):
    t, _ = simulated_lives(n)

    def lindley(theta):
        return np.sum(2 * np.log(theta) - np.log1p(theta) + np.log1p(t) - theta * t)

    return lambda: bp.fit_scalar(lindley, prior=bp.Gamma(2, 1)).summary()


def normal(points):
    return -np.sum(points**2, axis=-1) / 2


def sampled(vectorized):
    return lambda d: lambda: bp.harm(normal, np.zeros(d), vectorized=vectorized, rng=1)


def finished_run(use):
    def prepare(length):
        draws = np.random.default_rng(1).normal(size=(128, length, 3))
        return lambda: use(bp.sampling.HarmRun(draws, ("a", "b", "c"), 0.3, 1))

    return prepare


def study(model, priors=None):
    truth = bp.PseudoExponential(2, 3, 3)
    return lambda count: (
        lambda: bp.simulation_study(
            truth, 50, model=model, priors=priors, replications=count, rng=1
        )
    )


CASES = [
    *(
        (f"{name}: {label}", 100, fitted(fit, use))
        for name, fit in FITS.items()
        for label, use in USES.items()
    ),
    *(
        (f"{name}: from Series", 100_000, fitted(fit, repr, pd.Series))
        for name, fit in FITS.items()
    ),
    *((f"ChrisJerry.{method}", 10_000, known_law(method)) for method in ("sf", "hazard", "ppf")),
    ("fit_scalar and summary", 1000, own_law),
    ("harm, vectorised, by dimension", 2, sampled(True)),
    ("harm, one point a call, by dimension", 1, sampled(False)),
    *((f"HARM {label}, by length", 250, finished_run(use)) for label, use in RUN_USES.items()),
    ("study, sub-model, by replications", 10_000, study("I", PSEUDO_GAMMA)),
    ("study, full model, by replications", 200, study("full")),
]
