"""The table's columns, on the scale that the learners assume."""

from collections.abc import Iterator

import numpy as np

from singleindex.model.arrays import Array

_COLLINEAR = 1e-10  # an eigenvalue of the correlation matrix under this is rounding


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of the rows that fit in cache, so that no pass copies the table."""
    size = max(256, 2**17 // max(width, 1))
    return (slice(start, start + size) for start in range(0, rows, size))


def varying_columns(table: Array) -> Array:
    """Those whose values differ by more than rounding."""
    low, high = table.min(axis=0).astype(float), table.max(axis=0).astype(float)
    rounding = np.finfo(table.dtype if table.dtype.kind == "f" else float).eps ** 0.85
    return np.flatnonzero(high - low > np.maximum(rounding * np.maximum(-low, high), 1e-150))


class Standardized:
    """The columns that vary, each with mean 0 and variance 1."""

    def __init__(self, table: Array) -> None:
        self._table, self.varying = table, varying_columns(table)
        # First by the range, so that no unit overflows when squared.
        self.centre = table.min(axis=0)[self.varying].astype(float)
        self.scale = table.max(axis=0)[self.varying] - self.centre
        mean = sum(block.sum(axis=0) for block in self.blocks()) / len(table)
        self.centre = self.centre + mean * self.scale
        variance = sum(np.vecdot(block.T, block.T) for block in self.blocks()) / len(table)
        self.scale = self.scale * np.sqrt(variance)

    def __getitem__(self, rows: slice | Array) -> Array:
        block = self._table[rows]
        if len(self.varying) < block.shape[1]:
            block = block[:, self.varying]
        return (block - self.centre) / self.scale

    def blocks(self) -> Iterator[Array]:
        return (self[rows] for rows in blocks(*self._table.shape))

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
