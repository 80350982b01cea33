"""Gauss–Newton on the direction, which assumes nothing about the law of z.

It lowers log Σ_k w_k ‖target_k − g_k(⟨θ, z⟩)‖², with the splines g refitted at every step.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from singleindex.estimation.columns import blocks
from singleindex.estimation.splines import Smoother
from singleindex.model.arrays import Array, normalize

_STEPS = 30


@dataclass(frozen=True)
class Residuals:
    """The loss at a direction, and each row's share of its derivatives in the index."""

    loss: float
    pull: Array
    curvature: Array


def weighted(x: Array, targets: Array) -> Array:
    """The targets times √w, for the w ≥ 0 that give θ the least variance near the index x.

    That variance is wᵀBw/(wᵀA)², with A_k = E g_k′² and B the covariance of g_k′·residual_k. So y
    itself counts most under Gaussian noise, and drops out if it has heavy tails.
    """
    smoother = Smoother(x)
    (spline, residuals), piece = smoother.fit(targets), smoother.piece
    slopes = spline.slopes().take(piece, axis=0)
    residuals *= slopes
    covariance = residuals.T @ residuals / len(x)
    root = np.linalg.cholesky(covariance + np.diag(1e-3 * covariance.diagonal() + 1e-9))
    weights = nnls(root.T, np.linalg.solve(root, np.vecdot(slopes.T, slopes.T) / len(x)))[0]
    if not weights.any():
        return targets
    return targets[:, weights > 0] * np.sqrt(weights[weights > 0] / weights.sum())


def residuals_at(x: Array, targets: Array) -> Residuals:
    smoother = Smoother(x)
    (spline, residuals), piece = smoother.fit(targets), smoother.piece
    error = np.vdot(residuals, residuals) / len(x) + 1e-6
    slopes = spline.slopes()
    pull = np.einsum("ij,ij->i", residuals, slopes.take(piece, axis=0)) / error
    curvature = np.vecdot(slopes, slopes) / error
    return Residuals(np.log(error), pull.astype(np.float32), curvature.astype(np.float32)[piece])


def polish(z: Array, targets: Array, theta: Array) -> Array:
    """A local optimum near θ, for white z (n, d)."""
    rows, dimension = z.shape
    current = residuals_at(z @ theta.astype(np.float32), targets)
    length = 1.0
    for _ in range(_STEPS if dimension > 1 else 0):
        step = _newton_step(z, theta, current)
        while True:
            moved = normalize(theta + length * step)
            trial = residuals_at(z @ moved.astype(np.float32), targets)
            if trial.loss < current.loss:
                break
            if length < 0.3:
                return theta
            length /= 2
        gain, theta, current = current.loss - trial.loss, moved, trial
        if gain < max(0.02 * dimension / rows, 1e-5):  # far under what chance gives
            break
        length = min(1.5 * length, 4)  # noise in g′ overstates the curvature
    return theta


def _newton_step(z: Array, theta: Array, residuals: Residuals) -> Array:
    """The step, at right angles to θ."""
    dimension = len(theta)
    hessian = np.zeros((dimension, dimension))
    for rows in blocks(*z.shape):
        scaled = z[rows] * np.sqrt(residuals.curvature[rows, None])
        hessian += scaled.T @ scaled
    across = np.eye(dimension) - np.outer(theta, theta)
    damping = 1e-3 * np.trace(hessian) / dimension + 1
    hessian = across @ hessian @ across + damping * np.eye(dimension)
    return np.linalg.solve(hessian, across @ (residuals.pull @ z))
