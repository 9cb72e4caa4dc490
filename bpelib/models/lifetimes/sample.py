"""A reader's lifetimes, checked and split into those that ended and those that were censored."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bpelib import inputs
from bpelib.inputs import Array


@dataclass(frozen=True)
class Lifetimes:
    """The times at which units failed, and at which the others were last seen working."""

    failed: Array
    censored: Array

    @classmethod
    def checked(cls, t: ArrayLike, event: ArrayLike | None) -> "Lifetimes":
        """Return the lifetimes, or raise an error that names the first bad value."""
        times = inputs.column("t", t)
        if event is None:
            return cls(times, times[:0])
        failed = _failures(event)
        inputs.aligned(t=t, event=event)
        return cls(times[failed], times[~failed])

    @property
    def n(self) -> int:
        """The number of units."""
        return self.failed.size + self.censored.size

    @property
    def total(self) -> float:
        """The total time on test."""
        return float(self.failed.sum() + self.censored.sum())


def _failures(event: ArrayLike) -> NDArray[np.bool_]:
    """Read the codes. The usual remedies would mislead: dropping blanks may drop every survivor."""
    if np.ndim(event) == 1 and np.asarray(event).dtype.kind in "OU":
        text = np.array([isinstance(cell, str) for cell in np.asarray(event, dtype=object)], bool)
        remedy = 'Give each status its code, as in event=status.map({"failed": 1, "running": 0}).'
        inputs.reject("event", event, text, "text in place of a code", remedy)
    codes = inputs.column("event", event, missing=True, negative=True)
    remedy = (
        "If a blank means that the unit has not failed, use event.fillna(0): dropping those rows "
        "would make lives look too short. If the codes came from map(), it lacks this row's status."
    )
    inputs.reject("event", event, np.isnan(codes), "a missing value", remedy)
    remedy = "Use 1 for a failure and 0 for a censored time, as in event=(status == 2)."
    inputs.reject("event", event, (codes != 0) & (codes != 1), "an unknown code", remedy)
    return codes == 1
