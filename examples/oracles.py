"""Oracles of your own. In a config: `oracle: examples/oracles.py:squashed`."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]


def squashed(y: Array) -> Array:
    """One argument: a label transform T, for ψ = T(y)·h_{s*−1}(x). It gets the closed form."""
    return (y - 2) / (np.abs(y) + 2)


def saturating(y: Array, x: Array) -> Array:
    """Two arguments: all of ψ(y, x). Perturbing it takes literal replicas."""
    return (y - 2) / (np.abs(y) + 2) * np.tanh(x)
