"""X, y and the weights together, as the class and the command both fit them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from singleindex.estimation import checks
from singleindex.estimation.data import varying_columns
from singleindex.model.arrays import Array
from singleindex.tabular.predictors import Design
from singleindex.tabular.targets import as_target, classes_of, to_labels, to_weights


@dataclass(frozen=True)
class Observations:
    """The rows that count. One with a weight of 0 brings neither a level nor a class."""

    design: Design
    classes: list[Any]
    matrix: Array
    y: Array
    weights: Array | None
    counts: bool  # whether the weights say how often each row occurred

    @property
    def is_flat(self) -> bool:
        return not len(varying_columns(self.y[:, None]))

    def check(self, sparsity: checks.Sparsity) -> None:
        if self.weights is not None:
            checks.check_weights(self.weights, self.counts, self.matrix.shape[1], sparsity)
        checks.check_variation(self.matrix, self.y, "y")

    def repeated(self) -> tuple[Array, Array, Array]:
        """X, y and relative weights, with each row as often as it occurred."""
        if self.weights is None or not self.counts:
            return (
                self.matrix,
                self.y,
                np.ones(len(self.y)) if self.weights is None else self.weights,
            )
        rows = np.repeat(np.arange(len(self.y)), self.weights.astype(int))
        return self.matrix[rows], self.y[rows], np.ones(len(rows))


def observe(
    table: Any,
    y: Any,
    sample_weight: Any,
    sparsity: checks.Sparsity,
    weight_type: checks.WeightType,
) -> Observations:
    """For a result of `as_table`."""
    target, weights = as_target(y, len(table)), None
    if sample_weight is not None:
        weights = to_weights(sample_weight, len(table))
        if not (counted := weights > 0).all():
            table, target, weights = table[counted], target[counted], weights[counted]
    design, classes = Design.of(table), classes_of(target)
    check_shape(len(table), len(design.names), sparsity, weights is not None)
    counts = weights is not None and checks.are_counts(weights, weight_type)
    matrix, labels = design.encode(table), to_labels(target, classes)
    return Observations(design, classes, matrix, labels, weights, counts)


def check_shape(rows: int, columns: int, sparsity: checks.Sparsity, weighted: bool) -> None:
    """Before anything is copied. Weights may count rows, so with them none is too few yet."""
    if weighted and rows:
        checks.check_size(max(rows, checks.MIN_ROWS), columns, "auto")
    else:
        checks.check_size(rows, columns, sparsity)
