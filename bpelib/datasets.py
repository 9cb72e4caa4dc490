"""The real data sets of the book. The data page gives their credits, terms and caveats."""

from importlib import resources

import pandas as pd


def _read(name: str, **options: object) -> pd.DataFrame:
    with (resources.files("bpelib_data") / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file, **options)


def factbook() -> pd.DataFrame:
    """GDP per capita and infant mortality of 216 countries and territories (CIA World Factbook).

    Examples
    --------
    >>> bp.datasets.factbook().shape
    (216, 5)
    """
    return _read("factbook")


def kevlar() -> pd.DataFrame:
    """Fatigue lives of 76 specimens of Kevlar 373/epoxy at 90% stress, in an unstated unit.

    Examples
    --------
    >>> float(bp.datasets.kevlar().fatigue_life.max())
    9.096
    """
    return _read("kevlar")


def leukaemia_remission() -> pd.DataFrame:
    """Weeks in remission of 42 patients (Gehan 1965); ``event`` 0 is right-censored.

    Examples
    --------
    >>> int(bp.datasets.leukaemia_remission().event.sum())
    30
    """
    return _read("leukaemia_remission")


def chicago_air() -> pd.DataFrame:
    """Daily ozone, PM10 and temperature in Chicago, 1987-2000 (NMMAPS), indexed by date.

    Examples
    --------
    >>> list(bp.datasets.chicago_air().columns)
    ['ozone_ppb', 'pm10_ug_m3', 'temperature_c']
    """
    return _read("chicago_air", index_col="date", parse_dates=True)


def london_air() -> pd.DataFrame:
    """Daily ozone, NO2 and PM10 at Marylebone Road, 1998 to June 2005, indexed by date.

    Examples
    --------
    >>> bp.datasets.london_air().index[0]
    Timestamp('1998-01-01 00:00:00')
    """
    return _read("london_air", index_col="date", parse_dates=True)


def alofi_rain() -> pd.DataFrame:
    """Three years of daily rain on Alofi, in three classes (Avery and Henderson 1999).

    Examples
    --------
    >>> sorted(set(bp.datasets.alofi_rain().rain_mm))
    ['0', '1-5', '6+']
    """
    return _read("alofi_rain")


def coal_disasters() -> pd.DataFrame:
    """Dates of 191 British coal-mining disasters, 1851-1962 (Jarrett 1979).

    Examples
    --------
    >>> len(bp.datasets.coal_disasters())
    191
    """
    return _read("coal_disasters")
