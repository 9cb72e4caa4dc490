"""A costly smooth function, replaced by a polynomial on each panel wherever that loses nothing."""

from collections.abc import Callable

import numpy as np

from bpelib.inputs import Array
from bpelib.numerics import panels as rule

_MOST_SPLITS = 2


class Piecewise:
    """The function f, given its values at the nodes of the panels between ``edges``.

    Outside them, and on panels where no polynomial fits within ``tolerance``, f itself is called.
    """

    @np.errstate(all="ignore")
    def __init__(
        self, f: Callable[[Array], Array], edges: Array, values: Array, tolerance: float
    ) -> None:
        lower, upper = edges[:-1], edges[1:]
        for splits in range(_MOST_SPLITS + 1):
            middle = values[:, rule.NODES.size // 2]
            relative = values - middle[:, None]
            _, roughness = rule.mean_and_roughness(relative)
            fits = (roughness < tolerance) & (middle > rule.LOG_ZERO / 2)
            if fits.all() or splits == _MOST_SPLITS:
                break
            new_lower, new_upper = rule.quarters(lower[~fits], upper[~fits])
            new_values = np.fmax(f(rule.nodes_between(new_lower, new_upper)), rule.LOG_ZERO)
            lower, upper = np.append(lower[fits], new_lower), np.append(upper[fits], new_upper)
            values = np.concatenate([values[fits], new_values])
        order = np.argsort(lower)
        powers = rule.TO_POWERS[::-1] @ np.where(fits, relative.T, 0)
        powers[-1] += middle
        self._f, self._powers, self._inner_edges = f, powers[:, order], lower[order][1:]
        self._centre, self._radius = ((lower + upper) / 2)[order], ((upper - lower) / 2)[order]
        self._reach = np.where(fits, 1 + 1e-9, -1)[order]

    @np.errstate(all="ignore")
    def __call__(self, z: Array) -> Array:
        panel = self._inner_edges.searchsorted(z)
        position = (z - self._centre[panel]) / self._radius[panel]
        result = self._powers[0].take(panel)
        for coefficients in self._powers[1:]:
            result *= position
            result += coefficients.take(panel)
        direct = np.abs(position) > self._reach[panel]
        if direct.any():
            result[direct] = np.fmax(self._f(z[direct]), -np.inf)
        return result
