"""Scatter the chains, and learn the target's scales and correlations.

If the target has covariance A Aᵀ, then in the coordinates A⁻¹z it is round with unit spread, and
the best moves are about 2.4 long. The warm-up alternates between walking and re-estimating A from
the walk, until the estimate stops changing. Its draws are discarded and the proposal is then
frozen: a proposal that kept following the chains would not leave the target invariant.
"""

from collections.abc import Callable

import numpy as np

from bpelib.inputs import Array
from bpelib.sampling.chains import Chains, LogDensity, Proposal

_POWER = 1 / 4  # most moves are near their best length, and a few short ones reach every corner
_MAX_DISTANCE = 2.9  # best for a normal target, where it gives this acceptance rate:
_ACCEPTANCE = 0.26
_MAX_WINDOWS = 40
_LEG = 10  # steps between two corrections of a chain's step length
_DRIFT = (
    "The chains drifted off towards infinity, so the density seems to have no finite integral. "
    "Check its sign, and give every parameter a proper prior or bounds."
)


def first_proposal(log_density: LogDensity, centre: Array) -> Proposal:
    """Return moves scaled to the distance, along each axis, over which the density changes."""
    peak = log_density(centre[None])
    # Begin with a small part of each value, then halve or double until the verdict changes.
    width = np.clip(np.abs(centre) / 10, 1e-4, 0.1 + 1e-8 * np.abs(centre))

    def too_wide() -> Array:
        sides = log_density(centre + np.vstack([np.diag(width), -np.diag(width)]))
        return np.abs(sides.reshape(2, -1) - peak).max(axis=0) > 1

    shrinking = too_wide()
    searching = np.ones(len(centre), dtype=bool)
    for _ in range(60):
        width[searching] *= np.where(shrinking, 1 / 2, 2)[searching]
        searching &= too_wide() == shrinking
        if not searching.any():
            break
    return Proposal(np.diag(width), _MAX_DISTANCE, _POWER)


def scatter(
    log_density: LogDensity, centres: Array, proposal: Proposal, rng: np.random.Generator
) -> Array:
    """Return starts up to 20 widths from the centres, so that agreement has to be earned."""
    offset = Proposal(proposal.shape, 20.0).draw(1, len(centres), rng)[0]
    floor = log_density(centres) - 200
    for _ in range(30):
        lost = log_density(centres + offset) < floor
        if not lost.any():
            break
        offset[lost] /= 2
    else:
        offset[lost] = 0
    return centres + offset


def learn(chains: Chains, proposal: Proposal, report: Callable[[int, int], None]) -> Proposal:
    """Walk the chains into the bulk of the target, and return the proposal that suits it."""
    count, dimension = chains.position.shape
    legs = max(dimension + 1, (3 * dimension**2 + 12) // count)
    shape, reach = proposal.shape, np.full(count, proposal.max_distance)
    level = chains.height.copy()
    for window in range(_MAX_WINDOWS):
        points, reaches, heights = _explore(chains, shape, reach, legs)
        spreads, axes = _spread(points, shape)
        # A move keeps its mean square length, as the new shape measures it.
        rescale = np.sqrt(np.mean(spreads**-2))
        shape, reach = shape @ (axes * spreads) @ axes.T, reaches[-1] * rescale
        climb, level = heights.mean(axis=0) - level, heights.mean(axis=0)
        if np.abs(np.log(spreads)).max() < np.log(1.6) and climb.max() < 4 + dimension / 2:
            break
        report(window + 1, _MAX_WINDOWS)
    return Proposal(shape, float(np.exp(np.log(reaches).mean()) * rescale), _POWER)


def _explore(chains: Chains, shape: Array, reach: Array, legs: int) -> tuple[Array, Array, Array]:
    """Walk while each chain tunes its own longest distance, so that none is left behind."""
    paths, reaches, heights = [], [], []
    for _ in range(legs):
        path, acceptance = chains.walk(Proposal(shape, reach, _POWER), _LEG, thin=2)
        reach = reach * np.exp(2.5 * (acceptance - _ACCEPTANCE))
        paths.append(path)
        reaches.append(reach)
        heights.append(chains.height.copy())
        if not np.abs(path).max() < 1e100:
            raise ValueError(_DRIFT)
    return np.reshape(paths, (-1, len(shape))), np.array(reaches), np.array(heights)


def _spread(points: Array, shape: Array) -> tuple[Array, Array]:
    """Return the points' standard deviations and principal axes, as ``shape`` measures them."""
    if np.linalg.cond(shape / np.abs(shape).max(axis=1, keepdims=True)) > 1e13:  # an endless ridge
        raise ValueError(_DRIFT)
    white = (points - points.mean(axis=0)) @ np.linalg.inv(shape).T
    variances, axes = np.linalg.eigh(white.T @ white / len(white))
    # Chains that have hardly moved yet must not flatten a direction for good.
    spreads = np.sqrt(np.maximum(variances, 1e-4 * variances.max()))
    return spreads if spreads.any() else np.full(len(shape), 0.5), axes
