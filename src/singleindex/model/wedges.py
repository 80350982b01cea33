"""Links with any exponents [ours]: the wedges have k* = s*, and the gaps have k* > s*."""

from functools import cache

import numpy as np
from scipy import special

from singleindex.model.arrays import Array
from singleindex.model.hermite import hermite_series

MAX_WEDGE = 8


def wedge(s: int, x: Array) -> Array:
    """y = Π_j sign(x − t_j), a ±1 link whose exponents both equal s."""
    return _signs(_negative(s, x)).astype(float)


def gap(s: int, information: int, x: Array, coins: Array) -> Array:
    """A link with generative exponent s and a larger information exponent k.

    The two lowest bits of each byte in `coins` are fair coins. One chooses between
    y = wedge_k(x), which is ±1, and y = ε (1 + wedge_s(x)), which is 0 or ±2. The other is the
    sign ε, which hides the second branch from E[y | x] but not from |y|.
    """
    hidden = coins & 1
    shown = _signs(_negative(information, x)) * (1 - hidden)
    return (shown + ((coins & 2) - 1) * hidden * (1 + _signs(_negative(s, x)))).astype(float)


def _negative(s: int, x: Array) -> Array:
    """Where wedge s is −1, in the precision of x. The knots ±t take one comparison."""
    negative = x < 0 if s % 2 else np.zeros(x.shape, dtype=bool)
    if s > 1:
        size = np.abs(x)
        for knot in wedge_knots(s)[(s + 1) // 2 :].tolist():
            negative ^= size < knot
    return negative


def _signs(negative: Array) -> Array:
    return 1 - 2 * negative.view(np.int8)


@cache
def wedge_knots(s: int) -> Array:
    """The s knots that solve E[y h_j] = 0 for j = 0..s−1, by Newton's method.

    y jumps by ±2 at each knot t, and ∫_t^∞ h_j φ = h_{j−1}(t) φ(t)/√j.

    >>> wedge_knots(2).round(4)
    array([-0.6745,  0.6745])
    """
    jumps = 2.0 * (-1.0) ** np.arange(s)[::-1]
    knots = 0.7 * np.polynomial.hermite_e.hermegauss(s)[0]
    for _ in range(8):
        density = np.exp(-(knots**2) / 2) / np.sqrt(2 * np.pi)
        terms = np.array(list(hermite_series(s - 1, knots))) * density * jumps
        mean = (-1) ** s + jumps @ special.ndtr(-knots)
        correlations = [mean, *terms[:-1].sum(axis=1) / np.sqrt(np.arange(1, s))]
        knots = knots + np.linalg.solve(terms, correlations)
    return (knots - knots[::-1]) / 2
