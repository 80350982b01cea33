"""Tests of whether the labels depend on an index."""

import math

import numpy as np
from scipy import special

from singleindex.model.arrays import Array
from singleindex.model.hermite import hermite

LEVEL = 0.05
"""At a p-value of this or more, nothing was found."""

SURE = 1e-3
"""Under this, a finding is acted on without reserve."""


def agreement(predicted: Array, observed: Array) -> tuple[float, float]:
    """Σ_i ⟨predicted_i, observed_i⟩ in standard deviations, and its one-sided p-value.

    The null law is that of the sum over all shuffles of the rows. Its first three moments are
    exact, and a gamma law with those moments gives the tail.
    """
    rows = len(observed)
    a, b = predicted - predicted.mean(axis=0), observed - observed.mean(axis=0)
    variance = np.sum((a.T @ a) * (b.T @ b)) / (rows - 1)
    if variance < 1e-18:
        return 0.0, 1.0
    cubes = sum(np.sum((a.T * u @ a) * (b.T * v @ b)) for u, v in zip(a.T, b.T, strict=True))
    skew = max(cubes * rows / ((rows - 1) * (rows - 2)) / variance**1.5, 1e-3)
    score, shape = np.sum(a * b) / math.sqrt(variance), 4 / skew**2
    return float(score), float(special.gammaincc(shape, max(shape + score * shape**0.5, 0)))


def lowest_degree(x: Array, features: Array, highest: int) -> int | None:
    """The first s at which E[φ(y) h_s(x)] is clearly not 0: the definition of s*, on a sample."""
    x = (x - x.mean(dtype=float)) / x.std(dtype=float)
    for degree in range(1, highest + 1):
        terms = features * hermite(degree, x)[:, None]
        total = terms.sum(axis=0)
        chi_square = total @ np.linalg.pinv(terms.T @ terms) @ total
        if special.chdtrc(len(total), chi_square) < 1e-4:
            return degree
    return None
