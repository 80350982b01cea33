"""The table as the fit sees it: sums over its rows, standardised columns, and transforms of y."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from singleindex.model.arrays import Array
from singleindex.network.oracles import rank_features

_COLLINEAR = 1e-10  # an eigenvalue of the correlation matrix under this is rounding
_GAP = 10  # an outlier lies over this many times as far from the median as the other values


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of the rows that fit in cache, so that no pass copies the table."""
    size = max(256, 2**17 // max(width, 1))
    return (slice(start, start + size) for start in range(0, rows, size))


def effective_rows(weights: Array) -> float:
    """Kish's (Σw)²/Σw²: how many equal rows would give a mean the same variance."""
    return float(weights.sum() ** 2 / (weights @ weights))


def scatter(z: Array, weights: Array) -> Array:
    """Σ_i w_i z_i z_iᵀ, for w ≥ 0."""
    total, root = np.zeros((z.shape[1], z.shape[1])), np.sqrt(weights).astype(z.dtype)
    for rows in blocks(*z.shape):
        scaled = z[rows] * root[rows, None]
        total += scaled.T @ scaled
    return total


def correlation(first: Array, second: Array, weights: Array) -> float:
    """The size of the correlation of two centred indices."""
    products = scatter(np.column_stack([first, second]).astype(float), weights)
    return abs(products[0, 1]) / math.sqrt(products[0, 0] * products[1, 1] + 1e-300)


def squared_lengths(z: Array, root: Array) -> Array:
    """‖rootᵀ z_i‖² for each row."""
    root = root.astype(z.dtype)
    parts = (z[rows] @ root for rows in blocks(*z.shape))
    return np.concatenate([np.vecdot(part, part) for part in parts]).astype(float)


def varying_columns(table: Array) -> Array:
    """The positions of the columns whose values differ by more than rounding."""
    low, high = table.min(axis=0).astype(float), table.max(axis=0).astype(float)
    rounding = np.finfo(table.dtype if table.dtype.kind == "f" else float).eps ** 0.85
    return np.flatnonzero(high - low > np.maximum(rounding * np.maximum(-low, high), 1e-150))


class Standardized:
    """The columns that vary, each with mean 0 and variance 1 under weights of mean 1."""

    def __init__(self, table: Array, weights: Array) -> None:
        self._table, self._weights, self.varying = table, weights, varying_columns(table)
        # First by the range, so that no unit overflows when squared.
        self.centre = table.min(axis=0)[self.varying].astype(float)
        self.scale = table.max(axis=0)[self.varying] - self.centre
        mean = sum(w @ block for w, block in self._blocks()) / len(table)
        self.centre = self.centre + mean * self.scale
        variance = sum(w @ block**2 for w, block in self._blocks()) / len(table)
        self.scale = self.scale * np.sqrt(variance)

    def __getitem__(self, rows: slice | Array) -> Array:
        block = self._table[rows]
        if len(self.varying) < block.shape[1]:
            block = block[:, self.varying]
        return (block - self.centre) / self.scale

    def correlation(self) -> Array:
        total = sum(scatter(block, w) for w, block in self._blocks())
        return np.divide(total, len(self._table))

    def fingerprints(self) -> Array:
        """A number for each row, which only equal rows share."""
        mixture = np.sin(1 + np.arange(len(self.varying)))
        return np.concatenate([block @ mixture for _, block in self._blocks()])

    def _blocks(self) -> Iterator[tuple[Array, Array]]:
        return ((self._weights[rows], self[rows]) for rows in blocks(*self._table.shape))

    def gather(self, order: Array, basis: Array | None = None) -> Array:
        """These rows in float32, times `basis` if there is one."""
        width = len(self.varying) if basis is None else basis.shape[1]
        z = np.empty((len(order), width), dtype=np.float32)
        for rows in blocks(*z.shape):
            z[rows] = self[order[rows]] if basis is None else self[order[rows]] @ basis
        return z


def whitener(covariance: Array) -> Array:
    """B (d, rank) with BᵀΣB = I. Collinear columns share their weight.

    At full rank B is the symmetric root, which rounding cannot rotate.
    """
    values, vectors = np.linalg.eigh(covariance)
    kept = values > _COLLINEAR
    basis = vectors[:, kept] / np.sqrt(values[kept])
    return basis @ vectors.T if kept.all() else basis


@dataclass(frozen=True)
class Labels:
    """Under the weights, each column has mean 0 and variance 1. Those of φ are uncorrelated."""

    targets: Array  # (n, up to 5): φ(y), from the agnostic oracle's cos(π j F(y)), and then y
    weights: Array  # (n,), with mean 1
    centre: float
    scale: float

    @property
    def features(self) -> Array:
        """φ(y). It has one column if y has two values."""
        return self.targets[:, :-1]

    @property
    def values(self) -> Array:
        """(y − centre)/scale, as (n,)."""
        return self.targets[:, -1]

    def first(self, rows: int) -> "Labels":
        """The first rows, centred again."""
        if rows == len(self.weights):
            return self
        targets, weights = self.targets[:rows], self.weights[:rows] / self.weights[:rows].mean()
        return Labels(targets - weights @ targets / rows, weights, self.centre, self.scale)


def describe(y: Array, weights: Array) -> Labels:
    distinct, _, table = rank_features(y)
    features = _orthonormal(table.T[distinct.searchsorted(y)], weights)
    centre, width = weights @ y / len(y), np.ptp(y)  # by the range, so that no square overflows
    scale = width * np.sqrt(weights @ ((y - centre) / width) ** 2 / len(y))
    return Labels(np.column_stack([features, (y - centre) / scale]), weights, centre, scale)


def _orthonormal(columns: Array, weights: Array) -> Array:
    """Gram–Schmidt. With few distinct labels, some columns add nothing and are dropped."""
    kept, shares = np.ones((len(columns), 1)), weights / len(columns)
    for column in columns.T:
        rest = column - kept @ (shares * column @ kept)
        size = np.sqrt(shares @ rest**2)
        if size > 1e-4 or kept.shape[1] == 1:
            kept = np.column_stack([kept, rest / size])
    return kept[:, 1:]


def without_outliers(y: Array) -> Array:
    """y, with a few huge labels pulled in to the range of the rest.

    They are at most two rows and a hundredth of the table, and lie over ten times as far from the
    median as every other row. A long tail is kept, and so is a large value that is common.

    >>> without_outliers(np.append(np.arange(20.0), 1e9))[-3:]
    array([18., 19., 19.])
    """
    distance = np.abs(y - np.median(y))
    farthest = np.sort(distance)[-3 - len(y) // 100 :]
    gaps = np.flatnonzero((farthest[1:] > _GAP * farthest[:-1]) & (farthest[:-1] > 0))
    if not len(gaps):
        return y
    rest = y[distance <= farthest[gaps[0]]]
    return y.clip(rest.min(), rest.max())
