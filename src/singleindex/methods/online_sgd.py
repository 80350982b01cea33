"""Baseline: one-sample online spherical SGD (Ben Arous, Gheissari and Jagannath).

    θ ← normalize(θ + δ ψ(y, x) (z − xθ)),    x = ⟨θ, z⟩,    δ = c/√(n d)

Every constant c in `STEP_CONSTANTS` is run, and the best at each n counts: a choice in the
baseline's favour.
"""

import math
from collections.abc import Sequence

import numpy as np

from singleindex.methods.parts.gradients import Sampler, chunks
from singleindex.methods.parts.oracles import HermiteOracle
from singleindex.model.arrays import Array, normalize, uniform_on_sphere
from singleindex.model.hermite import hermite
from singleindex.model.links import Link

STEP_CONSTANTS = 2.0 ** np.arange(-4, 4)


def step_sizes(samples: int, dimension: int) -> Array:
    """The candidates for δ. At c = 1, the noise of all n steps adds up to the length of θ."""
    return STEP_CONSTANTS / math.sqrt(samples * dimension)


def online_sgd(
    theta: Array, sample: Sampler, oracle: HermiteOracle, samples: int, step_size: float
) -> Array:
    """The plain version: θ (d,) after that many samples."""
    for _ in range(samples):
        z, y = sample(1)
        x = z @ theta
        theta = normalize(theta + step_size * oracle(y, x) * (z[0] - x * theta))
    return theta


def online_sgd_alignments(
    link: Link,
    oracle: HermiteOracle,
    dimension: int,
    samples: int,
    steps: Array,
    rngs: Sequence[np.random.Generator],
) -> tuple[Array, Array]:
    """The first and last alignments m of `online_sgd`, (run, step size), exact in law.

    A sample matters only through x, its coordinate u along the part of θ* that is ⟂ θ, and the
    squared length χ²_{d−2} of the rest. With v = δψ:

        x* = m x + √(1−m²) u        m ← (m + v u √(1−m²)) / √(1 + v² (u² + χ²))
    """
    start = np.array([uniform_on_sphere((dimension,), rng)[0] for rng in rngs])
    start = m = np.tile(start, (len(steps), 1))
    for count in chunks(samples, 256):
        x, u = np.stack([rng.standard_normal((2, count)) for rng in rngs], axis=-1)
        length2 = u**2 + np.stack([rng.chisquare(dimension - 2, count) for rng in rngs], axis=-1)
        gain = steps[:, None] * hermite(oracle.degree, x)[:, None]
        for i in range(count):
            across = np.sqrt(np.abs(1 - m * m)) * u[i]
            y = link((m * x[i] + across).ravel(), rngs[0])
            v = gain[i] * oracle.transform(y).reshape(m.shape)
            m = (m + v * across) / np.sqrt(1 + v * v * length2[i])
    return start.T, m.T
