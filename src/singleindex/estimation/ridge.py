"""A linear model, shrunk by as much as makes the labels likeliest."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from singleindex.model.arrays import Array, normalize

_PRIOR_VARIANCES = np.logspace(-2, 16, 91)  # of a weight, times n, over the noise's variance


@dataclass(frozen=True)
class Line:
    """y ≈ slope·⟨θ, z⟩."""

    theta: Array
    slope: float
    freedom: float
    p_value: float  # of "all weights are 0", by the likelihood ratio


def ridge(moments: Array, variances: Array, rows: int) -> Line:
    """Ridge regression on principal components, for standardised y.

    `moments` are the components' correlations with y. θ weighs the whitened components.
    """
    signal = _PRIOR_VARIANCES[:, None] * variances
    kept = signal / (1 + signal)
    unexplained = (1 - kept @ moments**2).clip(1e-6)
    evidence = -np.log1p(signal).sum(axis=1) - (rows - 1) * np.log(unexplained)
    best = evidence.argmax()
    weights = kept[best] * moments
    return Line(
        normalize(weights if weights.any() else weights + 1),
        float(np.linalg.norm(weights)),
        kept[best].sum(),
        special.chdtrc(1, max(evidence[best], 0)) / 2,
    )
