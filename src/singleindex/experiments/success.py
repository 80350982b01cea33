"""Each run's score, and where the scores of a cell cross its target."""

import numpy as np

from singleindex.experiments.cell import Cell
from singleindex.experiments.contour import contour
from singleindex.experiments.threshold import Crossing, Curve, Threshold, estimate, fit
from singleindex.model.arrays import Array
from singleindex.model.scores import Runs, Score


def crossing_of(cell: Cell, curve: Curve) -> Crossing:
    return (fit if cell.measurement.scoring.is_share else contour)(curve, cell.measurement.target)


def threshold_of(cell: Cell, curve: Curve) -> Threshold:
    wanted = cell.measurement
    return estimate(curve, wanted.target, wanted.runs, fit if wanted.scoring.is_share else contour)


def success_curve(cell: Cell, runs: Runs, step: int = -1) -> Curve:
    """The score of each run at each size, after that step or its last."""
    score, level = cell.measurement.scoring, cell.measurement.success_level
    sizes = judged_sizes(cell, runs, step)
    return {n: run_scores(score, rows, level) for n, rows in sizes.items()}


def run_scores(score: Score, rows: list[Array], level: float) -> Array:
    """A run that diverged scores 0, even if it did so before it showed how many neurons it has."""
    if len({len(row) for row in rows}) == 1 and len(rows[0]) >= (score.top or 1):
        return score(np.array(rows), level)
    return np.array([float(score(row, level)) if row.any() else 0.0 for row in rows])


def alignment_sizes(
    runs: Runs, step: int = -1, score: Score | None = None
) -> dict[int, list[Array]]:
    """For each batch size and run, its neurons' |alignment|. Runs may differ in their number."""
    rows: dict[int, list[Array]] = {}
    for (n, _), run in sorted(runs.items()):
        rows.setdefault(n, []).append(score.sizes(run, step) if score else run.sizes(step))
    return rows


def judged_sizes(cell: Cell, runs: Runs, step: int = -1) -> dict[int, list[Array]]:
    """The sizes that the cell's score judges. Of alternatives, only the best at each n counts."""
    sizes = alignment_sizes(runs, step, cell.measurement.scoring)
    if not cell.alternatives:
        return sizes
    return {n: [*np.array(rows)[:, [best_alternative(cell, rows)]]] for n, rows in sizes.items()}


def best_alternative(cell: Cell, sizes: list[Array]) -> int:
    score, level = cell.measurement.scoring, cell.measurement.success_level
    return int(score(np.array(sizes)[..., None], level).sum(axis=0).argmax())
