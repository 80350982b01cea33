"""Batches with all their d columns, as a user with real data has them."""

from collections.abc import Callable
from functools import partial

from singleindex.methods.parts.algorithms import Algorithm
from singleindex.methods.parts.gradients import Gradient, Sampler, explicit_gradient
from singleindex.model.arrays import Array
from singleindex.simulation.batches import Batches


def explicit_sampler(
    batches: Batches, algorithm: Algorithm, next_batch: Callable[[], Sampler]
) -> Gradient:
    """`next_batch()` gives the source of one step's samples."""
    perturbation = algorithm.perturbation(batches.learner, batches.oracle, batches.task.d)
    step = partial(
        explicit_gradient,
        perturbation=perturbation,
        batch_size=batches.size,
        rng=batches.teacher.rng,
    )
    return lambda theta: step(theta, next_batch())


def replay(z: Array, y: Array) -> Sampler:
    """Hands out a stored batch from its first row."""
    used = 0

    def sample(count: int) -> tuple[Array, Array]:
        nonlocal used
        used += count
        return z[used - count : used], y[used - count : used]

    return sample
