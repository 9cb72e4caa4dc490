"""The posterior of a Markov chain: its order, its rows, and what they predict."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from bpelib import inputs
from bpelib.display import Report
from bpelib.models.markov import forecasts, tables
from bpelib.models.markov.chain import Chain
from bpelib.models.markov.groups import POOLED
from bpelib.models.markov.prior import log_order_prior

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NEGLIGIBLE = 1e-10  # an order less probable than this is left out of an average


class MarkovPosterior(Report):
    """What `fit_markov` returns.

    A method that takes ``order`` uses the most probable one by default, with rows counted from
    every window of that order. With ``average=True`` it weights the orders by their posterior.

    Attributes
    ----------
    order : int
        The most probable order.
    order_posterior : Series
        The probability of each order.
    log_evidence_by_order : Series
        The log evidence of each order, all from the same days.
    log_likelihood_by_order : Series
        The maximised log-likelihood of each order, from those days too.
    log_evidence : float
        The log of the evidence averaged over the prior on the order.
    n : int
        The number of days scored: those with ``max_order`` observed days before them.
    classes : Index
        The class labels.

    Examples
    --------
    >>> post = bp.fit_markov(bp.datasets.alofi_rain().rain_mm, concentration=1)
    >>> post.order, post.n, post.order_posterior.round(4).tolist()
    (1, 1093, [0.0, 0.9995, 0.0005, 0.0])
    """

    def __init__(self, chain: Chain, max_order: int, order_rate: float, prior: str) -> None:
        self._chain, self.max_order, self.classes = chain, max_order, chain.data.classes
        self._prior = f"rows {prior}; order Poisson({order_rate:g}) on 0..{max_order}"
        self._scores, self._scored = chain.score(max_order)
        self._log_prior = log_order_prior(order_rate, max_order)
        self.n = int(self._scored.sum())
        self.log_evidence_by_order = self._scores["log_evidence"]
        self.log_likelihood_by_order = self._scores["log_likelihood"]
        joint = self.log_evidence_by_order + self._log_prior
        self.log_evidence = float(logsumexp(joint))
        odds = np.exp(joint - joint.max())
        self.order_posterior = (odds / odds.sum()).rename("posterior")
        self.order = int(joint.idxmax())

    @cached_property
    def observations(self) -> tuple[np.ndarray, ...]:
        """The scored days, by which `compare` tells whether two fits saw the same data."""
        days = np.flatnonzero(self._scored)
        codes, seen = pd.factorize(self._chain.data.codes[self.max_order :][days])
        return days - days[0], codes, np.array([str(label) for label in self.classes[seen]])

    def summary(self) -> pd.DataFrame:
        """Return a row for each order.

        ``parameters`` counts the free probabilities, for AIC and BIC. ``per_cell`` is the number
        of scored days for each cell of the transition table: under 5, the counts are thin.
        """
        cells = self._scores["contexts"] * len(self.classes)
        columns = {"prior": np.exp(self._log_prior), "posterior": self.order_posterior}
        columns |= {name: self._scores[name] for name in ("log_evidence", "log_likelihood")}
        columns |= {"parameters": cells - self._scores["contexts"], "per_cell": self.n / cells}
        return pd.DataFrame(columns)

    def _header(self) -> list[str]:
        data, grouping = self._chain.data, self._chain.grouping
        by = "" if grouping is POOLED else f", with rows by {grouping.name}"
        gaps = len(data.codes) - data.windows(0) - (len(data.calendars) - 1)
        seen, contexts = self._scores.loc[self.order, ["seen", "contexts"]]
        lines = [
            f"Markov chain on {len(self.classes)} classes{by}",
            f"Prior: {self._prior}",
            f"n = {self.n:,} scored, of {data.windows(0):,} observed; {gaps:,} missing",
            f"Most probable order: {self.order} (probability {self.order_posterior.max():.6g}), "
            f"with {seen:,.0f} of {contexts:,.6g} contexts seen",
        ]
        if self.max_order == 0:
            lines.append("Only order 0 was considered, so this says nothing about memory.")
        elif self.summary().per_cell[self.order] < 5:
            lines.append("Its counts are thin (under 5 per cell), so it may have won on noise.")
        elif self.order == self.max_order:
            lines.append("That is the largest order considered, so the memory may be longer.")
        return lines

    def _weights(self, order: int | None, average: bool) -> forecasts.Weights:
        if not average:
            return {self._order(order): 1.0}
        if order is not None:
            raise ValueError("Give order= or average=True, not both.")
        likely = self.order_posterior[self.order_posterior > _NEGLIGIBLE]
        return (likely / likely.sum()).to_dict()

    def _order(self, order: int | None) -> int:
        order = self.order if order is None else inputs.whole("order", order)
        if order > self.max_order:
            raise ValueError(f"order must be at most the fit's max_order, {self.max_order}.")
        return order

    def transitions(
        self, order: int | None = None, *, estimate: str = "mean", level: float = 0.95
    ) -> pd.DataFrame:
        """Return each transition's count, its posterior "mean" or "mode", and an interval.

        ``prior_only`` marks the contexts that never occurred. A table of more than 100,000
        cells leaves them out.

        Examples
        --------
        >>> post = bp.fit_markov(list("aabaaabbaa"), max_order=1, concentration=1)
        >>> post.transitions(1).loc["b"].round(2)  # doctest: +NORMALIZE_WHITESPACE
           count  mean  2.5%  97.5%  prior_only
        t
        a      2   0.6  0.19   0.93       False
        b      1   0.4  0.07   0.81       False
        """
        return tables.transitions(self._chain, self._order(order), estimate, level)

    def transition_matrix(
        self, order: int | None = None, *, estimate: str = "mean"
    ) -> pd.DataFrame:
        """Return the estimates of `transitions` with a row per context and a column per class."""
        return tables.matrix(self._chain, self._order(order), estimate)

    def forecast(
        self,
        steps: int,
        *,
        history: Any = None,
        order: int | None = None,
        average: bool = False,
        by: Any = None,
    ) -> pd.DataFrame:
        """Return the probability of each class on each of the days after the history.

        The uncertainty of the rows is integrated out. That is exact for the first
        ``attrs["exact_steps"]`` days (17 with two classes, 11 with three), and within 0.01 after
        that, in which case the table's corner says "approximate from step ...". Missing last days
        are stepped through, with a warning.

        Parameters
        ----------
        steps : int
            The number of days ahead. They are labelled by date if the history has dates.
        history : sequence of labels, optional
            The days to continue from, latest last; by default the fitted ones. It causes no refit.
        order : int, optional
            The order to use; by default the most probable.
        average : bool
            Weight the forecasts of all orders by their posterior instead.
        by : label or labels, optional
            The groups of the days ahead, if the fit used labels that do not reach that far.

        Examples
        --------
        >>> ozone = bp.classify(bp.datasets.chicago_air().ozone_ppb, 35)
        >>> post = bp.fit_markov(ozone, by="season")
        >>> ahead = post.forecast(2, history=ozone[:"2000-06-09"])
        >>> str(ahead.index[0].date()), ahead[">=35"].round(2).tolist()
        ('2000-06-10', [0.55, 0.35])
        """
        weights = self._weights(order, average)
        ahead = forecasts.outlook(self._chain, steps, history, by, max(weights))
        return forecasts.forecast(ahead, weights)

    def simulate(
        self,
        steps: int,
        size: int | None = None,
        *,
        rng: inputs.Seed = None,
        history: Any = None,
        order: int | None = None,
        average: bool = False,
        by: Any = None,
    ) -> pd.Series | pd.DataFrame:
        """Draw one future from the predictive, or ``size`` independent ones, a column each.

        The other arguments are those of `forecast`.

        Examples
        --------
        >>> bp.fit_markov(bp.datasets.alofi_rain().rain_mm).simulate(7, 100, rng=1).shape
        (7, 100)
        """
        weights = self._weights(order, average)
        paths = 1 if size is None else inputs.whole("size", size, at_least=1)
        ahead = forecasts.outlook(self._chain, steps, history, by, max(weights))
        codes = forecasts.simulate(ahead, weights, paths, np.random.default_rng(rng))
        if size is None:
            return pd.Series(pd.Categorical.from_codes(codes[:, 0], self.classes), ahead.future)
        labels = self.classes.to_numpy()[codes]
        return pd.DataFrame(labels, ahead.future, dtype=labels.dtype).rename_axis(columns="path")

    def predict(
        self, states: Any, *, order: int | None = None, average: bool = False, by: Any = None
    ) -> pd.DataFrame:
        """Return each day's class probabilities, given the days before it, with no refit.

        A day whose context is incomplete, at the start or after a gap, gets NaN. ``by`` gives
        the groups of the new days, if the fit used labels that do not cover them.

        Examples
        --------
        >>> post = bp.fit_markov(list("aabaaabbaa"), max_order=1, concentration=1)
        >>> post.predict(["b", "a", "a"], order=1)["a"].round(3).tolist()
        [nan, 0.6, 0.625]
        """
        return forecasts.predict(self._chain, states, by, self._weights(order, average))

    def long_run(
        self,
        order: int | None = None,
        *,
        level: float = 0.95,
        size: int = 2000,
        rng: inputs.Seed = None,
    ) -> pd.DataFrame:
        """Return the long-run share of each class, from ``size`` draws of the rows.

        With seasons, months or weekends, it is the share over the whole year or week. The
        order may have 512 contexts, or 256 with weekends, or 81 with seasons or months.

        Examples
        --------
        >>> post = bp.fit_markov(bp.datasets.alofi_rain().rain_mm)
        >>> post.long_run(rng=1)["mean"].round(2).tolist()
        [0.5, 0.27, 0.23]
        """
        size, generator = inputs.whole("size", size, at_least=2), np.random.default_rng(rng)
        return tables.long_run(self._chain, self._order(order), level, size, generator)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the posterior over orders beside the prior."""
        from bpelib.plots import markov

        return markov.orders(self.summary(), ax)

    def plot_transitions(self, order: int | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the posterior mean rows as a heat map, with the number of days behind each."""
        from bpelib.plots import markov

        return markov.rows(self.transitions(order), ax)

    def plot_forecast(self, steps: int, *, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw a `forecast`, which takes the other options."""
        from bpelib.plots import markov

        return markov.forecast(self.forecast(steps, **options), ax)
