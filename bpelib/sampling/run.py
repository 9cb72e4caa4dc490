"""The draws of a HARM run, and whether to believe them.

The diagnostics are those of ``arviz-stats``: the rank-normalised split R-hat, the bulk effective
sample size (ESS), and the Monte Carlo standard error (MCSE) of the mean. A run has converged if
every parameter has an R-hat below 1.01 and an ESS of at least 400, and no part of the target
is known to have been missed.

The MCSE rests on the draws' variance. Where a handful of extreme draws supply most of that, rarer
and larger ones have probably not been seen, and the MCSE would be too small. It is then NaN.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bpelib.display import Report
from bpelib.inputs import Array
from bpelib.marginals import Draws

_MAX_R_HAT = 1.01
_MIN_ESS = 400
_MIN_BEHIND_VARIANCE = 20  # the effective number of draws that a variance must rest on


class ConvergenceWarning(UserWarning):
    """The chains of a HARM run do not yet describe their target.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=bp.ConvergenceWarning):
    ...     short = bp.harm(lambda x: -x @ x / 2, [0.0], iterations=70, rng=1)
    >>> short.converged
    False
    """


@dataclass(frozen=True, eq=False, repr=False)
class HarmRun(Report):
    """The result of ``harm``. ``run[name]`` is one parameter's draws, with a marginal's methods.

    Attributes
    ----------
    draws : ndarray of shape (chain, draw, parameter)
        The kept positions, in the parameters' own units.
    names : tuple of str
    acceptance : float
        The share of all proposed moves that were accepted, after the warm-up and before thinning.
    thin : int
        The number of steps from one kept draw to the next.
    unvisited : float
        A rough share of the target that was found far beyond all the draws; 0 in the plain form,
        which does not look.

    Examples
    --------
    >>> run = bp.harm(lambda x: -x @ x / 2, {"a": 0.0, "b": 0.0}, rng=1)
    >>> run.converged, abs(run["a"].mean()) < 0.2
    (True, True)
    >>> list(run.summary().columns)
    ['mean', 'sd', '2.5%', '50%', '97.5%', 'mcse', 'ess', 'r_hat']
    """

    draws: Array
    names: tuple[str, ...]
    acceptance: float
    thin: int
    unvisited: float = 0.0

    def __getitem__(self, name: str) -> Draws:
        if name not in self.names:
            raise KeyError(f"{name!r} is not a parameter of this run, which has {self.names}.")
        return Draws(self.draws[..., self.names.index(name)].ravel())

    def summary(self) -> pd.DataFrame:
        """Return each parameter's mean, spread and quantiles, with MCSE, ESS and R-hat.

        The MCSE is NaN where the mean rests on a few extreme draws. The quantiles still hold.
        """
        return self._table.copy()

    @cached_property
    def converged(self) -> bool:
        """Whether every R-hat is below 1.01, every ESS is 400 or more, and nothing is missed."""
        return not self._incomplete() and (_clearly_mixed(self.draws) or self._doubtful().empty)

    def verdict(self) -> str:
        """Say whether the run has converged, naming the worst parameter if there is a doubt."""
        doubtful = self._doubtful().sort_values("r_hat")
        if len(doubtful):
            worst = doubtful.iloc[-1]
            reason = (
                f"{worst.name} has R-hat {worst.r_hat:.3f} (needs below {_MAX_R_HAT}) "
                f"and ESS {worst.ess:.0f} (needs {_MIN_ESS})"
            )
        elif self._incomplete():
            reason = f"roughly {self.unvisited:.1%} of the target lies where no chain has reached"
        else:
            passed = f"every R-hat is below {_MAX_R_HAT} and every ESS {_MIN_ESS} or more."
            skewed = ", ".join(self._table.index[self._table.mcse.isna()])
            caveat = f" But the mean and sd of {skewed} rest on a few extreme draws: use quantiles."
            return f"Converged: {passed}{caveat if skewed else ''}"
        return f"NOT CONVERGED, so do not use these draws: {reason}."

    def to_frame(self) -> pd.DataFrame:
        """Return the draws with one column a parameter, indexed by chain and draw."""
        chains, draws, _ = self.draws.shape
        index = pd.MultiIndex.from_product([range(chains), range(draws)], names=["chain", "draw"])
        return pd.DataFrame(self.draws.reshape(len(index), -1), index, self.names, copy=True)

    def to_arviz(self) -> Any:
        """Return the draws as the posterior group of an ArviZ object. It needs ``arviz``."""
        import arviz

        posterior = dict(zip(self.names, np.moveaxis(self.draws, -1, 0).copy(), strict=True))
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(posterior=posterior)
        return arviz.from_dict({"posterior": posterior})

    def plot_trace(self, *, chains: int = 4, ax: Any = None) -> Any:
        """Draw the paths of a few chains, the most extreme among them; one axes a parameter."""
        from bpelib.plots.chains import trace

        return trace(self.draws, self.names, chains=chains, ax=ax)

    def plot_pairs(self, *, ax: Any = None) -> Any:
        """Draw every pair of parameters, with histograms on the diagonal of a square of axes."""
        from bpelib.plots.chains import pairs

        return pairs(self.to_frame(), ax=ax)

    @cached_property
    def _table(self) -> pd.DataFrame:
        rows = [_describe(self.draws[..., j]) for j in range(len(self.names))]
        columns = ["mean", "sd", "2.5%", "50%", "97.5%", "mcse", "ess", "r_hat"]
        return pd.DataFrame(rows, index=self.names, columns=columns)

    def _incomplete(self) -> bool:
        # A missed share this large, ten standard deviations away, moves a mean by one MCSE.
        return bool(self.unvisited > 0.1 / np.sqrt(self.draws[..., 0].size))

    def _doubtful(self) -> pd.DataFrame:
        table = self._table
        return table[~((table.r_hat < _MAX_R_HAT) & (table.ess >= _MIN_ESS))]

    def _header(self) -> list[str]:
        chains, draws, _ = self.draws.shape
        return [
            f"HARM: {chains:,} × {draws:,} draws (chains × length), thinned by {self.thin:,}; "
            f"{self.acceptance:.1%} of moves accepted",
            self.verdict(),
        ]


def _clearly_mixed(draws: Array) -> bool:
    """Tell quickly whether the full diagnostics would pass with room to spare.

    Importing them takes ten times as long as a usual run, so only a doubtful run waits for it.
    In normal scores, the half-chains must agree on each parameter and on its distance from the
    median, and successive draws must be so little correlated as to be worth twice the ESS needed.
    """
    draws = draws[:, draws.shape[1] % 2 :]
    count = draws[..., 0].size
    scores, ranked = ndtri((np.arange(count) + 0.5) / count), np.empty(count)
    for values in np.ascontiguousarray(np.moveaxis(draws, -1, 0)):
        if np.mean(values[:, 1:] == values[:, :-1]) > 0.7:  # too many ties to rank
            return False
        for series in (values, np.abs(values - np.median(values))):
            ranked[np.argsort(series, axis=None)] = scores
            halves = ranked.reshape(2 * len(values), -1)
            r_hat = np.sqrt(scores.var() / halves.var(axis=1, ddof=1).mean())
            correlation = np.mean(halves[:, 1:] * halves[:, :-1])
            ess = count * (1 - correlation) / (1 + correlation)
            if not (r_hat < _MAX_R_HAT - 0.002 and ess > 2 * _MIN_ESS):
                return False
    return True


@np.errstate(all="ignore")
def _describe(draws: Array) -> list[float]:
    """Return one row of the summary, from draws of shape (chain, draw)."""
    from arviz_stats.base import array_stats  # half a second, so only when it is needed

    if np.ptp(draws) == 0:  # never moved, which ArviZ would count as perfect mixing
        value = draws.flat[0]
        return [value, 0.0, value, value, value, np.inf, 0.0, np.inf]
    finite = np.nan_to_num(draws)  # a draw that overflowed still has a rank
    unit = np.abs(finite).max()  # ArviZ takes any range under 1e-15 for a constant
    scaled = finite / unit
    # R-hat needs two chains, so the halves of a single one are compared.
    several = scaled if len(scaled) > 1 else scaled[0, scaled.size % 2 :].reshape(2, -1)
    squares = (scaled - scaled.mean()) ** 2
    steady = squares.sum() ** 2 >= _MIN_BEHIND_VARIANCE * np.sum(squares**2)
    mcse, sd = array_stats.mcse(scaled) * unit if steady else np.nan, scaled.std(ddof=1) * unit
    if np.isinf(draws).any():
        mcse, sd = np.nan, np.inf
    row = [draws.mean(), sd, *np.quantile(draws, [0.025, 0.5, 0.975]), mcse]
    return [*map(float, [*row, array_stats.ess(scaled), array_stats.rhat(several)])]
