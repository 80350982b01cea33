"""Cells that are too large to train."""

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.methods.parts.gradient_method import MAX_SAMPLES
from singleindex.methods.parts.samplers import MAX_SAMPLED_NUMBERS, SAMPLERS
from singleindex.model.scores import KEPT_STEPS

MAX_SPARSE_DIMENSION = 8192  # the sparse learner holds d × d matrices
MAX_WEIGHTS = 2**25
MAX_REPLICA_WEIGHTS = 2 * 10**8
MAX_ROWS = 5 * 10**6


def check_limits(cell: Cell) -> None:
    d, k, learner, runs = cell.task.d, cell.task.k, cell.learner, cell.measurement.runs
    weights, batches = learner.neurons * d, cell.method.passes(learner) * runs
    kept, whole = min(learner.steps, KEPT_STEPS) + 1, SAMPLERS[learner.sampler].whole
    held = max(cell.measurement.n, default=0) * d * learner.reuses_batch
    for what, size, limit in [
        ("d", d, MAX_SPARSE_DIMENSION if k else cell.method.largest_dimension),
        ("neurons × d", 0 if k else weights, MAX_WEIGHTS),
        (
            f"replicas ({learner.replicas}) × neurons{' × d' * whole}",
            (learner.replicas or 0) * (weights if whole else learner.neurons),
            MAX_REPLICA_WEIGHTS,
        ),
        ("runs × (steps + 1) × neurons", runs * kept * learner.neurons, MAX_ROWS),
        ("a fixed batch's n × d", held, MAX_SAMPLED_NUMBERS),
        ("n × steps × runs", sum(cell.measurement.n) * batches, MAX_SAMPLES),
    ]:
        if size > limit:
            raise InputError(f"{what} = {size:,} is past the limit of {limit:,} ({cell})")
    if (budget := cell.measurement.budget) < batches:
        raise InputError(f"budget: {budget} is less than one sample for each step of each run")
