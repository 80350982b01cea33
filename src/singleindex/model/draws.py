"""Normal and χ² numbers in float32, several times as fast as NumPy's own."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

from singleindex.model.arrays import Array

_SLICES = 2**14  # a table that fits in cache
_IN_TAIL = 8
_BLOCK = 2**15  # numbers at a time, so that their indices stay in cache

# glibc returns each freed block over 128 kB to the kernel until it has seen a larger one freed.
# Without this line, page faults on temporary arrays can triple the cost of a sample.
np.empty(30 * 2**20, dtype=np.uint8)


def generator(seed: int) -> np.random.Generator:
    """A generator on SFC64, NumPy's fastest source of the 64-bit words that `Law` needs."""
    return np.random.Generator(np.random.SFC64(seed))


class Law:
    """Draws from the law with this quantile function.

    14 random bits pick one of 16,384 equally likely slices, and a table gives the slice's median.
    The 8 slices of each tail are too wide for that, so a draw that lands there is placed within
    its tail by 32 more bits. The distribution function is right to 3·10⁻⁵ and the normal's
    variance to 2·10⁻⁷. Normal tails end at 7.3σ.
    """

    def __init__(self, quantile: Callable[[Array], Array]) -> None:
        self._quantile = quantile
        medians = quantile((np.arange(_SLICES) + 0.5) / _SLICES)
        self._medians = np.roll(medians, _IN_TAIL).astype(np.float32)  # both tails come first

    def __call__(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        size = math.prod(shape)
        slices = rng.bit_generator.random_raw(math.ceil(size / 4)).view(np.uint16)[:size]
        slices >>= 2
        values = np.empty(size, dtype=np.float32)
        for start in range(0, size, _BLOCK):
            block = slice(start, start + _BLOCK)
            self._medians.take(slices[block], out=values[block], mode="wrap")
        tails = (slices < 2 * _IN_TAIL).nonzero()[0]
        bits = rng.bit_generator.random_raw(len(tails)).astype(np.int32)
        # Within ±8/16384 of 0, which wraps round to both ends of (0, 1).
        level = (bits + 0.5) * (_IN_TAIL / _SLICES / 2**31)
        values[tails] = self._quantile(level + (level < 0))
        return values.reshape(shape)


normals = Law(special.ndtri)
"""N(0, 1). The plain version is `rng.standard_normal`."""


@lru_cache(maxsize=4)
def centred_chi_square(freedom: int) -> Law:
    """χ² less its mean, which keeps float32 precise. The plain version is `rng.chisquare`."""
    return Law(lambda level: 2 * special.gammaincinv(freedom / 2, level) - freedom)
