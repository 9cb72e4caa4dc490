"""``harm``: read the reader's target and starts, and hand them to a schedule."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bpelib import inputs
from bpelib.inputs import Array, Seed
from bpelib.sampling.bounds import Bounds
from bpelib.sampling.chains import LogDensity
from bpelib.sampling.run import ConvergenceWarning, HarmRun
from bpelib.sampling.schedule import Schedule

if TYPE_CHECKING:
    from bpelib.posterior import Target


def harm(
    log_density: Callable[[Array], Any],
    start: Any,
    *,
    rng: Seed = None,
    vectorized: bool = False,
    bounds: Any = None,
    names: Sequence[str] | None = None,
    chains: int | None = None,
    iterations: int | None = None,
    thin: int | None = None,
    burn_in: int = 0,
    plain: bool = False,
    max_distance: float | None = None,
) -> HarmRun:
    """Sample any density by hit-and-run Metropolis.

    By default the chains are scattered around ``start``, learn the target's scales and
    correlations in a warm-up, and run again for longer if they disagree. A run that has still
    not converged raises a ``ConvergenceWarning``. No sampler can report a mode that it never saw:
    if you suspect several, give a start in each.

    Parameters
    ----------
    log_density : callable
        The log of the target's density, up to a constant, at an array with one value for each
        parameter. It may be ``-inf``, but never NaN.
    start : array-like, dict or Series
        A point where the density is positive, or one row for each chain. Labels become ``names``.
    rng : int or Generator, optional
    vectorized : bool
        Whether ``log_density`` takes many points, as rows, and returns a value for each.
        This is much faster.
    bounds : (low, high), or a list or dict of such pairs, optional
        Open intervals for the parameters, with None for no bound.
    names : sequence of str, optional
        By default theta1, theta2 and so on.
    chains : int, optional
        By default 4, or 128 for a vectorised target unless ``plain``.
    iterations, thin : int, optional
        The steps that each chain takes after the warm-up, and how many of them make one kept
        draw. Giving either fixes the length of the run. If ``plain``, 10,000 and 10 by default.
    burn_in : int
        Further steps to take and discard before the ``iterations``.
    plain : bool
        Use the textbook form: no scattering and no warm-up, the parameters' raw units, and
        distances uniform between 0 and ``max_distance``.
    max_distance : float, optional
        The longest move of the plain form, 1 by default.

    Returns
    -------
    HarmRun

    Examples
    --------
    The Gamma(3, 2) law has mean 1.5:

    >>> run = bp.harm(lambda x: 2 * np.log(x) - 2 * x, {"rate": 1.0}, bounds=(0, None), rng=1)
    >>> abs(run["rate"].mean() - 1.5) < 0.1
    True
    """
    starts, names = _read_start(start, names)
    limits = Bounds(bounds, names)
    limits.check_start(starts)
    schedule = Schedule.plan(
        starts.shape, vectorized, chains, iterations, thin, burn_in, plain, max_distance
    )
    _check_form(log_density, vectorized, starts[:1])
    density = limits.confine(_checked(_on_rows(log_density, vectorized), names))
    _check_support(density, starts, names)
    if plain:
        return _judged(schedule.follow(density, starts, names, rng), stacklevel=3)

    def in_coordinates(z: Array) -> Array:
        return density(limits.to_parameters(z)) + limits.log_jacobian(z)

    origin = limits.to_coordinates(starts)
    run = schedule.follow(in_coordinates, origin, names, rng, limits.to_parameters)
    limits.check_draws(run.draws)
    return _judged(run, stacklevel=3)


def harm_posterior(
    target: "Target", *, rng: Seed = None, start: Any = None, plain: bool = False, **options: Any
) -> HarmRun:
    """Sample a model's posterior. ``start`` is in raw units; the options are those of ``harm``."""
    names = target.names
    starts = target.to_parameters(np.atleast_2d(target.start))
    if start is not None:
        starts, _ = _read_start(start, names)
    positive = Bounds((0, None), names)
    positive.check_start(starts)
    schedule = Schedule.plan(starts.shape, True, plain=plain, **options)

    def in_raw_units(theta: Array) -> Array:
        z = target.to_coordinates(theta)
        return target.log_density(z) - target.log_jacobian(z)

    _check_support(in_raw_units, starts, names)
    if plain:
        density = positive.confine(_checked(in_raw_units, names))
        run = schedule.follow(density, starts, names, rng)
    else:
        density = _checked(target.log_density, names, target.to_parameters)
        origin = target.to_coordinates(starts)
        run = schedule.follow(density, origin, names, rng, target.to_parameters)
    return _judged(run, stacklevel=4)


def _judged(run: HarmRun, stacklevel: int) -> HarmRun:
    if not run.converged:
        advice = " Look at run.plot_trace(); more iterations or other coordinates may help."
        warnings.warn(run.verdict() + advice, ConvergenceWarning, stacklevel=stacklevel)
    return run


def _read_start(start: Any, names: Sequence[str] | None) -> tuple[Array, tuple[str, ...]]:
    """Return the starts as rows, and the parameters' names."""
    if isinstance(names, str):
        names = [names]
    if isinstance(start, Mapping | pd.Series | pd.DataFrame):
        labels = list(start.keys())
        if all(isinstance(label, str) for label in labels):
            names = labels if names is None else names
            if set(labels) != set(names):
                raise ValueError(f"start has values for {labels}, but needs {list(names)}.")
            labels = list(names)
        start = np.array([start[label] for label in labels], dtype=object).T
    starts = np.atleast_2d(inputs.floats("start", start))
    if starts.ndim > 2 or starts.size == 0:
        raise ValueError(f"start must be a point, or one row a chain, not of shape {starts.shape}.")
    remedy = "Give a finite number for each parameter."
    inputs.reject("start", starts, ~np.isfinite(starts), "a missing or infinite value", remedy)
    dimension = starts.shape[1]
    names = [f"theta{j + 1}" for j in range(dimension)] if names is None else [*map(str, names)]
    if len(set(names)) != len(names) or len(names) != dimension:
        raise ValueError(
            f"start has {dimension} values a point, so it needs as many distinct names, "
            f"but the parameters are {names}."
        )
    return starts, tuple(names)


@np.errstate(all="ignore")
def _check_form(log_density: Callable[[Array], Any], vectorized: bool, start: Array) -> None:
    """Name the cause if the function fails as it was declared, but works in the other form."""
    declared, other = (start, start[0]) if vectorized else (start[0], start)
    try:
        log_density(declared.copy())
    except (IndexError, TypeError, ValueError) as error:
        try:
            log_density(other.copy())
        except Exception:
            raise error from None
        takes = "one point at a time" if vectorized else "many points at once, as rows"
        raise ValueError(
            f"log_density seems to take {takes}. Pass vectorized={not vectorized}."
        ) from error


def _on_rows(log_density: Callable[[Array], Any], vectorized: bool) -> LogDensity:
    """Return the reader's function as one from rows of points to a float for each."""

    def on_rows(points: Array) -> Array:
        points = points.copy()  # the function may write to its argument
        try:
            answer = log_density(points) if vectorized else [*map(log_density, points)]
        except ValueError as error:  # as from math.log, where NumPy would return NaN
            error.add_note("If the chains strayed where log_density is undefined, give bounds=.")
            raise
        try:
            heights = np.array(answer, dtype=float)
        except ValueError:  # a mix of numbers and one-element arrays
            heights = np.hstack(answer).astype(float)
        if heights.size != len(points):
            raise ValueError(
                f"log_density returned {heights.size} values for {len(points)} point(s). It must "
                "return one for each: sum over the data"
                + (", and read parameter j from points[:, j]." if vectorized else ".")
            )
        return heights.ravel()

    return on_rows


def _checked(
    log_density: LogDensity,
    names: tuple[str, ...],
    to_parameters: Callable[[Array], Array] = np.asarray,
) -> LogDensity:
    """Return a log density that stops at NaN or +inf, which the Metropolis rule would hide."""

    def checked(points: Array) -> Array:
        heights = log_density(points)
        if not heights.max() < np.inf:
            at = np.argmin(heights < np.inf)
            raise ValueError(
                f"log_density is {heights[at]} at {_point(names, to_parameters(points[at]))}. "
                "Return -inf where the density is zero, or keep the chains away with bounds=."
            )
        return heights

    return checked


def _check_support(log_density: LogDensity, starts: Array, names: tuple[str, ...]) -> None:
    with np.errstate(all="ignore"):
        impossible = starts[log_density(starts) == -np.inf]
    if len(impossible):
        raise ValueError(
            f"log_density is -inf at the start, {_point(names, impossible[0])}. "
            "Start where the density is positive."
        )


def _point(names: tuple[str, ...], values: Array) -> str:
    return ", ".join(f"{name} = {value:.6g}" for name, value in zip(names, values, strict=True))
