"""The paper's method: a two-layer network, trained by batched SGD on the sphere.

Its loops are Algorithm 1 in `parts/dense.py` and Algorithm 2 in `parts/sparse.py`. Vanilla SGD and
landscape smoothing are Algorithm 1 with another oracle or no perturbation.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from singleindex.methods.parts.algorithms import algorithm_for
from singleindex.methods.parts.dense import Dense, train_dense
from singleindex.methods.parts.gradient_method import GradientMethod
from singleindex.methods.parts.gradients import Gradient
from singleindex.methods.parts.interface import Estimates, Learner, Problem
from singleindex.methods.parts.samplers import SAMPLERS
from singleindex.model.arrays import Array
from singleindex.model.spectrum import Spectrum
from singleindex.model.task import Task


def _together(problems: Sequence[Problem], gradient: Gradient) -> Iterator[Array]:
    steps, eta = problems[0].steps, problems[0].eta
    assert eta is not None
    return train_dense(gradient, np.array([Dense().start(each) for each in problems]), steps, eta)


class Network(GradientMethod):
    label = "network"
    predictable = True
    together = staticmethod(_together)

    def run(self, problem: Problem, *args: Any, **options: Any) -> Estimates:
        return algorithm_for(problem.k).train(problem)

    def told(self, learner: Learner) -> str:
        return learner.oracle_kind.told

    def default_budget(self, task: Task, learner: Learner) -> int:
        small = task.d <= 64 and algorithm_for(task.k).projects and not learner.replicas
        cheap = small or not SAMPLERS[learner.sampler].whole
        return max(super().default_budget(task, learner), 2 * 10**9 if cheap else 0)

    def rate(self, spectrum: Spectrum, of_oracle: float | None) -> float | None:
        return of_oracle


METHOD = Network()
