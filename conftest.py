"""Settings shared by the tests, the doctests and the notebook runs."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

import bpelib as bp

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _doctest_names(doctest_namespace):
    doctest_namespace.update(bp=bp, np=np, pd=pd)
