"""Counts and exposure on an unbroken clock, with their dispersion.

Dividing counts and exposure by the dispersion φ keeps every estimated rate and multiplies its
variance by φ.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from bpelib import daily, inputs
from bpelib.inputs import Array
from bpelib.models.poisson.clock import read_clock
from bpelib.models.poisson.dispersion import estimate_dispersion


@dataclass(frozen=True)
class Record:
    """One count and one exposure for every period. An unobserved period has NaN and 0."""

    labels: pd.Index
    counts: Array
    exposure: Array
    dispersion: float
    estimated: bool

    @classmethod
    def checked(cls, counts: Any, exposure: Any, dispersion: float | None) -> "Record":
        """Check a reader's input, put it in time order, and estimate the dispersion if asked."""
        counts, exposure = _columns(counts, exposure)
        y, e = _numbers(counts, exposure)
        labelled = [one.index for one in (counts, exposure) if isinstance(one, pd.Series)]
        ticks, labels = read_clock(labelled[0] if labelled else pd.RangeIndex(y.size))
        if labels.size > y.size:
            _reject_dropped_zeros(y, labels.size - y.size)
        all_y, all_e = np.full(labels.size, np.nan), np.zeros(labels.size)
        all_y[ticks], all_e[ticks] = y, e
        if dispersion is None:
            return cls(labels, all_y, all_e, estimate_dispersion(labels, all_y, all_e), True)
        return cls(labels, all_y, all_e, inputs.number("dispersion", dispersion, at_least=1), False)

    @property
    def n(self) -> int:
        """The number of periods, observed or not."""
        return self.labels.size

    def last(self, periods: int) -> "Record":
        """Return the end of the record, with the dispersion of the whole."""
        end = slice(-inputs.whole("periods", periods, at_least=1), None)
        if not self.exposure[end].any():
            raise ValueError(f"The last {periods} periods have no exposure. Go further back.")
        return replace(
            self, labels=self.labels[end], counts=self.counts[end], exposure=self.exposure[end]
        )

    def scaled(self) -> tuple[Array, Array]:
        """Return counts and exposure divided by the dispersion, with 0 where unobserved."""
        return np.nan_to_num(self.counts) / self.dispersion, self.exposure / self.dispersion

    def rates(self) -> Array:
        """Return each count over its exposure, or NaN where there is none."""
        return self.counts / np.where(self.exposure > 0, self.exposure, np.nan)

    def log_constant(self) -> float:
        """Return the logarithm of the likelihood's factors e^y / y!, which hold no rate."""
        y, e = self.scaled()
        return float(y[y > 0] @ np.log(e[y > 0]) - gammaln(y + 1).sum())

    @property
    def observations(self) -> tuple[np.ndarray, ...]:
        """What the evidence scores. The exposure belongs to the model, so it may differ."""
        observed = self.counts[~np.isnan(self.counts)]
        return np.array("counts"), observed, np.array(f"{self.dispersion:.10g}")

    def describe(self) -> list[str]:
        """Return two lines for a summary: what was counted, and the dispersion."""
        first, last = self.labels[[0, -1]].astype(str)
        gaps = int(np.isnan(self.counts).sum())
        unobserved = f" ({gaps:,} unobserved)" if gaps else ""
        source = "estimated" if self.estimated else "given"
        kind = "pure Poisson" if self.dispersion == 1 else "a quasi-posterior"
        return [
            f"Events: {np.nansum(self.counts):,.0f}, in periods {first} to {last}{unobserved}",
            f"Dispersion: {self.dispersion:.6g} ({source}), so this is {kind}",
        ]


def _columns(counts: Any, exposure: Any) -> tuple[Any, Any]:
    """Unpack a table from `count_exceedances`."""
    if isinstance(counts, pd.DataFrame) and {"counts", "exposure"} <= set(counts.columns):
        return counts["counts"], counts["exposure"] if exposure is None else exposure
    return counts, exposure


def _numbers(counts: Any, exposure: Any) -> tuple[Array, Array]:
    y = inputs.column("counts", counts, missing=True)
    daily.reject_missing_codes("counts", counts, y)
    remedy = "Give numbers of events. For daily readings, bp.count_exceedances makes them."
    inputs.reject("counts", counts, y % 1 > 0, "a value that is not a whole number", remedy)
    if np.ndim(exposure) == 0:
        e = np.full(
            y.size, 1.0 if exposure is None else inputs.number("exposure", exposure, above=0)
        )
    else:
        e = inputs.column("exposure", exposure, missing=True)
        inputs.aligned(counts=counts, exposure=exposure)
    remedy = "Give the share of that period that was observed, or make its count missing too."
    inputs.reject("exposure", exposure, np.isnan(e) & ~np.isnan(y), "a missing value", remedy)
    inputs.reject("counts", counts, (y > 0) & (e == 0), "events with no exposure", remedy)
    e[np.isnan(y)] = 0
    if not e.any():
        raise ValueError("No period has both a count and some exposure. Give at least one.")
    return y, e


def _reject_dropped_zeros(y: Array, absent: int) -> None:
    """A tally with several ones and no zero has probably lost its empty periods."""
    if (y == 1).sum() >= 3 and not (y == 0).any():
        raise ValueError(
            f"counts has no zero and {absent:,} absent labels, as when value_counts() leaves out "
            "periods with no event. Add them with counts.reindex(all_labels, fill_value=0), or "
            "without fill_value if they were not observed."
        )
