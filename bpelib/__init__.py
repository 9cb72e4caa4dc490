"""Exact Bayesian inference for paired data, lifetimes and air quality."""

import importlib
from typing import Any

_HOMES = [
    "priors",
    "comparison",
    "models.pseudo_exponential",
    "sampling",
    "models.markov",
    "models.scalar",
    "models.lifetimes",
    "models.poisson",
    "study",
]


def __getattr__(name: str) -> Any:
    if name in ("datasets", "losses", "plots"):
        return importlib.import_module(f"bpelib.{name}")
    failures = []
    for home in [] if name.startswith("_") else _HOMES:
        try:
            module = importlib.import_module(f"bpelib.{home}")
        except Exception as error:
            failures.append(f"{home}: {error!r}")
            continue
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"bpelib has no {name}; {failures}")
