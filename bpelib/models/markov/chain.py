"""A record with its groups and its prior: all that is needed to count rows of any order."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bpelib.models.markov.counts import Layout, Rows
from bpelib.models.markov.groups import Grouping
from bpelib.models.markov.labels import Codes
from bpelib.models.markov.prior import RowPrior
from bpelib.models.markov.record import Record


@dataclass(frozen=True)
class Chain:
    """The fitted days, the group of each, and the Dirichlet parameters."""

    data: Record
    grouping: Grouping
    groups: Codes
    prior: RowPrior
    _counted: dict[int, Rows] = field(default_factory=dict)

    def count(self, order: int) -> tuple[Rows, NDArray[np.bool_]]:
        """Return the rows of an order, and which days after the first ``order`` they count."""
        layout = Layout(len(self.data.classes), len(self.grouping.labels), order)
        return Rows.count(layout, self.data.codes, self.groups, self.prior)

    def rows(self, order: int) -> Rows:
        """Return the rows of an order, from every window of that order."""
        if order not in self._counted:
            self._counted[order] = self.count(order)[0]
        return self._counted[order]

    def score(self, max_order: int) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
        """Score every order on the days that the highest can predict, and mark those days."""
        rows, scored = self.count(max_order)
        scores = [_scores(rows)]
        for _ in range(max_order):
            rows = rows.lowered()
            scores.append(_scores(rows))
        return pd.DataFrame(scores[::-1]).rename_axis("order"), scored


def _scores(rows: Rows) -> dict[str, float]:
    evidence, likelihood = rows.scores()
    return {
        "log_evidence": evidence,
        "log_likelihood": likelihood,
        "contexts": float(rows.layout.contexts),
        "seen": len(rows.contexts.keys),
    }
