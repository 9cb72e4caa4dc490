"""Pictures of laws, draws and tables. Imported only when a plot is asked for."""

from bpelib.plots.sliders import slider
from bpelib.plots.theme import use_theme

__all__ = ["slider", "use_theme"]
