"""The poster's training loop: online batched SGD on the sphere."""

from collections.abc import Iterator

import numpy as np

from singleindex.methods.parts.gradients import Gradient
from singleindex.model.arrays import Array, normalize, uniform_on_sphere


def train_dense(
    gradient: Gradient,
    neurons: int,
    dimension: int,
    steps: int,
    eta: float,
    rng: np.random.Generator,
) -> Iterator[Array]:
    """The neurons θ (M, d), at the start and after each step θ ← normalize(θ + η ḡ/‖ḡ‖).

    Normalising ḡ is ours: ‖ḡ‖ vanishes with d, so a constant η would not move θ otherwise.
    """
    theta = uniform_on_sphere((neurons, dimension), rng)
    yield theta
    for _ in range(steps):
        theta = normalize(theta + eta * normalize(gradient(theta)))
        yield theta
