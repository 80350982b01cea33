"""The dense and the sparse learner. Given fewer labels than rows, they use the first rows."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from singleindex.estimation.columns import Standardized, blocks, whitener
from singleindex.estimation.polish import polish, residuals_at, weighted
from singleindex.estimation.ridge import Line, ridge
from singleindex.estimation.search import bare_oracle, search
from singleindex.methods.parts.anchored import SparseClosedForm
from singleindex.model.arrays import Array, normalize
from singleindex.model.rates import papers_gamma

_BEST_NEURONS = 3
_EXCHANGES = 3


class Dense:
    """Works on whitened columns. A direction is a unit vector there."""

    def __init__(self, columns: Standardized, order: Array) -> None:
        scatter = sum(block.T @ block for block in columns.blocks())
        self._basis = whitener(np.divide(scatter, len(order)))
        self.z = columns.gather(order, self._basis)
        self.freedom = self.z.shape[1]

    def search(self, features: Array, degree: int, rng: np.random.Generator) -> Array:
        return search(self.z[: len(features)], features, degree, rng)

    def polish(self, targets: Array, theta: Array) -> Array:
        rows = len(targets)
        return polish(self.z[:rows], weighted(self.index(theta)[:rows], targets), theta)

    def line(self, y: Array) -> Line:
        """Ridge regression on the standardised columns, with all rows."""
        precisions, components = np.linalg.eigh(self._basis.T @ self._basis)
        moments = sum(y[rows] @ self.z[rows] for rows in blocks(*self.z.shape)) / len(y)
        line = ridge(moments @ components, 1 / precisions, len(y))
        return replace(line, theta=components @ line.theta)

    def index(self, theta: Array) -> Array:
        return self.z @ theta.astype(np.float32)

    def weights(self, theta: Array) -> Array:
        """θ as weights of the standardised columns."""
        return self._basis @ theta


class Sparse:
    """Works on standardised columns. A direction has k entries, and an index of variance 1."""

    def __init__(self, columns: Standardized, order: Array, sparsity: int) -> None:
        self.z = columns.gather(order)
        self.freedom = sparsity

    def search(self, features: Array, degree: int, rng: np.random.Generator) -> Array:
        """The dense search, on the columns that the paper's first sparse step picks."""
        columns = self._screen(features, degree, rng)
        return self._prune(columns, lambda z, _: search(z[: len(features)], features, degree, rng))

    def polish(self, targets: Array, theta: Array) -> Array:
        """Polish, let in the k columns that the residuals pull on most, and cut back to k."""
        rows = len(targets)
        targets = weighted(self.index(theta)[:rows], targets)

        def solve(z: Array, start: Array) -> Array:
            return polish(z[:rows], targets, start)

        theta = self._within(np.flatnonzero(theta), solve, theta)[0]
        current = residuals_at(self.index(theta)[:rows], targets)
        for _ in range(_EXCHANGES):
            pulled = np.argsort(-np.abs(current.pull @ self.z[:rows]))[: self.freedom]
            moved = self._prune(np.union1d(np.flatnonzero(theta), pulled), solve, theta)
            trial = residuals_at(self.index(moved)[:rows], targets)
            if trial.loss >= current.loss or np.array_equal(moved != 0, theta != 0):
                break
            theta, current = moved, trial
        return theta

    def line(self, y: Array) -> Line:
        """Least squares on all rows, with columns added one at a time, and then shrunk."""
        columns, residual = np.empty(0, dtype=int), y
        for _ in range(self.freedom):
            columns = np.union1d(columns, np.abs(residual.astype(np.float32) @ self.z).argmax())
            theta = self._within(columns, lambda z, _: _least_squares(z, y))[0]
            x = self.index(theta)
            residual = y - x * np.mean(x * y)
        line = ridge(np.mean(x * y) * np.eye(len(columns))[0], np.ones(len(columns)), len(y))
        supports = math.comb(self.z.shape[1], self.freedom)
        return replace(line, theta=theta, p_value=min(1, line.p_value * supports))

    def index(self, theta: Array) -> Array:
        columns = np.flatnonzero(theta)
        return self.z[:, columns] @ theta[columns]

    def weights(self, theta: Array) -> Array:
        return theta

    def _screen(self, features: Array, degree: int, rng: np.random.Generator) -> Array:
        """From θ_j = e_j: the 3k largest entries of the gradients with the longest top k."""
        z, k = self.z[: len(features)], self.freedom
        features = (features - features.mean(axis=0)).astype(np.float32)
        if degree == 1:  # all neurons have the same gradient
            best = np.square(features.T @ z).sum(axis=0)[None]
        else:
            perturbation = SparseClosedForm(bare_oracle(degree), papers_gamma(z.shape[1], k), k)
            response, _ = perturbation.around(np.eye(z.shape[1], dtype=np.float32), rng)
            responses = np.hstack([response(z[rows], features[rows]) for rows in blocks(*z.shape)])
            responses /= responses.std(axis=1, keepdims=True) + 1e-6
            best = np.empty((0, z.shape[1]), dtype=np.float32)
            for start in range(0, len(responses), 256):
                block = responses[start : start + 256]
                squares = np.vstack([best, sum(((block * f) @ z) ** 2 for f in features.T)])
                length = np.partition(squares, -k, axis=1)[:, -k:].sum(axis=1)
                best = squares[np.argsort(-length)[:_BEST_NEURONS]]
        ranked = np.argsort(-best, axis=1)[:, : 3 * k].T.ravel()
        return np.array(list(dict.fromkeys(ranked))[: max(k, len(z) // 8)])

    def _prune(
        self, columns: Array, solve: Callable[[Array, Array], Array], start: Array | None = None
    ) -> Array:
        """Solve on these columns, keep the k that the others can least replace, and solve again."""
        theta, spread = self._within(columns, solve, start)
        while len(columns) > self.freedom:
            weakest = np.argmin(theta[columns] ** 2 / spread.diagonal())
            share = spread[weakest] / spread[weakest, weakest]
            theta[columns] -= share * theta[columns[weakest]]
            kept = np.arange(len(columns)) != weakest
            spread = (spread - np.outer(share, spread[weakest]))[np.ix_(kept, kept)]
            columns = columns[kept]
        return self._within(columns, solve, theta)[0]

    def _within(
        self, columns: Array, solve: Callable[[Array, Array], Array], start: Array | None = None
    ) -> tuple[Array, Array]:
        """solve(z, start) on these columns, whitened. Also the inverse of their covariance."""
        z = self.z[:, columns].astype(float)
        covariance = z.T @ z / len(z)
        basis = whitener(covariance)
        theta = np.zeros(self.z.shape[1])
        begin = normalize((theta if start is None else start)[columns] @ covariance @ basis)
        theta[columns] = basis @ solve((z @ basis).astype(np.float32), begin)
        return theta, np.linalg.inv(covariance + 1e-6 * np.eye(len(columns)))


Learner = Dense | Sparse


def _least_squares(z: Array, y: Array) -> Array:
    """For white z. Where no column is correlated with y, any direction is as good."""
    direction = (y.astype(np.float32) @ z).astype(float)
    return normalize(direction if direction.any() else direction + 1)
