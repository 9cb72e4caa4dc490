"""What every lifetime posterior can answer. A model supplies the laws; the rest is here."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bpelib import inputs
from bpelib.inputs import Array
from bpelib.marginals import Discrete, Law, Positive
from bpelib.models.lifetimes.sample import Lifetimes
from bpelib.posterior import Posterior

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class LifetimePosterior(Posterior):
    """A posterior from lifetimes, with the quantities that an engineer asks for.

    Each quantity is a function of the parameters, so it has a posterior of its own: a law with a
    marginal's methods, such as ``median``, ``interval``, ``estimate`` and ``plot``.

    Examples
    --------
    >>> post = bp.fit_chris_jerry(bp.datasets.kevlar().fatigue_life)
    >>> b10 = post.life_quantile(0.1)
    >>> print("B10 is {:.3f}, from {:.3f} to {:.3f}".format(b10.median(), *b10.interval()))
    B10 is 0.262, from 0.207 to 0.338
    >>> post.reliability_band([1, 2]).round(3).to_numpy().tolist()
    [[0.609, 0.673, 0.733], [0.322, 0.405, 0.492]]
    """

    _lifetimes: Lifetimes

    @abstractmethod
    def predictive(self) -> Positive:
        """Return the law of a new unit's life. Its ``sf(t)`` is the mean of `reliability`."""

    @abstractmethod
    def mean_life(self) -> Law:
        """Return the posterior of the population's mean life."""

    @abstractmethod
    def _life_quantile(self, p: float) -> Law: ...

    @abstractmethod
    def _reliability(self, t: float) -> Law: ...

    @abstractmethod
    def _hazard(self, t: float) -> Law: ...

    @abstractmethod
    def _reliability_quantiles(self, t: Array, q: Array) -> Array:
        """Return the quantiles q (columns) at each age t (rows), all at once."""

    @abstractmethod
    def _hazard_quantiles(self, t: Array, q: Array) -> Array: ...

    def life_quantile(self, p: float) -> Law:
        """Return the posterior of the age by which the share p has failed: 0.1 gives B10."""
        if not 0 < inputs.number("p", p) < 1:
            raise ValueError(f"p must lie between 0 and 1, as in 0.1 for the B10 life, not {p}.")
        return self._life_quantile(float(p))

    def reliability(self, t: float) -> Law:
        """Return the posterior of R(t), the share of units that outlive the age t."""
        t = _age(t, "reliability")
        return self._reliability(t) if t else Discrete(np.ones(1), np.ones(1))

    def hazard(self, t: float) -> Law:
        """Return the posterior of h(t), the rate of failure among units that reach the age t."""
        return self._hazard(_age(t, "hazard"))

    def reliability_band(self, t: ArrayLike, level: float = 0.95) -> pd.DataFrame:
        """Return the median of R(t) and its interval at each age, one age at a time."""
        return _band(self._reliability_quantiles, t, level)

    def hazard_band(self, t: ArrayLike, level: float = 0.95) -> pd.DataFrame:
        """Return the median of h(t) and its interval at each age, one age at a time."""
        return _band(self._hazard_quantiles, t, level)

    def plot_reliability(
        self, t: ArrayLike | None = None, *, level: float = 0.95, ax: Any = None, **style: Any
    ) -> "Axes":
        """Draw `reliability_band` at the ages t, by default up to the longest time recorded."""
        from bpelib.plots.lifetimes import plot_band

        band = self.reliability_band(self._ages(t), level)
        return plot_band(band, "reliability $R(t)$", ax=ax, **style)

    def plot_hazard(
        self, t: ArrayLike | None = None, *, level: float = 0.95, ax: Any = None, **style: Any
    ) -> "Axes":
        """Draw `hazard_band` at the ages t, by default up to the longest time recorded."""
        from bpelib.plots.lifetimes import plot_band

        return plot_band(self.hazard_band(self._ages(t), level), "hazard $h(t)$", ax=ax, **style)

    def _ages(self, t: ArrayLike | None) -> ArrayLike:
        if t is not None:
            return t
        longest = np.append(self._lifetimes.failed, self._lifetimes.censored).max()
        return np.linspace(0.005, 1, 80) * (longest or self.predictive().median())

    @property
    def observations(self) -> tuple[Array, ...]:
        data = self._lifetimes
        return (np.array("lifetimes"), np.sort(data.failed), np.sort(data.censored))

    def _header(self) -> list[str]:
        title, *rest = super()._header()
        censored = self._lifetimes.censored.size
        return [f"{title} ({censored:,} censored)" if censored else title, *rest]


def _age(t: Any, quantity: str) -> float:
    if np.ndim(t):
        raise ValueError(f"t must be one age. For many at once, use {quantity}_band(t).")
    return inputs.number("t", t, at_least=0)


def _band(quantiles: Any, t: Any, level: float) -> pd.DataFrame:
    tail = inputs.tail_probability(level)
    ages = inputs.column("t", t if np.ndim(t) else [t])
    with np.errstate(all="ignore"):
        values = quantiles(ages, np.array([tail, 0.5, 1 - tail]))
    return pd.DataFrame(values, pd.Index(ages, name="t"), ["lower", "median", "upper"])
