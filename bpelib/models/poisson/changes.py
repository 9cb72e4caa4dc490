"""A rate that jumps: how many times, when, and by how much.

The number of changes k has the prior P(k) ∝ 2^-k. Given k, all C(n - 1, k) placements are equally
likely, and the regimes' rates are independent gammas. `segments` sums over the placements.

An extra regime costs a factor of about 1/(m √N) in evidence, where N is the number of events and m
is the prior's mean over the overall rate. With few events and m = 1 it costs almost nothing, so
luck alone tips the even prior odds. The default prior therefore widens as the events get fewer.
"""

import math
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaln

from bpelib import inputs
from bpelib.display import Report
from bpelib.inputs import Array
from bpelib.marginals import Tabulated, Tails
from bpelib.models.poisson.bands import edges_at_modes, regime_band
from bpelib.models.poisson.blocks import in_blocks, log_sum
from bpelib.models.poisson.record import Record
from bpelib.models.poisson.segments import Segments
from bpelib.numerics.panels import Rows
from bpelib.numerics.table import Table
from bpelib.priors import Gamma, Prior, gamma_priors

_MOST_WORK = 6 * 20_000**2  # Regimes times periods squared.
_MOST_PAIRS = 1_000_000
_NOTABLE_AT_CAP = 0.05
# Chosen by simulation, to keep false alarms on steady air under 5%.
_ENOUGH_EVENTS, _WIDEST = 400, 10


class ChangePointPosterior(Report):
    """The exact posterior of the number of changes in a rate, their dates and their sizes.

    Attributes
    ----------
    changes_posterior : Series
        The probability of each number of changes.
    log_evidence_by_changes : Series
        The log evidence of each number of changes.
    change_probability : float
        The probability of at least one change.
    log_evidence : float
        Averaged over the number of changes, for `compare`.
    at_cap : bool
        Whether the most changes allowed have a probability above 0.05, so more may be needed.
    dispersion : float
        The factor by which the counts' variance is taken to exceed their mean.
    """

    def __init__(self, record: Record, max_changes: int, prior: Gamma) -> None:
        self._record, self.n, self.dispersion = record, record.n, record.dispersion
        self.max_changes, self.prior = max_changes, {"rate": prior}
        self._segments = Segments(*record.scaled(), prior, max_changes + 1)
        changes = pd.RangeIndex(max_changes + 1, name="changes")
        self._log_sums = self._segments.forward[1:, -1]
        log_placements = [math.log(math.comb(self.n - 1, k)) for k in changes]
        log_evidence = record.log_constant() + self._log_sums - log_placements
        log_prior = -math.log(2) * changes.to_numpy() - math.log(2 - 0.5**max_changes)
        self.log_evidence = float(log_sum(log_evidence + log_prior))
        log_posterior = log_evidence + log_prior - self.log_evidence
        self.log_evidence_by_changes = pd.Series(log_evidence, changes, name="log_evidence")
        self.changes_posterior = pd.Series(np.exp(log_posterior), changes, name="probability")
        self.change_probability = min(float(self.changes_posterior.iloc[1:].sum()), 1.0)
        at_cap = self.changes_posterior.iloc[-1] > _NOTABLE_AT_CAP
        self.at_cap = bool(at_cap and max_changes < self.n - 1)
        self._averaged = np.append(-np.inf, log_posterior - self._log_sums)

    @property
    def observations(self) -> tuple[np.ndarray, ...]:
        """What the evidence scored, for `compare` to check."""
        return self._record.observations

    def summary(self) -> pd.DataFrame:
        """Return the log evidence and the posterior probability of each number of changes."""
        return pd.concat([self.log_evidence_by_changes, self.changes_posterior], axis=1)

    def _log_weights(self, changes: int | None) -> Array:
        """Return what turns a cutting's evidence into its probability, by its number of regimes."""
        if changes is None:
            return self._averaged
        if (changes := inputs.whole("changes", changes)) > self.max_changes:
            raise ValueError(f"This fit allows at most {self.max_changes} changes, not {changes}.")
        weights = np.full(self.max_changes + 2, -np.inf)
        weights[changes + 1] = -self._log_sums[changes]
        return weights

    def _openings(self, changes: int | None) -> Array:
        after = self._segments.completions(self._log_weights(changes))
        return np.minimum(np.exp(log_sum((self._segments.forward + after).T[:-1])), 1)

    def locations(self, changes: int | None = None) -> pd.Series:
        """Return the probability that each period opens a new regime.

        Given a number of ``changes``, it sums to that number. By default it is averaged over them.
        """
        openings = np.append(0, self._openings(changes)[1:])
        return pd.Series(openings, self._record.labels, name="probability")

    def rate_curve(self, level: float = 0.95, *, changes: int | None = None) -> pd.DataFrame:
        """Return each period's rate per unit of exposure: its mean, lower and upper limits.

        It is averaged over the dates of the changes, and over their number unless that is given.
        """
        tail = inputs.tail_probability(level)
        band = regime_band(
            self._segments, self._log_weights(changes), self._openings(changes), tail
        )
        return pd.DataFrame(band, index=self._record.labels, columns=["mean", "lower", "upper"])

    def ratio(self, at: Any = None) -> Tabulated:
        """Return the law of the rate after a change divided by the rate before it.

        Parameters
        ----------
        at
            The label of the period that opens the new regime; any other changes are averaged over.
            By default there is exactly one change, and its date is averaged over.
        """
        segments = self._segments
        if self.max_changes == 0:
            raise ValueError("This fit allows no change, so it has no ratio.")
        if at is not None:
            return _ratio_law(segments, *self._neighbours(self._position(at)))
        cuts = np.arange(1, self.n)
        log_weights = segments.log_evidence(0, cuts) + segments.log_evidence(cuts, self.n)
        return _ratio_law(segments, 0, cuts, self.n, log_weights)

    def _position(self, label: Any) -> int:
        labels = self._record.labels
        found = np.arange(self.n)[labels.get_loc(label)] if label in labels else []
        if np.size(found) != 1 or np.sum(found) == 0:
            raise ValueError(
                f"at must name one period from {labels[1]} to {labels[-1]}, not {label!r}."
            )
        return int(np.sum(found))

    def _neighbours(self, cut: int) -> tuple[Rows, int, Rows, Array]:
        """Weigh every start of the regime before a cut with every end of the one after it."""
        if cut * (self.n - cut) > _MOST_PAIRS:
            raise ValueError(
                f"A ratio at this date mixes {cut * (self.n - cut):,} pairs of regimes, and the "
                f"limit is {_MOST_PAIRS:,}. Count in coarser periods, or leave out at=."
            )
        segments = self._segments
        starts, ends = np.arange(cut)[:, None], np.arange(cut + 1, self.n + 1)
        before, after = (
            segments.forward[:-2, starts],
            segments.completions(self._averaged)[2:, ends],
        )
        others = reduce(np.logaddexp, map(np.add, before, after))
        pair = segments.log_evidence(starts, cut) + segments.log_evidence(cut, ends)
        return starts, cut, ends, others + pair

    def plot(self, *, level: float = 0.95, ax: Any = None, **style: Any) -> Any:
        """Draw the rate curve above the probable dates of change; ``ax`` holds two axes."""
        from bpelib.plots.poisson import stacked_axes

        top, bottom = ax = stacked_axes(ax)
        self.plot_rate(level=level, ax=top, **style).set_xlabel("")
        self.plot_locations(ax=bottom)
        return ax

    def plot_rate(self, *, level: float = 0.95, ax: Any = None, **style: Any) -> Any:
        """Draw the rate curve in its band, over the observed rates; return the axes."""
        from bpelib.plots.poisson import plot_rate

        return plot_rate(self.rate_curve(level), self._record.rates(), ax=ax, **style)

    def plot_locations(self, changes: int | None = None, *, ax: Any = None, **style: Any) -> Any:
        """Draw the probability that each period opens a new regime; return the axes."""
        from bpelib.plots.poisson import plot_locations

        return plot_locations(self.locations(changes), ax=ax, **style)

    def _header(self) -> list[str]:
        lines = [
            f"Change points in a Poisson process, n = {self.n:,}",
            *self._record.describe(),
            f"Prior: each rate ~ {self.prior['rate']!r}, and each further change half as likely",
            f"Probability of any change: {self.change_probability:.6g}",
        ]
        flag = f"The cap of {self.max_changes} holds over {_NOTABLE_AT_CAP:.0%}: raise max_changes."
        return [*lines, flag] if self.at_cap else lines


def _ratio_law(segments: Segments, start: Any, cut: Any, end: Any, log_weights: Array) -> Tabulated:
    """Mix ratios of two gammas. For one such ratio R, R b2/(b1 + R b2) is Beta(a2, a1)."""
    both = np.broadcast_arrays(*segments.posterior(start, cut), *segments.posterior(cut, end))
    a1, b1, a2, b2 = both
    possible, log_weights = log_weights > -np.inf, log_weights - log_weights.max()
    tails = Tails(float(a2[possible].min()), power=float(a1[possible].min()))
    a1, b1, a2, b2, log_weights = (x[log_weights > -60] for x in (*both, log_weights))
    shift, constant = np.log(b2 / b1), log_weights - betaln(a1, a2)

    def log_density(u: Array) -> Array:
        odds = u + shift
        log_one_plus = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))  # Faster than SciPy.
        return log_sum(constant + a2 * odds - (a1 + a2) * log_one_plus)

    edges = edges_at_modes(np.log(a2 / a1) - shift, np.sqrt(1 / a1 + 1 / a2))
    return Tabulated(Table(lambda u: in_blocks(log_density, u, shift.size), edges), tails)


def fit_change_points(
    counts: ArrayLike,
    *,
    exposure: ArrayLike | None = None,
    max_changes: int = 5,
    dispersion: float | None = None,
    prior: Prior = None,
) -> ChangePointPosterior:
    """Return the exact posterior of a rate of events that is constant between unknown dates.

    Parameters
    ----------
    counts, exposure, dispersion
        As for `fit_poisson`. A real change inflates the estimated dispersion, which errs towards
        finding none.
    max_changes
        The most changes considered, or one fewer than the periods if that is less. With 5, the
        limit is 20,000 periods.
    prior
        A proper `Gamma` for each regime's rate. The default is exponential, and does not depend
        on the unit of exposure. Its mean is the record's overall rate, times 400/N (at most
        10) if there are N < 400 events, which keeps a few lucky ones from passing for a change.

    Examples
    --------
    >>> counts = pd.Series([9, 12, 10, 11, 3, 2, 4, 3], index=range(2001, 2009))
    >>> post = bp.fit_change_points(counts)
    >>> print(f"{post.change_probability:.3f} {post.locations().idxmax()}")
    0.942 2005
    >>> print(f"{post.ratio().median():.2f}")
    0.30
    """
    record = Record.checked(counts, exposure, dispersion)
    max_changes = min(inputs.whole("max_changes", max_changes), record.n - 1)
    if record.n > (limit := math.isqrt(_MOST_WORK // max(max_changes + 1, 6))):
        raise ValueError(
            f"counts spans {record.n:,} periods, and with up to {max_changes} changes the limit is "
            f"{limit:,}. Add the counts and exposure up over coarser periods, such as months."
        )
    events = max(np.nansum(record.counts), 0.5)
    mean = np.clip(_ENOUGH_EVENTS / events, 1, _WIDEST) * events / record.exposure.sum()
    rate = gamma_priors(prior, {"rate": Gamma(1, 1 / mean)})["rate"]
    if not rate.proper:
        raise ValueError(
            f"Changes are weighed by their evidence, which needs a proper prior, and {rate!r} "
            "is improper. Leave prior out, or give one such as prior=bp.Gamma(1, 1)."
        )
    return ChangePointPosterior(record, max_changes, rate)
