"""A penalised spline g of the index: min Σ (target − g(x))² + λ ∫ g″², for each target."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from singleindex.estimation.columns import blocks
from singleindex.model.arrays import Array

KNOTS = 32
_CAUTION = 1.4  # cross-validation undersmooths, unless a degree of freedom counts for more than 1
_PENALTIES = np.logspace(-9, 4, 40)
_MIX = 1e-5  # a λ in the middle of those


@dataclass(frozen=True)
class Spline:
    """Straight between its knots. Past the ends it follows the slope of its outer quarter."""

    knots: Array
    values: Array  # (knots, targets)

    def __call__(self, x: Array) -> Array:
        inside = x.clip(self.knots[0], self.knots[-1])
        fitted = np.column_stack([np.interp(inside, self.knots, value) for value in self.values.T])
        reach = max(1, len(self.knots) // 4)
        for end, inner, rows in [(0, reach, x < inside), (-1, -1 - reach, x > inside)]:
            slope = (self.values[end] - self.values[inner]) / (self.knots[end] - self.knots[inner])
            fitted[rows] += np.outer(x[rows] - inside[rows], slope)
        return fitted

    def slopes(self) -> Array:
        """g′ on each piece, (knots − 1, targets)."""
        return np.diff(self.values, axis=0) / np.diff(self.knots)[:, None]


class Smoother:
    """The splines of one index x, which has a variance near 1.

    It works in a basis that makes both terms diagonal, and so prices every λ at once.
    """

    def __init__(self, x: Array) -> None:
        self._knots = _knots(x)
        count, width = len(self._knots), np.diff(self._knots)
        self.piece = self._knots[1:-1].searchsorted(x)
        self._along = (x - self._knots[self.piece]) / width[self.piece]

        beside = np.bincount(self.piece, self._along * (1 - self._along), count - 1) / len(x)
        gram = np.diag(beside, 1) + np.diag(beside, -1)
        gram += np.diag(self._means(np.ones(len(x))) - gram.sum(axis=1))
        bends = np.diff(np.diff(np.eye(count), axis=0) / width[:, None], axis=0)
        roughness = bends.T @ (bends * (2 / (width[1:] + width[:-1]))[:, None])

        root = np.linalg.inv(np.linalg.cholesky(gram + _MIX * roughness + 1e-12 * np.eye(count)))
        seen, rotation = np.linalg.eigh(root @ gram @ root.T)
        self._seen, self._basis = seen.clip(1e-12, 1), root.T @ rotation
        rough = (1 - self._seen) / _MIX
        rough[-2:] = 0  # straight lines
        self._gain = 1 / (self._seen + _PENALTIES[:, None] * rough)  # (λ, basis)
        self._freedom = self._gain @ self._seen

    def fit(self, targets: Array) -> tuple[Spline, Array]:
        """The spline and its residuals. Generalised cross-validation gives each target its λ."""
        rows, gain = len(targets), self._gain
        moments = self._basis.T @ np.column_stack([self._means(target) for target in targets.T])
        error = np.vecdot(targets.T, targets.T) / rows
        error = error - (2 * gain - gain**2 * self._seen) @ moments**2
        spare = (1 - _CAUTION * self._freedom / rows).clip(1e-9)
        best = (error.clip(1e-12) / spare[:, None] ** 2).argmin(axis=0)
        values = self._basis @ (gain[best].T * moments)
        return Spline(self._knots, values), targets - self._at_rows(values)

    def fit_leaving_out(self, y: Array) -> tuple[Spline, Array, float]:
        """For y (n,): the spline, each row's prediction from the others, and the freedom taken.

        Slower than `fit`, but not misled where y is noisier in the tails of x.
        """
        weights = self._gain * (self._means(y) @ self._basis)

        def residuals(rows: slice, penalties: slice) -> Array:
            basis = self._at_rows(self._basis, rows)
            leverage = basis**2 @ self._gain[penalties].T / len(y)
            return (y[rows, None] - basis @ weights[penalties].T) / (1 - leverage).clip(1e-9)

        parts = list(blocks(len(y), 4 * KNOTS))
        error = sum(np.square(residuals(rows, slice(None))).sum(axis=0) for rows in parts)
        best = np.argmin(error / (1 - (_CAUTION - 1) * self._freedom / len(y)) ** 2)
        missed = np.concatenate([residuals(rows, slice(best, best + 1))[:, 0] for rows in parts])
        spline = Spline(self._knots, self._basis @ weights[best, :, None])
        return spline, y - missed, float(self._freedom[best])

    def _means(self, weight: Array) -> Array:
        """The mean of weight·b(x), for the hat function b of each knot."""
        upper = weight * self._along
        totals = np.bincount(self.piece, weight - upper, len(self._knots))
        totals[1:] += np.bincount(self.piece, upper, len(self._knots) - 1)
        return totals / len(weight)

    def _at_rows(self, values: Array, rows: slice = slice(None)) -> Array:
        fitted = np.diff(values, axis=0).take(self.piece[rows], axis=0)
        fitted *= self._along[rows, None]
        fitted += values.take(self.piece[rows], axis=0)
        return fitted


def _knots(x: Array) -> Array:
    """Quantiles of x that are evenly spaced if x is Gaussian. Near ties are merged."""
    edge = special.ndtri(1 / (len(x) + 1))
    levels = special.ndtr(np.linspace(edge, -edge, min(KNOTS, 2 + len(x) // 3)))
    quantiles = np.sort(x)[np.rint(levels * (len(x) + 1) - 1).astype(int)].astype(float)
    knots = [quantiles[0]]
    for knot in quantiles[1:]:
        if knot - knots[-1] > 0.01:
            knots.append(knot)
    return np.array(knots if len(knots) > 1 else [knots[0], knots[0] + 1])
