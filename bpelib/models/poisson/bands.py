"""The mean and an interval of the rate in every period at once."""

import numpy as np
from scipy.special import ndtri, ndtri_exp

from bpelib.inputs import Array
from bpelib.marginals import GammaLaw
from bpelib.models.poisson.blocks import in_blocks, log_sum
from bpelib.models.poisson.drift import Drift
from bpelib.models.poisson.segments import Segments
from bpelib.numerics import panels
from bpelib.numerics.invert import bisect
from bpelib.numerics.roots import newton
from bpelib.numerics.table import Table

_MOST_HINTS = 200


def drift_band(drift: Drift, n: int, tail: float) -> Array:
    """Return the mean and two quantiles of each period's rate, which is gamma given the shape."""
    periods = np.arange(n)

    def log_scale(t: panels.Rows, z: Array) -> Array:
        return drift.log_part(z, t, t + 1) - drift.log_b(z)

    def log_average(log_weight: panels.LogIntegrand, rows: panels.Rows) -> Array:
        return drift.table.log_average(lambda at, z: log_weight(rows[at], z), rows.size, floor=-600)

    has_mean = ~(drift.power(lambda z: log_scale(periods[:, None], z)) <= 1)
    mean = np.full(n, np.inf)
    mean[has_mean] = drift.a * np.exp(log_average(log_scale, periods[has_mean]))

    def log_quantile(sign: int) -> Array:
        def miss_and_slope(u: Array) -> tuple[Array, Array]:
            """On the normal-score scale the distribution function is nearly straight."""
            unit = GammaLaw(drift.a, 0)
            beyond = log_average(
                lambda t, z: unit.log_tail(u[t] - log_scale(t, z), sign < 0), periods
            )
            density = log_average(lambda t, z: unit.log_density(u[t] - log_scale(t, z)), periods)
            score = ndtri_exp(np.minimum(beyond, 0))
            return sign * (score - ndtri(tail)), np.exp(density + score**2 / 2) * np.sqrt(2 * np.pi)

        nodes, weights = drift.table.points
        middle, spread = GammaLaw(drift.a, 0).log_location()
        centre = nodes @ weights
        width = np.sqrt((nodes - centre) ** 2 @ weights)
        low, high = log_scale(periods, np.array([[centre - width], [centre + width]]))
        guess = middle + (low + high) / 2 + sign * ndtri(tail) * np.hypot(spread, (high - low) / 2)
        return newton(miss_and_slope, guess)

    return np.column_stack([mean, np.exp(log_quantile(1)), np.exp(log_quantile(-1))])


def regime_band(segments: Segments, log_weights: Array, openings: Array, tail: float) -> Array:
    """Return the mean and two quantiles of each period's rate, averaged over all cuttings.

    A period's law mixes up to n²/4 gammas, too many to list. But at one value of the rate, the sum
    over its regime's start and the sum over its end are running totals, shared by all periods.
    """
    before, after = segments.forward[:-1, :-1], segments.completions(log_weights)[1:, 1:]

    def log_densities(u: Array) -> Array:
        """Take a column of log rates, and return their log density in every period."""
        likelihood = u * segments.counts - np.exp(u) * segments.exposure
        starts = np.logaddexp.accumulate(before[:, None] - likelihood[:, :-1], axis=-1)
        ends = np.logaddexp.accumulate((after[:, None] + likelihood[:, 1:])[..., ::-1], axis=-1)
        return segments.prior.log_weight(u) + log_sum(np.moveaxis(starts + ends[..., ::-1], 0, -1))

    found: dict[float, Array] = {}  # The quantiles need these again, and they are the whole cost.

    def log_total_density(u: Array) -> Array:
        every = log_densities(u)
        found.update(zip(u.ravel(), every, strict=True))
        return log_sum(every)

    # Panels that resolve the sum of the periods' densities resolve each of them.
    table = Table(
        lambda u: in_blocks(log_total_density, u, segments.most * segments.n),
        _regime_edges(segments, after, openings),
    )
    nodes = panels.nodes_between(table.edges[:-1], table.edges[1:])
    density = np.moveaxis(np.exp([[found[u] for u in panel] for panel in nodes]), -1, 0)
    density *= np.diff(table.edges)[:, None]
    if np.abs((density @ panels.WEIGHTS).sum(axis=1) - 1).max() > 1e-3:
        raise panels.IntegrationError("The counts are too large to give the rate curve accurately.")
    mean = np.tensordot(density, np.exp(nodes) * panels.WEIGHTS)
    return np.column_stack([mean, *(_quantile(density, table.edges, q) for q in (tail, 1 - tail))])


def _regime_edges(segments: Segments, after: Array, openings: Array) -> Array:
    """Return first edges at the rates of the likeliest regimes."""
    starts = np.argsort(-openings)[:_MOST_HINTS]
    starts = starts[openings[starts] > 1e-9]

    def likeliest_end(i: int) -> int:
        ways = log_sum(after[:, i:].T + segments.forward[:-1, i])
        return i + 1 + int(np.argmax(ways + segments.log_evidence(i, slice(i + 1, None))))

    a, b = segments.posterior(starts, np.array([likeliest_end(i) for i in starts]))
    return edges_at_modes(np.log(a / b), 1 / np.sqrt(a))


def edges_at_modes(centres: Array, widths: Array) -> Array:
    """Return a few edges, with one close to each mode, so that no narrow peak is missed."""
    widths = np.minimum(widths, 1)
    edges = [np.min(centres - 4 * widths)]
    for at in np.argsort(centres):
        if centres[at] > edges[-1] + 3 * widths[at]:
            edges.append(centres[at])
    return np.array([*edges, np.max(centres + 4 * widths)])


def _quantile(density: Array, edges: Array, q: float) -> Array:
    """Invert each period's distribution function, by the polynomial on the panel that reaches q."""
    mass = density @ panels.WEIGHTS
    below = np.cumsum(mass, axis=1) - mass
    periods, panel = np.arange(len(mass)), (below[:, 1:] < q).sum(axis=1)
    fraction = bisect(density[periods, panel], q - below[periods, panel])
    return np.exp(edges[panel] + fraction * np.diff(edges)[panel])
