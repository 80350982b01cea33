"""What every sampler is given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from singleindex.methods.parts.interface import Learner
from singleindex.methods.parts.oracles import HermiteOracle, Oracle
from singleindex.model.arrays import Array
from singleindex.model.task import Task
from singleindex.simulation.teacher import Teacher
from singleindex.theory.moments import Transform


@dataclass(frozen=True)
class Batches:
    """The batches of one run: their size, who labels them, and the oracle that they are for."""

    task: Task
    learner: Learner
    size: int
    teacher: Teacher
    oracle: Oracle
    neurons: int


def transforms_of(runs: Sequence[Batches]) -> list[list[Transform]]:
    """For each run, its one label transform, or one for each neuron."""
    learner, spectrum = runs[0].learner, runs[0].task.spectrum

    def analysed(oracle: Oracle) -> list[Transform]:
        assert isinstance(oracle, HermiteOracle)
        rows = np.atleast_2d(oracle.transform(spectrum.y))
        return [Transform.of(row, oracle.degree, spectrum) for row in rows]

    if learner.oracle_kind.mixing:
        return [analysed(run.oracle) for run in runs]
    return [analysed(runs[0].oracle)] * len(runs)


def in_blocks(draw: Callable[[int], Sequence[Array]], numbers: int) -> Iterator[tuple[Array, ...]]:
    """Endless steps' draws. `draw(count)` gives several steps' at once, as a call costs more than
    one step's `numbers` do."""
    while True:
        yield from zip(*draw(min(max(2**17 // numbers, 1), 8)), strict=True)
