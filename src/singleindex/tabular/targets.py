"""y and the rows' weights as numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from singleindex.errors import InputError
from singleindex.estimation.checks import check_finite
from singleindex.model.arrays import Array
from singleindex.tabular.predictors import alphabetical
from singleindex.tabular.values import as_floats, text_cells, unmasked


def as_target(y: Any, rows: int) -> pd.Series:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    # As objects, or NumPy would spell a NaN among text as "nan".
    values = np.asarray(unmasked(y), dtype=object if isinstance(y, list | tuple) else None)
    try:
        values = column_or_1d(values, warn=True)
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(values) != rows:
        raise InputError(f"X has {rows} rows, but y has {len(values)}; give one label a row")
    return pd.Series(values)


def classes_of(target: pd.Series) -> list[Any]:
    """The values that count as 0 and 1, in alphabetical order, if y is text with two values."""
    if not len(text_cells(target)):
        return []
    values = target.dropna().unique()
    return alphabetical(values) if len(values) == 2 else []


def to_labels(target: pd.Series, classes: Sequence[Any]) -> Array:
    """Finite numbers. Beside `classes`, 0 and 1 themselves are understood."""
    way_out = "give numbers, or exactly two text values"
    if len(classes):
        codes = pd.Index(classes, dtype=object).get_indexer(pd.Index(target, dtype=object))
        target = target.astype(object).where(codes < 0, codes)
        way_out = f"the fit saw only {classes[0]!r:.40} and {classes[1]!r:.40}"
    labels = as_floats(target, "y", way_out)
    check_finite(labels[:, None], ["y"])
    if len(classes) and len(others := np.setdiff1d(labels, [0, 1])):
        raise InputError(f"y has the value {others[0]:g}; {way_out}, which count as 0 and 1")
    return labels


def to_weights(sample_weight: Any, rows: int, name: str = "sample_weight") -> Array:
    """Finite, none negative and not all zero. One number stands for every row."""
    values = np.asarray(unmasked(sample_weight))
    if values.shape not in [(), (rows,)]:
        raise InputError(f"X has {rows} rows, but {name} has shape {values.shape}; give one a row")
    weights = as_floats(pd.Series(np.broadcast_to(values, rows)), name, "give numbers")
    check_finite(weights[:, None], [name])
    if weights.min() < 0:
        raise InputError(f"{name} has negative values, such as {weights.min():g}; give 0 or more")
    if not weights.any():
        raise InputError(f"{name} is zero in every row; give some rows a positive weight")
    return weights
