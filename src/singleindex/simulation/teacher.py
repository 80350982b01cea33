"""The hidden direction θ*, and the samples that it labels."""

from dataclasses import dataclass
from functools import cache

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

    def __post_init__(self) -> None:
        _keep_freed_memory()

    def sample(self, count: int) -> tuple[Array, Array]:
        """z (count, d) in float32, and y (count,)."""
        z = normals((count, len(self.signal)), self.rng)
        return z, self.link(z @ self.signal.astype(np.float32), self.rng)


@cache
def _keep_freed_memory() -> None:
    """glibc returns each freed block over 128 kB to the kernel until it has seen a larger one.

    Page faults on temporary arrays can then triple the cost of a sample. This block is not touched.
    """
    np.empty(30 * 2**20, dtype=np.uint8)
