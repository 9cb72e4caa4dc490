"""The public calls of the Poisson models, on simulated counts, for `wide.py` to time."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import bpelib as bp


def monthly(size):
    """Return a table of counts with unequal exposures, whose rate falls by a third half-way."""
    rng = np.random.default_rng(size)
    exposure = rng.uniform(0.3, 1, size)
    rate = np.where(np.arange(size) < size / 2, 6, 4)
    months = pd.period_range("1700-01", periods=size, freq="M")
    return pd.DataFrame({"counts": rng.poisson(rate * exposure), "exposure": exposure}, months)


def on_counts(call):
    def prepare(size):
        table = monthly(size)
        return lambda: call(table)

    return prepare


def on_rate(call, model):
    return on_counts(lambda table: call(bp.fit_poisson(table, model=model)))


def on_changes(call):
    return on_counts(lambda table: call(bp.fit_change_points(table)))


def counting(size):
    days = pd.date_range("1800-01-01", periods=size)
    readings = pd.Series(np.random.default_rng(size).gamma(6, 5, size), days)
    return lambda: bp.count_exceedances(readings, 50)


def from_an_array(table):
    return bp.fit_change_points(table["counts"].to_numpy())


def ratio_at_the_middle(table):
    return bp.fit_change_points(table).ratio(table.index[len(table) // 2]).interval()


def drawn(axes):
    figure = np.ravel(axes)[0].figure
    figure.canvas.draw()
    plt.close(figure)


RATE_CALLS = {
    "fit and summary": lambda post: post.summary(),
    "rate curve": lambda post: post.rate_curve(),
    "forecast interval": lambda post: post.predictive(12).interval(),
    "forecast on 1,000 counts": lambda post: post.predictive(12).pmf(np.arange(1000)),
    "10,000 draws": lambda post: post.sample(10_000, rng=0),
    "HARM": lambda post: post.harm(rng=0),
}
CASES = [
    ("count_exceedances", 10_000, counting),
    *(
        (f"Poisson, {model}: {name}", 500, on_rate(call, model))
        for model in ("constant", "weibull", "log-linear")
        for name, call in RATE_CALLS.items()
    ),
    ("Poisson, weibull: MLE", 500, on_rate(lambda post: post.mle, "weibull")),
    ("Poisson, weibull: plot", 500, on_rate(lambda post: drawn(post.plot_rate()), "weibull")),
    ("change points: fit to an array", 500, on_counts(from_an_array)),
    ("change points: locations", 500, on_changes(lambda post: post.locations())),
    ("change points: rate curve", 500, on_changes(lambda post: post.rate_curve())),
    ("change points: ratio", 500, on_changes(lambda post: post.ratio().interval())),
    ("change points: ratio at a date", 120, on_counts(ratio_at_the_middle)),
    ("change points: plot", 500, on_changes(lambda post: drawn(post.plot()))),
]
