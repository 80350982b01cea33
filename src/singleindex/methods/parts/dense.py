"""The paper's Algorithm 1: online batched SGD on the sphere, for a signal with no structure."""

import math
from collections.abc import Iterator

import numpy as np

from singleindex.methods.parts.gradients import Gradient
from singleindex.methods.parts.interface import Learner, Problem
from singleindex.methods.parts.oracles import HermiteOracle, Oracle
from singleindex.methods.parts.perturbation import ClosedForm, Perturbation, Replicas, Unperturbed
from singleindex.model import rates
from singleindex.model.arrays import Array, normalize, uniform_on_sphere
from singleindex.model.task import Task


def train_dense(gradient: Gradient, theta: Array, steps: int, eta: float) -> Iterator[Array]:
    """The neurons θ (…, M, d), at the start and after each step. `gradient` is lines 3 to 6."""
    yield theta
    for _ in range(steps):
        theta = update(theta, gradient(theta), eta)
        yield theta


def update(theta: Array, gradient: Array, eta: float) -> Array:
    """Lines 7 and 8: θ ← normalize(θ + η ḡ/‖ḡ‖). At η = ∞ the gradient replaces the neuron.

    >>> update(np.array([1.0, 0.0]), np.array([0.0, 5.0]), math.inf)
    array([0., 1.])
    """
    if math.isinf(eta):  # a zero gradient leaves the neuron where it is, as at any finite η
        moves = gradient.any(axis=-1, keepdims=True)
        return np.where(moves, normalize(gradient), theta)
    return normalize(theta + eta * normalize(gradient))


def rough_dense_batch(s: int, dimension: int, perturb: bool, tails: float = 1.0) -> float:
    """n* of the dense learner, at a signal strength of 1."""
    if s < 3:
        return 0.6 * dimension
    factor = 0.08 * 2.2 ** (3 - s) if perturb else 0.04 * (4.5 * tails) ** (3 - s) / tails
    return 2 * dimension + factor * dimension ** rates.rate(s, perturb)


class Dense:
    """All that is particular to Algorithm 1. `sparse.Sparse` answers the same questions."""

    name = "dense"
    runs = 16
    projects = True
    """Whether its neurons are few enough for a batch to be drawn in their span."""
    per_weight = (45, 64)
    """Nanoseconds a step, and bytes, for each entry of θ."""

    def start(self, problem: Problem) -> Array:
        """Line 1."""
        return uniform_on_sphere((problem.neurons, problem.d), problem.rng)

    def train(self, problem: Problem) -> Iterator[Array]:
        assert problem.eta is not None
        return train_dense(problem.gradient, self.start(problem), problem.steps, problem.eta)

    def perturbation(self, learner: Learner, oracle: Oracle, dimension: int) -> Perturbation:
        """Line 4: no replicas, L literal ones, or infinitely many."""
        if learner.gamma is None:
            return Unperturbed(oracle)
        if learner.replicas:
            return Replicas(oracle, learner.gamma, learner.replicas)
        assert isinstance(oracle, HermiteOracle)
        return ClosedForm(oracle, dimension, learner.gamma)

    def neurons(self, dimension: int) -> int:
        return 16

    def steps(self, dimension: int) -> int:
        return math.ceil(2 * math.log2(dimension))

    def has_closed_form(self, degree: int) -> bool:
        return True

    def check_replicas(self) -> None:
        """Refuse literal replicas, if they cannot be drawn."""

    def rough_batch(self, task: Task, learner: Learner, s: int, tails: float) -> float:
        """n* within a factor of a few, at a signal strength of 1."""
        few = 0.4 * task.d ** ((s - 1) / 2) / learner.replicas if learner.replicas else 0
        return rough_dense_batch(s, task.d, learner.perturb, tails) * (1 + few)
