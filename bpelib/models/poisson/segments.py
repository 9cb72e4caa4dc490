"""Sums over every way of cutting a record into regimes, each with its own gamma rate.

Periods i to j - 1, taken as one regime, have the evidence M(i, j) = β^α Γ(a) / (Γ(α) b^a), where
a and b are α and β plus their counts and exposure. Let F(r, j) be the sum of the product of the
M's over every way of cutting the first j periods into r regimes. The last starts at some i, so

    F(r, j) = Σ_i F(r - 1, i) M(i, j),    from F(0, 0) = 1.

The same recursion on the reversed record gives B(r, i), for the periods from i on. Each takes
time of order r n² and memory of order r n.
"""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from bpelib.inputs import Array
from bpelib.models.poisson.blocks import log_sum
from bpelib.priors import Gamma


class Segments:
    """The logarithms of M, F and B for a record, with up to ``most`` regimes."""

    def __init__(self, counts: Array, exposure: Array, prior: Gamma, most: int) -> None:
        self.prior, self.most, self.n = prior, most, counts.size
        self._record, self._log_constant = (counts, exposure), prior.log_constant
        self.counts, self.exposure = (np.append(0, np.cumsum(x)) for x in self._record)

    def posterior(self, start: ArrayLike | slice, end: ArrayLike | slice) -> tuple[Array, Array]:
        """Return a and b for the regimes from each start up to, but not including, each end."""
        y, e = (total[end] - total[start] for total in (self.counts, self.exposure))  # type: ignore[index]
        return self.prior.shape + y, self.prior.rate + e

    def log_evidence(self, start: ArrayLike | slice, end: ArrayLike | slice) -> Array:
        """Return log M."""
        a, b = self.posterior(start, end)
        return self._log_constant + gammaln(a) - a * np.log(b)

    @cached_property
    def forward(self) -> Array:
        """The table of log F(r, j)."""
        table = np.full((self.most + 1, self.n + 1), -np.inf)
        table[0, 0] = 0
        for j in range(1, self.n + 1):
            table[1:, j] = log_sum(table[:-1, :j] + self.log_evidence(slice(j), j))
        return table

    @cached_property
    def backward(self) -> Array:
        """The table of log B(r, i)."""
        counts, exposure = self._record
        return Segments(counts[::-1], exposure[::-1], self.prior, self.most).forward[:, ::-1]

    def completions(self, log_weights: Array) -> Array:
        """Return log Σ_s W(r + s) B(s, j): all ways to finish from j, given r regimes so far.

        W is the posterior weight of one cutting, by its number of regimes from 0 up.
        """
        ends = self.backward.T
        return np.array(
            [log_sum(ends[:, : self.most + 1 - r] + log_weights[r:]) for r in range(self.most + 1)]
        )
