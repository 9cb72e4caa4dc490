"""What every parametric fit returns. A model supplies its mathematics; the rest is here."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bpelib import inputs
from bpelib.display import Report
from bpelib.inputs import Array, Seed
from bpelib.marginals import Law
from bpelib.priors import Gamma, PseudoGamma

if TYPE_CHECKING:
    from bpelib.sampling import HarmRun


@lru_cache
def _labels(*names: str) -> pd.Index:
    """Keep each index of text, which takes pandas a fifth of a whole fit's time to build."""
    return pd.Index(names)


def _sum_of_coordinates(z: Array) -> Array:
    return z.sum(axis=-1)


@dataclass(frozen=True)
class Target:
    """A posterior as a sampler sees it: a log density in unbounded coordinates z.

    The coordinates are the logarithms of the parameters, unless the model knows better ones.
    """

    names: tuple[str, ...]
    log_density: Callable[[Array], Array]  # Of z, with shape (points, parameters).
    start: Array  # A rough guess at z, from the data alone.
    to_parameters: Callable[[Array], Array] = np.exp
    to_coordinates: Callable[[Array], Array] = np.log
    log_jacobian: Callable[[Array], Array] = _sum_of_coordinates


class Posterior(Report):
    """An exact posterior. Index it by a parameter's name for that parameter's marginal law.

    Attributes
    ----------
    names : tuple of str
        The parameters.
    n : int or None
        The number of observations, where the fit knows it.
    prior : dict
        The prior of each parameter, or pair of parameters.

    Examples
    --------
    >>> post = bp.fit_pseudo_exponential([1, 2, 3], [3, 1, 1], model="II", prior=bp.Gamma(1, 2))
    >>> post
    Pseudo-exponential sub-model II, n = 3
    Prior: theta1 ~ Gamma(1, 2), theta3 ~ Gamma(1, 2)
            mean   sd     2.5%      50%    97.5%
    theta1   0.5 0.25 0.136233 0.459008  1.09591
    theta3   0.4  0.2 0.108987 0.367206 0.876727
    >>> print(f"{post['theta1'].sf(1):.4f}")
    0.0424
    """

    def __init__(
        self,
        title: str,
        n: int | None,
        prior: Mapping[Any, Gamma | PseudoGamma],
        marginals: Mapping[str, Law],
    ) -> None:
        self._title, self.n, self.prior, self._marginals = title, n, dict(prior), marginals
        self.names = tuple(marginals)

    @abstractmethod
    def _log_evidence(self) -> float: ...

    @abstractmethod
    def _mle(self) -> Mapping[str, float]: ...

    @abstractmethod
    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, Array]: ...

    @abstractmethod
    def _target(self) -> Target: ...

    @property
    def observations(self) -> tuple[np.ndarray, ...] | None:
        """What the evidence scored, for `compare` to check; None if the fit never saw the data."""
        return None

    def __getitem__(self, name: str) -> Any:
        if name not in self._marginals:
            raise KeyError(f"{name!r} is not a parameter here; choose from {list(self.names)}.")
        return self._marginals[name]

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Return each parameter's mean, standard deviation, median and equal-tailed interval."""
        rows = [law.describe(level) for law in self._marginals.values()]
        table = np.array([[*row.values()] for row in rows])
        return pd.DataFrame(
            table, _labels(*self.names).view(), _labels(*rows[0]).view(), copy=False
        )

    @property
    def log_evidence(self) -> float:
        """The logarithm of p(D), with every constant in it. It needs a proper prior."""
        if not all(prior.proper for prior in self.prior.values()):
            raise ValueError(
                "The evidence needs a proper prior, because an improper one has an arbitrary "
                "constant. Choose one from what you knew before the data. This one works, and is "
                f"in your data's units: prior={{{self._proper_example()}}}."
            )
        return float(self._log_evidence())

    def _proper_example(self) -> str:
        """Spell out the prior with each improper part replaced: fixed numbers suit few units."""
        examples = {
            name: prior if prior.proper else Gamma(1, self._inverse_scale(name))
            for name, prior in self.prior.items()
        }
        return ", ".join(f"{name!r}: bp.{prior!r}" for name, prior in examples.items())

    def _inverse_scale(self, name: str) -> float:
        return float(f"{1 / np.clip(self[name].ppf(0.75), 1e-300, 1e300):.0e}")

    @property
    def mle(self) -> pd.Series:
        """The maximum likelihood estimate, by parameter."""
        return pd.Series(self._mle(), name="MLE", dtype=float)

    def sample(self, size: int, *, rng: Seed = None) -> pd.DataFrame:
        """Return exact, independent draws from the joint posterior, one per row."""
        draws = self._draw(inputs.whole("size", size), np.random.default_rng(rng))
        return pd.DataFrame({name: draws[name] for name in self.names}, copy=False)

    def harm(self, *, rng: Seed = None, **options: Any) -> "HarmRun":
        """Sample this posterior by hit-and-run Metropolis, with the options of `bpelib.harm`."""
        from bpelib.sampling import harm_posterior

        return harm_posterior(self._target(), rng=rng, **options)

    def plot(self, *names: str, level: float | None = 0.95, ax: Any = None, **style: Any) -> Any:
        """Draw the named marginals, or all, side by side; ``ax`` holds one axes for each."""
        from bpelib.plots.laws import plot_marginals

        laws = {name: self[name] for name in names or self.names}
        return plot_marginals(laws, level=level, ax=ax, **style)

    def _header(self) -> list[str]:
        title = self._title if self.n is None else f"{self._title}, n = {self.n:,}"
        priors = ", ".join(
            f"{name if isinstance(name, str) else '(' + ', '.join(name) + ')'} ~ {prior!r}"
            for name, prior in self.prior.items()
        )
        improper = "" if all(prior.proper for prior in self.prior.values()) else " (improper)"
        return [title, f"Prior{improper}: {priors}"]
