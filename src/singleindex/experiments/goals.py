"""What the search is asked to find for a cell."""

from singleindex.experiments.cell import Cell
from singleindex.experiments.search import Goal


def has_first_step(cell: Cell) -> bool:
    """Whether n* after one step is measured too: the sparse theorem's rate shows there."""
    return bool(cell.task.k) and cell.method.predictable


def goal_of(cell: Cell) -> Goal:
    measurement, method = cell.measurement, cell.method
    return Goal(
        level=measurement.success_level,
        fraction=measurement.success_fraction,
        runs=measurement.runs,
        budget=measurement.budget,
        listed=measurement.n,
        passes=method.passes(cell.learner),
        first_step=has_first_step(cell) and cell.learner.steps > 1,
        alternatives=bool(method.alternatives),
    )
