"""Pictures of a lifetime's reliability and hazard."""

from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes


def plot_band(band: pd.DataFrame, quantity: str, *, ax: Axes | None, **style: Any) -> Axes:
    """Draw a median curve against age, inside its credible band."""
    ax = ax or plt.subplots()[1]
    band = band.sort_index()
    (line,) = ax.plot(band.index, band["median"], **style)
    ax.fill_between(band.index, band.lower, band.upper, color=line.get_color(), alpha=0.2, lw=0)
    ax.set(xlabel="age $t$", ylabel=quantity)
    return ax
