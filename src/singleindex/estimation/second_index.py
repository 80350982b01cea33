"""The p-value of "one index is enough": given the index, y does not depend on z [ours].

Let r be what the index leaves of y, or of a rank feature of y. Half of the rows propose three
functions f of z that r follows: a linear one, a linear one times the index, and a squared one. On
the other half, f and r lose all that a change of the link or of the direction could explain, and

    t = Σ w r f / √Σ (w r f)²

is near standard normal if one index is enough, however uneven the noise. The halves then swap, and
Bonferroni's rule corrects the largest t.
"""

import math

import numpy as np
from scipy import special

from singleindex.estimation.columns import scatter
from singleindex.estimation.procedure import Estimate
from singleindex.estimation.splines import Smoother
from singleindex.model.arrays import Array

_MOST_ROWS = 10_000
_LEAST_SPARE = 10  # rows in a half, beyond what the link and the direction take


def single_index_p_value(fit: Estimate) -> float:
    """NaN with one column, or too few rows. After selection it looks at the kept columns only."""
    frame, theta = fit.fits[0].direction
    rows = min(fit.rows, max(_MOST_ROWS, 10 * len(theta)))
    labels, z = fit.labels.first(rows), frame.z[:rows].astype(float)
    x, weights = z @ theta, labels.weights
    smoother = Smoother(x, weights)
    hats = smoother.hats()
    if len(theta) == 1 or rows // 2 < hats.shape[1] + len(theta) + _LEAST_SPARE:
        return math.nan
    targets = labels.targets if labels.features.shape[1] > 1 else labels.features
    spline, residuals = smoother.fit(targets)
    slopes, across = spline.slopes()[smoother.piece], z - np.outer(x, theta)

    scores, halves = [], (slice(rows // 2), slice(rows // 2, rows))
    for seen, held in (halves, halves[::-1]):
        for residual, slope in zip(residuals.T, slopes.T, strict=True):
            pull = (weights * residual)[seen]
            proposed = _proposals(across[seen], x[seen], pull, across[held], x[held])
            known = np.column_stack([hats[held], slope[held, None] * across[held]])
            scores += _scores(residual[held], proposed, known, weights[held])
    return min(1.0, len(scores) * float(special.ndtr(-max(scores))))


def _proposals(z: Array, x: Array, pull: Array, new_z: Array, new_x: Array) -> Array:
    """The three functions at the new rows, each with the sign that the residuals should follow."""
    values, vectors = np.linalg.eigh((z.T * pull) @ z)
    top = np.abs(values).argmax()
    squared = np.sign(values[top]) * (new_z @ vectors[:, top]) ** 2
    return np.column_stack([new_z @ (pull @ z), new_x * (new_z @ (pull * x @ z)), squared])


def _scores(residual: Array, proposed: Array, known: Array, weights: Array) -> list[float]:
    """t for each proposed function. One that the known functions already span scores 0."""
    gram = scatter(known, weights)
    solved = known @ np.linalg.inv(gram + np.diag(1e-9 * gram.diagonal() + 1e-12))
    both = np.column_stack([residual, proposed])
    left = both - solved @ (known.T @ (weights[:, None] * both))
    spare = (1 - weights * np.vecdot(solved, known)).clip(0.05)
    terms = weights[:, None] * left[:, :1] * left[:, 1:]
    scores = terms.sum(axis=0) / np.sqrt((1 / spare) @ terms**2 + 1e-300)
    is_new = weights @ left**2 > 1e-8 * (weights @ both**2) + 1e-12
    return list(scores * is_new[1:] * is_new[0])
