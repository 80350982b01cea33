"""A user's X, y and weights as the numbers that a fit needs.

In X, a category has a 0/1 column for each level but the first. Pickled estimators name
`singleindex.tabular.predictors.Design`, so that class must stay at this path.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, column_or_1d

from singleindex.errors import InputError
from singleindex.estimation import checks
from singleindex.estimation.checks import check_finite
from singleindex.model.arrays import Array

_NO_NUMBERS = {
    "dates": ("date", "datetime", "datetime64", "period"),
    "times": ("time", "timedelta", "timedelta64"),
    "intervals": ("interval",),
}


def as_table(X: Any) -> Any:
    """A DataFrame as it is, and anything else as a 2D array. An array is not copied."""
    if hasattr(X, "to_pandas"):  # a table of Arrow's or of Polars'
        X = X.to_pandas()
    if isinstance(X, list | tuple):
        X = np.asarray([_unmasked(row) for row in X], dtype=object)
        if X.ndim == 1 and any(map(np.ndim, X)):
            raise InputError("the rows of X differ in length; give each the same columns")
    if getattr(X, "ndim", 2) == 1:
        raise InputError(
            "X must be 2D, one row a sample. Reshape your data with reshape(-1, 1) "
            "if it is one column, or reshape(1, -1) if it is one row"
        )
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    if sparse.issparse(X):
        raise InputError("X is a sparse matrix, and a fit needs a dense one; pass X.toarray()")
    try:
        return check_array(_unmasked(X), dtype=None, ensure_all_finite=False)
    except (ValueError, TypeError) as error:
        raise InputError(str(error)) from None


def alphabetical(values: Iterable[Any]) -> list[Any]:
    """Sort without regard to letter case.

    >>> alphabetical(["Yes", "no"])
    ['no', 'Yes']
    """
    return sorted(values, key=lambda value: (str(value).casefold(), str(value)))


@dataclass(frozen=True)
class Design:
    """What a fit learned of X's columns, so that new rows are coded in the same way."""

    columns: list[Any]  # their names, or for an array their positions
    levels: dict[int, list[Any]]  # of each column of categories, by its position

    @classmethod
    def of(cls, table: Any) -> Self:
        """Learn the columns of a result of `as_table`. Only a DataFrame can hold categories."""
        if not isinstance(table, pd.DataFrame):
            return cls(list(range(table.shape[1])), {})
        others = [place for place, dtype in enumerate(table.dtypes) if dtype.kind in "OSU"]
        levels = {place: _levels(table.iloc[:, place]) for place in others}
        return cls(list(table.columns), {place: kept for place, kept in levels.items() if kept})

    @property
    def names(self) -> list[str]:
        """One for each weight: `age`, or `region[West]` for a level."""
        names = []
        for place, column in enumerate(self.columns):
            name = f"x{column}" if isinstance(column, Integral) else str(column)
            if place in self.levels:
                names += [f"{name}[{level}]" for level in self._coded(place)]
            else:
                names.append(name)
        return names

    @property
    def baselines(self) -> dict[Any, Any]:
        """Each category's first level, with which the weights of its others are compared."""
        return {self.columns[place]: levels[0] for place, levels in self.levels.items()}

    def switches(self, matrix: Array) -> list[slice]:
        """In a result of `encode`, the columns of each category, and each other one of 0 and 1."""
        spans, start = [], 0
        for place in range(len(self.columns)):
            end = start + (len(self._coded(place)) if place in self.levels else 1)
            column = matrix[:, start]
            if set(column[:100].tolist()) <= {0, 1} and np.isin(column, [0, 1]).all():
                spans.append(slice(start, end))
            start = end
        return spans

    def encode(self, table: Any) -> Array:
        """Turn X into finite numbers. An array keeps its type, so a large one is not copied."""
        is_frame = isinstance(table, pd.DataFrame)
        if self.levels or not all(map(_is_plain, table.dtypes if is_frame else [table.dtype])):
            frame = table if is_frame else pd.DataFrame(table)
            return np.hstack([self._encode(frame, place) for place in range(frame.shape[1])])
        if is_frame:
            table = table.to_numpy(np.result_type(*set(table.dtypes)))
        check_finite(table, [f"column {name!r}" for name in self.columns])
        return table

    def _coded(self, place: int) -> list[Any]:
        """A lone level keeps its column, which like any constant one gets no weight."""
        return self.levels[place][1:] or self.levels[place]

    def _encode(self, frame: pd.DataFrame, place: int) -> Array:
        column, name = frame.iloc[:, place], f"column {self.columns[place]!r}"
        if place not in self.levels:
            way_out = "give numbers, or make it a Categorical column of a DataFrame"
            numbers = _as_floats(column, name, way_out)[:, None]
            check_finite(numbers, [name])
            return numbers
        check_finite(np.where(column.isna(), np.nan, 0)[:, None], [name])
        levels = self.levels[place]
        codes = pd.Index(levels, dtype=object).get_indexer(pd.Index(column, dtype=object))
        if (codes < 0).any():
            known = ", ".join(
                [f"{level!r:.20}" for level in levels[:5]] + ["…"] * (len(levels) > 5)
            )
            raise InputError(
                f"{name} has the level {column[codes < 0].tolist()[0]!r:.40}, which the fit did "
                f"not see (it saw {known}); drop those rows, or recode them"
            )
        return (codes[:, None] == np.arange(len(levels))[-len(self._coded(place)) :]).astype(float)


@dataclass(frozen=True)
class Observations:
    """The rows to fit. A row with a weight of 0 is left out, and brings no level or class."""

    design: Design
    classes: list[Any]  # the values that count as 0 and 1, if y is text
    matrix: Array
    y: Array
    weights: Array | None


def observe(
    table: Any, y: Any, sample_weight: Any, sparsity: checks.Sparsity, counts: bool
) -> Observations:
    """Check and encode a result of `as_table`. With `counts`, the weights are frequencies."""
    checks.check_size(max(len(table), checks.MIN_ROWS), table.shape[1], "auto")  # before any copy
    target, weights = as_target(y, len(table)), to_weights(sample_weight, len(table))
    if weights is not None and not (counted := weights > 0).all():
        table, target, weights = table[counted], target[counted], weights[counted]
    design, rows = Design.of(table), len(table)
    if weights is not None and counts:
        checks.check_counts(weights, len(design.names))
        rows = int(weights.sum())
    elif weights is not None:
        checks.check_sampling_weights(weights)
    checks.check_size(rows, len(design.names), sparsity)
    labels = target.dropna().unique() if len(_text_cells(target)) else []
    classes = alphabetical(labels) if len(labels) == 2 else []
    return Observations(design, classes, design.encode(table), to_labels(target, classes), weights)


def as_target(y: Any, rows: int) -> pd.Series:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    # As objects, or NumPy would spell a NaN among text as "nan".
    values = np.asarray(_unmasked(y), dtype=object if isinstance(y, list | tuple) else None)
    try:
        values = column_or_1d(values, warn=True)
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(values) != rows:
        raise InputError(f"X has {rows} rows, but y has {len(values)}; give one label a row")
    return pd.Series(values)


def to_labels(target: pd.Series, classes: Sequence[Any]) -> Array:
    """Turn y into finite numbers. Beside `classes`, 0 and 1 themselves are understood."""
    way_out = "give numbers, or exactly two text values"
    if len(classes):
        codes = pd.Index(classes, dtype=object).get_indexer(pd.Index(target, dtype=object))
        target = target.astype(object).where(codes < 0, codes)
        way_out = f"the fit saw only {classes[0]!r:.40} and {classes[1]!r:.40}"
    labels = _as_floats(target, "y", way_out)
    check_finite(labels[:, None], ["y"])
    if len(classes) and len(others := np.setdiff1d(labels, [0, 1])):
        raise InputError(f"y has the value {others[0]:g}; {way_out}, which count as 0 and 1")
    return labels


def to_weights(sample_weight: Any, rows: int, name: str = "sample_weight") -> Array | None:
    """The weights must be finite, not negative and not all 0. One number stands for every row."""
    if sample_weight is None:
        return None
    values = np.asarray(_unmasked(sample_weight))
    if values.shape not in [(), (rows,)]:
        raise InputError(f"X has {rows} rows, but {name} has shape {values.shape}; give one a row")
    weights = _as_floats(pd.Series(np.broadcast_to(values, rows)), name, "give numbers")
    check_finite(weights[:, None], [name])
    if weights.min() < 0:
        raise InputError(f"{name} has negative values, such as {weights.min():g}; give 0 or more")
    if not weights.any():
        raise InputError(f"{name} is zero in every row; give some rows a positive weight")
    return weights


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and (dtype.kind in "biu" or dtype.char in "fd")


def _levels(column: pd.Series) -> list[Any]:
    """The levels that occur. Text that is mostly numbers has none: it is numbers with a slip."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.remove_unused_categories().cat.categories.tolist()
    elif 2 * len(_text_cells(column)) > column.count() and all(
        map(pd.api.types.is_hashable, column)
    ):
        levels = alphabetical(column.dropna().astype(object).unique())
    else:
        return []
    if len(levels) > max(len(column) / 2, 2):
        raise InputError(
            f"column {column.name!r} has {len(levels)} different values in {len(column)} rows, "
            f"such as {levels[0]!r:.30}, which are too many for categories; leave it out"
        )
    return levels


def _unmasked(values: Any) -> Any:
    """A masked array with NaN under its mask. Anything else is left as it is."""
    if not np.ma.isMaskedArray(values):
        return values
    if not np.ma.is_masked(values):
        return values.data
    return np.ma.filled(values.astype(float if values.dtype.kind in "biuf" else object), np.nan)


def _text_cells(column: pd.Series) -> pd.Series:
    """The cells that are text and spell no number."""
    if column.dtype.kind not in "OSU":
        return column[:0]
    cells = column.dropna().astype(object)
    spelled = {cell for cell in cells if isinstance(cell, str | bytes)}
    words = {cell for cell in spelled if not _spells_a_number(cell)}
    return cells[[isinstance(cell, str | bytes) and cell in words for cell in cells]]


def _spells_a_number(text: str | bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


class NotNumbers(InputError, TypeError):
    """Cells that are neither numbers nor text, for which scikit-learn expects a TypeError."""


def _as_floats(column: pd.Series, name: str, way_out: str) -> Array:
    """Turn a column into floats, with NaN where one is missing. `way_out` is advice on text."""
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported: {name} holds complex numbers")
    if column.dtype.kind in "biuf":
        with np.errstate(over="ignore"):  # a long double past a float's range counts as infinite
            return column.to_numpy(dtype=float, na_value=np.nan)
    cells = column.astype(object)
    kind = pd.api.types.infer_dtype(cells.dropna())
    for what, kinds in _NO_NUMBERS.items():
        if kind in kinds:
            raise InputError(f"{name} holds {what}; drop it, or turn it into numbers or categories")
    try:
        return cells.where(cells.notna(), np.nan).to_numpy(dtype=float)
    except (ValueError, TypeError, OverflowError) as error:
        if len(text := _text_cells(cells)):
            raise InputError(
                f"{name} holds text, such as {text.iloc[0]!r:.40}; {way_out}"
            ) from None
        raise NotNumbers(f"{name} holds no plain numbers: {error}") from None
