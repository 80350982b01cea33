"""A batch gradient without the batch's d columns. Its basis holds θ*, so no method sees it."""

import numpy as np

from singleindex.methods.parts.gradients import chunks
from singleindex.methods.parts.perturbation import ClosedForm, Unperturbed
from singleindex.model.arrays import Array
from singleindex.model.draws import centred_chi_square, normals
from singleindex.simulation.teacher import Teacher


def projected_gradient(
    theta: Array,
    teacher: Teacher,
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
    basis, triangle = np.linalg.qr(np.vstack([teacher.signal, theta]).T)
    rest = dimension - basis.shape[1]
    weights = (theta @ basis).astype(np.float32)
    inside, covariance = np.zeros(weights.shape), np.zeros((neurons, neurons))
    bias, excess = np.zeros(neurons), np.zeros(0)
    size = 8256 if neurons <= 64 else 1024  # NumPy broadcasts faster along rows of over 8192
    for count in chunks(batch_size, size):
        u = normals((basis.shape[1], count), rng)
        y = teacher.link(float(triangle[0, 0]) * u[0], rng)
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
