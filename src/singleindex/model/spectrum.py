"""A link's Hermite spectrum and exponents, by quadrature.

ζ_s(y) = E[h_s(x*) | y]        λ_s² = E[ζ_s(y)²]
generative exponent    s* = the first s ≥ 1 with λ_s > 0
information exponent   k* = the first j ≥ 1 with E[y h_j(x*)] ≠ 0
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from singleindex.errors import InputError
from singleindex.model.arrays import Array
from singleindex.model.draws import generator
from singleindex.model.hermite import MAX_DEGREE, hermite_series
from singleindex.model.links import Link

TOLERANCE = 1e-4
"""A squared correlation under this counts as zero. The grid's own error is far smaller."""

_TAILS = 2.0 ** -np.arange(7, 14)
_QUANTILES = np.concatenate([_TAILS[::-1], np.arange(1, 64) / 64, 1 - _TAILS])


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The law of (x*, y) as weighted points, and what follows from it. Index j is the degree."""

    x: Array
    y: Array
    weight: Array
    mean: float
    std: float
    edges: Array  # of the bins of y on which ζ is constant
    zeta_table: Array  # (degree, bin)
    lambda2: Array
    correlation: Array  # of y with h_j(x*)

    @property
    def generative(self) -> int:
        """s*."""
        return first_nonzero(self.lambda2) or 0

    @property
    def information(self) -> int | None:
        """k*, or None if it is past the highest degree looked at."""
        return first_nonzero(self.correlation**2)

    @property
    def doubt(self) -> str | None:
        """A warning, if an exponent rests on a value within a factor of 3 of the tolerance."""
        for name, values, last in [
            ("generative", self.lambda2, self.generative),
            ("information", self.correlation**2, self.information or MAX_DEGREE),
        ]:
            for j in range(1, last + 1):
                if TOLERANCE / 3 < values[j] < 3 * TOLERANCE:
                    return (
                        f"the {name} exponent is too near to call: degree {j} has "
                        f"{values[j]:.1e}, and the tolerance is {TOLERANCE:.0e}"
                    )
        return None

    @property
    def binary(self) -> bool:
        """Whether y takes only two values."""
        return bool(np.all((self.y == self.y.min()) | (self.y == self.y.max())))

    def zeta(self, degree: int, y: Array) -> Array:
        """ζ_degree(y)."""
        bins = y > self.edges[0] if len(self.edges) == 1 else self.edges.searchsorted(y)
        return self.zeta_table[degree].take(bins)

    def standardize(self, y: Array) -> Array:
        """Labels with mean 0 and variance 1."""
        return (y - self.mean) / self.std

    def project(self, values: Array, highest: int) -> Array:
        """E[values · h_j(x*)] for j = 0..highest, given `values` at the points."""
        weighted = self.weight * values
        return np.array([np.sum(weighted * h) for h in hermite_series(highest, self.x)])

    def signals(self, values: Array) -> Array:
        """E[values · h_j(x*)] up to the highest degree, and exactly 0 where it is judged zero."""
        signals = self.project(values, MAX_DEGREE)
        return signals * (signals**2 > TOLERANCE * (self.weight @ values**2))


def first_nonzero(squares: Array) -> int | None:
    """The first degree from 1 whose squared correlation is over the tolerance."""
    return next((j for j in range(1, len(squares)) if squares[j] > TOLERANCE), None)


@lru_cache(maxsize=8)
def spectrum(link: Link) -> Spectrum:
    """Analyse a link, and refuse one that cannot be learned.

    >>> from singleindex.model.links import make_link
    >>> found = spectrum(make_link("hermite4"))
    >>> found.generative, found.information
    (2, 4)
    """
    x, y, weight = _points(link)
    mean = float(np.sum(weight * y))
    std = float(np.sqrt(np.sum(weight * (y - mean) ** 2)))
    edges = _edges(y, weight)
    # Squaring one estimate of ζ would add its sampling variance to λ² for a random link.
    # The product of two, from the even and the odd points, does not.
    slot = 2 * edges.searchsorted(y) + np.arange(len(y)) % 2

    def by_bin(values: Array) -> Array:
        return np.bincount(slot, values, 2 * len(edges) + 2).reshape(-1, 2)

    mass = np.maximum(by_bin(weight).sum(axis=1), 1e-300)
    weighted_label = weight * (y - mean) / std
    zeta, binned, correlation = [], [], []
    for h in hermite_series(MAX_DEGREE, x):
        even, odd = by_bin(weight * h).T
        zeta.append((even + odd) / mass)
        binned.append(np.sum(4 * even * odd / mass))
        correlation.append(np.sum(weighted_label * h))
    # Both are lower bounds on λ²: the best step function of y, and the best linear one.
    lambda2 = np.maximum(binned, np.square(correlation))
    if first_nonzero(lambda2) is None:
        raise InputError(
            f"link {link.name!r} has no generative exponent up to {MAX_DEGREE}: "
            f"every λ² is under {TOLERANCE:.0e}"
        )
    return Spectrum(x, y, weight, mean, std, edges, np.array(zeta), lambda2, np.array(correlation))


def _points(link: Link) -> tuple[Array, Array, Array]:
    """x*, y and weights. x* runs over the quantiles of N(0, 4), which reach past 9σ."""
    count = 2**21 if link.random else 2**18
    half = 2 * special.ndtri((np.arange(count // 2) + 0.5) / count)
    x = np.concatenate([half, -half[::-1]])
    weight = np.exp(-3 * x**2 / 8)
    weight /= weight.sum()
    y = _checked_labels(link, x, weight)
    if link.noise:  # a golden-ratio lattice integrates over the noise with no sampling error
        y = y + link.noise * special.ndtri((np.arange(1, count + 1) * (5**0.5 - 1) / 2) % 1)
    return x, y, weight


def _checked_labels(link: Link, x: Array, weight: Array) -> Array:
    probes = np.concatenate([x, np.arange(-8, 9) / 2])  # poles tend to sit at round numbers
    try:
        with np.errstate(all="ignore"):
            y = link.before_noise(probes, generator(0))
    except Exception as error:
        raise InputError(f"link {link.name!r} fails: {type(error).__name__}: {error}") from error
    if y.shape not in ((), probes.shape):
        raise InputError(f"link {link.name!r} must return one label for each x")
    if not np.isfinite(y).all():
        where = min(probes[~np.isfinite(np.broadcast_to(y, probes.shape))], key=abs)
        raise InputError(f"link {link.name!r} is not finite at x = {where:.3g}")
    if np.ptp(y) <= 1e-13 * np.abs(y).max():
        raise InputError(f"link {link.name!r} is constant, so its labels say nothing of θ*")
    y = y[: len(x)]
    with np.errstate(all="ignore"):
        variance = weight * (y - np.sum(weight * y)) ** 2
    if not variance.max() < 0.1 * variance.sum():
        where = x[variance.argmax()]
        raise InputError(
            f"link {link.name!r} has a variance that is not finite, near x = {where:.3g}"
        )
    return y


def _edges(y: Array, weight: Array) -> Array:
    """Bins (edge, next edge]: 64 of equal mass, finer in the tails, and one for each atom."""
    order = np.argsort(y, kind="stable")
    quantiles = y[order[np.cumsum(weight[order]).searchsorted(_QUANTILES)]]
    values, hits = np.unique(quantiles, return_counts=True)
    edges = np.union1d(values, np.nextafter(values[hits > 1], -np.inf))
    return edges[np.isin(np.arange(len(edges)), edges.searchsorted(y)) & (edges < y.max())]
