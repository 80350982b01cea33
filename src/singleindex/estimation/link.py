"""The link that predicts y, and the linear model that it must not lose to."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from singleindex.estimation.learners import Learner
from singleindex.estimation.significance import LEVEL, SURE
from singleindex.estimation.splines import Smoother, Spline
from singleindex.model.arrays import Array

_DOUBT = 10
"""What a degree of freedom counts for, while held-out rows leave doubt that the link predicts.

A search through pure noise fits several times as much as its degrees of freedom would.
"""


@dataclass(frozen=True)
class Predictor:
    theta: Array
    link: Spline
    errors: Array  # each row's squared residual, scaled up to what a new row would give


def choose_predictor(
    learner: Learner, y: Array, theta: Array, p_index: float, p_mean: float
) -> Predictor:
    """θ with its link, unless a fit that starts from least squares should predict better.

    y is (n, 1) and standardised. The p-values are the held-out rows', of y's law and of its mean.
    """
    trusted = p_index < SURE and p_mean < SURE
    own = _curved(learner, y, theta, 1 if trusted else _DOUBT if p_index < LEVEL else math.inf)
    line, ratio, p_line = _straight(learner, y)
    # With few columns, F > 2 is where a line starts to beat the mean, and is not yet significant.
    credible = p_line < LEVEL or (ratio > 2 and not learner.log_supports)
    if not (p_line < SURE if p_index < SURE else credible):
        return own
    rivals = [line]
    if p_line < SURE:
        rivals.append(_curved(learner, y, line.theta, searched=False))
        if p_index < SURE:
            rivals.append(_curved(learner, y, learner.polish(y, line.theta)))
    rival = min(rivals, key=lambda predictor: predictor.errors.mean())
    if p_index >= LEVEL:
        return rival
    loss = own.errors - rival.errors
    return rival if loss.mean() > min(loss.std() / math.sqrt(len(y)), 0.005) else own


def _straight(learner: Learner, y: Array) -> tuple[Predictor, float, float]:
    """Least squares with James and Stein's shrinkage, its F ratio, and the p-value of that."""
    theta, freedom = learner.line(y[:, 0]), learner.freedom
    x = learner.index(theta).astype(float)
    slope, spare = np.mean(x * y[:, 0]), len(y) - freedom - 1
    ratio = slope**2 / freedom * spare / max(1 - slope**2, 1e-12)
    p_value = special.fdtrc(freedom, spare, ratio) if spare else 1.0
    kept = max(0, 1 - max(1 - 2 / freedom, 0) / max(ratio, 1e-12))
    ends = np.array([x.min(), x.max()])
    link = Spline(ends, kept * slope * ends[:, None])
    errors = _inflated(y[:, 0] - kept * slope * x, kept * freedom + 1)
    return Predictor(theta, link, errors), ratio, p_value * math.exp(min(learner.log_supports, 700))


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
