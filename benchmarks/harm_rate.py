"""Effective samples per second of `post.harm()` on the full model, warm-up included.

Run it as `python benchmarks/harm_rate.py`. Each figure is a median over seeds, in CPU time,
and counts the parameter with the smallest effective sample size.
"""

import time

import numpy as np

import bpelib as bp


def measure(post, seeds=11):
    """Return the median seconds, ESS, and ESS per second of a default run."""
    rows = []
    for seed in range(seeds):
        began = time.process_time()
        run = post.harm(rng=seed)
        seconds = time.process_time() - began
        ess = run.summary().ess.min()
        rows.append([seconds, ess, ess / seconds])
    return np.median(rows, axis=0)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for n in [225, 10_000, 1_000_000]:
        x = rng.exponential(1 / 0.045, n)  # simulated on the Factbook's scale
        y = rng.exponential(1 / (0.015 + 0.0037 * x))
        seconds, ess, rate = measure(bp.fit_pseudo_exponential(x, y))
        print(f"n = {n:>9,}: {seconds:.3f} s, ESS {ess:,.0f}, {rate:,.0f} a second")
