"""What every one-dimensional law can do, written once."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bpelib import inputs
from bpelib.inputs import Array, Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Tails:
    """How a positive law's density behaves at its ends, which decides what expectations exist.

    Near zero it is like x^(at_zero - 1). Far out it is like e^(-rate x) or, where ``rate`` is 0,
    like x^(-power - 1). An infinite value means "faster than any".
    """

    at_zero: float
    rate: float = 0.0
    power: float = math.inf

    def has_moment(self, p: float) -> bool:
        """Say whether E[X^p] is finite."""
        return p == 0 or -self.at_zero < p < self.power

    def has_exponential_moment(self, t: float) -> bool:
        """Say whether E[exp(tX)] is finite."""
        return t <= 0 or t < self.rate


class Law(ABC):
    """The law of one quantity: a posterior marginal, a predictive, or a function of either.

    Examples
    --------
    >>> law = bp.Gamma(3, 2).law()
    >>> round(law.mean(), 6), round(law.expect(lambda theta: 1 / theta), 6)
    (1.5, 1.0)
    >>> round(law.estimate(lambda d, theta: abs(d - theta)), 4) == round(law.median(), 4)
    True
    """

    tails: Tails | None = None  # Where they are unknown, divergence is detected numerically.

    @abstractmethod
    def cdf(self, x: ArrayLike) -> Any:
        """Return the probability of a value at or below x."""

    @abstractmethod
    def sf(self, x: ArrayLike) -> Any:
        """Return the probability of a value above x."""

    @abstractmethod
    def ppf(self, q: ArrayLike) -> Any:
        """Return the quantile: the value with probability q at or below it."""

    @abstractmethod
    def hdi(self, level: float = 0.95) -> tuple[float, float]:
        """Return the shortest single interval that holds the given probability."""

    @abstractmethod
    def map(self, f: Callable[..., Any], *, tails: Tails | None = None) -> "Law":
        """Return the law of f(X), whose ``tails`` you may give if you know them."""

    @abstractmethod
    def expect(self, f: Callable[..., Any], *, kink: float | None = None) -> float:
        """Return E[f(X)]. Naming a ``kink``, where f bends or jumps, saves searching for it."""

    @abstractmethod
    def log_expect(self, log_f: Callable[[Array], Array], *, kink: float | None = None) -> float:
        """Return log E[exp(log_f(X))], which stays in range when the expectation would not."""

    @abstractmethod
    def landmarks(self) -> Array:
        """Return increasing values that span the bulk of the law, for searches to start from."""

    @abstractmethod
    def _draw(self, size: int, rng: np.random.Generator) -> Array: ...

    def rvs(self, size: int | tuple[int, ...] | None = None, *, rng: Seed = None) -> Any:
        """Return independent draws: one number, or an array of the given size."""
        return inputs.shaped_draws(self._draw, size, rng)

    def mean(self) -> float:
        """Return the mean, which is ``inf`` if it diverges."""
        return self.expect(lambda x: x) if self.has_moment(1) else math.inf

    def var(self) -> float:
        """Return the variance, which is ``inf`` if it diverges."""
        if not self.has_moment(2):
            return math.inf
        mean = self.mean()
        return math.exp(self.log_expect(lambda x: 2 * np.log(np.abs(x - mean))))

    def std(self) -> float:
        """Return the standard deviation, which is ``inf`` if it diverges."""
        return math.sqrt(self.var())

    def median(self) -> float:
        """Return the median."""
        return float(self.ppf(0.5))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return the interval that leaves equal probability on each side."""
        tail = inputs.tail_probability(level)
        lower, upper = self.ppf([tail, 1 - tail])
        return float(lower), float(upper)

    def describe(self, level: float = 0.95) -> dict[str, float]:
        """Return the mean, standard deviation, median and interval: one row of a summary table."""
        tail = inputs.tail_probability(level)
        levels = [tail, 0.5, 1 - tail]
        quantiles = {
            f"{100 * q:.6g}%": float(x) for q, x in zip(levels, self.ppf(levels), strict=True)
        }
        return {"mean": self.mean(), "sd": self.std(), **quantiles}

    def has_moment(self, p: float) -> bool:
        """Say whether E[abs(X)^p] is finite."""
        return self.tails.has_moment(p) if self.tails else self.log_moment(p) < math.inf

    def log_moment(self, p: float) -> float:
        """Return log E[abs(X)^p], which is ``inf`` if it diverges."""
        if self.tails and not self.tails.has_moment(p):
            return math.inf
        return self._log_moment(p) if p else 0.0

    def _log_moment(self, p: float) -> float:
        return self.log_expect(lambda x: p * np.log(np.abs(x)))

    def log_mgf(self, t: float) -> float:
        """Return log E[exp(tX)], which is ``inf`` if it diverges."""
        if self.tails and not self.tails.has_exponential_moment(t):
            return math.inf
        return self.log_expect(lambda x: t * x)

    def estimate(self, loss: Callable[..., Any]) -> float:
        """Return the decision with the least expected loss.

        Parameters
        ----------
        loss
            One of `bpelib.losses`, or your own function ``loss(d, theta)``. Your own is minimised
            numerically, to about six digits.
        """
        from bpelib.losses import as_loss

        return as_loss(loss).estimate(self)

    def expected_loss(self, loss: Callable[..., Any], d: ArrayLike) -> Any:
        """Return the expected loss of each decision in d: the curve that `estimate` minimises."""
        from bpelib.losses import as_loss

        expected, decisions = as_loss(loss).expected, inputs.floats("d", d)
        curve = [expected(self, inputs.number("d", one)) for one in decisions.ravel()]
        return inputs.plain(np.reshape(curve, decisions.shape))

    def plot(self, *, level: float | None = 0.95, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw the law and shade its interval (``level=None`` for none); return the axes."""
        from bpelib.plots.laws import plot_law

        return plot_law(self, level=level, ax=ax, **style)

    def __repr__(self) -> str:
        lower, upper = self.interval()
        return f"<law with median {self.median():.6g} and 95% interval ({lower:.6g}, {upper:.6g})>"
