"""How many chains to run, and for how long."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bpelib import inputs
from bpelib.inputs import Array, Seed
from bpelib.sampling import warmup
from bpelib.sampling.chains import Chains, LogDensity, Proposal
from bpelib.sampling.lookout import unvisited_share
from bpelib.sampling.progress import Progress
from bpelib.sampling.run import HarmRun

_MAX_VALUES = 200_000_000  # 1.6 GB of draws


@dataclass(frozen=True)
class Schedule:
    """A run's settings. ``max_distance`` is None unless the form is the plain one.

    Each of the ``stretches`` multiplies the length and the thinning of one attempt.
    """

    chains: int
    iterations: int
    thin: int
    burn_in: int
    max_distance: float | None
    stretches: tuple[int, ...]

    @classmethod
    def plan(
        cls,
        start_shape: tuple[int, ...],
        vectorized: bool,
        chains: int | None = None,
        iterations: int | None = None,
        thin: int | None = None,
        burn_in: int = 0,
        plain: bool = False,
        max_distance: float | None = None,
    ) -> "Schedule":
        """Check the options of ``harm``, and fill in those left out."""
        starts, dimension = start_shape
        if plain:
            distance = 1 if max_distance is None else max_distance
            max_distance = inputs.number("max_distance", distance, above=0)
        elif max_distance is not None:
            raise ValueError("max_distance needs plain=True: the default learns its own distance.")
        stretches = (1, 3, 9, 27) if iterations is None and thin is None and not plain else (1,)
        if chains is None:
            # NumPy takes hardly longer over a hundred points than over one.
            chains = starts if starts > 1 else 128 if vectorized and not plain else 4
        chains = inputs.whole("chains", chains, at_least=1)
        if chains % starts:
            raise ValueError(f"start has {starts} rows, which {chains} chains cannot share evenly.")
        if thin is None:
            thin = 10 if plain else max(7, 2 * dimension + 1)  # memory is ~3 steps a dimension
        thin = inputs.whole("thin", thin, at_least=1)
        if iterations is None:
            iterations = 10_000 if plain else thin * max(250, 2000 // chains)
        iterations = inputs.whole("iterations", iterations, at_least=1)
        if iterations < 8 * thin:
            raise ValueError(
                f"{iterations:,} iterations thinned by {thin:,} leave under 8 draws a chain, too "
                "few to judge. Raise iterations or lower thin."
            )
        if iterations // thin * chains * dimension > _MAX_VALUES:
            raise ValueError(f"The run would keep over {_MAX_VALUES:,} numbers. Raise thin.")
        burn_in = inputs.whole("burn_in", burn_in)
        return cls(chains, iterations, thin, burn_in, max_distance, stretches)

    def follow(
        self,
        log_density: LogDensity,
        starts: Array,
        names: tuple[str, ...],
        rng: Seed,
        to_parameters: Callable[[Array], Array] = np.asarray,
    ) -> HarmRun:
        """Run the chains in the coordinates of ``log_density``, and report them as parameters."""
        generator = np.random.default_rng(rng)
        starts = np.tile(starts, (self.chains // len(starts), 1))
        # A far proposal may overflow on its way to -inf. NaN is caught where it arises.
        with np.errstate(all="ignore"), Progress() as progress:
            if self.max_distance is None:
                proposal = warmup.first_proposal(log_density, starts[0])
                starts = warmup.scatter(log_density, starts, proposal, generator)
            else:
                proposal = Proposal(np.eye(len(names)), self.max_distance)
            chains = Chains(log_density, starts, generator)
            for stretch in self.stretches:  # a failed attempt serves as more warm-up
                progress.label = "HARM, warm-up"
                if self.max_distance is None:
                    proposal = warmup.learn(chains, proposal, progress.report)
                if self.burn_in:
                    chains.walk(proposal, self.burn_in, self.burn_in, progress.report)
                progress.label = "HARM" if stretch == 1 else f"HARM, {stretch} times longer"
                steps, thin = self.iterations * stretch, self.thin * stretch
                path, acceptance = chains.walk(proposal, steps, thin, progress.report)
                draws = np.ascontiguousarray(to_parameters(path).swapaxes(0, 1))
                draws.flags.writeable = False
                unvisited = unvisited_share(log_density, path) if self.max_distance is None else 0.0
                run = HarmRun(draws, names, float(acceptance.mean()), thin, unvisited)
                if run.converged:
                    break
        return run
