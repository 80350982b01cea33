"""Rough time and memory of a cell, for asking a cluster and for `singleindex plan`.

Each method declares what a run costs. The constants are fitted to one laptop-class core
(`make check-plan` compares them with a run). They size and order jobs; no result depends on them.
"""

from dataclasses import dataclass

from singleindex.experiments.cell import Cell
from singleindex.methods.parts.samplers import SAMPLERS
from singleindex.model.scores import KEPT_STEPS

START_SECONDS = 0.7
_SIZES_TRIED = 4  # a search's runs, over `runs`
_SEARCH_FACTOR = 3.5  # the sum of their batch sizes, over n*·runs


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    samples: float


def cost(cell: Cell) -> Cost:
    """Of the whole search, on one core."""
    task, learner, measurement, method = cell.task, cell.learner, cell.measurement, cell.method
    work = method.cost(task, learner, measurement.runs)
    batches = measurement.runs * method.passes(learner)
    samples = min(measurement.budget, _SEARCH_FACTOR * work.batch * batches) * measurement.search
    samples += sum(measurement.n) * batches
    sizes = _SIZES_TRIED * measurement.search + len(measurement.n)
    nanoseconds = samples * work.per_sample + sizes * batches * work.per_step

    rows = (sizes + 6) * measurement.runs * (min(learner.steps, KEPT_STEPS) + 1) * learner.neurons
    chunks = 12 * task.d * 1024 if SAMPLERS[learner.sampler].whole else 0
    link = task.law
    base = 350 if link.random and not link.branches else 170  # its spectrum is sampled
    megabytes = base + (work.memory + 80 * rows + min(chunks, 6e7)) / 1e6
    return Cost(START_SECONDS + nanoseconds / 1e9, megabytes, samples)
