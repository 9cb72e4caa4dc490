"""Adaptive integration over the real line, on the log scale, of many integrands at once.

The line is cut into panels, each with a 13-point Gauss-Lobatto rule. A panel is split while its
share of the integral, times its two highest Legendre coefficients, exceeds the tolerance; panels
are added outwards while the integrand at either end still matters.

Two things let this find a peak of any width. The integrand is given by its logarithm, which slopes
towards a peak from far away, where the integrand itself has underflowed. And the rule includes
each panel's ends, so no step can hide between the last node and the edge.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from bpelib.inputs import Array

Rows: TypeAlias = NDArray[np.intp]
# Takes a column of integrand numbers and a matching table of points.
LogIntegrand: TypeAlias = Callable[[Rows, Array], Array]

_DEGREE = 12
_HIGHEST = legendre.Legendre.basis(_DEGREE)
NODES = np.concatenate([[-1.0], np.sort(_HIGHEST.deriv().roots().real), [1.0]])
WEIGHTS = 1 / (_DEGREE * (_DEGREE + 1) * _HIGHEST(NODES) ** 2)  # They sum to 1.
_UNIT_NODES = (NODES + 1) / 2
_TO_HIGHEST_TWO = np.linalg.inv(legendre.legvander(NODES, _DEGREE))[-2:].T
_MEASURES = np.column_stack([WEIGHTS, _TO_HIGHEST_TWO])
TO_POWERS = np.linalg.inv(np.vander(NODES, increasing=True))  # Node values to a polynomial.

LOG_ZERO = -1e300  # Finite, so that differences of logarithms are never NaN.
_TOLERANCE = 3e-9  # On the coefficients. The rule's own error is far smaller.
_QUARTERS = np.linspace(0, 1, 5)
_OUTWARDS = np.array([0, 0.5, 2.0, 6.0])  # New edges, in multiples of the span so far.
_DEPTH = 36.0
_WIDEST_SPAN = 1e10
_MOST_PANELS = 4000


class IntegrationError(ValueError):
    """An integral diverges, or cannot be computed to the stated accuracy."""


@dataclass(frozen=True)
class Panels:
    """Panels of several integrands, in no particular order, and the integrals they add up to."""

    row: Rows
    lower: Array
    upper: Array
    values: Array  # The log integrand at each panel's nodes.
    share: Array  # Each panel's part of its own integral.
    roughness: Array  # Its two highest coefficients, relative to its mean height.
    log_total: Array

    @property
    def nodes(self) -> Array:
        """The points of the rule, one line per panel."""
        return nodes_between(self.lower, self.upper)


def nodes_between(lower: Array, upper: Array) -> Array:
    """Return the rule's points on each interval, along a new last axis."""
    return lower[..., None] + (upper - lower)[..., None] * _UNIT_NODES


def quarters(lower: Array, upper: Array) -> tuple[Array, Array]:
    """Return the lower and upper edges of the four quarters of each interval."""
    cuts = lower[:, None] + (upper - lower)[:, None] * _QUARTERS
    cuts[:, -1] = upper
    return cuts[:, :-1].ravel(), cuts[:, 1:].ravel()


def mean_and_roughness(values: Array) -> tuple[Array, Array]:
    """Return the size of each line's mean, and of its two highest Legendre coefficients."""
    sizes = np.abs(values @ _MEASURES)
    return sizes[..., 0], sizes[..., 1] + sizes[..., 2]


def tolerance_at(log_size: Array | float) -> Array:
    """Return the tolerance, widened by the rounding error in a logarithm of this size."""
    return _TOLERANCE + 2e-14 * np.abs(log_size)


@np.errstate(all="ignore")
def integrate(
    log_f: LogIntegrand,
    edges: Array,
    count: int = 1,
    *,
    first: LogIntegrand | None = None,
    floor: float = LOG_ZERO / 2,
    depth: float = _DEPTH,
) -> Panels:
    """Integrate ``exp(log_f(row, z))`` over all z, for each row below ``count``.

    Parameters
    ----------
    log_f
        The log integrands. Where one overflows or is NaN, it counts as zero.
    edges
        Increasing edges of the first panels. They need only be near the mass, but must span every
        mode that a deep valley separates from the rest.
    count
        The number of integrands.
    first
        A quicker ``log_f`` for the first panels, if part of it is already known there.
    floor
        No accuracy is sought for an integral whose logarithm is below this.
    depth
        Tails are followed until they hold less than exp(-depth) of the integral.
    """
    row, panel = np.divmod(np.arange(count * (edges.size - 1)), edges.size - 1)
    lower, upper = edges[panel], edges[panel + 1]
    values = evaluate(first or log_f, row, nodes_between(lower, upper))
    ends = np.full((count, 2), [edges[0], edges[-1]])
    end_values = values.reshape(count, -1)[:, [0, -1]]
    log_mass, roughness = _measure(values, upper - lower)
    while True:
        log_total = _sum_by_row(log_mass, row, count)
        scale = np.maximum(log_total, floor)
        share = np.exp(log_mass - scale[row])
        split = share * roughness > tolerance_at(scale)[row]
        span = ends[:, 1:] - ends[:, :1]
        extend = end_values + np.log(span) >= scale[:, None] - depth
        # Rounding makes a vast negative logarithm look flat for ever; it is as good as zero.
        extend &= (span < _WIDEST_SPAN) | (scale[:, None] > -1e15)
        extending = extend.any()
        if not (extending or split.any()):
            return Panels(row, lower, upper, values, share, roughness, log_total)
        if row.size > _MOST_PANELS * count:
            raise IntegrationError("The integrand is too rough or too noisy to integrate.")

        new = np.repeat(row[split], 4), *quarters(lower[split], upper[split])
        if extending:
            outer = _extend(ends, extend)
            new = _join(new, outer)
            end_values[extend] = evaluate(log_f, extend.nonzero()[0], ends[extend, None])[:, 0]
        new_values = evaluate(log_f, new[0], nodes_between(new[1], new[2]))
        kept = ~split
        row, lower, upper, values, log_mass, roughness = _join(
            tuple(part[kept] for part in (row, lower, upper, values, log_mass, roughness)),
            (*new, new_values, *_measure(new_values, new[2] - new[1])),
        )


def log_total_if_resolved(values: Array, widths: Array, span: float) -> float | None:
    """Return the log integral over adjoining panels, if `integrate` would add no more to them."""
    top = values.max()
    mean, roughness = mean_and_roughness(np.exp(values - top))
    total = mean @ widths
    if not (roughness * widths).max() < _TOLERANCE * total:
        return None
    log_total = float(top + math.log(total))
    died_away = max(values[0, 0], values[-1, -1]) + math.log(span) < log_total - _DEPTH
    return log_total if died_away else None


def evaluate(log_f: LogIntegrand, row: Rows, points: Array) -> Array:
    """Return the log integrand, with `LOG_ZERO` wherever it is not finite."""
    values = log_f(row[:, None], points)
    return np.where((values > LOG_ZERO) & (values < np.inf), values, LOG_ZERO)


def _measure(values: Array, width: Array) -> tuple[Array, Array]:
    """Return each panel's log integral and its roughness."""
    top = values.max(axis=1)
    mean, roughness = mean_and_roughness(np.exp(values - top[:, None]))
    return top + np.log(mean * np.maximum(width, 1e-300)), roughness / mean


def _sum_by_row(log_mass: Array, row: Rows, count: int) -> Array:
    top = np.full(count, -np.inf)
    np.maximum.at(top, row, log_mass)
    return top + np.log(np.bincount(row, np.exp(log_mass - top[row])))


def _extend(ends: Array, extend: NDArray[np.bool_]) -> tuple[Rows, Array, Array]:
    """Move the marked ends outwards, in place, and return the panels that fill the new room."""
    row, side = extend.nonzero()
    span = ends[row, 1] - ends[row, 0]
    if span.max() > _WIDEST_SPAN:
        raise IntegrationError("The integral diverges: its integrand does not die away.")
    cuts = ends[extend, None] + ((2 * side - 1) * span)[:, None] * _OUTWARDS
    ends[extend] = cuts[:, -1]
    cuts.sort(axis=1)
    return np.repeat(row, _OUTWARDS.size - 1), cuts[:, :-1].ravel(), cuts[:, 1:].ravel()


def _join(first: tuple, second: tuple) -> tuple:
    return tuple(np.concatenate(pair) for pair in zip(first, second, strict=True))
