"""The ``by=`` argument: which group each predicted day belongs to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bpelib import daily, inputs
from bpelib.models.markov import labels, record
from bpelib.models.markov.labels import Codes
from bpelib.models.markov.record import Record


@dataclass(frozen=True)
class Grouping:
    """The groups that have rows of their own, and a rule that finds a day's group."""

    name: str
    labels: pd.Index
    rule: Any  # a function of dates, a Series by date, or None
    cycle: int | None = None  # the days after which a calendar rule repeats

    def codes(self, data: Record, by: Any = None) -> Codes:
        """Return the group of each day of a record, from ``by`` or else from the rule."""
        if self is POOLED:
            _reject_needless(by)
            return np.zeros(len(data.codes), dtype=np.int8)
        columns = _columns(self.rule if by is None else by, data)
        return _checked(columns, self.labels, data)

    def on(self, days: pd.Index, by: Any, steps: int) -> Codes:
        """Return the group of each day that a forecast passes: missing days, then its steps."""
        if self is POOLED:
            _reject_needless(by)
            return np.zeros(len(days), dtype=np.int8)
        usable = callable(self.rule) or isinstance(days, pd.DatetimeIndex)
        tags = np.array(_on_days(self.rule if usable else None, days), dtype=object)
        if callable(by) or (isinstance(by, pd.Series) and daily.dates("by", by.index) is not None):
            own = np.asarray(_on_days(by, days), dtype=object)
            tags = np.where(pd.isna(own), tags, own)
        elif np.ndim(by) == 0:
            tags[-steps:] = tags[-steps:] if by is None else by
        elif np.shape(by) in ((steps,), tags.shape):
            tags[-len(by) :] = list(by)
        else:
            raise ValueError(f"by has shape {np.shape(by)}, but there are {steps} days ahead.")
        return _known(labels.read("by", pd.Series(tags, days)).recode(self.labels), days, True)


def _calendar(name: str, names: str, code: Callable[[Any], Any], cycle: int) -> Grouping:
    groups = pd.Index(names.split())
    return Grouping(name, groups, lambda days: pd.Categorical.from_codes(code(days), groups), cycle)


POOLED = Grouping("group", pd.Index(["all"]), None, cycle=1)
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_CALENDARS = {
    # Seasons are named by their months, which holds in both hemispheres.
    "season": _calendar("season", "DJF MAM JJA SON", lambda days: days.month % 12 // 3, 365),
    "month": _calendar("month", _MONTHS, lambda days: days.month - 1, 365),
    "weekend": _calendar("weekend", "Mon-Fri Sat-Sun", lambda days: days.day_of_week // 5, 7),
}


def read(by: Any, data: Record) -> tuple[Grouping, Codes]:
    """Return the grouping that ``by`` describes, and the group of each day of the record."""
    if by is None or isinstance(by, str):
        grouping = POOLED if by is None else _CALENDARS[inputs.choice("by", by, _CALENDARS)]
        return grouping, grouping.codes(data)
    columns = _columns(by, data)
    rule = by if callable(by) else None
    if rule is None and data.dated and len(columns) == 1:
        rule = _labelled(by, data.given[0]).copy()  # it may reach into the future
    grouping = Grouping("group", labels.distinct(columns), rule)
    return grouping, _checked(columns, grouping.labels, data)


def _reject_needless(by: Any) -> None:
    if by is not None:
        raise ValueError("by has no meaning here, because the chain was fitted without by=.")


def _columns(by: Any, data: Record) -> list[labels.Column]:
    parts = [part for _, part in record.split("by", by)]
    if len(parts) == 1:
        parts *= len(data.given)
    if len(parts) != len(data.given):
        raise ValueError(f"by has {len(parts)} sequences, but states has {len(data.given)}.")
    return [
        labels.read("by", _on_days(_labelled(part, states), days))
        for part, states, days in zip(parts, data.given, data.calendars, strict=True)
    ]


def _labelled(by: Any, states: Any) -> Any:
    """Give labels that pair with the states row by row the states' dates, if they have any."""
    if by is None or callable(by):
        return by
    if isinstance(by, list | tuple) and by and pd.api.types.is_list_like(by[0]):
        by = by[0]  # a list of one sequence
    dated = isinstance(states, pd.Series) and daily.dates("states", states.index) is not None
    if dated and isinstance(by, pd.Series) and daily.dates("by", by.index) is not None:
        return by
    if getattr(by, "ndim", isinstance(by, list | tuple)) != 1:
        raise ValueError("by must be a name, a function of dates, or one label for each day.")
    inputs.aligned(states=states, by=by)
    return pd.Series(by).set_axis(states.index) if dated else by


def _on_days(rule: Any, days: pd.Index) -> Any:
    """Return a label for each day, missing where the rule does not know it."""
    dated = isinstance(days, pd.DatetimeIndex)
    if callable(rule):
        if not dated:
            raise ValueError(
                "by follows the calendar, so the classes need dates. Give a Series indexed by "
                "date, as with frame.set_index(pd.to_datetime(frame.date))."
            )
        tags = rule(days)
        inputs.aligned(dates=days, by=np.atleast_1d(tags))
        return tags
    if isinstance(rule, pd.Series) and dated:
        return daily.on_calendar("by", rule).reindex(days)
    return [None] * len(days) if rule is None else rule


def _checked(columns: list[labels.Column], groups: pd.Index, data: Record) -> Codes:
    parts, start = [], 0
    for column, days in zip(columns, data.calendars, strict=True):
        observed = data.codes[start : start + len(days)] >= 0
        parts.append(_known(column.recode(groups), days, observed))
        start += len(days) + 1
    return record.join(parts)


def _known(codes: Codes, days: pd.Index, needed: Any) -> Codes:
    unknown = (codes < 0) & needed
    if unknown.any():
        remedy = "Pass by= with a label for every day in use, missing last days included."
        inputs.reject("by", pd.Series(np.nan, days), unknown, "a day with no label", remedy)
    return codes
