"""The hidden direction θ*, and the samples that it labels."""

from dataclasses import dataclass

import numpy as np

from singleindex.model.arrays import Array, uniform_on_sphere
from singleindex.model.draws import normals
from singleindex.model.links import Link

PRIORS = ("uniform", "flat")


def sparse_signal(dimension: int, sparsity: int, prior: str, rng: np.random.Generator) -> Array:
    """θ* on a random k-subset: `uniform` on its sphere (the poster's), or `flat`, ±1/√k [ours]."""
    values = uniform_on_sphere((sparsity,), rng)
    signal = np.zeros(dimension)
    support = rng.choice(dimension, sparsity, replace=False)
    signal[support] = values if prior == "uniform" else np.sign(values) / np.sqrt(sparsity)
    return signal


@dataclass(frozen=True)
class Teacher:
    """z ~ N(0, I_d) and y ~ link(⟨θ*, z⟩)."""

    signal: Array
    link: Link
    rng: np.random.Generator

    def sample(self, count: int) -> tuple[Array, Array]:
        """z (count, d) in float32, and y (count,)."""
        z = normals((count, len(self.signal)), self.rng)
        return z, self.link(z @ self.signal.astype(np.float32), self.rng)
