"""The pseudo-exponential posterior as a sampler sees it.

A sub-model is sampled in (log θ1, log θ3). The full model is sampled in (log θ1, log s, logit w),
because plain logarithms bend its posterior into an L when x barely varies.
"""

import math

import numpy as np

from bpelib.inputs import Array
from bpelib.models.pseudo_exponential.conditional import FullModel, SubModel
from bpelib.models.pseudo_exponential.joint import Coupled, Independent
from bpelib.posterior import Target


def target_of(joint: Independent | Coupled) -> Target:
    """Return the log density, its coordinates and a rough start."""
    given = joint.conditional
    start1 = math.log(given.pairs.n / given.pairs.sum_x) if given.pairs.sum_x else 0.0
    if isinstance(given, SubModel):
        return _sub_model_target(joint, given, start1)
    return _full_model_target(joint, given, start1)


def _sub_model_target(joint: Independent | Coupled, given: SubModel, start1: float) -> Target:
    def log_density(z: Array) -> Array:
        u1, u3 = z.T
        return joint.log_theta1_density(u1, u3) + given.theta3.log_density(u3)

    start3 = math.log(given.pairs.n) - given.theta3.log_rate
    return Target(("theta1", "theta3"), log_density, np.array([start1, start3]))


def _full_model_target(joint: Independent | Coupled, full: FullModel, start1: float) -> Target:
    def log_density(z: Array) -> Array:
        u1, log_total, logit = z.T
        total = full.shape * log_total - np.exp(log_total)
        theta1 = joint.log_theta1_density(u1, log_total + full.log_unit3(logit))
        return theta1 + total + full.log_share_density(logit)

    def log_parameters(z: Array) -> Array:
        u1, log_total, logit = np.moveaxis(z, -1, 0)
        u2, u3 = log_total + full.log_unit2(logit), log_total + full.log_unit3(logit)
        return np.stack([u1, u2, u3], axis=-1)

    def to_coordinates(theta: Array) -> Array:
        u1, u2, u3 = np.moveaxis(np.log(theta), -1, 0)
        part2, part3 = u2 + full.edge2.log_rate, u3 + full.edge3.log_rate
        return np.stack([u1, np.logaddexp(part2, part3), part3 - part2], axis=-1)

    return Target(
        names=("theta1", "theta2", "theta3"),
        log_density=log_density,
        start=np.array([start1, math.log(full.pairs.n), 0.0]),
        to_parameters=lambda z: np.exp(log_parameters(z)),
        to_coordinates=to_coordinates,
        # The map from z to the three logarithms has determinant 1.
        log_jacobian=lambda z: log_parameters(z).sum(axis=-1),
    )
