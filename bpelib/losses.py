"""Loss functions, each with the estimate that minimises its posterior expectation.

A loss is called as ``loss(d, theta)``: the cost of deciding d when the truth is theta. Pass one to
any law's ``estimate`` or ``expected_loss``. A plain function of (d, theta) works there too.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from bpelib import inputs
from bpelib.marginals import Law
from bpelib.numerics.roots import increasing_root

__all__ = ["Absolute", "Entropy", "Linex", "Loss", "Power", "Precautionary", "Squared"]


class Loss(ABC):
    """A loss function. Subclass it to give your own loss a closed-form `estimate`."""

    @abstractmethod
    def __call__(self, d: Any, theta: Any) -> Any:
        """Return the cost of deciding d when the truth is theta."""

    def expected(self, law: Law, d: float) -> float:
        """Return the expected loss of the decision d, which is ``inf`` if it diverges."""
        if not self._is_finite(law):
            return math.inf
        return law.expect(lambda theta: self(d, theta), kink=d)

    def _is_finite(self, law: Law) -> bool:
        return True

    def estimate(self, law: Law) -> float:
        """Return the decision with the least expected loss, found by direct search."""
        from scipy.optimize import minimize_scalar

        left, right = self._bracket(law)
        found = minimize_scalar(
            lambda share: self.expected(law, left + share * (right - left)),
            bounds=(0, 1),
            options={"xatol": 1e-10},
        )
        return float(left + found.x * (right - left))

    def _bracket(self, law: Law) -> tuple[float, float]:
        """Return two decisions with a better one between them."""
        decisions = list(law.landmarks())
        if len(decisions) == 1:
            decisions.append(decisions[0] + (abs(decisions[0]) or 1))
        risks = [self.expected(law, d) for d in decisions]
        if min(risks) == math.inf:
            self._refuse("the expected loss is infinite")
        for _ in range(80):
            best = int(np.argmin(risks))
            if 0 < best < len(risks) - 1:
                return decisions[best - 1], decisions[best + 1]
            end = decisions[best]
            further = end + 2 * (end - decisions[1 if best == 0 else -2])
            if end > 0 >= further and law.landmarks()[0] >= 0:
                if end < 1e-12 * decisions[-1]:
                    return 0.0, decisions[1]
                further = end / 8  # A loss on a positive quantity may be undefined below zero.
            decisions.insert(0 if best == 0 else len(decisions), further)
            risks.insert(0 if best == 0 else len(risks), self.expected(law, further))
        self._refuse("the expected loss keeps falling as the decision moves outwards")

    def _refuse(self, reason: str) -> NoReturn:
        raise ValueError(f"The Bayes estimate under {self!r} does not exist: {reason}.")

    def _log_moment(self, law: Law, p: float) -> float:
        """Return log E[θ^p], or explain why there is none."""
        result = law.log_moment(p)
        if result == math.inf:
            end = "its upper tail is too heavy" if p > 0 else "it has too much mass near zero"
            limit = law.tails and (law.tails.power if p > 0 else -law.tails.at_zero)
            detail = f" (moments stop at the power {limit:g})" if limit else ""
            self._refuse(f"the law's moment E[θ^{p:g}] is infinite, because {end}{detail}")
        return result

    def _require_positive(self, law: Law) -> None:
        if law.landmarks()[0] < 0:
            self._refuse("this loss is for positive quantities, and the law has negative values")


@dataclass(frozen=True)
class Squared(Loss):
    """(d - θ)², whose Bayes estimate is the mean.

    Examples
    --------
    >>> bp.losses.Squared()(5, 2)
    9
    """

    def __call__(self, d: Any, theta: Any) -> Any:
        return (d - theta) ** 2

    def _is_finite(self, law: Law) -> bool:
        return law.has_moment(2)

    def estimate(self, law: Law) -> float:
        self._log_moment(law, 1)
        return law.mean()


@dataclass(frozen=True)
class Absolute(Loss):
    """abs(d - θ), whose Bayes estimate is the median.

    Examples
    --------
    >>> bp.losses.Absolute()(2, 5)
    3
    """

    def __call__(self, d: Any, theta: Any) -> Any:
        return abs(d - theta)

    def _is_finite(self, law: Law) -> bool:
        return law.has_moment(1)

    def estimate(self, law: Law) -> float:
        return law.median()


@dataclass(frozen=True)
class Power(Loss):
    """abs(d - θ)^p with p ≥ 1. Its Bayes estimate balances E[abs(d - θ)^(p-1)] on the two sides.

    Examples
    --------
    >>> bp.losses.Power(4)(3, 1)
    16
    """

    p: float

    def __post_init__(self) -> None:
        inputs.number("p", self.p, at_least=1)

    def __call__(self, d: Any, theta: Any) -> Any:
        return abs(d - theta) ** self.p

    def _is_finite(self, law: Law) -> bool:
        return law.has_moment(self.p)

    def estimate(self, law: Law) -> float:
        if self.p == 1:
            return law.median()
        self._log_moment(law, self.p - 1)

        def pull(d: float, side: int) -> float:
            return law.log_expect(
                lambda theta: (self.p - 1) * np.log(np.maximum(side * (d - theta), 0)), kink=d
            )

        def imbalance(d: float) -> float:
            below, above = pull(d, 1), pull(d, -1)
            return 0.0 if below == above else math.tanh((below - above) / (2 * self.p))

        marks = law.landmarks()
        middle = marks[marks.size // 2]
        if marks[0] >= 0 and middle > 0:
            step = min(1.0, math.log(marks[-1] / middle) / 4) or 1.0
            return math.exp(
                increasing_root(lambda u: imbalance(math.exp(u)), math.log(middle), step)
            )
        return increasing_root(imbalance, middle, np.ptp(marks) / 8 or 1.0)


@dataclass(frozen=True)
class Linex(Loss):
    """exp(c(d - θ)) - c(d - θ) - 1, whose Bayes estimate is -log E[exp(-cθ)] / c.

    A positive c punishes overestimates, and a negative one underestimates.

    Examples
    --------
    >>> loss = bp.losses.Linex(2)
    >>> print(f"{loss(1, 0):.3f} for an overestimate, {loss(0, 1):.3f} for an underestimate")
    4.389 for an overestimate, 1.135 for an underestimate
    """

    c: float

    def __post_init__(self) -> None:
        if inputs.number("c", self.c) == 0:
            raise ValueError("c must not be 0. As c nears 0 the loss becomes Squared().")

    def __call__(self, d: Any, theta: Any) -> Any:
        return _excess(self.c * (d - theta))

    def expected(self, law: Law, d: float) -> float:
        if not law.has_moment(1) or law.log_mgf(-self.c) == math.inf:
            return math.inf

        def log_loss(theta: Any) -> Any:
            """Far out the loss overflows, and the density still outweighs it."""
            exponent = self.c * (d - theta)
            return np.where(exponent > 50, exponent, np.log(_excess(exponent)))

        with np.errstate(over="ignore"):
            return float(np.exp(law.log_expect(log_loss)))

    def estimate(self, law: Law) -> float:
        log_mgf = law.log_mgf(-self.c)
        if log_mgf == math.inf:
            self._refuse(f"E[exp({-self.c:g} θ)] is infinite. {self._explain(law)}")
        if abs(log_mgf) > 0.1 or not law.has_moment(1):
            return -log_mgf / self.c
        # A logarithm this near zero has lost digits; the distance from the mean keeps them.
        mean = law.mean()
        return mean - math.log1p(self.expected(law, mean)) / self.c

    def _explain(self, law: Law) -> str:
        if law.tails is None:
            return "The law's tail is too heavy for this c"
        if law.tails.rate == 0:
            return "The law's tail falls more slowly than any exponential, so c must be positive"
        return f"The law's tail falls at the rate {law.tails.rate:.6g}, so -c must be below that"


@dataclass(frozen=True)
class Entropy(Loss):
    """(d/θ)^q - q log(d/θ) - 1, whose Bayes estimate is E[θ^-q]^(-1/q).

    It judges relative error. A positive q punishes overestimates.

    Examples
    --------
    >>> print(f"{bp.losses.Entropy(1)(2, 1):.4f}")
    0.3069
    """

    q: float = 1

    def __post_init__(self) -> None:
        if inputs.number("q", self.q) == 0:
            raise ValueError("q must not be 0, where the loss is zero for every decision.")

    def __call__(self, d: Any, theta: Any) -> Any:
        return _excess(self.q * np.log(np.divide(d, theta)))

    def _is_finite(self, law: Law) -> bool:
        return law.has_moment(-self.q)

    def estimate(self, law: Law) -> float:
        self._require_positive(law)
        return math.exp(-self._log_moment(law, -self.q) / self.q)


@dataclass(frozen=True)
class Precautionary(Loss):
    """(d - θ)²/d, whose Bayes estimate is the square root of E[θ²]. It fears underestimates.

    Examples
    --------
    >>> bp.losses.Precautionary()(2, 3)
    0.5
    """

    def __call__(self, d: Any, theta: Any) -> Any:
        return (d - theta) ** 2 / d

    def _is_finite(self, law: Law) -> bool:
        return law.has_moment(2)

    def estimate(self, law: Law) -> float:
        self._require_positive(law)
        return math.exp(self._log_moment(law, 2) / 2)


class _Own(Loss):
    """A reader's function of (d, theta)."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, d: Any, theta: Any) -> Any:
        return self._function(d, theta)

    def __repr__(self) -> str:
        return "this loss"


def as_loss(loss: Callable[..., Any]) -> Loss:
    """Return a `Loss`, given one or a plain function of (d, theta)."""
    if isinstance(loss, type) or not callable(loss):
        raise ValueError(
            "loss must be a loss such as bp.losses.Squared(), with its brackets, "
            f"or a function of (d, theta), not {loss!r}."
        )
    return loss if isinstance(loss, Loss) else _Own(loss)


def _excess(y: Any) -> Any:
    """Return exp(y) - y - 1, by its series where the terms cancel."""
    with np.errstate(over="ignore", invalid="ignore"):
        series = y * y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y / 120)))
        return inputs.plain(np.where(np.abs(y) < 1e-3, series, np.expm1(y) - y))
