"""Label transforms for a learner that knows s* but not the link: random mixes of features of y.

F(y) is the mid-rank of y among pilot labels. A label takes the features of the nearest pilot label.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from singleindex.methods.parts.oracles import HermiteOracle, mid_ranks, rank_features
from singleindex.model.arrays import Array
from singleindex.model.bins import places

PILOT_LABELS = 1000

FOURIER_ORDER = 4
"""The D of Assumption C.3, which the paper leaves open. `agnostic` has as many features [ours]."""

_MOST_DISCRETE = 32  # pilot labels with at most this many values count as discrete [ours]


def fourier_features(pilot: Array) -> Array:
    """Appendix C.2.2: φ_i(F(y)) for i = 0..D, with φ = 1, √2 cos 2πu, √2 sin 2πu, √2 cos 4πu, ….

    Remark C.4: discrete labels get a feature each, which is 1 on that label alone.

    >>> fourier_features(np.array([3, -1, 3, 3]))
    array([[1., 0.],
           [0., 1.]])
    """
    distinct, _, rank = mid_ranks(pilot)
    if len(distinct) <= _MOST_DISCRETE:
        return np.eye(len(distinct))
    waves = [
        math.sqrt(2) * (np.cos if i % 2 else np.sin)(2 * np.pi * math.ceil(i / 2) * rank)
        for i in range(1, FOURIER_ORDER + 1)
    ]
    return np.array([np.ones(len(rank)), *waves])


@dataclass(frozen=True)
class Mixing:
    """T(y) = ⟨c, features(y)⟩, with c drawn once a run."""

    features: Callable[[Array], Array]
    """From the pilot labels to (features, distinct pilot labels in order)."""
    signed: bool
    """Whether each neuron draws a standard normal c. If not, all share one, uniform on [0, 1]."""

    def transform(self, pilot: Array, mixes: Array | None = None) -> Callable[[Array], Array]:
        """y (n,) to T (mixes, n), for weights (mixes, features). With none, the features."""
        labels, table = np.unique(pilot), self.features(pilot).T.astype(np.float32, order="C")
        weights = np.asarray(np.eye(table.shape[1]) if mixes is None else mixes, np.float32)
        edges = (labels[1:] + labels[:-1]) / 2
        return lambda y: weights @ table.take(places(edges, y), axis=0).T

    def oracle(
        self, pilot: Array, degree: int, neurons: int, rng: np.random.Generator
    ) -> HermiteOracle:
        count = len(self.features(pilot))
        mixes = rng.standard_normal((neurons, count)) if self.signed else rng.random(count)
        return HermiteOracle(self.transform(pilot, mixes), degree)


RANDOM_LOSS = Mixing(fourier_features, signed=False)
"""The paper's ℓ′(y) = Σ α_i φ_i(F(y))."""

AGNOSTIC = Mixing(lambda pilot: rank_features(pilot)[2], signed=True)
"""Centred cosines of the rank, and a mix for each neuron [ours]."""
