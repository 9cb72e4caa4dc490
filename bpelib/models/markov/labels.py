"""From readings to class labels, and from labels of any type to integer codes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bpelib import daily, inputs

Codes: TypeAlias = NDArray[Any]  # integers, with -1 for a gap

MAX_CLASSES = 1000
_FEW = 12  # more distinct numbers than this look like readings
_MISSING_TEXT = {"", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaT", "null", "NULL"}
_OVERRULE = "If it is a class, declare the classes with pd.Categorical or .astype('category')."


def classify(readings: Any, thresholds: Any, *, strict: bool = False) -> pd.Series:
    """Cut readings into classes at the given thresholds.

    Parameters
    ----------
    readings : array-like or Series
        One number a day, with NaN for a missing day. A Series may be indexed by date.
    thresholds : float or sequence of floats
        The class boundaries, lowest first, in the unit of the readings.
    strict : bool
        By default a reading equal to a threshold joins the class above it. Legal limits count
        only readings strictly above, which is ``strict=True``.

    Returns
    -------
    Series
        Ordered categories, labelled as the readings are. A class that no reading reaches is
        still a category, and a missing reading stays missing.

    Examples
    --------
    >>> bp.classify([12, 20, 41], [20, 35]).tolist()
    ['<20', '20 to <35', '>=35']
    >>> bp.classify([70, 71], 70, strict=True).tolist()
    ['<=70', '>70']
    """
    cuts = daily.thresholds("thresholds", thresholds)
    codes = daily.classes("readings", readings, cuts, strict=strict)
    if isinstance(codes.index, pd.DatetimeIndex):
        # Keep the rows as given, so that the result lines up with the reader's other columns.
        codes = codes.reindex(daily.dates("readings", readings.index)).set_axis(readings.index)
    classes = pd.Categorical.from_codes(codes, _class_names(cuts, strict), ordered=True)
    return pd.Series(classes, index=codes.index, name=codes.name)


def _class_names(cuts: inputs.Array, strict: bool) -> list[str]:
    shown = [f"{cut:.15g}" for cut in cuts]
    first, middle, last = ("<={}", ">{} to {}", ">{}") if strict else ("<{}", "{} to <{}", ">={}")
    between = [middle.format(low, high) for low, high in pairwise(shown)]
    return [first.format(shown[0]), *between, last.format(shown[-1])]


class Column(NamedTuple):
    """One sequence as given, its distinct labels, and its codes among them."""

    name: str
    values: Any
    labels: list[Any]
    codes: Codes
    declared: bool  # the labels are the categories of a categorical

    def reject(self, bad: Sequence[Any], problem: str, remedy: str) -> None:
        """Raise an error about the first place where one of the bad labels occurs."""
        if len(bad):
            marked = pd.Index(self.labels, dtype=object).isin(bad)
            inputs.reject(
                self.name, self.values, np.append(marked, False)[self.codes], problem, remedy
            )

    def recode(self, labels: pd.Index) -> Codes:
        """Return the codes among another list of labels."""
        place = {label: code for code, label in enumerate(labels.tolist())}
        remedy = f"The labels of the fit are {labels.tolist()}."
        self.reject([x for x in self.labels if x not in place], "an unknown label", remedy)
        table = [*(place.get(label, -1) for label in self.labels), -1]
        return np.array(table, dtype=np.int16)[self.codes]


def read(name: str, values: Any) -> Column:
    """Find the distinct labels of one sequence."""
    if isinstance(values, list | tuple | range) and len(values):
        codes, labels = _factorize_list(values)
    elif isinstance(cells := _cells(name, values), pd.Categorical):
        return Column(name, values, cells.categories.tolist(), cells.codes, declared=True)
    else:
        codes, labels = _factorize_text(cells) if cells.dtype.kind == "U" else pd.factorize(cells)
    plain = [x.item() if isinstance(x, np.generic) else x for x in labels.tolist()]
    # One gap makes pandas store 1 as 1.0; it is the same label.
    plain = [int(x) if isinstance(x, float) and x.is_integer() else x for x in plain]
    return Column(name, values, plain, codes, declared=False)


def _cells(name: str, values: Any) -> Any:
    if np.ndim(values) != 1:
        raise ValueError(
            f"{name} must be one sequence of labels (a list, array or Series), not a "
            f"{type(values).__name__} of shape {np.shape(values)}. Give several sequences as a "
            "list, as in [frame.north, frame.south], and the letters of a text as list(text)."
        )
    if len(values) == 0:
        raise ValueError(f"{name} is empty. Give at least one label.")
    if isinstance(values.dtype, pd.CategoricalDtype):
        return pd.Categorical(values)
    if values.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations, not labels. Dates belong in the index.")
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, values.data.astype(object))
    return pd.array(values) if isinstance(values.dtype, pd.StringDtype) else np.asarray(values)


def _factorize_list(values: Sequence[Any]) -> tuple[Codes, NDArray[Any]]:
    """Do what pd.factorize does, in one pass and without copying the list into an array."""
    seen: dict[Any, int] = defaultdict(count().__next__)
    places = np.fromiter(map(seen.__getitem__, values), dtype=np.int32, count=len(values))
    codes, labels = pd.factorize(np.fromiter(seen, dtype=object, count=len(seen)))
    return codes.astype(np.int32).take(places), labels


def _factorize_text(text: NDArray[np.str_]) -> tuple[Codes, NDArray[np.str_]]:
    """Do what pd.factorize does, without making a Python string of every entry."""
    labels = np.unique(text[:1000])
    codes = np.searchsorted(labels[:-1], text)
    missed = labels[codes] != text
    if missed.any():
        labels = np.union1d(labels, text[missed])
        codes = np.searchsorted(labels, text)
    return codes, labels


def distinct(columns: Sequence[Column]) -> pd.Index:
    """Return the labels of several columns: as declared if categorical, and otherwise sorted."""
    declared = [column for column in columns if column.declared]
    if declared:
        labels = list(dict.fromkeys(x for column in declared for x in column.labels))
    else:
        found = {x for column in columns for x in column.labels}
        labels = sorted(found, key=lambda x: (0, x) if _is_number(x) else (1, str(x)))
    if len(labels) > MAX_CLASSES:
        raise ValueError(
            f"{columns[0].name} has {len(labels):,} distinct labels, and the limit is "
            f"{MAX_CLASSES:,}. Cut readings into classes with bp.classify(readings, thresholds)."
        )
    return pd.Index(labels, tupleize_cols=False)


def _is_number(label: Any) -> bool:
    return isinstance(label, int | float)


def classes_of(columns: Sequence[Column]) -> pd.Index:
    """Return the classes of the sequences, after checking that their labels are classes."""
    for column in columns:
        _reject_readings(column)
    classes = distinct(columns)
    if classes.empty:
        raise ValueError(f"{columns[0].name} has only missing values. Give at least one label.")
    spellings = pd.Series([str(label).strip() for label in classes], dtype=object)
    twins = classes[spellings.duplicated(keep=False)].tolist()
    for column in columns:
        if not column.declared:
            remedy = f"Compare {twins}, and mend them, as with .str.strip(). {_OVERRULE}"
            column.reject(twins, "a label that is written in two ways", remedy)
        elif set(column.labels) != set(classes):
            raise ValueError(
                f"{column.name} has the categories {column.labels}, but the sequences together "
                f"have {classes.tolist()}. Classify them all with the same thresholds."
            )
    return classes


def _reject_readings(column: Column) -> None:
    """Refuse what would become a class by mistake: a missing-value marker, or a raw reading."""
    numbers = np.array([_as_number(label) for label in column.labels])
    if (np.abs(numbers) >= 99).any():
        daily.reject_missing_codes(
            column.name, column.values, np.append(numbers, np.nan)[column.codes]
        )
    if column.declared:
        return
    blanks = [label for label in column.labels if label in _MISSING_TEXT]
    remedy = f"Mark a missing day with None or NaN. {_OVERRULE}"
    column.reject(blanks, "text that stands for a missing value", remedy)
    if _look_like_readings(column, numbers[~np.isnan(numbers)]):
        fractional = [x for x in column.labels if isinstance(x, float)]
        remedy = f"Cut them into classes with bp.classify(readings, thresholds). {_OVERRULE}"
        column.reject(fractional or column.labels, "readings that are not yet classified", remedy)


def _as_number(label: Any) -> float:
    try:
        return float(label.replace(",", ".") if isinstance(label, str) else label)
    except (TypeError, ValueError):
        return np.nan


def _look_like_readings(column: Column, numbers: inputs.Array) -> bool:
    if any(isinstance(label, float) for label in column.labels):
        return True
    if len(numbers) < 5:
        return False
    index = column.values.index if isinstance(column.values, pd.Series) else pd.Index([])
    if len(numbers) > _FEW and daily.dates(column.name, index) is not None:
        return True
    # Numbered classes use most of 0, 1, 2, ... or 1, 2, 3, ...; readings scatter and rarely repeat.
    numbered = numbers.min() >= 0 and numbers.max() <= max(len(numbers), _FEW)
    return not numbered and (len(numbers) > _FEW or len(numbers) > len(column.codes) / 2)
