"""Every public call on Markov chains, for wide.py. The input is simulated."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import bpelib as bp

DAYS = 5000
CUTS = [20, 35]


def readings(days):
    """Return dated readings that have a short memory and, before the last week, some gaps."""
    rng = np.random.default_rng(0)
    values = np.convolve(rng.exponential(8, days + 2), np.ones(3), mode="valid")
    values[:-7][rng.random(days - 7) < 0.02] = np.nan
    return pd.Series(values, pd.date_range("1900-01-01", periods=days))


def states(days):
    return bp.classify(readings(days), CUTS)


def symbols(size, classes=5):
    return np.random.default_rng(0).integers(classes, size=size)


def fitted(days=DAYS, **options):
    return bp.fit_markov(states(days), **options)


def seasonal(size):
    return fitted(by="season"), size


def drawn(ax):
    ax.figure.canvas.draw()
    plt.close(ax.figure)


def case(name, usual_size, build, call):
    """Return a case that times ``call`` on what ``build`` makes from a size."""

    def prepare(size):
        built = build(size)
        return lambda: call(*built) if isinstance(built, tuple) else call(built)

    return name, usual_size, prepare


CASES = [
    case("classify, Series", DAYS, readings, lambda x: bp.classify(x, CUTS)),
    case("classify, array", DAYS, lambda n: readings(n).to_numpy(), lambda x: bp.classify(x, CUTS)),
    case("fit_markov, Series", DAYS, states, bp.fit_markov),
    case("fit_markov, list of text", DAYS, lambda n: states(n).tolist(), bp.fit_markov),
    case("fit_markov, by month", DAYS, states, lambda x: bp.fit_markov(x, by="month")),
    case("fit_markov, own labels", DAYS, states, lambda x: bp.fit_markov(x, by=x.index.year % 2)),
    case("fit_markov, sequences", 100, lambda n: list(symbols((n, 50))), bp.fit_markov),
    case("fit_markov, orders 0-10", 10**6, symbols, lambda x: bp.fit_markov(x, max_order=10)),
    case("fit_markov, orders 0-30", 1000, symbols, lambda x: bp.fit_markov(x, max_order=30)),
    case("Markov repr", DAYS, fitted, repr),
    case("transitions", DAYS, fitted, lambda post: post.transitions(post.max_order)),
    case("transition_matrix", DAYS, fitted, lambda post: post.transition_matrix(post.max_order)),
    case("predict", DAYS, lambda n: (fitted(), states(n)), lambda p, x: p.predict(x, average=True)),
    case("forecast, steps", 30, seasonal, lambda post, steps: post.forecast(steps)),
    case("simulate, steps", 365, seasonal, lambda post, steps: post.simulate(steps, rng=0)),
    case("simulate, years", 1000, seasonal, lambda post, size: post.simulate(365, size, rng=0)),
    case("long_run, draws", 2000, lambda n: (fitted(), n), lambda p, n: p.long_run(size=n, rng=0)),
    case("long_run by season, draws", 2000, seasonal, lambda p, n: p.long_run(size=n, rng=0)),
    case("Markov plot", DAYS, fitted, lambda post: drawn(post.plot())),
    case("plot_transitions", DAYS, fitted, lambda post: drawn(post.plot_transitions(1))),
    case("plot_forecast, steps", 10, seasonal, lambda p, steps: drawn(p.plot_forecast(steps))),
]
