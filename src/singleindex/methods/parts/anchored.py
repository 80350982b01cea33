"""Line 4 of Algorithm 2: replicas anchored at a coordinate, and their closed form [ours]."""

import math
from dataclasses import dataclass

import numpy as np

from singleindex.methods.parts.oracles import HermiteOracle, Oracle
from singleindex.methods.parts.perturbation import Response
from singleindex.model.arrays import Array, uniform_on_sphere
from singleindex.model.hermite import hermite

MAX_CLOSED_FORM_DEGREE = 3


def anchored_directions(
    sparsity: int, count: int, shape: tuple[int, ...], rng: np.random.Generator
) -> Array:
    """ξ (L, d, d). Neuron j's is uniform on the sphere of a random k-subset that contains j."""
    keys = rng.random((count, *shape))
    own = np.arange(shape[0])
    keys[:, own, own] = -1
    subsets = np.argpartition(keys, sparsity - 1, axis=-1)[..., :sparsity]
    xi = np.zeros(keys.shape, dtype=np.float32)
    np.put_along_axis(xi, subsets, uniform_on_sphere(subsets.shape, rng), axis=-1)
    return xi


class SparseNeurons:
    """θ (d, d) as its diagonal and the few columns that the steps have filled, k or fewer each."""

    def __init__(self, theta: Array) -> None:
        filled = theta != 0
        np.fill_diagonal(filled, False)
        self.columns = np.flatnonzero(filled.any(axis=0))
        self.block = theta[:, self.columns].astype(np.float32)
        self.diagonal = np.diagonal(theta).astype(np.float32)
        self.diagonal[self.columns] = 0  # the block has these

    def forward(self, z: Array) -> Array:
        """⟨θ_j, z⟩ as (n, d), with no d × d product."""
        x = z * self.diagonal
        if len(self.columns):
            x += z[:, self.columns] @ self.block.T
        return x


def support_found(theta: Array, support: Array) -> Array:
    """For each neuron, the share of the true support that is among its k largest entries."""
    sparsity, entries = len(support), theta
    if len(theta) == theta.shape[1]:  # sorting d × d numbers would cost as much as a step
        neurons = SparseNeurons(theta)
        zeros = np.zeros((len(theta), sparsity))
        entries = np.column_stack([neurons.block, neurons.diagonal, zeros])
    kth_largest = np.sort(np.abs(entries).astype(np.float32), axis=1)[:, [-sparsity]]
    on_support = np.abs(theta[:, support]).astype(np.float32)
    return np.mean((on_support >= kth_largest) & (on_support > 0), axis=1)


@dataclass(frozen=True)
class SparseUnperturbed:
    """w = θ."""

    oracle: Oracle

    def around(self, theta: Array, rng: np.random.Generator) -> tuple[Response, Array]:
        neurons = SparseNeurons(theta)
        return lambda z, y: self.oracle(y, neurons.forward(z).T), theta


@dataclass(frozen=True)
class SparseClosedForm:
    """Infinitely many anchored replicas, each weighted by ‖γθ + ξ‖^p = 1 + O(1/k).

    Σ = E ξξᵀ is diagonal: 1/k at j and (k−1)/(k(d−1)) elsewhere. With D = zᵀΣz − 1, the
    weighted mean of He_p(⟨w,z⟩) is

        p = 1: γx      p = 2: γ² He_2(x) + D      p = 3: γ³ He_3(x) + 3γ(xD − 2θᵀΣz)

    At k = 1 the only replicas have ξ = ±e_j, so any p is a mean of two terms.
    """

    oracle: HermiteOracle
    gamma: float
    sparsity: int

    def around(self, theta: Array, rng: np.random.Generator) -> tuple[Response, Array]:
        neurons = SparseNeurons(theta)
        own = np.diagonal(theta).astype(np.float32)

        def response(z: Array, y: Array) -> Array:
            mean = self._mean_hermite(neurons.forward(z), z, own).T
            mean *= self.oracle.transform(y).astype(np.float32)
            return mean

        return response, self.gamma * theta

    def _mean_hermite(self, x: Array, z: Array, own: Array) -> Array:
        """The weighted mean of h_p, (n, d), given x and each neuron's own entry θ_jj."""
        p, gamma, k = self.oracle.degree, self.gamma, self.sparsity
        if p < 2:
            return gamma**p * hermite(p, x)
        if k == 1:
            plus = hermite(p, gamma * x + z, variance=gamma**2 + 1 + 2 * gamma * own)
            minus = hermite(p, gamma * x - z, variance=gamma**2 + 1 - 2 * gamma * own)
            return (plus + minus) / 2
        elsewhere = (k - 1) / (k * (z.shape[1] - 1))
        extra = 1 / k - elsewhere  # Σ = elsewhere·I + extra·e_j e_jᵀ
        shared = elsewhere * np.vecdot(z, z)[:, None] - 1  # D = shared + extra·z_j²
        result, anchor = x * x, z * z
        if p == 2:
            result *= gamma**2 / math.sqrt(2)
            anchor *= extra / math.sqrt(2)
            result += anchor
            result += (shared - gamma**2) / math.sqrt(2)
            return result
        scale = 3 * gamma / math.sqrt(6)
        result *= scale * gamma**2 / 3
        anchor *= scale * extra
        result += anchor
        result += scale * (shared - gamma**2 - 2 * elsewhere)
        result *= x
        result -= np.multiply(z, 2 * scale * extra * own, out=anchor)
        return result
