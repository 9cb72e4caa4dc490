"""Fitting a Poisson process whose rate is constant or drifts smoothly.

A constant rate is conjugate: its posterior is Gamma(α + Σ y_t / φ, β + Σ e_t / φ), for counts y,
exposures e and the dispersion φ. A drifting rate is gamma given its shape; see `drift`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals import GammaLaw
from bpelib.models.poisson.bands import drift_band
from bpelib.models.poisson.blocks import in_blocks, log_sum
from bpelib.models.poisson.count import Count
from bpelib.models.poisson.drift import CURVES, Drift
from bpelib.models.poisson.record import Record
from bpelib.posterior import Posterior, Target
from bpelib.priors import Gamma, Prior, gamma_priors

# Each makes a rise about as likely as a fall. The second is wide, since its shape is a factor.
_SHAPE_PRIORS = {"weibull": Gamma(3, 3), "log-linear": Gamma(0.25, 0.04)}


class PoissonPosterior(Posterior):
    """The exact posterior of a Poisson process's ``rate`` and, if it drifts, its ``shape``.

    Attributes
    ----------
    dispersion : float
        The factor by which the counts' variance is taken to exceed their mean.
    """

    def __init__(self, record: Record, model: str, prior: Prior) -> None:
        self._record, self.model, self.dispersion = record, model, record.dispersion
        self._chosen_prior = prior
        y, e = record.scaled()
        # With no event, 1/θ would leave the posterior improper.
        defaults = {"rate": Gamma(0 if y.any() else 0.5, 0)}
        if model in CURVES:
            defaults["shape"] = _SHAPE_PRIORS[model]
        priors = gamma_priors(prior, defaults)
        self._constant = priors["rate"].updated(y.sum(), e.sum(), "rate")
        self._drift = Drift(record, model, **priors) if model in CURVES else None
        marginals = self._drift.marginals() if self._drift else {"rate": self._constant}
        name = "Weibull" if model == "weibull" else model
        super().__init__(f"Poisson process with a {name} rate", record.n, priors, marginals)

    def rate_curve(self, level: float = 0.95) -> pd.DataFrame:
        """Return each period's rate per unit of exposure: its mean, lower and upper limits."""
        tail = inputs.tail_probability(level)
        if self._drift:
            band = drift_band(self._drift, self._record.n, tail)
        else:
            band = np.tile(
                [self._constant.mean(), *self._constant.interval(level)], (self._record.n, 1)
            )
        return pd.DataFrame(band, index=self._record.labels, columns=["mean", "lower", "upper"])

    def plot_rate(self, *, level: float = 0.95, ax: Any = None, **style: Any) -> Any:
        """Draw the rate curve in its band, over the observed rates; return the axes."""
        from bpelib.plots.poisson import plot_rate

        return plot_rate(self.rate_curve(level), self._record.rates(), ax=ax, **style)

    def recent(self, periods: int) -> "PoissonPosterior":
        """Return the same fit to the last few periods, with the dispersion of the whole record.

        If the level wanders, as air quality's does, forecast from the last two or three years.

        Examples
        --------
        >>> years = bp.count_exceedances(bp.datasets.chicago_air().ozone_ppb, 35, period="year")
        >>> bp.fit_poisson(years).recent(2).predictive().interval(0.9)
        (12.0, 44.0)
        """
        return PoissonPosterior(self._record.last(periods), self.model, self._chosen_prior)

    def predictive(self, periods: int = 1, *, exposure: ArrayLike | None = None) -> Count:
        """Return the law of the total count in the periods that follow the record.

        A constant rate weighs all of the record alike. If the level wanders, call `recent` first.

        Parameters
        ----------
        periods
            The length of the window, in the record's periods: 12 for a year after monthly counts.
        exposure
            That of every period in the window, or of each in turn; a 0 skips a period. It is 1 by
            default, unless the record's exposure goes above 1, when you must give it.
        """
        future = self._future_exposure(inputs.whole("periods", periods, at_least=1), exposure)
        drift, a = self._drift, self._constant.shape
        if drift is None:
            log_scale = np.log(future.sum()) - self._constant.log_rate
            tails = GammaLaw(a, -log_scale).tails
            return Count(a, lambda z: np.full(z.shape, log_scale), self.dispersion, tails)
        starts, log_exposure = self._record.n + np.flatnonzero(future), np.log(future[future > 0])

        def log_window(column: Array) -> Array:
            return log_sum(drift.log_part(column, starts, starts + 1) + log_exposure)

        def log_scale_given(z: Array) -> Array:
            return in_blocks(log_window, z, starts.size) - drift.log_b(z)

        return Count(a, log_scale_given, self.dispersion, drift.tails(log_scale_given), drift.table)

    def _future_exposure(self, periods: int, exposure: Any) -> Array:
        if exposure is None and (most := self._record.exposure.max()) > 1 + 1e-9:
            raise ValueError(
                f"The record's exposure reaches {most:.4g}, so say what the future's will be. For "
                "a whole year after the months of bp.count_exceedances, use "
                "predictive(12, exposure=1)."
            )
        if np.ndim(exposure) == 0:
            each = 1.0 if exposure is None else inputs.number("exposure", exposure, above=0)
            return np.full(periods, each)
        future = inputs.column("exposure", exposure)
        if future.size != periods or not future.any():
            raise ValueError(
                f"exposure must have one value for each period, not all zero: periods is "
                f"{periods}, and exposure has {future.size} values that add up to {future.sum():g}."
            )
        return future

    @property
    def observations(self) -> tuple[np.ndarray, ...]:
        return self._record.observations

    def _log_evidence(self) -> float:
        if self._drift:
            return self._record.log_constant() + self._drift.log_evidence()
        constants = self._record.log_constant() + self.prior["rate"].log_constant  # type: ignore[union-attr]
        return constants + self._constant.log_integral

    def _mle(self) -> Mapping[str, float]:
        y, e = self._record.scaled()
        return self._drift.mle() if self._drift else {"rate": y.sum() / e.sum()}

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, Array]:
        if self._drift is None:
            return {"rate": self._constant.rvs(size, rng=rng)}
        z = self._drift.table.draw(size, rng)
        return {"rate": self._drift.rate_given(z).rvs(size, rng=rng), "shape": np.exp(z)}

    def _target(self) -> Target:
        start = np.log(self._constant.mean())
        if self._drift:
            return Target(self.names, self._drift.log_joint_density, np.array([start, 0.0]))
        return Target(self.names, lambda z: self._constant.log_density(z[:, 0]), np.array([start]))

    def _header(self) -> list[str]:
        title, priors = super()._header()
        return [title, *self._record.describe(), priors]


def fit_poisson(
    counts: ArrayLike,
    *,
    exposure: ArrayLike | None = None,
    model: str = "constant",
    dispersion: float | None = None,
    prior: Prior = None,
) -> PoissonPosterior:
    """Return the exact posterior of the rate of events, from their counts in equal periods.

    Parameters
    ----------
    counts
        One count a period, or the table from `count_exceedances`. Time comes from the index (years,
        periods or dates) if there is one. A NaN or an absent label is a period not observed.
    exposure
        How much of each period was observed; 1 by default. Rates are per unit of it.
    model
        ``"constant"``; ``"weibull"``, where the expected count grows as the time since the
        record began to the power ``shape``; or ``"log-linear"``, where the rate changes by the
        factor ``shape`` over the record. In all three, ``rate`` is the average per period.
    dispersion
        The counts' variance over their mean. By default it is estimated from nearby periods and,
        if they are dated, nearby months and years. 1 is the pure Poisson model. Seasons count as
        spread unless the exposure allows for them, as that of `count_exceedances` does.
    prior
        One `Gamma` for every parameter, or a dict by name. The rate's default is 1/θ, or θ^(-1/2)
        if there is no event. The shape's is Gamma(3, 3), or Gamma(0.25, 0.04) if log-linear.

    Examples
    --------
    >>> post = bp.fit_poisson([4, 6, 3, None, 5], dispersion=1)
    >>> post["rate"].mean() == bp.Gamma(18, 4).law().mean(), post.predictive().interval(0.9)
    (True, (1.0, 9.0))
    """
    model = inputs.choice("model", model, ["constant", *CURVES])
    return PoissonPosterior(Record.checked(counts, exposure, dispersion), model, prior)
