"""The data of a pseudo-exponential fit, and what they say with no prior: the MLE.

At the full model's MLE, θ2 Σy + θ3 Σxy = n. So θ2 = n(1 - w)/Σy and θ3 = n w/Σxy, where w
maximises the concave Σ log(1 - w + w r) on [0, 1], with r = x Σy/Σxy.
"""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from bpelib import inputs
from bpelib.inputs import Array

MODELS = ("full", "I", "II")


def multiplier(model: str, x: Any) -> Any:
    """Return what multiplies θ3 in a sub-model's rate of Y."""
    return 1 + x if model == "I" else x


@dataclass(frozen=True)
class Pairs:
    """The count and three sums, and the pairs themselves unless only the sums were given."""

    n: int
    sum_x: float
    sum_y: float
    sum_xy: float
    columns: tuple[Array, Array] | None = None

    @classmethod
    def checked(cls, x: Any, y: Any, model: str) -> "Pairs":
        """Check a reader's two columns and add them up."""
        xs, ys = inputs.column("x", x), inputs.column("y", y)
        inputs.aligned(x=x, y=y)
        if model == "II":
            remedy = 'Sub-model II gives Y no rate there; use model="I" or model="full".'
            inputs.reject("x", x, xs == 0, "a zero", remedy)
        return cls(xs.size, float(xs.sum()), float(ys.sum()), float((xs * ys).sum()), (xs, ys))

    @property
    def x(self) -> Array:
        """The values of x, which only the evidence and the full model need."""
        if self.columns is None:
            raise ValueError(
                "The evidence depends on each x, not only on the sums. "
                "Use bp.fit_pseudo_exponential(x, y, ...) on the pairs themselves."
            )
        return self.columns[0]

    def total(self, model: str) -> float:
        """Return a sub-model's T, the sum of multiplier(x) y."""
        return self.sum_xy + self.sum_y if model == "I" else self.sum_xy

    def mle(self, model: str) -> dict[str, float]:
        """Return the maximum likelihood estimate, which may lie on the boundary."""
        if self.sum_x == 0:
            _refuse("every x is 0, so the likelihood grows without limit in theta1")
        if self.total(model) == 0:
            _refuse("every product x y is 0, so the likelihood grows without limit in theta3")
        theta1 = self.n / self.sum_x
        if model != "full":
            return {"theta1": theta1, "theta3": self.n / self.total(model)}
        share = self._best_share()
        return {
            "theta1": theta1,
            "theta2": self.n * (1 - share) / self.sum_y,
            "theta3": self.n * share / self.sum_xy,
        }

    def _best_share(self) -> float:
        from scipy.optimize import brentq

        ratio = self.x * (self.sum_y / self.sum_xy)
        if np.ptp(self.x) == 0:
            _refuse("x never varies, so the data cannot tell theta2 from theta3")

        def slope(w: float) -> float:
            return float(np.sum((ratio - 1) / (1 - w + w * ratio)))

        almost_one = 1 - 1e-16  # At 1 itself, an x of zero would divide by zero.
        if slope(0) <= 0:
            return 0.0
        if slope(almost_one) >= 0:
            return 1.0
        return float(brentq(slope, 0, almost_one, xtol=1e-300, rtol=1e-15))


def _refuse(reason: str) -> NoReturn:
    raise ValueError(f"There is no maximum likelihood estimate: {reason}.")
