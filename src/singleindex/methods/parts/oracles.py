"""Gradient oracles. One sample gives the neuron w the gradient ψ(y, ⟨w,z⟩)·z.

`coefficient(j, y)` is ψ̂_j(y) = E_x[ψ(y,x) h_j(x)]. Debiasing subtracts ψ̂_1(y)·w [ours].
The labels y are (n,), and x is (..., M, n).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from singleindex.model.arrays import Array
from singleindex.model.bins import places
from singleindex.model.hermite import MAX_DEGREE, hermite, hermite_series
from singleindex.model.spectrum import Spectrum

FEATURES = 4
PILOT_LABELS = 1000
"""How many labels the agnostic oracle looks at before training."""


@dataclass(frozen=True)
class HermiteOracle:
    """ψ(y, x) = T(y) h_p(x). T gives (n,), or (M, n) if each neuron has its own."""

    transform: Callable[[Array], Array]
    degree: int

    def __call__(self, y: Array, x: Array) -> Array:
        return self.transform(y).astype(x.dtype, copy=False) * hermite(self.degree, x)

    def coefficient(self, j: int, y: Array) -> Array:
        return self.transform(y) if j == self.degree else np.zeros(len(y))

    def negated(self) -> "HermiteOracle":
        return HermiteOracle(lambda y: -self.transform(y), self.degree)


class GeneralOracle:
    """Any ψ(y, x). Its coefficients are tabulated over the link's labels.

    The grid in x is dense: at large y, ψ can oscillate too fast for a Gauss–Hermite rule.
    """

    def __init__(self, psi: Callable[[Array, Array], Array], spectrum: Spectrum) -> None:
        self._psi, self._spectrum = psi, spectrum
        self._labels = _table_labels(spectrum)
        x = np.linspace(-8, 8, 1025)
        weight = np.exp(-(x**2) / 2) / np.exp(-(x**2) / 2).sum()
        values = self(self._labels, np.repeat(x[:, None], len(self._labels), axis=1))
        self._table = (np.array(list(hermite_series(MAX_DEGREE, x))) * weight) @ values

    def __call__(self, y: Array, x: Array) -> Array:
        values = np.asarray(self._psi(y.astype(x.dtype), x), dtype=x.dtype)
        return np.broadcast_to(values, x.shape)

    def coefficient(self, j: int, y: Array) -> Array:
        return np.interp(y, self._labels, self._table[j])

    def negated(self) -> "GeneralOracle":
        return GeneralOracle(lambda y, x: -self._psi(y, x), self._spectrum)


Oracle = HermiteOracle | GeneralOracle


def _table_labels(spectrum: Spectrum) -> Array:
    """Each bin's label, and three more in each wide gap between them that y can fall in."""
    labels, atom = spectrum.bins.label, spectrum.bins.single
    gaps = np.diff(labels)
    wide = (gaps > spectrum.std / 20) & ~atom[1:] & ~atom[:-1]
    return np.union1d(labels, labels[:-1][wide] + np.outer([0.25, 0.5, 0.75], gaps[wide]))


def square_loss(spectrum: Spectrum) -> HermiteOracle:
    """ψ = (y − E y) σ′(x) with σ = ±h_{k*}, up to a positive factor.

    Centring y and giving σ the sign of E[y h_{k*}] make this a fair baseline [ours].
    """
    assert spectrum.information is not None
    sign = math.copysign(1, spectrum.correlation[spectrum.information])
    return HermiteOracle(lambda y: sign * spectrum.standardize(y), spectrum.information - 1)


def modified_loss(spectrum: Spectrum, guess: int | None = None) -> HermiteOracle:
    """ψ = −∂_f ℓ(y, 0) σ′(x), with −∂_f ℓ(y, 0) = ζ_s(y) and σ′ = h_{s−1} [ours].

    s is s*, or a guess at it. Where ζ of the guess vanishes, ζ_{s*} stands in.
    """
    s = guess or spectrum.generative
    label_degree = s if spectrum.lambda2[s] > 0 else spectrum.generative
    return HermiteOracle(partial(spectrum.zeta, label_degree), s - 1)


@lru_cache(maxsize=8)
def bounded_loss(spectrum: Spectrum) -> HermiteOracle:
    """`modified_loss` with ζ clipped at ±2λ and centred [ours], for the spectral baseline.

    Unclipped, single samples with large labels would own the top eigenvectors.
    """
    s = spectrum.generative
    bound = 2 * math.sqrt(spectrum.lambda2[s])
    mean = np.sum(spectrum.weight * spectrum.zeta(s, spectrum.y).clip(-bound, bound))
    return HermiteOracle(lambda y: spectrum.zeta(s, y).clip(-bound, bound) - mean, s - 1)


def rank_features(labels: Array) -> tuple[Array, Array, Array]:
    """The distinct labels, their counts, and cos(π j F(y)) less its mean for j = 1..4 [ours].

    F is the mid-rank. The features are (4, distinct labels).
    """
    distinct, counts = np.unique(labels, return_counts=True)
    rank = (np.cumsum(counts) - counts / 2) / len(labels)
    features = np.cos(np.pi * np.outer(np.arange(1, FEATURES + 1), rank))
    return distinct, counts, features - (features @ counts / len(labels))[:, None]


def rank_transform(pilot: Array, mixing: Array) -> Callable[[Array], Array]:
    """T_m(y) = ⟨mixing_m, the rank features of the pilot label nearest to y⟩, as (M, n)."""
    labels, _, features = rank_features(pilot)
    weights, table = mixing.astype(np.float32), features.T.astype(np.float32, order="C")
    edges = (labels[1:] + labels[:-1]) / 2
    return lambda y: weights @ table.take(places(edges, y), axis=0).T


def agnostic(pilot: Array, degree: int, neurons: int, rng: np.random.Generator) -> HermiteOracle:
    """The modified loss for a learner that knows s*, but not the link [ours].

    Each neuron has its own mix of the rank features, with standard normal weights.
    """
    return HermiteOracle(rank_transform(pilot, rng.standard_normal((neurons, FEATURES))), degree)


def batch_reuse(spectrum: Spectrum) -> GeneralOracle:
    """ψ = yσ′(x) + yσ′(x + yσ′(x)): two gradient steps on one sample.

    Our choices: y is standardised, and σ′ is cos for odd s*. For even s* it is ±sin, with the sign
    that correlates better with ζ_{s*}.
    """
    s = spectrum.generative
    wave, signs = (np.cos, [1]) if s % 2 else (np.sin, [1, -1])

    def psi(sign: int, y: Array, x: Array) -> Array:
        y = sign * spectrum.standardize(y)
        first = y * wave(x)
        return first + y * wave(x + first)

    return max(
        (GeneralOracle(partial(psi, sign), spectrum) for sign in signs),
        key=lambda oracle: spectrum.project(oracle.coefficient(s - 1, spectrum.y), s)[s],
    )
