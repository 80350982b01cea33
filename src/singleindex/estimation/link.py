"""The link from the index to a prediction, and what it says of each column in y's units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from singleindex.estimation.choice import PricedModel
from singleindex.estimation.data import Labels, effective_rows, scatter
from singleindex.estimation.splines import Spline, knots_of, roughness
from singleindex.model.arrays import Array

_PENALTIES = np.logspace(4, -5, 19)
_BINS = 2_000
_MOST_LOG_ODDS = 30.0  # a probability is then still short of 1 after rounding
_MOST_ROWS = 20_000  # for a 0/1 column's effect, which takes a pass of its own
_NUDGE = 0.01  # in standard deviations of the index
_TURN = 0.1  # of the link's longer run, which the run back must exceed


@dataclass(frozen=True)
class FittedLink:
    """low + width·g(x), for x = stretch·(index − centre). With `logistic`, g gives log odds."""

    spline: Spline
    centre: float
    stretch: float
    low: float
    width: float
    logistic: bool = False
    floor: float = -np.inf

    def __call__(self, index: Array) -> Array:
        values = self.spline(self.stretch * (index - self.centre))[:, 0]
        if self.logistic:
            values = special.expit(values.clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS))
        return np.maximum(self.low + self.width * values, self.floor)


def fitted_link(
    fit: PricedModel, labels: Labels, y: Array, centre: float, stretch: float
) -> FittedLink:
    """A y with two values gets a probability. A y that is never negative gets a positive mean."""
    low, high = y.min(), y.max()
    if fit.predicts and np.all((y == low) | (y == high)):
        spline = log_odds(fit.index.astype(float), y == high, labels.weights)
        return FittedLink(spline, centre, stretch, low, high - low, logistic=True)
    floor = labels.centre / len(y) if low >= 0 else -np.inf
    return FittedLink(fit.link, centre, stretch, labels.centre, labels.scale, floor=floor)


def log_odds(x: Array, ones: Array, weights: Array) -> Spline:
    """Logistic regression on a spline of x: min deviance + λ ∫ g″², at the likeliest λ.

    The labels are drawn in from 0 and 1 by Laplace's rule of succession, as in Platt scaling, so
    that classes which x separates still have finite odds. Rows are pooled in narrow bins of x.
    """
    weights = weights * (effective_rows(weights) / len(x))
    drawn_in = np.where(ones, 1 - 1 / (weights @ ones + 2), 1 / (weights @ ~ones + 2))
    knots = knots_of(x)
    bins = np.unique(
        np.rint(_BINS * np.interp(x, knots, np.linspace(0, 1, len(knots)))), return_inverse=True
    )[1]
    counts = np.bincount(bins, weights)
    x, shares = (np.bincount(bins, weights * values) / counts for values in (x, drawn_in))
    hats = np.column_stack([np.interp(x, knots, unit) for unit in np.eye(len(knots))])
    bending, tiny = roughness(knots), 1e-6 * np.eye(len(knots))

    def loss(values: Array, penalty: Array) -> float:
        odds = hats @ values
        return float(
            2 * counts @ (np.logaddexp(0, odds) - shares * odds) + values @ penalty @ values
        )

    values, fits = np.zeros(len(knots)), []
    for strength in _PENALTIES:
        penalty = strength * bending + tiny
        for _ in range(25):
            chance, before = special.expit(hats @ values), loss(values, penalty)
            hessian = scatter(hats, counts * chance * (1 - chance)) + penalty
            step = np.linalg.solve(hessian, counts * (shares - chance) @ hats - penalty @ values)
            while (after := loss(values + step, penalty)) > before + 1e-4:
                step /= 2
            values = values + step
            if before - after < 1e-3:
                break
        occam = np.linalg.slogdet(hessian)[1] - (len(knots) - 2) * np.log(strength)
        fits.append((after + occam, values))
    return Spline(knots, min(fits, key=lambda pair: pair[0])[1][:, None])


def effects(
    link: Callable[[Array], Array],
    direction: Array,
    table: Array,
    index: Array,
    weights: Array,
    switches: Sequence[slice],
) -> Array:
    """The mean over the rows of the prediction's slope in each column, (d,).

    Each of the `switches` spans 0/1 columns of which at most one is 1, as a category's are. There
    the effect is the mean change from all of them at 0 to that one at 1.

    >>> table = np.array([[0.0, 0], [2, 1]])
    >>> effects(np.square, np.ones(2), table, table.sum(1), np.ones(2), [slice(1, 2)])
    array([3., 3.])
    """
    nudge = _NUDGE * index.std()
    slope = np.average(link(index + nudge) - link(index - nudge), weights=weights) / (2 * nudge)
    changes = slope * direction
    rows = index.argsort()[:: 1 + len(index) // _MOST_ROWS]
    for span in switches:
        off = index[rows] - table[rows, span] @ direction[span]
        before = link(off)
        changes[span] = [
            np.average(link(off + step) - before, weights=weights[rows]) for step in direction[span]
        ]
    return changes + 0.0


def course(link: Callable[[Array], Array], index: Array) -> str:
    """Whether the link "rises", "falls", "turns" or "is flat", over the middle 95% of the rows.

    >>> [course(link, np.linspace(-1, 2)) for link in (np.exp, np.negative, np.abs, np.ones_like)]
    ['rises', 'falls', 'turns', 'is flat']
    """
    low, high = np.quantile(index, [0.025, 0.975])
    values = link(np.linspace(low, high, 200))
    rise, fall = (np.max(v - np.minimum.accumulate(v)) for v in (values, -values))
    if min(rise, fall) > _TURN * max(rise, fall):
        return "turns"
    return "rises" if rise > fall else "falls" if fall else "is flat"
