"""The table's columns, on the scale that the paper's update assumes."""

from collections.abc import Iterator

import numpy as np

from singleindex.estimation.sums import blocks, scatter
from singleindex.model.arrays import Array

_COLLINEAR = 1e-10  # an eigenvalue of the correlation matrix under this is rounding


def varying_columns(table: Array) -> Array:
    """Those whose values differ by more than rounding."""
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
