"""Gauss–Newton on the direction, which assumes nothing about the law of z. It lowers

    n log Σ_i w_i ‖target_i − g(⟨θ, z_i⟩)‖² + d log ‖β‖²

with the splines g refitted at every step. β is θ as weights of the standardised columns, and the
second term is ridge regression's prior on them, as it bears on a direction.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from singleindex.estimation.splines import Smoother
from singleindex.estimation.sums import effective_rows, scatter
from singleindex.model.arrays import Array, normalize

_STEPS = 30


@dataclass(frozen=True)
class Residuals:
    """The log error at a direction, and each row's share of its derivatives in the index."""

    loss: float
    pull: Array
    curvature: Array


def efficient(x: Array, targets: Array, weights: Array) -> Array:
    """M for which the targets @ M give θ the least variance near the index x. It scales each by √c.

    That variance is cᵀBc/(cᵀA)², with A_k = E g_k′² and B the covariance of g_k′·residual_k. So y
    itself counts most under Gaussian noise, and drops out if it has heavy tails.
    """
    smoother = Smoother(x, weights)
    spline, residuals = smoother.fit(targets)
    slopes = spline.slopes().take(smoother.piece, axis=0)
    covariance = scatter(residuals * slopes, weights**2) / len(x)
    root = np.linalg.cholesky(covariance + np.diag(1e-3 * covariance.diagonal() + 1e-9))
    shares = nnls(root.T, np.linalg.solve(root, weights @ slopes**2 / len(x)))[0]
    if not shares.any():
        return np.eye(len(shares))
    return np.diag(np.sqrt(shares / shares.sum()))[:, shares > 0]


def residuals_at(x: Array, targets: Array, weights: Array) -> Residuals:
    smoother = Smoother(x, weights)
    (spline, residuals), piece = smoother.fit(targets), smoother.piece
    error = np.sum(weights @ residuals**2) / len(x) + 1e-6
    slopes, scale = spline.slopes(), weights * (effective_rows(weights) / len(x) / error)
    pull = np.einsum("ij,ij->i", residuals, slopes.take(piece, axis=0)) * scale
    curvature = np.vecdot(slopes, slopes)[piece] * scale
    return Residuals(np.log(error), pull.astype(np.float32), curvature.astype(np.float32))


def unbiased_residuals(x: Array, targets: Array, weights: Array) -> Residuals:
    """With g′ fitted twice, on alternate rows. Noise swells a square, but not their product."""
    residuals, is_odd = Smoother(x, weights).fit(targets)[1], np.arange(len(x)) % 2 == 1
    error = np.sum(weights @ residuals**2) / len(x) + 1e-6
    halves = (Smoother(x, 2 * weights * half + 1e-9) for half in (is_odd, ~is_odd))
    first, second = (half.spline(targets).slopes()[half.piece] for half in halves)
    scale = weights * (effective_rows(weights) / len(x) / error)
    pull = np.vecdot(residuals, first + second) / 2
    return Residuals(np.log(error), pull * scale, np.vecdot(first, second).clip(0) * scale)


def polish(z: Array, basis: Array, targets: Array, weights: Array, theta: Array) -> Array:
    """A local optimum near θ, for white z (n, d) and β = basis @ θ."""
    rows, dimension, gram = effective_rows(weights), z.shape[1], basis.T @ basis

    def at(theta: Array) -> tuple[Residuals, float]:
        residuals = residuals_at(z @ theta.astype(np.float32), targets, weights)
        return residuals, residuals.loss + dimension / rows * np.log(theta @ gram @ theta)

    (current, loss), length = at(theta), 1.0
    for _ in range(_STEPS if dimension > 1 else 0):
        precision, across = prior_precision(gram, theta), projector(theta)
        hessian = across @ (scatter(z, current.curvature) + precision) @ across
        gradient = across @ (current.pull @ z - precision @ theta)
        damping = 1e-3 * current.curvature.sum() + 1
        step = np.linalg.solve(hessian + damping * np.eye(dimension), gradient)
        while True:
            moved = normalize(theta + length * step)
            trial, trial_loss = at(moved)
            if trial_loss < loss:
                break
            if length < 0.3:
                return theta
            length /= 2
        gain, theta, current, loss = loss - trial_loss, moved, trial, trial_loss
        if gain < max(0.02 * dimension / rows, 1e-5):  # far under what chance gives
            break
        length = min(1.5 * length, 4)  # noise in g′ overstates the curvature
    return theta


def prior_precision(gram: Array, theta: Array) -> Array:
    """Of θ, if the entries of β are independent with variance ‖β‖²/d. ‖β‖² is θᵀ·gram·θ."""
    return gram * (len(theta) / (theta @ gram @ theta))


def projector(theta: Array) -> Array:
    """Onto the directions at right angles to the unit vector θ."""
    return np.eye(len(theta)) - np.outer(theta, theta)
