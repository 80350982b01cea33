"""What a method hands over, checked and made into unit vectors."""

import reprlib

import numpy as np

from singleindex.errors import Diverged, InputError
from singleindex.model.arrays import Array, normalize

MAX_NEURONS = 1024
"""Or d, if that is more."""


def unit_rows(value: object, dimension: int, what: str) -> Array:
    """(M, d) from a direction (d,) or neurons (M, d) of any length. A zero row stays zero."""
    wanted = f"an array of real numbers with shape ({dimension},) or (M, {dimension})"
    try:
        rows = np.asarray(value)
    except (ValueError, TypeError):
        rows = np.array(None)
    if rows.dtype.kind not in "fiub":
        kind = f"{rows.dtype} values" if isinstance(value, np.ndarray) else reprlib.repr(value)
        raise InputError(f"{what} {kind}, not {wanted}")
    if rows.ndim not in (1, 2) or rows.shape[-1] != dimension or not rows.size:
        raise InputError(f"{what} shape {rows.shape}, not {wanted}")
    rows = np.atleast_2d(rows).astype(float, copy=False)
    if len(rows) > (limit := max(MAX_NEURONS, dimension)):
        raise InputError(f"{what} {len(rows):,} neurons, past the limit of {limit:,}")
    with np.errstate(all="ignore"):
        if np.all(np.abs(np.vecdot(rows, rows) - 1) < 1e-9):
            return rows
    if not np.isfinite(rows).all():
        raise Diverged(f"{what} a value that is not finite (NaN or infinite)")
    largest = np.abs(rows).max(axis=1, keepdims=True)  # so that no square overflows
    return normalize(rows / np.where(largest == 0, 1, largest))
