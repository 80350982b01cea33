"""The paper's Algorithm 2, for a k-sparse signal: one neuron a coordinate, and top-k projection.

It is Algorithm 2 exactly at η = ∞ and T = 2. A finite η is the variant named under Theorem 5.1.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from singleindex.errors import InputError
from singleindex.methods.parts import anchored
from singleindex.methods.parts.dense import update
from singleindex.methods.parts.gradients import Gradient
from singleindex.methods.parts.interface import Learner, Problem
from singleindex.methods.parts.oracles import HermiteOracle, Oracle
from singleindex.methods.parts.perturbation import Perturbation, Replicas
from singleindex.model.arrays import Array
from singleindex.model.task import Task


def train_sparse(
    gradient: Gradient, dimension: int, sparsity: int, steps: int, eta: float
) -> Iterator[Array]:
    """The neurons θ (d, d), from θ_j = e_j. All follow the strongest top-k gradient (line 8)."""
    theta = np.eye(dimension)
    yield theta
    for _ in range(steps):
        theta = update(theta, strongest_top_k(gradient(theta), sparsity), eta)
        yield theta


def strongest_top_k(gradients: Array, sparsity: int) -> Array:
    """Lines 6 and 7: keep the k largest entries of each row, and return the longest row."""
    squares = np.square(gradients, dtype=np.float32)
    squares.partition(-sparsity, axis=1)
    best = gradients[squares[:, -sparsity:].sum(axis=1).argmax()].copy()
    best[np.argsort(np.abs(best))[:-sparsity]] = 0
    return best


@dataclass(frozen=True)
class Sparse:
    """All that is particular to Algorithm 2. `dense.Dense` says what each part means."""

    sparsity: int

    name = "sparse"
    runs = 32  # the neurons share one fate, so a run is one trial
    projects = False
    per_weight = (25, 40)

    def train(self, problem: Problem) -> Iterator[Array]:
        assert problem.eta is not None
        gradient = partial(problem.gradient, anchored=True)
        return train_sparse(gradient, problem.d, self.sparsity, problem.steps, problem.eta)

    def perturbation(self, learner: Learner, oracle: Oracle, dimension: int) -> Perturbation:
        """Line 4: neuron j's replicas all touch coordinate j."""
        if learner.gamma is None:
            return anchored.SparseUnperturbed(oracle)
        if learner.replicas:
            directions = partial(anchored.anchored_directions, self.sparsity)
            return Replicas(oracle, learner.gamma, learner.replicas, directions)
        assert isinstance(oracle, HermiteOracle)
        return anchored.SparseClosedForm(oracle, learner.gamma, self.sparsity)

    def neurons(self, dimension: int) -> int:
        return dimension

    def steps(self, dimension: int) -> int:
        return 3

    def has_closed_form(self, degree: int) -> bool:
        return self.sparsity == 1 or degree <= anchored.MAX_CLOSED_FORM_DEGREE

    def check_replicas(self) -> None:
        if self.sparsity == 1:
            raise InputError("literal replicas need k ≥ 2: at k = 1, γθ + ξ can vanish")

    def rough_batch(self, task: Task, learner: Learner, s: int, tails: float) -> float:
        k = self.sparsity if task.prior == "flat" else self.sparsity**0.65
        return (4 + 2 * k**s) * math.log(task.d / self.sparsity + 3) / 3
