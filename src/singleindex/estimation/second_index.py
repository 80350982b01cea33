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

from singleindex.estimation.procedure import Estimate
from singleindex.estimation.splines import Smoother
from singleindex.estimation.sums import scatter
from singleindex.model.arrays import Array, normalize

_MOST_ROWS = 10_000
_LEAST_NOISE = 1e-3  # of a target's variance. Under it, residuals are the spline's own errors
_REACH = 2.5  # where projections are clipped, so that no few rows decide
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
        pulls = weights[seen] * residuals[seen].T
        proposed = [
            _proposals(across[seen], x[seen], pull, across[held], x[held]) for pull in pulls
        ]
        half = _Half(hats[held], across[held], residuals[held], slopes[held], weights[held])
        scores += [half.scores(target, functions) for target, functions in enumerate(proposed)]
    return min(1.0, np.size(scores) * float(special.ndtr(-np.max(scores))))


def _proposals(z: Array, x: Array, pull: Array, new_z: Array, new_x: Array) -> Array:
    """The three functions at the new rows, each with the sign that the residuals should follow."""
    values, vectors = np.linalg.eigh((z.T * pull) @ z)
    top = np.abs(values).argmax()
    directions = np.column_stack([normalize(pull @ z), normalize(pull * x @ z), vectors[:, top]])
    first, second, third = (new_z @ directions).clip(-_REACH, _REACH).T
    crossed = new_x.clip(-_REACH, _REACH) * second
    return np.column_stack([first, crossed, np.sign(values[top]) * third**2])


class _Half:
    """The rows that judge, with the links and the direction fitted again on them alone."""

    def __init__(
        self, hats: Array, z: Array, residuals: Array, slopes: Array, weights: Array
    ) -> None:
        self._hats, self._slopes, self._weights = hats, slopes, weights
        self._solved = hats @ _inverse(scatter(hats, weights))
        self._z, residuals = self._given_index(z), self._given_index(residuals)
        curvature = weights * np.vecdot(slopes, slopes)
        self._turned = self._z @ _inverse(scatter(self._z, curvature))
        turn = self._turned @ (weights * np.vecdot(slopes, residuals) @ self._z)
        self._residuals = residuals - slopes * turn[:, None]
        leverage = weights * np.vecdot(self._solved, hats) + curvature * np.vecdot(
            self._turned, self._z
        )
        self._spare = (1 - leverage).clip(0.05)

    def scores(self, target: int, proposed: Array) -> Array:
        """t for each function. The direction's error adds a term to each row's r·f."""
        weights, f = self._weights[:, None], self._given_index(proposed)
        absorbed = self._turned @ (self._z.T @ (weights * self._slopes[:, [target]] * f))
        own, pull = self._residuals[:, [target]], np.vecdot(self._slopes, self._residuals)[:, None]
        terms = weights * (own * f - pull * absorbed)
        variance = (1 / self._spare) @ terms**2 + _LEAST_NOISE * np.sum(
            (weights * proposed) ** 2, axis=0
        )
        return terms.sum(axis=0) / np.sqrt(variance + 1e-300)

    def _given_index(self, columns: Array) -> Array:
        return columns - self._solved @ (self._hats.T @ (self._weights[:, None] * columns))


def _inverse(gram: Array) -> Array:
    """Of a matrix that may be singular, for vectors in its range."""
    return np.linalg.inv(gram + (1e-9 * np.trace(gram) + 1e-12) * np.eye(len(gram)))
