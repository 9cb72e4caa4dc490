"""How the pseudo-exponential fits behave over many data sets simulated from a known truth.

Every number comes from the fits themselves. A sub-model's fit sees the data only through Σx and T,
which are independent Gamma(n, θ1) and Gamma(n, θ3) variables, so we draw those and skip the pairs.
Its estimates are smooth in (log Σx, log T), so a few dozen fits give all the others by
interpolation, to about eight digits. The full model needs each x, and is fitted to each data set.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from bpelib import inputs
from bpelib.inputs import Array, Seed
from bpelib.models.pseudo_exponential import PseudoExponential, PseudoExponentialPosterior
from bpelib.models.pseudo_exponential.pairs import MODELS, Pairs
from bpelib.numerics.interpolate import interpolate
from bpelib.priors import Gamma, Prior
from bpelib.sampling.progress import Progress

__all__ = ["simulation_study"]

Statistic: TypeAlias = Callable[[Pairs], Array]  # One data set -> a row for each parameter.
Repeat: TypeAlias = Callable[[Statistic], Array]  # Applies a statistic to every data set.


def simulation_study(
    truth: PseudoExponential,
    sizes: ArrayLike,
    *,
    model: str = "full",
    priors: Mapping[str, Prior] | None = None,
    replications: int | None = None,
    level: float = 0.95,
    rng: Seed = None,
) -> pd.DataFrame:
    """Return the bias, RMSE, coverage and interval width of each prior's estimates and the MLE's.

    A prior's estimate is the posterior mean, with the equal-tailed interval. The MLE's interval is
    Wald's, from the observed information. All of them are given the same data sets.

    Parameters
    ----------
    truth
        The law from which the data are simulated. It must belong to the model.
    sizes
        The number of pairs in a data set: one number, or several.
    model
        ``"full"``, ``"I"`` or ``"II"``, as in `fit_pseudo_exponential`.
    priors
        A dict from a label to a prior of `fit_pseudo_exponential`; by default, its default prior.
    replications
        The number of data sets of each size: by default 10,000, but 200 for the full model.
    level
        The probability that each interval claims to hold.
    rng : int or Generator, optional

    Returns
    -------
    DataFrame
        One row for each ``n``, ``estimator`` and ``parameter``, with its ``truth``, ``bias``,
        ``rmse``, ``coverage`` and mean ``width``. The columns ending in ``_mcse`` are their Monte
        Carlo standard errors. With fewer than 5 pairs, the MLE and priors with a zero rate give
        estimates so heavy-tailed that some of these are infinite, and are shown as ``inf``.

    Examples
    --------
    >>> truth, priors = bp.PseudoExponential(2, 0, 5), {"mine": bp.Gamma(4, 2)}
    >>> study = bp.simulation_study(truth, 20, model="II", priors=priors, rng=1)
    >>> study[["estimator", "parameter", "bias", "rmse", "coverage"]].round(2)
      estimator parameter  bias  rmse  coverage
    0      mine    theta1  0.08  0.40      0.97
    1      mine    theta3 -0.90  1.09      0.85
    2       MLE    theta1  0.11  0.51      0.95
    3       MLE    theta3  0.28  1.27      0.95
    """
    model = inputs.choice("model", model, MODELS)
    parameters, labelled = _parameters(truth, model), _labelled(priors)
    if replications is None:
        replications = 200 if model == "full" else 10_000
    replications = inputs.whole("replications", replications, at_least=2)
    tail, generator = inputs.tail_probability(level), np.random.default_rng(rng)
    counts = _counts(sizes, model)
    unbounded = {label: _unbounded(model, prior) for label, prior in labelled.items()}
    unbounded["MLE"] = set(parameters)

    rows = []
    with Progress() as progress:
        for n in counts:
            repeat = _simulate(truth, model, n, replications, generator, progress)
            for label in unbounded:
                progress.label = f"n = {n:,}, {label}"
                if label == "MLE":
                    results = _wald(repeat(partial(_mle_and_error, model)), tail)
                else:
                    results = repeat(partial(_mean_and_interval, model, labelled[label], level))
                for j, (name, value) in enumerate(parameters.items()):
                    power = n if name in unbounded[label] else math.inf
                    scores = _scores(value, results[:, j], power)
                    rows.append({"n": n, "estimator": label, "parameter": name, **scores})
    return pd.DataFrame(rows)


def _parameters(truth: PseudoExponential, model: str) -> dict[str, float]:
    """Return the true values of the model's parameters."""
    if not isinstance(truth, PseudoExponential):
        raise ValueError(
            f"truth must be bp.PseudoExponential(theta1, theta2, theta3), not {truth!r}."
        )
    values = asdict(truth)
    if model != "full" and values.pop("theta2") != (truth.theta3 if model == "I" else 0):
        raise ValueError(
            f"Sub-model {model} has theta2 = {'theta3' if model == 'I' else 0}, but truth is "
            f'{truth!r}, so its theta3 has no true value. Change truth, or use model="full".'
        )
    return values


def _labelled(priors: Any) -> Mapping[str, Prior]:
    if priors is None:
        return {"default prior": None}
    reserved = {"MLE", "theta1", "theta2", "theta3", ("theta1", "theta3")}
    if not isinstance(priors, Mapping) or reserved & set(priors):
        raise ValueError(
            'priors must be a dict from labels to priors, as in {"mine": bp.Gamma(2, 2)}, and no '
            f'label may be "MLE" or the name of a parameter. It is {priors!r}.'
        )
    return priors


def _counts(sizes: Any, model: str) -> list[int]:
    least = 2 if model == "full" else 1  # One pair cannot tell θ2 from θ3.
    column = inputs.column("sizes", sizes if np.ndim(sizes) else [sizes])
    return list(dict.fromkeys(inputs.whole("Each of sizes", n, at_least=least) for n in column))


def _unbounded(model: str, prior: Prior) -> set[str]:
    """Check a prior before any work, and name the parameters on whose size it puts no brake."""
    fit = PseudoExponentialPosterior(Pairs.checked([1, 2], [2, 1], model), model, prior)
    return {name for name, one in fit.prior.items() if isinstance(one, Gamma) and one.rate == 0}


def _simulate(
    truth: PseudoExponential,
    model: str,
    n: int,
    replications: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Repeat:
    """Simulate the data sets, and return a function that applies a statistic to each of them."""
    if model == "full":
        seeds = rng.integers(2**63, size=replications)  # Drawing again saves storing the pairs.

        def on_pairs(statistic: Statistic) -> Array:
            results = []
            for done, seed in enumerate(seeds):
                progress.report(done, replications)
                x, y = truth.rvs(n, rng=seed).T
                results.append(statistic(Pairs.checked(x, y, model)))
            return np.array(results)

        return on_pairs

    log_sums = np.log(rng.standard_gamma(n, (replications, 2)) / [truth.theta1, truth.theta3])

    def on_sums(statistic: Statistic) -> Array:
        def in_logs(point: Array) -> Array:
            sum_x, total = np.exp(point).tolist()
            return np.log(statistic(Pairs(n, sum_x, 0.0, total))).ravel()

        return np.exp(interpolate(in_logs, log_sums)).reshape(replications, 2, -1)

    return on_sums


def _mean_and_interval(model: str, prior: Prior, level: float, pairs: Pairs) -> Array:
    fit = PseudoExponentialPosterior(pairs, model, prior)
    return np.array([[fit[name].mean(), *fit[name].interval(level)] for name in fit.names])


def _mle_and_error(model: str, pairs: Pairs) -> Array:
    """Return the MLE, and standard errors from the curvature of the log-likelihood there."""
    mle = np.array(list(pairs.mle(model).values()))
    errors = mle / math.sqrt(pairs.n)
    if model == "full":
        slopes = np.array([np.ones(pairs.n), pairs.x]) / (mle[1] + mle[2] * pairs.x)
        errors[1:] = np.sqrt(np.diag(np.linalg.inv(slopes @ slopes.T)))
    return np.column_stack([mle, errors])


def _wald(results: Array, tail: float) -> Array:
    """Turn estimates and standard errors into estimates and intervals, cut off at zero."""
    return np.maximum(results[..., :1] + results[..., 1:] * ndtri([0.5, tail, 1 - tail]), 0)


def _scores(truth: float, results: Array, power: float) -> dict[str, float]:
    """Average over the data sets, given that the estimate has moments only below ``power``."""
    estimate, lower, upper = results.T

    def average(values: np.ndarray, order: int) -> tuple[float, float]:
        mean = values.mean() if order < power else math.inf
        spread = values.std(ddof=1) if 2 * order < power else math.inf
        return float(mean), float(spread) / math.sqrt(values.size)

    mse, mse_error = average((estimate - truth) ** 2, 2)
    rmse = math.sqrt(mse)
    averages = {
        "bias": average(estimate - truth, 1),
        "rmse": (rmse, mse_error / (2 * rmse) if 0 < rmse < math.inf else mse_error),
        "coverage": average((lower <= truth) & (truth <= upper), 0),
        "width": average(upper - lower, 1),
    }
    scores = {"truth": truth}
    for name, (value, error) in averages.items():
        scores |= {name: value, f"{name}_mcse": error}
    return scores
