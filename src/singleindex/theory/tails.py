"""How near to Gaussian a batch's gradient is, judged by the tails of ψ = T(y) h_p(x) [ours].

The mean of n values with kurtosis κ has an excess kurtosis near κ/n. The predicted n* takes that
for 0, and the scaled sampler keeps that of its small batch n₀ at every n. At a random start T and
the activation are nearly independent, so κ is a product.
"""

import math
from dataclasses import dataclass

import numpy as np

from singleindex.methods.learner import Learner, typical_oracle
from singleindex.model.arrays import Array
from singleindex.model.hermite import chi_square_rule, normal_rule
from singleindex.model.smoothing import SmoothedHermite
from singleindex.model.task import Task
from singleindex.theory.moments import mean_gradient

GAUSSIAN_EXCESS = 0.5
"""Past this κ/n, at the predicted n*, the measured n* is often a third or more away from it."""

_EXCESS = 0.25
_FEWEST, _MOST = 400, 20_000
_HEAVY_LABELS = 10  # past this kurtosis, single large labels help a neuron to escape


@dataclass(frozen=True)
class Tails:
    of_labels: float
    of_activation: float

    def excess(self, batch_size: float) -> float:
        """κ/n."""
        return self.of_labels * self.of_activation / batch_size

    @property
    def _wanted(self) -> float:
        return self.of_labels * self.of_activation / _EXCESS

    @property
    def small_batch(self) -> int:
        """n₀, in hundreds so that rounding does not move it."""
        return 100 * math.ceil(np.clip(self._wanted, _FEWEST, _MOST) / 100)

    @property
    def heavy(self) -> bool:
        return self.of_labels > _HEAVY_LABELS or self._wanted > _MOST


def tails_of(task: Task, learner: Learner) -> Tails:
    """For a typical T, if each run draws its own."""
    degree, spectrum = learner.degree, task.spectrum
    assert degree is not None
    labels = typical_oracle(learner, spectrum).coefficient(degree, spectrum.y)
    x, x_weight = normal_rule(2 * degree + 1)
    rest, rest_weight = chi_square_rule(task.d - 1, degree + 1)
    x, rest = (grid.ravel() for grid in np.meshgrid(x, rest, indexing="ij"))
    activation = SmoothedHermite(degree, task.d, learner.gamma)(x, x**2 + rest - task.d)
    weight = np.outer(x_weight, rest_weight).ravel()
    return Tails(_kurtosis(labels, spectrum.weight), _kurtosis(activation, weight))


def _kurtosis(values: Array, weight: Array) -> float:
    squares = np.square(np.asarray(values, float) / np.abs(values).max())
    return float(np.mean(squares**2 @ weight / (squares @ weight) ** 2))


def luck_excess(degree: int, dimension: int, gamma: float, replicas: int) -> float:
    """κ/L for the mean of ⟨w,θ*⟩^p over L replicas at a random start, also taken for Gaussian."""
    second, fourth = (
        mean_gradient(power, dimension, gamma)(np.zeros(1)).item() / math.sqrt(power + 1)
        for power in (2 * degree, 4 * degree)
    )
    return (fourth / second**2 - 3) / replicas
