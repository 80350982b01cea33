"""One step's gradient for all M neurons, from n samples (lines 5 and 6 of Algorithm 1):

    ḡ = mean over samples i and replicas l of  ψ(y_i, ⟨w_l, z_i⟩) z_i − ψ̂_1(y_i) w_l

The batch is taken in float32 chunks and summed in float64, so memory does not grow with n.
"""

from collections.abc import Callable, Iterator

import numpy as np

from singleindex.methods.parts.perturbation import Perturbation
from singleindex.model.arrays import Array

Sampler = Callable[[int], tuple[Array, Array]]
"""Gives that many fresh samples: inputs and labels."""

Gradient = Callable[[Array], Array]
"""From the neurons θ (M, d) to ḡ (M, d), on a fresh batch."""


def chunks(total: int, size: int) -> Iterator[int]:
    """Sizes of at most `size` that add up to `total`."""
    return (min(size, total - start) for start in range(0, total, size))


def chunk_rows(dimension: int) -> int:
    """How many explicit samples to hold: enough to keep BLAS busy, and at most 16 MB."""
    return min(1024 if dimension <= 512 else 512, 2**22 // dimension)


def explicit_gradient(
    theta: Array,
    sample: Sampler,
    perturbation: Perturbation,
    batch_size: int,
    rng: np.random.Generator,
) -> Array:
    """ḡ as written above, from samples z in R^d."""
    response, mean_replica = perturbation.around(theta, rng)
    total, bias = np.zeros(theta.shape), np.zeros(len(theta))
    for count in chunks(batch_size, chunk_rows(theta.shape[1])):
        z, y = sample(count)
        total += response(z, y) @ z
        bias += perturbation.oracle.coefficient(1, y).sum(axis=-1)
    if bias.any():
        total -= bias[:, None] * mean_replica
    total /= batch_size
    return total
