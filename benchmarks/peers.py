"""Each peer in the fastest form we found. All walk in the logarithms of the parameters.

A peer takes a problem, does its compiling, and returns a function from a seed to draws of shape
(chain, draw, parameter). Run as a script, this gives one peer's first answer in a new process.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import problems

CHAINS, DRAWS, WARM_UP = 4, 1000, 400  # 400 is nutpie's default, and enough for NumPyro too.


def numpyro(problem, parallel=False):
    """NUTS, with the warm-up and every chain inside one compiled function."""
    import numpyro

    numpyro.enable_x64()
    numpyro.set_host_device_count(CHAINS)
    import jax
    import jax.numpy as jnp

    def potential(u):
        return -problem.log_density(jnp.log, *jnp.exp(u)) - u.sum()

    def chain(key):
        kernel = numpyro.infer.NUTS(potential_fn=potential, dense_mass=True)
        run = numpyro.infer.MCMC(kernel, num_warmup=WARM_UP, num_samples=DRAWS, progress_bar=False)
        run.run(key, init_params=jnp.log(jnp.array(problem.start)))
        return jnp.exp(run.get_samples())

    chains = jax.pmap(chain) if parallel else jax.jit(lambda keys: jax.lax.map(chain, keys))
    return lambda seed: np.asarray(chains(jax.random.split(jax.random.PRNGKey(seed), CHAINS)))


def nutpie(problem):
    """NUTS in Rust, on a PyMC model compiled with Numba, using every core."""
    import nutpie
    import pymc as pm

    size = len(problem.start)
    with pm.Model() as model:
        theta = pm.HalfFlat("theta", shape=size, initval=np.array(problem.start))
        pm.Potential("density", problem.log_density(pm.math.log, *(theta[j] for j in range(size))))
    compiled = nutpie.compile_pymc_model(model)
    options = {"draws": DRAWS, "tune": WARM_UP, "chains": CHAINS, "progress_bar": False}

    def sample(seed):
        trace = nutpie.sample(compiled, seed=seed, save_warmup=False, **options)
        return trace.posterior["theta"].values

    return sample


def emcee(problem, walkers=32, steps=1000, burn_in=200):
    """The ensemble sampler, with one vectorised call for half the walkers.

    Its draws are far more correlated than NUTS's, so 32,000 of them stand in for 4,000.
    """
    import emcee

    def log_density(u):
        return problem.log_density(np.log, *np.exp(u).T) + u.sum(axis=1)

    def sample(seed):
        size = len(problem.start)
        start = np.log(problem.start) + np.random.default_rng(seed).normal(0, 0.05, (walkers, size))
        sampler = emcee.EnsembleSampler(walkers, size, log_density, vectorize=True)
        sampler.random_state = np.random.RandomState(seed).get_state()
        sampler.run_mcmc(start, burn_in + steps)
        return np.exp(sampler.get_chain(discard=burn_in)).swapaxes(0, 1)

    return sample


def laplaces_demon_available():
    check = ["Rscript", "-e", "library(LaplacesDemon)"]
    return shutil.which("Rscript") and subprocess.run(check, capture_output=True).returncode == 0


def laplaces_demon(problem, seed):
    """Return the full model's draws from R's HARM, and the seconds that R spent sampling."""
    with tempfile.TemporaryDirectory() as folder:
        pairs, draws = Path(folder, "pairs.txt"), Path(folder, "draws.txt")
        np.savetxt(pairs, np.column_stack(problem.data))
        command = ["Rscript", Path(__file__).with_name("harm.R"), pairs, draws, str(seed)]
        seconds = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        return np.loadtxt(draws).reshape(CHAINS, -1, 3), float(seconds)


def pathpy_order(labels, max_order):
    """Choose a chain's order by BIC."""
    with np.errstate():  # Its import would turn on NumPy's underflow warnings for everyone.
        import pathpy

    pathpy.utils.Log.set_min_severity(pathpy.utils.Severity.ERROR)
    return pathpy.MarkovSequence(labels).estimate_order(max_order, method="BIC")


SAMPLERS = {
    "NumPyro": numpyro,
    "NumPyro, all cores": lambda problem: numpyro(problem, parallel=True),
    "nutpie": nutpie,
    "emcee": emcee,
}

if __name__ == "__main__":
    name, problem = sys.argv[1], problems.full_model(225)
    if name == "bpelib":
        import bpelib

        print(problem.fit(bpelib))
    else:
        print(SAMPLERS[name](problem)(0).mean(axis=(0, 1)))
