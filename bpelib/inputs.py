"""The checks that every entry point shares.

An error names the argument, the first bad value, its position or label, and the remedy.
Nothing is dropped, clipped or coerced in silence.
"""

import math
from collections.abc import Callable, Collection
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None

_NUMBER_TYPES = (Real, Decimal, np.bool_)
_LARGEST = 1e100  # Products and sums of smaller numbers cannot overflow.


def reject(name: str, values: Any, bad: NDArray[np.bool_], problem: str, remedy: str) -> None:
    """Raise a ValueError about the first entry of ``values`` that ``bad`` marks, if any."""
    if not bad.any():
        return
    position = int(np.argmax(bad))
    if isinstance(values, pd.Series):
        value, label = values.iloc[position], values.index[position]
        if isinstance(label, pd.Timestamp) and label == label.normalize():
            label = label.date()
        place = f"label {_show(label)}"
    else:
        value, place = np.asanyarray(values, dtype=object).ravel()[position], f"position {position}"
    count = int(bad.sum())
    others = f" (and {count - 1:,} more)" if count > 1 else ""
    raise ValueError(f"{name} has {problem}: {_show(value)} at {place}{others}. {remedy}")


def _show(value: Any) -> str:
    return repr(str(value)) if isinstance(value, str) else str(value)


def floats(name: str, values: Any) -> Array:
    """Return a float copy of numbers of any shape, with NaN for whatever is marked missing."""
    if isinstance(values, np.ma.MaskedArray):
        return floats(name, np.where(np.ma.getmaskarray(values), np.nan, values.data))
    raw = np.asarray(values)
    if raw.dtype.kind in "fiub":
        return raw.astype(float)
    if raw.dtype.kind in "mM":
        raise ValueError(
            f"{name} holds dates or durations, not numbers. Choose a unit first, "
            f"as in {name} / pd.Timedelta(days=1)."
        )
    cells = np.asarray(values, dtype=object)
    flat = cells.ravel()
    absent = pd.isna(flat)
    foreign = ~absent & ~np.array([isinstance(cell, _NUMBER_TYPES) for cell in flat], dtype=bool)
    # One stray cell turns a whole CSV column into text, so point at that cell if there is one.
    unreadable = foreign & pd.isna(pd.to_numeric(flat.astype(str), errors="coerce"))
    reject(
        name,
        values,
        unreadable if unreadable.any() else foreign,
        "a value that is not a number",
        "Convert it first: pd.read_csv takes decimal=, thousands= and na_values=, and "
        "pd.to_numeric converts text once units and currency signs are stripped.",
    )
    return np.where(absent, np.nan, flat).astype(float).reshape(cells.shape)


def column(name: str, values: Any, *, missing: bool = False, negative: bool = False) -> Array:
    """Return a non-empty column of finite numbers; NaN and negatives pass only if allowed."""
    if np.ndim(values) != 1:
        raise ValueError(
            f"{name} must be one column of numbers (a list, array or Series), not a "
            f"{type(values).__name__} of shape {np.shape(values)}."
        )
    numbers = floats(name, values)
    if numbers.size == 0:
        raise ValueError(f"{name} is empty. Give at least one observation.")
    if not np.abs(numbers).max() < _LARGEST:
        if not missing:
            remedy = "Drop incomplete rows first, as with DataFrame.dropna()."
            reject(name, values, np.isnan(numbers), "a missing value", remedy)
        reject(name, values, np.isinf(numbers), "an infinite value", "Correct or remove it.")
        remedy = "If it is a missing-value code, mark it as missing; if not, use a larger unit."
        reject(name, values, np.abs(numbers) >= _LARGEST, "a value too large to work with", remedy)
    if not negative:
        remedy = "It must be zero or more; if this is a missing-value code, mark it as missing."
        reject(name, values, numbers < 0, "a negative value", remedy)
    return numbers


def aligned(**columns: Any) -> None:
    """Check that columns which belong row by row have one length and, if Series, one index."""
    (first_name, first), *others = columns.items()
    for name, other in others:
        if len(other) != len(first):
            raise ValueError(
                f"{first_name} has {len(first):,} values but {name} has {len(other):,}. "
                "Take both from the same rows of one table."
            )
        both_labelled = isinstance(first, pd.Series) and isinstance(other, pd.Series)
        if both_labelled and not first.index.equals(other.index):
            differs = [a != b for a, b in zip(first.index, other.index, strict=True)]
            if any(differs):
                at = differs.index(True)
                raise ValueError(
                    f"{first_name} and {name} have different labels, first at position {at}: "
                    f"{_show(first.index[at])} and {_show(other.index[at])}. Join them on their "
                    "labels with pd.concat(axis=1), or pass .to_numpy() to pair them by position."
                )


def number(
    name: str, value: Any, *, at_least: float = -math.inf, above: float = -math.inf
) -> float:
    """Return one finite number that respects a lower bound."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, _NUMBER_TYPES) or not math.isfinite(value):
        raise ValueError(f"{name} must be one finite number, not {_show(value)}.")
    if float(value) < at_least:
        raise ValueError(f"{name} must be at least {at_least:g}, not {value}.")
    if float(value) <= above:
        raise ValueError(f"{name} must be above {above:g}, not {value}.")
    return float(value)


def whole(name: str, value: Any, *, at_least: int = 0) -> int:
    """Return one whole number that respects a lower bound."""
    if not number(name, value, at_least=at_least).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}.")
    return int(value)


def tail_probability(level: float) -> float:
    """Return the probability on each side of an equal-tailed interval of the given level."""
    if not 0 < number("level", level) < 1:
        raise ValueError(f"level must lie between 0 and 1, as in 0.95, not {level}.")
    return (1 - float(level)) / 2


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """Return ``value`` if it is one of the options."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
    return value


def probabilities(name: str, values: Any) -> Array:
    """Return numbers of any shape that all lie between 0 and 1."""
    numbers = floats(name, values)
    outside = ~((numbers >= 0) & (numbers <= 1)).ravel()
    reject(name, values, outside, "a value that is not a probability", "Write 95% as 0.95.")
    return numbers


def plain(values: Any) -> Any:
    """Return a float for a single number, so that it prints as one, and an array otherwise."""
    return float(values) if np.ndim(values) == 0 else values


def elementwise(f: Callable[..., Any]) -> Callable[[Array], Array]:
    """Let a reader's function of one number take arrays, whether or not it was written to."""

    def on_array(values: Array) -> Array:
        flat = np.ravel(values)
        with np.errstate(all="ignore"):
            try:
                result = np.asarray(f(flat), dtype=float)
            except (TypeError, ValueError):  # As math.log and `if x > 1` do, given an array.
                result = None
            if result is None or result.shape != flat.shape:
                result = np.array([f(value) for value in flat], dtype=float)
        return result.reshape(np.shape(values))

    return on_array


def shaped_draws(
    draw: Callable[[int, np.random.Generator], Array], size: int | tuple[int, ...] | None, rng: Seed
) -> Any:
    """Call ``draw(count, generator)`` and shape its first axis as SciPy's ``size`` does."""
    shape = () if size is None else tuple(whole("size", length) for length in np.atleast_1d(size))
    draws = draw(math.prod(shape), np.random.default_rng(rng))
    return plain(draws.reshape(shape + draws.shape[1:]))
