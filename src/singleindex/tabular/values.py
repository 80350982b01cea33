"""One column of any type, as floats."""

from typing import Any

import numpy as np
import pandas as pd

from singleindex.errors import InputError
from singleindex.model.arrays import Array

_NO_NUMBERS = {
    "dates": ("date", "datetime", "datetime64", "period"),
    "times": ("time", "timedelta", "timedelta64"),
    "intervals": ("interval",),
}


def unmasked(values: Any) -> Any:
    """A masked array with NaN under its mask. Anything else is left as it is."""
    if not np.ma.isMaskedArray(values):
        return values
    if not np.ma.is_masked(values):
        return values.data
    return np.ma.filled(values.astype(float if values.dtype.kind in "biuf" else object), np.nan)


def text_cells(column: pd.Series) -> pd.Series:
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


def as_floats(column: pd.Series, name: str, way_out: str) -> Array:
    """With NaN for what is missing. `way_out` says what to do about text."""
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
        if len(text := text_cells(cells)):
            raise InputError(
                f"{name} holds text, such as {text.iloc[0]!r:.40}; {way_out}"
            ) from None
        raise NotNumbers(f"{name} holds no plain numbers: {error}") from None
