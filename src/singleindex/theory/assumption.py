"""The poster's Assumption 1, and the exponent of d that an oracle should reach.

An oracle is high-pass if (i) ψ̂_j = 0 for j ≤ s* − 2, and (ii) E[ζ_{s*}(y) ψ̂_{s*−1}(y)] ≠ 0.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from singleindex.model.arrays import Array
from singleindex.model.hermite import MAX_DEGREE, hermite_series
from singleindex.model.spectrum import TOLERANCE, Spectrum, first_nonzero


@dataclass(frozen=True)
class Diagnosis:
    """An oracle's Hermite content, scaled so that the sizes have squares that sum to 1."""

    generative: int
    sizes: Array  # [j]: the root mean square of ψ̂_j(y)
    signals: Array  # [j]: E[ζ_j(y) ψ̂_{j−1}(y)]

    @property
    def lowest_degree(self) -> int:
        """The first j with ψ̂_j ≠ 0."""
        return int(np.argmax(self.sizes**2 > TOLERANCE))

    @property
    def signal_degree(self) -> int | None:
        """The first r with E[ζ_r ψ̂_{r−1}] ≠ 0. The gradient along θ* then grows as m^{r−1}."""
        return first_nonzero(self.signals**2)

    @property
    def high_pass(self) -> bool:
        return self.lowest_degree + 1 == self.generative == self.signal_degree

    def exponent(self, perturb: bool) -> float | None:
        """The exponent of d in n*, or None if the gradient holds no signal.

        It is r − 1 without perturbation. With it, the lowest degree l sets the noise that is
        left, which gives r − (l + 1)/2 [ours]. For a high-pass oracle that is the paper's s*/2.
        """
        r = self.signal_degree
        if r is None:
            return None
        return max(1.0, r - (self.lowest_degree + 1) / 2 if perturb else r - 1)


def diagnose(coefficient: Callable[[int, Array], Array], link: Spectrum) -> Diagnosis:
    """Diagnose the oracle with ψ̂_j(y) = coefficient(j, y).

    If each neuron has its own ψ, the signals are root mean squares over the neurons.
    """
    squares, signals = [], [0.0]
    for j, h_next in enumerate(list(hermite_series(MAX_DEGREE, link.x))[1:]):
        values = np.atleast_2d(coefficient(j, link.y))
        squares.append(np.mean(values**2 @ link.weight))
        signal = values @ (link.weight * h_next)
        signals.append(signal[0] if len(signal) == 1 else np.sqrt(np.mean(signal**2)))
    scale = np.sqrt(np.sum(squares)) or 1.0
    return Diagnosis(link.generative, np.sqrt(squares) / scale, np.array(signals) / scale)
