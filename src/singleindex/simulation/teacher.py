"""The hidden direction θ*, and the samples that it labels."""

from dataclasses import dataclass

import numpy as np

from singleindex.model.arrays import Array
from singleindex.model.draws import normals
from singleindex.model.links import Link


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
