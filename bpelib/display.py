"""How a result prints: a few lines about the fit, then its summary table."""

from abc import ABC, abstractmethod
from html import escape

import pandas as pd

# Significant digits, because decimal places would show a rate of 1e-7 as zero.
_NUMBER_FORMAT = "{:.6g}".format


class Report(ABC):
    """A result that shows its header and summary, as text or as HTML in a notebook."""

    @abstractmethod
    def summary(self) -> pd.DataFrame:
        """Return the result as a table."""

    @abstractmethod
    def _header(self) -> list[str]:
        """Return the lines that go above the table."""

    def __repr__(self) -> str:
        return "\n".join([*self._header(), self.summary().to_string(float_format=_NUMBER_FORMAT)])

    def _repr_html_(self) -> str:
        header = "<br>".join(map(escape, self._header()))
        table = self.summary().to_html(float_format=_NUMBER_FORMAT)
        # The classes keep MathJax from reading dollar signs in labels as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{header}</p>{table}</div>'
