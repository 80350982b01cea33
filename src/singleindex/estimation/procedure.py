"""From a table to an index, a link and a p-value [ours].

1. Hold some rows out. On the others, search at each degree in turn, and polish each winner.
2. Test each direction on the held-out rows. The best gives the p-value, corrected for the choice.
3. Refit on all rows, and fit the link. Keep a linear model if it should predict better.
"""

import math
from dataclasses import dataclass

import numpy as np

from singleindex.estimation.columns import Standardized
from singleindex.estimation.labels import Labels, describe, explained, without_outliers
from singleindex.estimation.learners import Dense, Learner, Sparse
from singleindex.estimation.link import choose_predictor
from singleindex.estimation.search import sliced_dependence
from singleindex.estimation.significance import LEVEL, SURE, agreement, lowest_degree
from singleindex.estimation.splines import Smoother, Spline
from singleindex.model.arrays import Array

PILOT_ROWS = 50_000
"""A table of over four times as many rows is first searched on a random sample of this size."""


@dataclass(frozen=True)
class Estimate:
    direction: Array  # a unit vector, in the table's own units
    link: Spline  # from ⟨direction, row⟩ to the label
    degree: int
    p_value: float


@dataclass(frozen=True)
class _Candidate:
    """A direction from the searched rows, and what the held-out rows say of it."""

    theta: Array
    degree: int
    polished: bool
    score: float  # in standard deviations
    p_index: float  # of "y does not depend on the index"
    p_mean: float  # of "the link does not predict y"


def estimate(
    table: Array, y: Array, max_degree: int, sparsity: int | None, rng: np.random.Generator
) -> Estimate:
    """For a table (n, d) and labels (n,) that have passed `checks.py`."""
    order, sizes = _split(y, rng)
    columns = Standardized(table)
    learner: Learner
    if sparsity is not None and sparsity < len(columns.varying):
        learner = Sparse(columns, order, sparsity)
    else:
        learner = Dense(columns, order)
    y = y[order].astype(float)
    tamed = without_outliers(y)
    labels = describe(tamed)

    for searched in sizes:
        candidates = _candidates(learner, labels, searched, sizes[-1], max_degree, rng)
        if _strong(candidates, len(y) - sizes[-1]):
            break
    tests = 2 * max_degree * len(sizes)
    p_value = min(1.0, tests * min(candidate.p_index for candidate in candidates))
    # The polish wins a near tie, which the held-out rows are too few to settle.
    best = max(candidates, key=lambda c: c.score + 0.5 * c.polished)

    theta, degree = _refit(learner, labels, best, p_value, candidates[-1].degree, rng)
    if (tamed != y).any():
        indices = [learner.index(theta), learner.index(learner.line(labels.values[:, 0]).theta)]
        labels = describe(np.where(explained(tamed != y, indices), y, tamed))
    predictor = choose_predictor(learner, labels.values, theta, p_value, best.p_mean)
    if predictor.theta is not theta:
        theta, degree = predictor.theta, 1
    if p_value < LEVEL:  # a polish can reach the index from a degree that did not see it
        degree = lowest_degree(learner.index(theta), labels.features, max_degree) or degree

    weights = learner.weights(theta)
    direction = np.zeros(table.shape[1])
    direction[columns.varying] = weights / columns.scale
    sign = int(np.sign(weights[np.abs(weights).round(6).argmax()]))
    length = sign * math.hypot(*direction)
    direction[columns.varying] /= length
    knots = predictor.link.knots / length + columns.centre @ direction[columns.varying]
    values = labels.centre + labels.scale * predictor.link.values
    return Estimate(direction + 0.0, Spline(knots[::sign], values[::sign]), degree, p_value)


def _split(y: Array, rng: np.random.Generator) -> tuple[Array, list[int]]:
    """An order of the rows, and how many of the first to search, in turn. The rest are held out.

    A fifth are held out, or up to half of a small table, spread evenly over the ranks of y.
    """
    rows = len(y)
    held = max(rows // 5, min(rows // 2, 30))
    shuffled = rng.permutation(rows)
    ranked = shuffled[y[shuffled].argsort(kind="stable")]
    is_held = np.zeros(rows, dtype=bool)
    is_held[ranked[((np.arange(held) + rng.random()) * rows / held).astype(int)]] = True
    if rows <= 4 * PILOT_ROWS:
        return is_held.argsort(kind="stable"), [rows - held]
    part = 1 + is_held.astype(np.int8)
    part[shuffled[~is_held[shuffled]][:PILOT_ROWS]] = 0
    return part.argsort(kind="stable"), [PILOT_ROWS, rows - held]


def _candidates(
    learner: Learner,
    labels: Labels,
    searched: int,
    first_held: int,
    max_degree: int,
    rng: np.random.Generator,
) -> list[_Candidate]:
    """Each degree's winner, as it is and polished. Past degree 2, only while none is strong."""
    targets, _, held = np.split(labels.targets, [searched, first_held])
    targets = targets - targets.mean(axis=0)
    candidates = []
    for degree in range(1, max_degree + 1):
        winner = learner.search(labels.features[:searched], degree, rng)
        for theta, polished in [(winner, False), (learner.polish(targets, winner), True)]:
            x = learner.index(theta)
            spline = Smoother(x[:searched]).fit(targets)[0]
            predicted = spline(x[first_held:].clip(spline.knots[0], spline.knots[-1]))
            score, p_index = agreement(predicted, held)
            p_mean = agreement(predicted[:, -1:], held[:, -1:])[1]
            candidates.append(_Candidate(theta, degree, polished, score, p_index, p_mean))
        if degree > 1 and _strong(candidates, len(held)):
            break
    return candidates


def _strong(candidates: list[_Candidate], held: int) -> bool:
    """score²/held is about the share of the labels' variance that the index explains."""
    return max(candidate.score for candidate in candidates) > math.sqrt(max(36, 0.2 * held))


def _refit(
    learner: Learner,
    labels: Labels,
    best: _Candidate,
    p_value: float,
    highest: int,
    rng: np.random.Generator,
) -> tuple[Array, int]:
    """The direction from all rows, and the degree that found it.

    Where the held-out rows leave doubt, every degree has another try with all the rows.
    """
    if p_value < SURE and best.polished:
        return learner.polish(labels.targets, best.theta), best.degree
    degrees = [best.degree] if p_value < SURE else range(1, highest + 1)
    winners = [(learner.search(labels.features, degree, rng), degree) for degree in degrees]
    if p_value < LEVEL:
        winners.append((best.theta, best.degree))
    return max(winners, key=lambda pair: sliced_dependence(learner.index(pair[0]), labels.features))
