"""Standard errors of the standardised weights, by the sandwich formula.

θ solves Σ_i pull_i·z̃_i = 0, where z̃ = z − E[z | index] allows for the fitted link (Ichimura, 1993).
Row i then moves the weights β by

    basis·H⁻¹ z̃_i pull_i/(1 − h_i) + β·(u_i² − x_i²)/(2n)        H = Σ_i curvature_i z̃_i z̃_iᵀ

h is the leverage, as in HC3. The second term is the row's share in the standard deviations of the
standardised columns u and of the index x. The variance is the sum of the squares of these moves.

A sum that few rows fill is itself unsure, so each weight has its own Student's t. Terms v fill
(Σv)²/Σv² rows (Satterthwaite). With c what the other columns leave of the weight's own, even noise
would give v = c²·curvature/(1 − h), much as in Bell and McCaffrey (2002). Rare events fill fewer
rows than that, so the degrees of freedom are also at most three times the rows that the squared
moves fill: a normal move's fourth moment is 3.

The index has variance 1, so one large and uncertain weight rescales all the others, and widens
their intervals. It cannot change their signs. So β_j = 0 is also tested on the product of β_j and
the link's slope, which no rescaling changes. With means weighted by the curvature, a move δ of θ
shrinks that slope by the share ⟨δ, mean of dE[z | x]/dx⟩, and row i raises it by the share
(x_i − x̄)·pull_i/Σ curvature·(x − x̄)². Where β_j is 0 the two tests agree as n grows, so the
smaller p-value counts, and an interval stops at 0 if that p-value rules out the other sign.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import special, stats

from singleindex.estimation.data import blocks, effective_rows, scatter
from singleindex.estimation.procedure import FinishedFit
from singleindex.estimation.search import FewColumns, projector, unbiased_residuals
from singleindex.estimation.splines import Smoother
from singleindex.model.arrays import Array

LEVEL = 0.05
"""At a p-value of this or more, nothing was found."""

_SAMPLE = 20_000  # rows that are enough to see the shape of a smooth function of the index
_ONE_ROW = 1.5  # c² fills fewer rows than this if the column varies in a single one
_STEP_PRICE = 40.0  # a search over its place, and a direction fitted to these rows, give up to this


@dataclass(frozen=True)
class Intervals:
    """By column, at 95%. Where they would not be valid, all are NaN and `reason` says why."""

    stderr: Array
    low: Array
    high: Array
    p_value: Array
    reason: str | None
    withheld: dict[int, str] = field(default_factory=dict)  # the same, for single columns

    def without(self, columns: Array, reason: str) -> "Intervals":
        """With NaN, and this reason, in the columns that the mask marks."""
        if self.reason:
            return self
        stderr, low, high, p_value = np.where(
            columns, np.nan, [self.stderr, self.low, self.high, self.p_value]
        )
        withheld = self.withheld | dict.fromkeys(np.flatnonzero(columns).tolist(), reason)
        return Intervals(stderr, low, high, p_value, None, withheld)


def intervals(fit: FinishedFit, found: bool, determined: bool) -> Intervals:
    if reason := _obstacle(fit, found, determined):
        unknown = np.full(fit.width, np.nan)
        return Intervals(unknown, unknown, unknown, unknown, reason)
    errors, freedom, filled = _errors(fit)
    most = max(effective_rows(fit.labels.weights) - len(fit.chosen.frame.columns) - 1, 1)
    freedom, weights = freedom.clip(1, most), fit.standardised
    p_value = 2 * special.stdtr(freedom, -np.abs(weights) / errors).min(axis=0)
    reach = special.stdtrit(freedom[0], 1 - LEVEL / 2) * errors[0]
    ends = np.array([weights - reach, weights + reach])
    low, high = np.where((p_value < LEVEL) & (ends * weights < 0), 0, ends)
    table = Intervals(errors[0], low, high, p_value, None)
    return table.without(filled < _ONE_ROW, "a single row decides the weight")


def _obstacle(fit: FinishedFit, found: bool, determined: bool) -> str | None:
    chosen = fit.chosen
    columns, rank = chosen.frame.basis.shape
    if not found:
        return "nothing was found"
    if isinstance(fit.space, FewColumns):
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
    # A few huge values of y can look like a jump. Their ranks cannot, and a true one is in both.
    ranks = stats.zscore(stats.rankdata(labels.values))
    if all(has_step(x, y, labels.weights) for y in (labels.values, ranks)):
        return "the link has a step, where the weights' errors are not normal"
    return None


def has_step(x: Array, y: Array, weights: Array) -> bool:
    """Whether y is likelier with one jump in place of the spline's steepest stretch."""
    smoother = Smoother(x, weights)
    smooth = smoother.fit_likeliest(y)
    knots, values = smooth.spline.knots, smooth.spline.values[:, 0]
    shares = np.bincount(smoother.piece, weights, len(knots) - 1)
    steepest = int(np.argmax(np.diff(values) ** 2 / np.diff(knots) * shares**0.5))
    first, last = max(steepest - 2, 0), min(steepest + 3, len(knots) - 1)
    near = np.flatnonzero((x >= knots[first]) & (x <= knots[last]))
    near = near[x[near].argsort()]
    jump, middle = values[last] - values[first], (values[last] + values[first]) / 2
    threshold = x[near[np.cumsum((weights * (y - middle) * jump)[near]).argmin()]]
    stepped = smoother.fit_likeliest(y - jump * (x > threshold))
    plain, with_step = (
        effective_rows(weights) * np.log(weights @ fit.residuals**2 / len(y) + 1e-6) + fit.price
        for fit in (smooth, stepped)
    )
    moved = abs(jump) * np.std(x > threshold) > 0.25 * np.std(y - smooth.residuals)
    return bool(moved and with_step < plain - _STEP_PRICE)


def _errors(fit: FinishedFit) -> tuple[Array, Array, Array]:
    """The standard errors (2, d), their degrees of freedom (2, d), and the rows that c² fills.

    The first row is for the weights, and the second for their products with the link's slope.
    """
    chosen, labels, weights = fit.chosen, fit.labels, fit.labels.weights
    (frame, theta), x = chosen.direction, chosen.index.astype(float)
    if chosen.mixture is None:
        slope = max(weights * labels.values @ x / len(x), 1e-12)
        pull, curvature = weights * (labels.values - slope * x) * slope, weights * slope**2
        expected, drift = None, np.zeros(len(theta))
    else:
        residuals = unbiased_residuals(x, labels.targets @ chosen.mixture, weights)
        pull, curvature = residuals.pull, residuals.curvature
        smoother = Smoother(x[:_SAMPLE], weights[:_SAMPLE])
        expected = smoother.spline(frame.z[:_SAMPLE])
        by_piece = np.bincount(smoother.piece, curvature[:_SAMPLE], len(expected.knots) - 1)
        drift = by_piece @ expected.slopes() / (by_piece.sum() + 1e-300)
    tilt = x - curvature @ x / curvature.sum()
    tilt /= curvature @ tilt**2

    def centred(rows: slice) -> Array:
        z = frame.z[rows]
        return z if expected is None else z - expected(x[rows]).astype(np.float32)

    parts, across = list(blocks(*frame.z.shape)), projector(theta)
    hessian = across @ sum(scatter(centred(rows), curvature[rows]) for rows in parts) @ across
    hessian += curvature.sum() * (1e-9 * across + np.outer(theta, theta))
    inverse = across @ np.linalg.inv(hessian) @ across
    to_weights, unwhiten = inverse @ frame.basis.T, np.linalg.inv(frame.basis)
    inverse, to_weights, unwhiten = np.array([inverse, to_weights, unwhiten], dtype=np.float32)
    slopes, sums = frame.basis @ theta, np.zeros((4, 2, len(theta)))
    for rows in parts:
        z = centred(rows)
        spare = (1 - curvature[rows] * np.vecdot(z @ inverse, z)).clip(0.05)
        push = pull[rows] / spare
        moves = (frame.z[rows] @ unwhiten) ** 2 - x[rows, None] ** 2
        moves *= np.outer(weights[rows], slopes / (2 * len(x)))
        moves += z @ to_weights * push[:, None]
        with_link = moves + np.outer((tilt[rows] - z @ (inverse @ drift)) * push, slopes)
        own = np.square(frame.z[rows] @ frame.basis.T.astype(np.float32), dtype=float)
        terms = moves**2, with_link**2, own * (curvature[rows] / spare)[:, None], own
        sums += [(v.sum(axis=0), np.einsum("ij,ij->j", v, v)) for v in terms]
    sums = fit.by_column(sums, np.nan)
    filled = sums[:, 0] ** 2 / (sums[:, 1] + 1e-300)
    return np.sqrt(sums[:2, 0]), np.minimum(3 * filled[:2], filled[2]), filled[3]


def separating(table: Array, y: Array, switches: Sequence[slice]) -> Array:
    """Whether each column leaves one end of its range only in rows where y is at a bound.

    A bound is y's least or greatest value, if rows share it: 0 or 1 for labels, 0 for counts. A
    longer step along such a column always fits better (Albert and Anderson, 1984). Each of the
    `switches` spans a category's columns, and all of them count if its baseline separates.

    >>> table = np.array([[1, 1], [1, 0], [0, 1], [0, 0], [0, 1], [0, 0]])
    >>> separating(table, np.array([1, 1, 1, 1, 0, 0]), [])
    array([ True, False])
    """
    separates = np.zeros(table.shape[1], dtype=bool)
    for bound in (y.min(), y.max()):
        if np.sum(y == bound) > 1:
            others = np.flatnonzero(y != bound)
            separates[_stuck(table, others)] = True
            for span in switches:
                in_baseline = table[:, span].sum(axis=1) == 0
                separates[span] |= in_baseline.any() and not in_baseline[others].any()
    return separates


def _stuck(table: Array, rows: Array) -> Array:
    """The columns that vary, but in these rows stay at one end of their range."""
    columns, first = np.arange(table.shape[1]), table[rows[0]]
    for part in blocks(len(rows), len(columns)):
        columns = columns[(table[np.ix_(rows[part], columns)] == first[columns]).all(axis=0)]
    values = table[:, columns]
    return columns[(values < first[columns]).any(axis=0) != (values > first[columns]).any(axis=0)]
