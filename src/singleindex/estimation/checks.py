"""What the estimator refuses, each in one line that names the cause and the way out."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from singleindex.errors import InputError
from singleindex.estimation.columns import varying_columns
from singleindex.methods.parts.anchored import MAX_CLOSED_FORM_DEGREE
from singleindex.model.arrays import Array

MIN_ROWS = 10
DEFAULT_DEGREE = 4
MAX_DEGREE = 6
MAX_COLUMNS = 2_000
MAX_SPARSE_COLUMNS = 10_000
MAX_SPARSITY = 100
MAX_CELLS = 10**9
_LARGEST = 1e150  # its square is still a number


def check_settings(max_degree: object, sparsity: object) -> None:
    def whole(value: object, highest: int) -> bool:
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        return is_whole and value in range(1, highest + 1)

    if sparsity is not None and not whole(sparsity, MAX_SPARSITY):
        raise InputError(
            f"sparsity must be a whole number from 1 to {MAX_SPARSITY}, not {sparsity!r}; "
            "leave it out to use every column"
        )
    highest, case = (MAX_CLOSED_FORM_DEGREE + 1, " with sparsity") if sparsity else (MAX_DEGREE, "")
    if not whole(max_degree, highest):
        raise InputError(
            f"max_degree must be a whole number from 1 to {highest}{case}, not {max_degree!r}"
        )


def check_size(rows: int, columns: int, sparsity: int | None) -> None:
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
    if sparsity is not None and sparsity < columns:
        if 2 * sparsity > rows:
            raise InputError(f"{rows} rows are too few for sparsity {sparsity}; lower it")
    elif columns >= rows:
        raise InputError(
            f"{columns:,} columns need more than {rows:,} rows; "
            "set sparsity to how many columns may matter, or use fewer"
        )
    elif columns > MAX_COLUMNS:
        raise InputError(
            f"{columns:,} columns are past the limit of {MAX_COLUMNS:,}; "
            "set sparsity to how many columns may matter, or use fewer"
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
