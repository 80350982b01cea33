"""Standard errors of the standardised weights, by the sandwich formula.

θ solves Σ_i pull_i·z̃_i = 0, where z̃ = z − E[z | index] allows for the fitted link (Ichimura, 1993).
Row i then moves the weights β by

    basis·H⁻¹ z̃_i pull_i/(1 − h_i) + β·(u_i² − x_i²)/(2n)        H = Σ_i curvature_i z̃_i z̃_iᵀ

h is the leverage, as in HC3. The second term is the row's share in the standard deviations of the
standardised columns u and of the index x. The variance is the sum of the squares of these moves.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from singleindex.estimation.columns import blocks, effective_rows, scatter
from singleindex.estimation.learners import Sparse
from singleindex.estimation.polish import projector, residuals_at
from singleindex.estimation.procedure import Estimate
from singleindex.estimation.significance import LEVEL
from singleindex.estimation.splines import Smoother
from singleindex.model.arrays import Array

_SAMPLE = 20_000  # rows that are enough to see the shape of a smooth function of the index
_THRESHOLDS = 24


@dataclass(frozen=True)
class Intervals:
    """By column, at 95%. Where they would not be valid, all are NaN and `reason` says why."""

    stderr: Array
    low: Array
    high: Array
    p_value: Array
    reason: str | None


def intervals(fit: Estimate, found: bool, determined: bool) -> Intervals:
    reason = _obstacle(fit, found, determined)
    stderr = np.full(fit.width, np.nan) if reason else fit.by_column(_stderr(fit), np.nan)
    freedom = max(effective_rows(fit.labels.weights) - len(fit.fits[0].frame.columns) - 1, 1)
    reach, weights = special.stdtrit(freedom, 1 - LEVEL / 2) * stderr, fit.standardised
    p_value = 2 * special.stdtr(freedom, -np.abs(weights) / stderr)
    return Intervals(stderr, weights - reach, weights + reach, p_value, reason)


def _obstacle(fit: Estimate, found: bool, determined: bool) -> str | None:
    chosen = fit.fits[0]
    columns, rank = chosen.frame.basis.shape
    if not found:
        return "nothing was found"
    if isinstance(fit.learner, Sparse):
        return "the columns were selected on these rows"
    if columns == 1:
        return "a single column has a standardised weight of 1"
    if effective_rows(fit.labels.weights) < 2 * columns:
        return "there are fewer than two rows for each column"
    if rank < columns:
        return "some columns are collinear, so their weights cannot be told apart"
    if not determined:
        return "the direction is not determined"
    x, labels = chosen.index[:_SAMPLE].astype(float), fit.labels.first(min(_SAMPLE, fit.rows))
    if has_step(x, labels.values, labels.weights):
        return "the link has a step, where the weights' errors are not normal"
    return None


def has_step(x: Array, y: Array, weights: Array) -> bool:
    """Whether a large jump, added where the spline is steepest, clearly improves on the spline."""
    smoother = Smoother(x, weights)
    spline, residuals = smoother.fit(y[:, None])
    rises = np.abs(spline.slopes()[:, 0]) * np.bincount(smoother.piece, weights) ** 0.5
    near = np.abs(smoother.piece - rises.argmax()) <= 1
    steps = x[:, None] > np.quantile(x[near], np.linspace(0, 1, _THRESHOLDS + 2)[1:-1])
    sharp = smoother.like(y, steps.astype(float))
    terms = weights[:, None] * residuals * sharp
    jumps = terms.sum(axis=0) / (weights @ sharp**2 + 1e-9)
    scores = terms.sum(axis=0) ** 2 / (np.sum(terms**2, axis=0) + 1e-300)
    return bool(np.any((scores > 14) & (np.abs(jumps) > 0.5 * np.std(y - residuals[:, 0]))))


def _stderr(fit: Estimate) -> Array:
    chosen, labels, weights = fit.fits[0], fit.labels, fit.labels.weights
    (frame, theta), x = chosen.direction, chosen.index.astype(float)
    if chosen.candidate.mixture is None:
        slope = max(weights * labels.values @ x / len(x), 1e-12)
        pull, curvature = weights * (labels.values - slope * x) * slope, weights * slope**2
        expected = None
    else:
        residuals = residuals_at(x, labels.targets @ chosen.candidate.mixture, weights)
        pull, curvature = residuals.pull, residuals.curvature
        expected = Smoother(x[:_SAMPLE], weights[:_SAMPLE]).fit(frame.z[:_SAMPLE].astype(float))[0]

    def centred(rows: slice) -> Array:
        z = frame.z[rows] - (0 if expected is None else expected(x[rows]))
        return z - np.outer(z @ theta, theta)

    parts = list(blocks(*frame.z.shape))
    hessian = sum(scatter(centred(rows), curvature[rows]) for rows in parts)
    across = projector(theta)
    inverse = (
        across
        @ np.linalg.inv(
            hessian + 1e-9 * curvature.sum() * across + curvature.sum() * np.outer(theta, theta)
        )
        @ across
    )
    unwhiten, slopes, variance = (
        np.linalg.inv(frame.basis),
        frame.basis @ theta,
        np.zeros(len(theta)),
    )
    for rows in parts:
        z = centred(rows)
        moves = z @ inverse
        spare = (1 - curvature[rows] * np.vecdot(moves, z)).clip(0.05)
        moves = moves @ frame.basis.T * (pull[rows] / spare)[:, None]
        squares = (frame.z[rows] @ unwhiten) ** 2 - x[rows, None] ** 2
        moves += slopes * squares * weights[rows, None] / (2 * len(x))
        variance += np.vecdot(moves.T, moves.T)
    return np.sqrt(variance)
