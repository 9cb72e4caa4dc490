"""The hit-and-run Metropolis step, taken by many chains at once.

From z, propose z' = z + r A u, where the direction u is uniform on the unit sphere, the distance
r is random on (0, τ), and A is a fixed matrix. Since u and -u are equally likely, z' is proposed
from z as often as z from z'. Accepting with probability min(1, π(z') / π(z)) therefore leaves
the target π invariant, whatever A and the law of r may be.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bpelib.inputs import Array

LogDensity: TypeAlias = Callable[[Array], Array]  # points in rows -> one value for each

_BLOCK = 100  # steps whose random numbers are drawn in one go


@dataclass(frozen=True)
class Proposal:
    """The law of a move r A u, with r = τ U^power for a uniform U.

    ``shape`` is A, and ``max_distance`` is τ: one number, or one for each chain.
    """

    shape: Array
    max_distance: float | Array
    power: float = 1.0

    def draw(self, steps: int, chains: int, rng: np.random.Generator) -> Array:
        """Return moves of shape (step, chain, coordinate)."""
        normal = rng.standard_normal((steps, chains, len(self.shape)))
        length = np.sqrt(np.einsum("...i,...i", normal, normal))
        distance = self.max_distance * rng.random((steps, chains)) ** self.power
        return normal @ self.shape.T * (distance / length)[..., None]


class Chains:
    """Where each chain stands (``position``), and its log density there (``height``)."""

    def __init__(self, log_density: LogDensity, starts: Array, rng: np.random.Generator) -> None:
        self.log_density, self.rng = log_density, rng
        self.position, self.height = starts.copy(), np.array(log_density(starts))

    def step(self, move: Array, log_uniform: Array) -> NDArray[np.bool_]:
        """Offer each chain its move, and return which of them accepted."""
        candidate = self.position + move
        height = self.log_density(candidate)
        accept = height - self.height > log_uniform
        np.copyto(self.position, candidate, where=accept[:, None])
        np.copyto(self.height, height, where=accept)
        return accept

    def walk(
        self,
        proposal: Proposal,
        steps: int,
        thin: int = 1,
        report: Callable[[int, int], None] | None = None,
    ) -> tuple[Array, Array]:
        """Return every ``thin``-th position as (draw, chain, coordinate), and acceptance rates."""
        count = len(self.position)
        path = np.empty((steps // thin, *self.position.shape))
        accepted = np.zeros(count)
        for done in range(0, steps, _BLOCK):
            size = min(_BLOCK, steps - done)
            moves = proposal.draw(size, count, self.rng)
            log_uniforms = -self.rng.standard_exponential((size, count))
            for step, (move, log_uniform) in enumerate(zip(moves, log_uniforms, strict=True), done):
                accepted += self.step(move, log_uniform)
                if (step + 1) % thin == 0:
                    path[step // thin] = self.position
            if report:
                report(done + size, steps)
        return path, accepted / steps
