"""Roots of increasing functions on the real line, with no bracket given in advance."""

from collections.abc import Callable

import numpy as np

from bpelib.inputs import Array

_MOST_STEPS = 200


def newton(value_and_slope: Callable[[Array], tuple[Array, Array]], start: Array) -> Array:
    """Solve many equations at once by Newton's method, bisecting whenever a step misbehaves.

    The values should be scaled so that they are nearly linear over a change of one.
    """
    point, reach = start, np.ones(start.shape)
    lower, upper = np.full(start.shape, -np.inf), np.full(start.shape, np.inf)
    for _ in range(_MOST_STEPS):
        with np.errstate(all="ignore"):
            value, slope = value_and_slope(point)
            step = np.where(value == 0, 0, -value / slope)
            # Convergence is quadratic, so a last step this small leaves an error near 1e-11.
            done = (np.abs(value) < 3e-6) & (np.abs(step) < 3e-6)
            if done.all():
                return point + step
            lower, upper = np.where(value < 0, point, lower), np.where(value > 0, point, upper)
            stuck = upper - lower < 1e-13 * (1 + np.abs(point))
            if (done | stuck).all():
                return point + np.where(done, step, 0)
            moved = point + step
            sound = done | ((lower < moved) & (moved < upper) & (np.abs(step) <= reach))
            bracketed = np.isfinite(upper - lower)
            fallback = np.where(bracketed, (lower + upper) / 2, point - np.sign(value) * reach)
            point = np.where(sound, moved, fallback)
            reach = np.where(bracketed, (upper - lower) / 2, 4 * reach)
    raise ArithmeticError("Newton's method did not converge.")


def increasing_root(f: Callable[[float], float], start: float, step: float) -> float:
    """Return where f crosses zero, searching out from ``start`` in growing steps."""
    from scipy.optimize import brentq

    precision = 1e-13 * step
    step *= -1 if f(start) > 0 else 1
    for _ in range(_MOST_STEPS):
        if f(start + step) * step >= 0:
            return float(brentq(f, start, start + step, xtol=precision, rtol=1e-14))
        start, step = start + step, 2 * step
    raise ArithmeticError("The function does not cross zero.")
