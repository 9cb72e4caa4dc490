"""Time every public call at a tenth of its usual size, at that size, and at ten times it.

Each wide_*.py beside this file lists CASES of (name, usual size, prepare), where prepare(size)
simulates the input and returns the call to time.
"""

import importlib
import time
import tracemalloc
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

plt.switch_backend("Agg")


def seconds(call):
    laps = []
    while sum(laps) < 0.2:
        start = time.perf_counter()
        call()
        laps.append(time.perf_counter() - start)
        plt.close("all")
    return np.median(laps)


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    print(
        f"{'':52}{'usual size':>11}{'ms, tenth':>11}{'usual':>9}{'tenfold':>9}{'MB, tenfold':>13}"
    )
    for file in sorted(Path(__file__).parent.glob("wide_*.py")):
        for name, size, prepare in importlib.import_module(file.stem).CASES:
            calls = [prepare(n) for n in (max(size // 10, 1), size, 10 * size)]
            calls[0]()  # Imports are paid for once, and timed as part of a new process.
            times = "".join(f"{1000 * seconds(call):9.1f}" for call in calls)
            print(f"{name:52}{size:11,}  {times}{peak_megabytes(calls[-1]):13.1f}", flush=True)
