"""The laws of the inputs z. The paper's is Gaussian; the others are ours."""

import math
from collections.abc import Callable

import numpy as np

from singleindex.errors import InputError
from singleindex.model.arrays import Array, normalize
from singleindex.model.draws import normals

InputLaw = Callable[[int, int, np.random.Generator], Array]
"""From a count, d and a generator to z (count, d) in float32."""


def _gaussian(count: int, dimension: int, rng: np.random.Generator) -> Array:
    return normals((count, dimension), rng)


def _sphere(count: int, dimension: int, rng: np.random.Generator) -> Array:
    return math.sqrt(dimension) * normalize(normals((count, dimension), rng))


def _rademacher(count: int, dimension: int, rng: np.random.Generator) -> Array:
    size = count * dimension
    bits = np.unpackbits(rng.bit_generator.random_raw(size // 64 + 1).view(np.uint8), count=size)
    return (2 * bits.view(np.int8) - 1).astype(np.float32).reshape(count, dimension)


GAUSSIAN = "gaussian"
INPUTS: dict[str, InputLaw] = {GAUSSIAN: _gaussian, "sphere": _sphere, "rademacher": _rademacher}


def own_inputs(name: str, function: Callable[..., object]) -> InputLaw:
    """A user's function, checked at every call."""

    def draw(count: int, dimension: int, rng: np.random.Generator) -> Array:
        try:
            z = np.asarray(function(count, dimension, rng))
        except Exception as error:
            raise InputError(
                f"inputs {name} fails on (count, d, rng): {type(error).__name__}: {error}"
            ) from error
        if z.shape != (count, dimension) or z.dtype.kind not in "fiub":
            raise InputError(
                f"inputs {name} must give real numbers of shape (count, d) = "
                f"{(count, dimension)}, but gave {z.dtype} values of shape {z.shape}"
            )
        with np.errstate(over="ignore"):
            z = z.astype(np.float32)
        if not np.isfinite(z).all():
            raise InputError(f"inputs {name} gave a value that is not finite in float32")
        return z

    return draw


def standardizer(name: str, index: Array) -> Callable[[Array], Array]:
    """The affine map that gives these indices, (n,) or (n, r), mean 0 and covariance I."""
    columns = index.reshape(len(index), -1).astype(float)
    mean = columns.mean(axis=0)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(columns.T)))
    if variances[0] <= 1e-10 * (variances[-1] + mean @ mean):
        raise InputError(f"inputs {name} do not vary along a hidden direction")
    whiten = (axes / np.sqrt(variances)) @ axes.T
    return lambda x: ((x.reshape(-1, len(mean)) - mean) @ whiten).reshape(x.shape)
