"""Two ways to get one step's gradient for all M neurons, from n fresh samples:

    ḡ = mean over samples i and replicas l of  ψ(y_i, ⟨w_l, z_i⟩) z_i − ψ̂_1(y_i) w_l

Both work through the batch in float32 chunks and sum in float64, so memory does not grow with n.
"""

from collections.abc import Callable, Iterator

import numpy as np

from singleindex.learning.perturbation import ClosedForm, Perturbation, Unperturbed
from singleindex.model.arrays import Array
from singleindex.model.draws import centred_chi_square, normals
from singleindex.model.teacher import Sampler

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


def projected_gradient(
    theta: Array,
    project: Callable[[Array], tuple[Array, Sampler]],
    perturbation: Unperturbed | ClosedForm,
    batch_size: int,
    rng: np.random.Generator,
) -> Array:
    """ḡ at a cost per sample that does not depend on d [ours].

    Ψ (M, n) sees z only through u = Qᵀz, for a basis Q of q = M + 1 vectors, and through
    ‖z‖² = ‖u‖² + ρ², with ρ² ~ χ²_{d−q}. Inside the span the sum Ψz is Ψuᵀ·Qᵀ. Outside, it is
    drawn as a Gaussian with covariance Ψ diag(ρ²/(d−q)) Ψᵀ between neurons. That is exact in law
    if Ψ ignores ‖z‖², and exact in mean and covariance otherwise.
    """
    neurons, dimension = theta.shape
    basis, sample = project(theta)
    rest = dimension - basis.shape[1]
    weights = (theta @ basis).astype(np.float32)
    inside, covariance = np.zeros(weights.shape), np.zeros((neurons, neurons))
    bias, excess = np.zeros(neurons), np.zeros(0)
    size = 8256 if neurons <= 64 else 1024  # NumPy broadcasts faster along rows of over 8192
    for count in chunks(batch_size, size):
        u, y = sample(count)
        if perturbation.uses_norm:
            spread = centred_chi_square(rest)((count,), rng)  # ρ² − (d − q)
            excess = spread + np.einsum("qn,qn->n", u, u) - len(u)
        psi = perturbation.respond(y, weights @ u, excess)
        inside += psi @ u.T
        if perturbation.uses_norm:
            psi *= np.sqrt(1 + spread / rest)
        covariance += psi @ psi.T
        bias += perturbation.oracle.coefficient(1, y).sum(axis=-1)

    variances, axes = np.linalg.eigh(covariance)  # singular when neurons coincide
    outside = (axes * np.sqrt(variances.clip(0))) @ normals(theta.shape, rng)
    total = outside + (inside - outside @ basis) @ basis.T
    return (total - (bias * perturbation.shrinkage)[:, None] * theta) / batch_size
