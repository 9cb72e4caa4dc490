"""Pictures of laws, draws and tables. Imported only when a plot is asked for."""

from bpelib.plots.theme import use_theme

__all__ = ["use_theme"]
