"""The link that predicts y, and the linear model that it must not lose to."""

import math
from dataclasses import dataclass, replace

import numpy as np

from singleindex.estimation.learners import Learner
from singleindex.estimation.significance import LEVEL, SURE
from singleindex.estimation.splines import Smoother, Spline
from singleindex.model.arrays import Array

_DOUBT = 10
"""What a degree of freedom counts for, while held-out rows leave doubt that the link predicts.

A search through pure noise fits several times as much as its degrees of freedom would.
"""

_HANDICAP = 12
"""By how many rows' worth of squared error a curve must beat the line that it starts from."""


@dataclass(frozen=True)
class Predictor:
    theta: Array
    link: Spline
    errors: Array  # each row's squared residual, scaled up to what a new row would give


def choose_predictor(
    learner: Learner, y: Array, theta: Array, p_index: float, p_mean: float
) -> Predictor:
    """θ with its link, unless a fit that starts from the linear model should predict better.

    y is (n, 1) and standardised. The p-values are the held-out rows', of y's law and of its mean.
    """
    trusted = p_index < SURE and p_mean < SURE
    own = _curved(learner, y, theta, 1 if trusted else _DOUBT if p_index < LEVEL else math.inf)
    line, p_line = _straight(learner, y)
    if p_line >= (SURE if p_index < SURE else 2 * LEVEL):
        return own
    rival = line
    if p_line < SURE:
        curves = [_curved(learner, y, line.theta, searched=False)]
        if p_index < SURE:
            curves.append(_curved(learner, y, learner.polish(y, line.theta)))
        curve = min(curves, key=lambda predictor: predictor.errors.mean())
        if curve.errors.mean() < (1 - _HANDICAP / len(y)) * line.errors.mean():
            rival = curve
    if p_index >= LEVEL:
        return rival
    loss = own.errors - rival.errors
    return rival if loss.mean() > min(loss.std() / math.sqrt(len(y)), 0.005) else own


def _straight(learner: Learner, y: Array) -> tuple[Predictor, float]:
    """The linear model, and its p-value."""
    line = learner.line(y[:, 0])
    x = learner.index(line.theta).astype(float)
    ends = np.array([x.min(), x.max()])
    errors = _inflated(y[:, 0] - line.slope * x, line.freedom + 1)
    return Predictor(line.theta, Spline(ends, line.slope * ends[:, None]), errors), line.p_value


def _curved(
    learner: Learner, y: Array, theta: Array, doubt: float = 1, searched: bool = True
) -> Predictor:
    """The spline, shrunk toward the mean by the share of its fit that chance would give."""
    spline, predicted, bends = Smoother(learner.index(theta)).fit_leaving_out(y[:, 0])
    error, turns = np.mean((y[:, 0] - predicted) ** 2), learner.freedom - 1
    by_chance = (turns + bends - 1) * (error + 1e-12) / max(len(y) - turns, 1)
    kept = max(0, 1 - doubt * by_chance / max(1 - error, 1e-12))
    # The rows' errors already allow for the spline, but not for the choice of λ or of θ.
    cost = turns + (bends - 2) / 2 + (min(turns, 8) if searched else 0)
    link = replace(spline, values=kept * spline.values)
    return Predictor(theta, link, _inflated(y[:, 0] - kept * predicted, kept * cost))


def _inflated(residuals: Array, freedom: float) -> Array:
    """Generalised cross-validation, row by row."""
    return (residuals / max(1 - freedom / len(residuals), 1e-3)) ** 2
