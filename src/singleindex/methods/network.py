"""The paper's method: a two-layer network, trained by online batched SGD on the sphere.

Vanilla SGD and landscape smoothing are the same loop with another oracle or no perturbation.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from singleindex.methods.parts.gradient_method import GradientMethod
from singleindex.methods.parts.gradients import Gradient
from singleindex.methods.parts.interface import Estimates, Learner, Problem
from singleindex.methods.parts.oracle_kinds import oracle_kind
from singleindex.methods.parts.sparse import train_sparse
from singleindex.model.arrays import Array, normalize, uniform_on_sphere
from singleindex.model.spectrum import Spectrum
from singleindex.model.task import Task


def train_dense(
    gradient: Gradient,
    neurons: int,
    dimension: int,
    steps: int,
    eta: float,
    rng: np.random.Generator,
) -> Iterator[Array]:
    """The neurons θ (M, d), at the start and after each step θ ← normalize(θ + η ḡ/‖ḡ‖).

    Normalising ḡ is ours: ‖ḡ‖ vanishes with d, so a constant η would not move θ otherwise.
    """
    theta = uniform_on_sphere((neurons, dimension), rng)
    yield theta
    for _ in range(steps):
        theta = normalize(theta + eta * normalize(gradient(theta)))
        yield theta


class Network(GradientMethod):
    label = "network"
    predictable = True

    def run(self, problem: Problem, *args: Any, **options: Any) -> Estimates:
        gradient, d, steps, eta = problem.gradient, problem.d, problem.steps, problem.eta
        assert eta is not None
        if problem.k:
            return train_sparse(gradient, d, problem.k, steps, eta)
        return train_dense(gradient, problem.neurons, d, steps, eta, problem.rng)

    def told(self, learner: Learner) -> str:
        return oracle_kind(learner.oracle, learner.folder).told

    def default_budget(self, task: Task, learner: Learner) -> int:
        cheap = (learner.sampler == "projected" or task.d <= 64) and not (
            task.k or learner.replicas
        )
        return 2 * 10**9 if cheap else super().default_budget(task, learner)

    def rate(self, spectrum: Spectrum, of_oracle: float | None) -> float | None:
        return of_oracle


METHOD = Network()
