"""The speed targets: bpelib and its peers take turns in one run, and medians are compared."""

import platform
import subprocess
import sys
import time
from functools import partial
from importlib.metadata import version

import numpy as np
import pandas as pd
import peers
import problems
from arviz_stats.base import array_stats

import bpelib as bp

ROUNDS = 7


def take_turns(calls, rounds=ROUNDS):
    """Return each call's median seconds and its results, after one untimed turn to warm up.

    A quick call is repeated for a fifth of a second in each turn.
    """
    seconds, results = {name: [] for name in calls}, {name: [] for name in calls}
    for turn in range(rounds + 1):
        for name, call in calls.items():
            laps = []
            while sum(laps) < 0.2:
                start = time.perf_counter()
                result = call(turn)
                laps.append(time.perf_counter() - start)
            if turn:
                seconds[name].append(np.median(laps))
                results[name].append(result)
    return pd.Series({name: np.median(laps) for name, laps in seconds.items()}), results


def judge(seconds, runs, exact):
    """Return the time, the slowest parameter's ESS a second, and the means' error in sds."""
    ess = np.median([array_stats.ess(draws, chain_axis=0, draw_axis=1).min() for draws in runs])
    means = np.array([draws.mean(axis=(0, 1)) for draws in runs])
    errors = (means - exact["mean"].to_numpy()) / exact["sd"].to_numpy()
    return {"seconds": seconds, "ESS/s": ess / seconds, "error": np.sqrt(np.mean(errors**2))}


def race(title, problem, **extra_calls):
    """Time the exact answer, our sampler, our exact draws and every peer on one posterior."""
    samplers = {name: peer(problem) for name, peer in peers.SAMPLERS.items()}
    samplers["HARM"] = lambda seed: problem.fit(bp).harm(rng=seed).draws
    samplers["sample"] = lambda seed: problem.fit(bp).sample(200_000, rng=seed)
    others = {"exact": lambda _: problem.fit(bp).summary(), **extra_calls}
    seconds, results = take_turns({**others, **samplers})
    exact = results["exact"][0]
    results["sample"] = [draws.to_numpy().reshape(4, 50_000, -1) for draws in results["sample"]]
    rows = {name: {"seconds": seconds[name]} for name in others}
    rows |= {name: judge(seconds[name], results[name], exact) for name in samplers}
    if len(problem.start) == 3 and peers.laplaces_demon_available():
        runs, laps = zip(*(peers.laplaces_demon(problem, seed) for seed in range(3)), strict=True)
        rows["LaplacesDemon"] = judge(np.median(laps), runs, exact)
    return show(title, pd.DataFrame(rows).T)


def show(title, table):
    print(f"\n{title}\n{table.to_string(float_format='{:.3g}'.format, na_rep='')}", flush=True)
    return table


def posterior_ratios():
    cases = [
        ("Kevlar", problems.kevlar(), 20, None),
        ("full model, n = 225", problems.full_model(225), 20, 5),
        ("full model, n = 10,000", problems.full_model(10_000), 100, 30),
    ]
    for title, problem, fit_target, harm_target in cases:
        table = race(title, problem)
        theirs = table.loc[list(peers.SAMPLERS)]
        yield f"Fit and summary, {title}", theirs.seconds.min() / table.seconds["exact"], fit_target
        if harm_target:
            rate = table["ESS/s"]
            yield f"HARM, {title}", rate["HARM"] / theirs["ESS/s"].max(), harm_target
            if "LaplacesDemon" in rate:
                yield f"HARM against R's, {title}", rate["HARM"] / rate["LaplacesDemon"], 200
            draws_a_second = 200_000 / table.seconds["sample"]
            yield f"Exact draws, {title}", draws_a_second / theirs["ESS/s"].max(), 50


def study_ratio():
    truth, prior = bp.PseudoExponential(0.045, 0.004, 0.004), bp.PseudoGamma(3, 3, 2, 1, 5)

    def study(seed):
        options = {"model": "I", "priors": {"pseudo-gamma": prior}, "replications": 10_000}
        return bp.simulation_study(truth, [100], rng=seed, **options)

    table = race(
        "sub-model I, n = 100 (study: 10,000 posteriors)", problems.sub_model(100), study=study
    )
    fastest = table.seconds[list(peers.SAMPLERS)].min()
    yield "Simulation study, per posterior", fastest / (table.seconds["study"] / 10_000), 500


def new_process_ratios():
    def start(name, _):
        subprocess.run([sys.executable, peers.__file__, name], check=True, capture_output=True)

    names = ["bpelib", "NumPyro", "nutpie", "emcee"]
    seconds = show("a new process", take_turns({n: partial(start, n) for n in names}, 5)[0])
    for name, target in [("NumPyro", 5), ("nutpie", 5), ("emcee", 1)]:
        yield f"New process, against {name}", seconds[name] / seconds["bpelib"], target


def order_ratios():
    """Simulate a million symbols whose next state leans on the one two steps back."""
    steps = np.random.default_rng(1).choice(3, size=(500_000, 2), p=[0.6, 0.3, 0.1])
    integers = (steps.cumsum(axis=0) % 3).ravel()
    words = np.array(["low", "moderate", "high"])[integers].tolist()
    for kind, ours, theirs in [("integer", integers, integers.tolist()), ("text", words, words)]:
        calls = {
            "bpelib": lambda _, labels=ours: bp.fit_markov(labels, max_order=6).order,
            "pathpy2": lambda _, labels=theirs: peers.pathpy_order(labels, 6),
        }
        seconds, orders = take_turns(calls, 3)
        table = pd.DataFrame({"seconds": seconds, "order": {n: o[0] for n, o in orders.items()}})
        show(f"order selection, {kind} labels (the true order is 2)", table)
        yield f"Order selection, {kind} labels", seconds["pathpy2"] / seconds["bpelib"], 100


if __name__ == "__main__":
    packages = ["numpy", "scipy", "pandas", "numpyro", "jax", "nutpie", "emcee", "pathpy2"]
    print(f"Python {platform.python_version()} on {platform.machine()}")
    print(", ".join(f"{name} {version(name)}" for name in packages))
    if not peers.laplaces_demon_available():
        print("LaplacesDemon is left out: no Rscript with that package is on the PATH.")
    ratios = [*posterior_ratios(), *study_ratio(), *new_process_ratios(), *order_ratios()]
    print()
    for work, ratio, target in ratios:
        verdict = "met" if ratio >= target else "MISSED"
        print(f"{work:45} {ratio:8.1f}x   target {target:3}x   {verdict}")
