"""Unbounded coordinates for bounded parameters.

A parameter with one bound is that bound ± exp(z), and one with two is low + (high - low) expit(z).
The density of z is the density of θ times |dθ/dz|, the Jacobian.
"""

from typing import Any

import numpy as np
from scipy.special import expit

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.sampling.chains import LogDensity


class Bounds:
    """An open interval for each parameter. Arrays have the parameters on their last axis."""

    def __init__(self, bounds: Any, names: tuple[str, ...]) -> None:
        self.names = names
        self.low, self.high = _limits(bounds, names)
        below, above = np.isfinite(self.low), np.isfinite(self.high)
        self._one, self._two = np.flatnonzero(below ^ above), np.flatnonzero(below & above)
        self._edge = np.where(below, self.low, self.high)[self._one]
        self._sign = np.where(below, 1.0, -1.0)[self._one]
        self._base, self._span = self.low[self._two], (self.high - self.low)[self._two]

    def to_parameters(self, z: Array) -> Array:
        theta = z.copy()
        if self._one.size:
            theta[..., self._one] = self._edge + self._sign * np.exp(z[..., self._one])
        if self._two.size:
            theta[..., self._two] = self._base + self._span * expit(z[..., self._two])
        return theta

    def to_coordinates(self, theta: Array) -> Array:
        z = theta.copy()
        z[..., self._one] = np.log(np.abs(theta[..., self._one] - self._edge))
        two = theta[..., self._two]
        z[..., self._two] = np.log(two - self._base) - np.log(self.high[self._two] - two)
        return z

    def log_jacobian(self, z: Array) -> Array:
        """Return log |dθ/dz|, up to a constant."""
        total = z[..., self._one].sum(axis=-1)
        if self._two.size:
            size = np.abs(z[..., self._two])
            total -= (size + 2 * np.log1p(np.exp(-size))).sum(axis=-1)
        return total

    def confine(self, log_density: LogDensity) -> LogDensity:
        """Return a log density that is -inf out of bounds, and never asks the original there."""

        def confined(theta: Array) -> Array:
            within = (theta > self.low) & (theta < self.high)
            if within.all():
                return log_density(theta)
            inside = within.all(axis=1)
            heights = np.full(len(theta), -np.inf)
            if inside.any():
                heights[inside] = log_density(theta[inside])
            return heights

        return confined

    def check_start(self, starts: Array) -> None:
        for name, values, low, high in zip(self.names, starts.T, self.low, self.high, strict=True):
            outside = values[(values <= low) | (values >= high)]
            if outside.size:
                raise ValueError(
                    f"start has {name} = {outside[0]:g}, which is not strictly between its bounds "
                    f"{low:g} and {high:g}. Start inside them."
                )

    def check_draws(self, draws: Array) -> None:
        """Refuse draws that pile up where floating point cuts the target off."""
        room = np.minimum(draws - self.low, self.high - draws)
        pressed = (room < 100 * np.spacing(np.abs(draws))) | (np.abs(draws) > 1e300)
        for name, share in zip(self.names, pressed.mean(axis=(0, 1)), strict=True):
            if share > 1e-3:
                raise ValueError(
                    f"The draws of {name} come closer to a bound, or to infinity, than floating "
                    "point can tell apart. If the density has a finite integral, rewrite it for "
                    "the logarithm of the distance to that bound."
                )


def _limits(bounds: Any, names: tuple[str, ...]) -> tuple[Array, Array]:
    """Read one (low, high) pair for all parameters, a pair for each, or a dict of pairs."""
    if isinstance(bounds, dict):
        for name in bounds:
            inputs.choice("A key of bounds", name, names)
        bounds = [bounds.get(name, (None, None)) for name in names]
    pairs = inputs.floats("bounds", (None, None) if bounds is None else np.array(bounds, object))
    if pairs.shape not in [(2,), (len(names), 2)]:
        raise ValueError(
            f"bounds must be one (low, high) pair for each of the {len(names)} parameters, with "
            f"None for no bound, as in [(0, None), (None, None)]; not {bounds!r}."
        )
    pairs = np.where(np.isnan(pairs), [-np.inf, np.inf], pairs)
    low, high = np.broadcast_to(pairs, (len(names), 2)).T
    for name, a, b in zip(names, low, high, strict=True):
        if a >= b:
            raise ValueError(f"bounds for {name} are ({a:g}, {b:g}). Put the lower one first.")
    return low, high
