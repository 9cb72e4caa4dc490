"""The shipped data against what their credits say of them."""

from importlib import resources

import pandas as pd
import pytest

import bpelib as bp

ROWS = {
    "factbook": 216,
    "kevlar": 76,
    "leukaemia_remission": 42,
    "chicago_air": 5114,
    "london_air": 2731,
    "alofi_rain": 1096,
    "coal_disasters": 191,
}
DATA = resources.files("bpelib_data")


def test_every_file_is_listed_here():
    files = {file.name for file in DATA.iterdir() if file.name.endswith(".csv")}
    assert files == {f"{name}.csv" for name in ROWS}


@pytest.mark.parametrize(("name", "rows"), ROWS.items())
def test_credits_give_the_size_columns_source_and_terms(name, rows):
    frame = getattr(bp.datasets, name)()
    sections = (DATA / "README.md").read_text(encoding="utf-8").split("\n## ")[1:]
    [credit] = [section for section in sections if f"`{name}.csv`" in section]
    assert len(frame) == rows
    for fact in [f"{rows:,}", "Taken from:", "Terms:", *(f"`{column}`" for column in frame)]:
        assert fact in credit


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("chicago_air", "1987-01-01", "2000-12-31"), ("london_air", "1998-01-01", "2005-06-23")],
)
def test_daily_data_have_every_date_and_keep_their_gaps(name, first, last):
    frame = getattr(bp.datasets, name)()
    assert list(frame.index) == list(pd.date_range(first, last))
    assert (frame.dtypes == "float64").all()
    assert frame.isna().any(axis=None)


def test_changing_a_loaded_table_does_not_change_the_next():
    frame = bp.datasets.kevlar()
    frame.iloc[0, 0] = -1
    assert bp.datasets.kevlar().iloc[0, 0] == 0.0251
