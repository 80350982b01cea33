"""One run's θ*, and the samples and gradients that a method gets of it, counted."""

import numbers
import weakref
from functools import partial

import numpy as np

from singleindex.errors import InputError, TooLarge
from singleindex.methods.parts import sparse
from singleindex.methods.parts.gradients import explicit_gradient
from singleindex.methods.parts.interface import Learner, Problem
from singleindex.methods.parts.oracle_kinds import make_oracle
from singleindex.methods.parts.oracles import HermiteOracle, Oracle
from singleindex.methods.parts.perturbation import (
    ClosedForm,
    Perturbation,
    Replicas,
    Unperturbed,
    sphere_directions,
)
from singleindex.model.arrays import Array, uniform_on_sphere
from singleindex.model.priors import sparse_signal
from singleindex.model.task import Task
from singleindex.simulation.directions import unit_rows
from singleindex.simulation.projected import projected_gradient
from singleindex.simulation.teacher import Teacher

MAX_SAMPLED_NUMBERS = 2**28
"""In one call of `sample`: 1 GB."""


def make_perturbation(learner: Learner, oracle: Oracle, d: int, k: int | None) -> Perturbation:
    """No replicas, L literal ones, or the closed form. With a k, neuron j is anchored at e_j."""
    if learner.gamma is None:
        return sparse.SparseUnperturbed(oracle) if k else Unperturbed(oracle)
    if learner.replicas:
        directions = partial(sparse.anchored_directions, k) if k else sphere_directions
        return Replicas(oracle, learner.gamma, learner.replicas, directions)
    assert isinstance(oracle, HermiteOracle)
    if k:
        return sparse.SparseClosedForm(oracle, learner.gamma, k)
    return ClosedForm(oracle, d, learner.gamma)


class Simulator:
    def __init__(
        self, task: Task, learner: Learner, batch_size: int, rng: np.random.Generator
    ) -> None:
        self._task, self._learner, self._batch_size = task, learner, batch_size
        if task.k and task.prior:
            signal = sparse_signal(task.d, task.k, task.prior, rng)
        else:
            signal = uniform_on_sphere((task.d,), rng)
        self.teacher = Teacher(signal, task.make_link(), rng)
        self.handed_out = 0
        self._perturbations: dict[int, Perturbation] = {}  # by the number of neurons

    def problem(self, rng: np.random.Generator) -> Problem:
        """The method's side, with a stream of its own. It holds no reference to the simulator."""
        hidden = weakref.ref(self)

        def alive() -> Simulator:
            if (simulator := hidden()) is None:
                raise InputError("this problem's run is over")
            return simulator

        task, learner = self._task, self._learner
        return Problem(
            d=task.d,
            k=task.k,
            n=self._batch_size,
            steps=learner.steps,
            neurons=learner.neurons,
            eta=learner.eta,
            rng=rng,
            sample=lambda count: alive().sample(count),
            gradient=lambda theta: alive().gradient(theta),
        )

    def sample(self, count: float) -> tuple[Array, Array]:
        if not isinstance(count, numbers.Real) or count < 0 or count % 1 != 0:
            raise InputError(f"problem.sample takes a whole number of samples, but got {count!r}")
        if count * self._task.d > MAX_SAMPLED_NUMBERS:
            raise TooLarge(
                f"problem.sample({count}) at d = {self._task.d} is past the limit of "
                f"{MAX_SAMPLED_NUMBERS:,} numbers at a time; draw the batch in pieces"
            )
        self.handed_out += int(count)
        return self.teacher.sample(int(count))

    def gradient(self, theta: Array) -> Array:
        """ḡ at the directions of theta's rows."""
        neurons = unit_rows(theta, self._task.d, "problem.gradient got")
        perturbation, n, rng = self._perturbation(len(neurons)), self._batch_size, self.teacher.rng
        if self._learner.sampler == "projected" and self._task.d > len(neurons) + 1:
            assert isinstance(perturbation, Unperturbed | ClosedForm)
            gradient = projected_gradient(neurons, self.teacher, perturbation, n, rng)
        else:
            gradient = explicit_gradient(neurons, self.teacher.sample, perturbation, n, rng)
        if not np.isfinite(gradient).all():
            raise InputError("the link or the oracle gave a value that is not finite")
        self.handed_out += n
        return gradient.reshape(np.shape(theta))

    def _labels(self, count: int) -> Array:
        self.handed_out += count
        return self.teacher.link(self.teacher.rng.standard_normal(count), self.teacher.rng)

    def _perturbation(self, neurons: int) -> Perturbation:
        """Built on first use, so that a method that takes no gradient pays for no pilot labels."""
        if neurons not in self._perturbations:
            task, learner = self._task, self._learner
            oracle = make_oracle(learner, task.spectrum, neurons, self._labels, self.teacher.rng)
            anchored = task.k if neurons == task.d else None
            self._perturbations[neurons] = make_perturbation(learner, oracle, task.d, anchored)
        return self._perturbations[neurons]
