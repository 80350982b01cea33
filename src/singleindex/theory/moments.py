"""The exact mean and covariance of one sample's gradient, for ψ = T(y) h_p(x) [ours].

Axes: θ, the unit vector e along the part of θ* that is ⟂ θ, and the d − 2 others.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Polynomial
from numpy.polynomial.hermite_e import hermegauss

from singleindex.model.arrays import Array
from singleindex.model.hermite import hermite_series
from singleindex.model.smoothing import SmoothedHermite, replica_moment
from singleindex.model.spectrum import Spectrum


@dataclass(frozen=True)
class Transform:
    """All that the moments need of a centred label transform T with E[T h_j] = 0 for j ≤ p."""

    degree: int  # p
    signal: float  # E[T h_{p+1}(x*)]
    square: Array  # [j]: E[T² h_j(x*)], to degree 2p + 2

    @classmethod
    def of(cls, values: Array, degree: int, link: Spectrum) -> "Transform":
        """From the values of T at the link's points."""
        signal = link.project(values, degree + 1)[-1]
        return cls(degree, float(signal), link.project(values**2, 2 * degree + 2))

    def mean_gradient(self, dimension: int, gamma: float | None) -> Polynomial:
        """The factor in E g = √(p+1) · signal · E⟨w,θ*⟩^p · θ*, as a polynomial in m.

        ⟨w,θ*⟩ = a m + b √(1−m²) τ, where τ is one coordinate of a unit vector in R^{d−1}.
        """
        p, m, total = self.degree, Polynomial([0, 1]), Polynomial([0])
        for i in range(p // 2 + 1):
            tau = math.prod((2 * j + 1) / (dimension - 1 + 2 * j) for j in range(i))
            factor = math.comb(p, 2 * i) * replica_moment(dimension, gamma, p - 2 * i, 2 * i)
            total += factor * tau * m ** (p - 2 * i) * (1 - m**2) ** i
        return math.sqrt(p + 1) * self.signal * total


@dataclass(frozen=True)
class Moments:
    """Of the debiased gradient g, at each alignment m."""

    mean: Array  # E g = mean · θ*
    theta_theta: Array  # E⟨g,θ⟩²
    theta_e: Array  # E⟨g,θ⟩⟨g,e⟩
    e_e: Array  # E⟨g,e⟩²
    other: Array  # the second moment along each other axis


def moments(transform: Transform, dimension: int, gamma: float | None, m: Array) -> Moments:
    """The moments at alignments m, with infinitely many replicas, or with none if γ is None.

    Each second moment is E[T² · a polynomial in x*, v and ρ²], where v is the other coordinate in
    the plane of θ and θ*, and ρ² ~ χ²_{d−2}. Gauss rules in the three are exact.
    """
    p = transform.degree
    nodes, weight = hermegauss(2 * p + 3)
    weight = weight / weight.sum()
    square = transform.square @ np.array(list(hermite_series(2 * p + 2, nodes)))
    rho2, rho_weight = _chi_square_rule(dimension - 2, p + 2)
    star, v, rho2 = (a.ravel() for a in np.meshgrid(nodes, nodes, rho2, indexing="ij"))
    weight = np.einsum("i,j,k->ijk", weight * square, weight, rho_weight).ravel()

    along, across = m[:, None], np.sqrt(1 - m[:, None] ** 2)
    x, u = along * star + across * v, across * star - along * v
    psi = SmoothedHermite(p, dimension, gamma)(x, star**2 + v**2 + rho2 - dimension)
    g_theta = psi * x - (p == 1) * replica_moment(dimension, gamma, 1)
    g_e = psi * u
    return Moments(
        mean=np.asarray(transform.mean_gradient(dimension, gamma)(m)),
        theta_theta=g_theta**2 @ weight,
        theta_e=(g_theta * g_e) @ weight,
        e_e=g_e**2 @ weight,
        other=psi**2 @ (weight * rho2 / (dimension - 2)),
    )


def snr(transform: Transform, dimension: int, gamma: float | None) -> float:
    """The one-sample SNR ⟨E g, θ*⟩²/E‖g‖², at the typical starting alignment d^{−1/2}."""
    at = moments(transform, dimension, gamma, np.array([dimension**-0.5]))
    return (at.mean**2 / (at.theta_theta + at.e_e + (dimension - 2) * at.other)).item()


def _chi_square_rule(freedom: int, count: int) -> tuple[Array, Array]:
    """Gauss–Laguerre nodes and weights for χ², by Golub–Welsch, which cannot overflow."""
    j, half = np.arange(count), freedom / 2
    recurrence = np.diag(2 * j + half) + np.diag(np.sqrt(j[1:] * (j[1:] + half - 1)), -1)
    nodes, vectors = np.linalg.eigh(recurrence)
    return 2 * nodes, vectors[0] ** 2
