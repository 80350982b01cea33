"""Links of your own. In a config: `link: examples/links.py:noisy_phase`."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def bump(x: Array) -> Array:
    """One argument: the label is a function of x = ⟨θ*, z⟩."""
    return np.exp(-(x**2))


def noisy_phase(x: Array, rng: np.random.Generator) -> Array:
    """Two arguments: the label is random. Here it is a photon count with mean 3x²."""
    return rng.poisson(3 * x**2).astype(float)
