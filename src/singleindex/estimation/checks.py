"""What the estimator refuses, each in one line that names the cause and the way out."""

from collections.abc import Sequence
from numbers import Integral
from typing import Literal

import numpy as np

from singleindex.errors import InputError
from singleindex.estimation.data import effective_rows, varying_columns
from singleindex.model.arrays import Array
from singleindex.network.algorithm2 import MAX_CLOSED_FORM_DEGREE

Sparsity = int | Literal["auto"] | None
WeightType = Literal["sampling", "frequency"] | None

WEIGHT_TYPES = ("sampling", "frequency")
MIN_ROWS = 10
DEFAULT_DEGREE = 4
MAX_DEGREE = 6
MAX_COLUMNS = 2_000
MAX_SPARSE_COLUMNS = 10_000
MAX_SPARSITY = 100
MAX_CELLS = 10**9
MAX_COUNTED_ROWS = 10**7
_LARGEST = 1e150  # its square is still a number


def check_settings(max_degree: object, sparsity: object, weight_type: object = None) -> None:
    def whole(value: object, highest: int) -> bool:
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        return is_whole and value in range(1, highest + 1)

    automatic = isinstance(sparsity, str) and sparsity == "auto"
    if sparsity is not None and not automatic and not whole(sparsity, MAX_SPARSITY):
        raise InputError(
            f"sparsity must be a whole number from 1 to {MAX_SPARSITY} or 'auto', "
            f"not {sparsity!r}; leave it out to use every column"
        )
    highest, case = (MAX_CLOSED_FORM_DEGREE + 1, " with sparsity") if sparsity else (MAX_DEGREE, "")
    if not whole(max_degree, highest):
        raise InputError(
            f"max_degree must be a whole number from 1 to {highest}{case}, not {max_degree!r}"
        )
    if not isinstance(weight_type, str | None) or weight_type not in (*WEIGHT_TYPES, None):
        raise InputError(f"weight_type must be 'sampling' or 'frequency', not {weight_type!r}")


def check_size(rows: int, columns: int, sparsity: Sparsity) -> None:
    if rows < MIN_ROWS:
        raise InputError(f"too few rows: got {rows} sample(s), and a fit needs {MIN_ROWS} or more")
    if columns > MAX_SPARSE_COLUMNS:
        raise InputError(
            f"{columns:,} columns are past the limit of {MAX_SPARSE_COLUMNS:,}; use fewer"
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} columns are past the limit of {MAX_CELLS:,} cells; "
            "fit on a sample of the rows"
        )
    if sparsity == "auto":
        return
    if sparsity is not None and sparsity < columns:
        if 2 * sparsity > rows:
            raise InputError(f"{rows} rows are too few for sparsity {sparsity}; lower it")
    elif columns > MAX_COLUMNS:
        raise InputError(
            f"{columns:,} columns are past the limit of {MAX_COLUMNS:,}; "
            "set sparsity to how many columns may matter, or use fewer"
        )


def check_counts(counts: Array, columns: int) -> None:
    """Frequency weights must be whole, and the repeated rows must fit in memory."""
    if len(fractions := counts[counts != np.rint(counts)]):
        raise InputError(
            f"frequency weights count rows, but one is {float(fractions[0])}; "
            "give whole numbers, or declare them as sampling weights"
        )
    if counts.sum() > max(len(counts), min(MAX_COUNTED_ROWS, MAX_CELLS // columns)):
        raise InputError(
            f"frequency weights count rows, and {counts.sum():.3g} rows are too many; "
            "if they are a survey's, declare them as sampling weights"
        )


def check_sampling_weights(weights: Array) -> None:
    if len(weights) < MIN_ROWS or effective_rows(weights / weights.max()) < MIN_ROWS / 2:
        raise InputError(
            "too few rows hold nearly all the weight; give more even weights, or if they count "
            "rows, set weight_type='frequency' (--weight-type frequency)"
        )


def check_finite(table: Array, names: Sequence[str]) -> None:
    """`names` says how to speak of each column."""
    largest = np.maximum(table.max(axis=0).astype(float), -table.min(axis=0).astype(float))
    for column in np.flatnonzero(~(largest < _LARGEST))[:1]:
        if count := np.sum(~np.isfinite(table[:, column])):
            raise InputError(
                f"{names[column]} has {count} missing (NaN) or infinite value(s); "
                "drop those rows, or fill them in"
            )
        raise InputError(f"{names[column]} has values past {_LARGEST:g}; use a larger unit")


def check_variation(table: Array, y: Array, target: str) -> None:
    if not len(varying_columns(y[:, None])):
        raise InputError(f"{target} is constant ({y[0]:g}); choose a target that varies")
    if not len(varying_columns(table)):
        raise InputError("every column is constant; give at least one that varies")
