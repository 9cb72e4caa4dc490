"""The posteriors that the peers sample. Each log density is written once, for any array library."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DATA = Path(__file__).resolve().parents[1] / "data"


@dataclass(frozen=True)
class Problem:
    """``log_density(log, *theta)`` takes its library's ``log``; the data lie on the last axis."""

    data: tuple
    log_density: Callable
    start: list[float]
    fit: Callable  # Takes the bpelib module, so that a peer's process need not import it.


def read(file, *columns):
    with open(DATA / file, encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    return [np.array([float(row[column]) for row in rows]) for column in columns]


def simulated_pairs(n):
    """Simulate pairs on the scale of the Factbook's."""
    rng = np.random.default_rng(n)
    x = rng.exponential(1 / 0.045, n)
    return x, rng.exponential(1 / (0.015 + 0.0037 * x))


def full_model(n):
    """The full model under Gamma(2, 2) priors, with every sum that can be taken done in advance."""
    x, y = simulated_pairs(n)
    rate1, rate2, rate3 = 2 + x.sum(), 2 + y.sum(), 2 + x @ y

    def log_density(log, theta1, theta2, theta3):
        product = log(theta2[..., None] + theta3[..., None] * x).sum(axis=-1)
        powers = (n + 1) * log(theta1) + log(theta2) + log(theta3)
        return product + powers - rate1 * theta1 - rate2 * theta2 - rate3 * theta3

    def fit(bp):
        return bp.fit_pseudo_exponential(x, y, prior=bp.Gamma(2, 2))

    return Problem((x, y), log_density, [n / rate1, n / rate2 / 2, n / rate3 / 2], fit)


def sub_model(n):
    """Sub-model I under PseudoGamma(3, 3, 2, 1, 5)."""
    x, y = simulated_pairs(n)
    sum_x, total = x.sum(), (1 + x) @ y

    def log_density(log, theta1, theta3):
        powers = (n + 2) * (log(theta1) + log(theta3)) + 3 * log(1 + 5 * theta3)
        return powers - (sum_x + 1 + 5 * theta3) * theta1 - (total + 2) * theta3

    def fit(bp):
        return bp.fit_pseudo_exponential(x, y, model="I", prior=bp.PseudoGamma(3, 3, 2, 1, 5))

    return Problem((x, y), log_density, [n / sum_x, n / total], fit)


def kevlar():
    """The Chris-Jerry law on the Kevlar data, under Gamma(2, 1)."""
    (t,) = read("kevlar.csv", "fatigue_life")
    n, squares, rate = t.size, t**2, 1 + t.sum()

    def log_density(log, theta):
        product = log(1 + theta[..., None] * squares).sum(axis=-1)
        return product + (2 * n + 1) * log(theta) - n * log(theta + 2) - rate * theta

    return Problem((t,), log_density, [1.0], lambda bp: bp.fit_chris_jerry(t, prior=bp.Gamma(2, 1)))
