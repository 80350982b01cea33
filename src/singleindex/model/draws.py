"""Normal and χ² numbers in float32, several times as fast as NumPy's own."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

from singleindex.model.arrays import Array

_SLICES = 2**14  # a table that fits in cache
_TAIL = 2**-11  # the probability of each
_BLOCK = 2**16  # numbers at a time, so that their indices stay in cache


def generator(seed: int) -> np.random.Generator:
    """A generator on SFC64, NumPy's fastest source of the 64-bit words that `Law` needs."""
    return np.random.Generator(np.random.SFC64(seed))


class Law:
    """Draws from the law with this quantile function.

    14 random bits pick one of 16,384 equally likely slices of the bulk, and a table gives the
    slice's median. Slices of the tails would be too wide, so one draw in 1,024, at random, is
    placed within a tail by 32 more bits. The distribution function is right to 3·10⁻⁵ and the
    normal's variance to 2·10⁻⁷. Normal tails end at 7.3σ.
    """

    def __init__(self, quantile: Callable[[Array], Array]) -> None:
        self._quantile = quantile
        levels = _TAIL + (1 - 2 * _TAIL) * (np.arange(_SLICES) + 0.5) / _SLICES
        self._medians = quantile(levels).astype(np.float32)

    def __call__(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        values = np.empty(shape, dtype=np.float32)
        self.fill(values, rng)
        return values

    def fill(self, out: Array, rng: np.random.Generator) -> None:
        """Draw into a contiguous float32 array."""
        values, size, words = out.reshape(-1), out.size, rng.bit_generator.random_raw
        for start in range(0, size, _BLOCK):
            block = values[start : start + _BLOCK]
            slices = words((len(block) + 3) // 4).view(np.uint16)[: len(block)]
            slices >>= 2
            self._medians.take(slices, out=block, mode="wrap")
        # A Poisson number of hits, with repeats, picks each draw independently of the others.
        places, bits = words((2, rng.poisson(-size * math.log1p(-2 * _TAIL))))
        level = (bits.astype(np.int32) + 0.5) * (_TAIL / 2**31)  # wraps round to both ends
        values[places % np.uint64(size)] = self._quantile(level + (level < 0))


normals = Law(special.ndtri)
"""N(0, 1). The plain version is `rng.standard_normal`."""


@lru_cache(maxsize=4)
def centred_chi_square(freedom: int) -> Law:
    """χ² less its mean, which keeps float32 precise. The plain version is `rng.chisquare`."""
    return Law(lambda level: 2 * special.gammaincinv(freedom / 2, level) - freedom)
