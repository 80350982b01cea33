"""Cells that are too large to train."""

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.experiments.settings import MAX_SAMPLES

MAX_SPARSE_DIMENSION = 8192  # the sparse learner holds d × d matrices
MAX_WEIGHTS = 2**25
MAX_REPLICA_WEIGHTS = 2 * 10**8
MAX_ROWS = 5 * 10**6


def check_limits(cell: Cell) -> None:
    d, k, learner, runs = cell.task.d, cell.task.k, cell.learner, cell.measurement.runs
    weights, batches = learner.neurons * d, cell.method.passes(learner) * runs
    for what, size, limit in [
        ("d", d, MAX_SPARSE_DIMENSION if k else cell.method.largest_dimension),
        ("neurons × d", 0 if k else weights, MAX_WEIGHTS),
        (
            f"replicas ({learner.replicas}) × neurons × d",
            (learner.replicas or 0) * weights,
            MAX_REPLICA_WEIGHTS,
        ),
        ("runs × (steps + 1) × neurons", runs * (learner.steps + 1) * learner.neurons, MAX_ROWS),
        ("n × steps × runs", sum(cell.measurement.n) * batches, MAX_SAMPLES),
    ]:
        if size > limit:
            raise InputError(f"{what} = {size:,} is past the limit of {limit:,} ({cell})")
    if (budget := cell.measurement.budget) < batches:
        raise InputError(f"budget: {budget} is less than one sample for each step of each run")
