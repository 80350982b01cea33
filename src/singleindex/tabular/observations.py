"""X, y and the weights together, as the class and the command both fit them."""

from dataclasses import dataclass
from typing import Any

from singleindex.estimation import checks
from singleindex.estimation.standardizing import varying_columns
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

    @property
    def is_flat(self) -> bool:
        return not len(varying_columns(self.y[:, None]))

    def check(self, sparsity: checks.Sparsity) -> None:
        if self.weights is None:
            checks.check_variation(self.matrix, self.y, "y")
        else:
            checks.check_weights(self.weights, self.matrix, self.y, sparsity)


def observe(table: Any, y: Any, sample_weight: Any, sparsity: checks.Sparsity) -> Observations:
    """For a result of `as_table`."""
    target, weights = as_target(y, len(table)), None
    if sample_weight is not None:
        weights = to_weights(sample_weight, len(table))
        if not (counted := weights > 0).all():
            table, target, weights = table[counted], target[counted], weights[counted]
    design, classes = Design.of(table), classes_of(target)
    check_shape(len(table), len(design.names), sparsity, weights is not None)
    return Observations(design, classes, design.encode(table), to_labels(target, classes), weights)


def check_shape(rows: int, columns: int, sparsity: checks.Sparsity, weighted: bool) -> None:
    """Before anything is copied. Weights may count rows, so with them none is too few yet."""
    if weighted and rows:
        checks.check_size(max(rows, checks.MIN_ROWS), columns, "auto")
    else:
        checks.check_size(rows, columns, sparsity)
