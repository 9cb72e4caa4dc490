"""One or more sequences of classes, laid end to end with a gap between each and the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bpelib import daily
from bpelib.models.markov import labels
from bpelib.models.markov.labels import Codes, Column


@dataclass(frozen=True)
class Record:
    """Class codes, one for each day in turn, with -1 for a gap."""

    codes: Codes
    classes: pd.Index
    calendars: list[pd.Index]  # each sequence's days: its dates, or else its positions
    given: list[Any]  # each sequence as it was passed in

    @property
    def dated(self) -> bool:
        return all(isinstance(days, pd.DatetimeIndex) for days in self.calendars)

    @cached_property
    def _runs(self) -> Codes:
        return np.diff(np.flatnonzero(self.codes < 0), prepend=-1, append=len(self.codes)) - 1

    def windows(self, order: int) -> int:
        """Count the observed days that have ``order`` observed days before them."""
        return int(np.maximum(self._runs - order, 0).sum())


def read(name: str, states: Any, classes: pd.Index | None = None) -> Record:
    """Check and encode a sequence or a list of sequences, among the given classes or their own."""
    columns = [labels.read(*part) for part in split(name, states)]
    classes = labels.classes_of(columns) if classes is None else classes
    placed = [_place(column, classes) for column in columns]
    codes = join([codes for codes, _ in placed])
    return Record(codes, classes, [days for _, days in placed], [c.values for c in columns])


def split(name: str, states: Any) -> list[tuple[str, Any]]:
    """Return each sequence of a list or dict of sequences, or the only one, with its name."""
    if isinstance(states, Mapping) and states:
        return [(f"{name}[{key!r}]", part) for key, part in states.items()]
    if isinstance(states, list | tuple) and states and pd.api.types.is_list_like(states[0]):
        return [(f"{name}[{key}]", part) for key, part in enumerate(states)]
    return [(name, states)]


def join(parts: list[Codes]) -> Codes:
    """Put a gap between sequences, so that no transition runs from one into the next."""
    gap = np.array([-1], dtype=np.int16)
    return np.concatenate([piece for part in parts for piece in (part, gap)][:-1])


def _place(column: Column, classes: pd.Index) -> tuple[Codes, pd.Index]:
    """Return a sequence's codes in time order, with absent dates as gaps, and its days."""
    codes = column.recode(classes)
    if not isinstance(column.values, pd.Series):
        return codes, pd.RangeIndex(len(codes))
    series = daily.on_calendar(column.name, pd.Series(codes, index=column.values.index))
    if isinstance(series.index, pd.DatetimeIndex):
        return series.fillna(-1).to_numpy(np.int16), series.index
    _reject_uneven(column.name, series.index)
    return codes, pd.RangeIndex(len(codes))


def _reject_uneven(name: str, index: pd.Index) -> None:
    """Refuse row numbers with holes, which dropna() leaves where days are missing."""
    if isinstance(index, pd.RangeIndex) and index.step > 0:
        return
    steps = np.diff(index.to_numpy(float))
    # Unnamed labels fall because the reader reversed the rows; named ones are days, newest first.
    uneven = ~np.isclose(steps, steps[:1]) | (steps <= 0 if index.name else steps == 0)
    if uneven.any():
        at = int(np.argmax(uneven))
        raise ValueError(
            f"{name} has no dates, and its row labels jump from {index[at]} to {index[at + 1]}, "
            "so days may be missing or out of order. Index it by date, or keep each missing day "
            "as NaN. If the rows do follow one another, pass series.to_numpy()."
        )
