"""A reader's lifetimes, checked and split into those that ended and those that were censored."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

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
        codes = inputs.column("event", event, negative=True)
        inputs.aligned(t=t, event=event)
        remedy = "Use 1 for a failure and 0 for a censored time, as in event=(status == 2)."
        inputs.reject("event", event, (codes != 0) & (codes != 1), "an unknown code", remedy)
        return cls(times[codes == 1], times[codes == 0])

    @property
    def n(self) -> int:
        """The number of units."""
        return self.failed.size + self.censored.size

    @property
    def total(self) -> float:
        """The total time on test."""
        return float(self.failed.sum() + self.censored.sum())
