"""The shared input rules, as a reader meets them in a fit to pairs."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import bpelib as bp

X, Y = [100, 2, 0, 120, 2], [110, 90, 40, 3, 7]  # Their products overflow a byte.
FORMS = {
    "tuple": tuple,
    "decimals": lambda values: [Decimal(value) for value in values],
    "masked array": np.ma.array,
    "index": pd.Index,
    **{
        dtype: lambda v, t=dtype: np.array(v, t) for dtype in ["int8", "uint8", "float16", "object"]
    },
    **{
        f"Series of {dtype}": lambda v, t=dtype: pd.Series(v, list("abcde"), t)
        for dtype in ["Int64", "Float32", "category", "object"]
    },
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_numeric_column_gives_the_same_answer(form):
    expected = bp.fit_pseudo_exponential(np.array(X, float), np.array(Y, float)).summary()
    assert bp.fit_pseudo_exponential(form(X), form(Y)).summary().equals(expected)


def read(text):
    return pd.read_csv(io.StringIO(text), sep=";", index_col=0).x


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([1, np.nan, 3], "x has a missing value: nan at position 1. Drop"),
        ([1, None, 3], "missing value: None at position 1"),
        (np.ma.array([1, 2, 3], mask=[0, 0, 1]), "missing value: -- at position 2"),
        (pd.Series([1, None, 3], list("abc"), "Int64"), "missing value: <NA> at label 'b'"),
        (pd.Series([1, None, 3], dtype="category"), "missing value: nan at label 1"),
        ([1, -99, -99], r"negative value: -99 at position 1 \(and 1 more\)"),
        ([np.inf, 2, 3], "infinite value: inf at position 0"),
        (read("name;x\na;2\nb;1,5\nc;3"), "not a number: '1,5' at label 'b'.*decimal="),
        (["$139,100", "2", "3"], r"'\$139,100' at position 0"),
        (["1", "2", "3"], "not a number: '1' at position 0"),
        ([1, 2j, 3], "not a number"),
        (pd.to_timedelta([1, 2, 3], unit="D"), "Choose a unit"),
        ([1, 2], "x has 2 values but y has 3"),
        (pd.Series([1, 2, 3], [2, 1, 0]), "different labels, first at position 0"),
        (pd.DataFrame({"x": [1, 2, 3]}), "one column.*DataFrame"),
        (3.0, "one column"),
        ([], "empty"),
        ([1e308, 1e308, 1], "too large"),
    ],
)
def test_an_error_names_the_value_its_place_and_the_remedy(x, message):
    with pytest.raises(ValueError, match=message):
        bp.fit_pseudo_exponential(x, pd.Series([1.0, 2.0, 3.0]))
