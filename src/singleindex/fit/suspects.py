"""Rows and columns that read as numbers but may not be data."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from singleindex.fit.table import Table
from singleindex.model.arrays import Array

_TOTAL = re.compile(r"\s*((grand |sub)?totals?|sum|summe|gesamt|average|mean):?\s*", re.IGNORECASE)
_NINES = [99, 999, 9999, 99999, 999999, 9999999, 99.9, 99.99, 999.9, 999.99, 9999.9]
_NINES += [97, 98, 997, 998, 9997, 9998]  # a survey's "refused" and "don't know"
_CODES = {*_NINES, -9, *(-code for code in _NINES)}
_IDENTIFIER = re.compile(r"(.*[\W_])?id|row[\W_]?(names?|number)?|index|unnamed: 0", re.IGNORECASE)
_MANY_LEVELS = 10


def without_totals(table: Table) -> tuple[Table, list[str]]:
    """The table without its last rows if they are labelled as totals, and a note on each."""
    notes = []
    while label := _total_label(table.cells):
        last = len(table.cells)
        notes.append(f"left out data row {last}, which {label!r} marks as a summary of the others")
        table = replace(table, cells=table.cells.slice(0, last - 1))
    return table, notes[::-1]


def _total_label(cells: pa.Table) -> str | None:
    """A word that other rows have too is a level, not a label."""
    for column in cells.columns if len(cells) else []:
        cell = column[-1].as_py() if column.type in (pa.string(), pa.large_string()) else None
        if cell and _TOTAL.fullmatch(cell) and pc.sum(pc.equal(column, cell)).as_py() == 1:
            return cell.strip()
    return None


def unnamed_columns(table: Table) -> list[str]:
    """A note, unless they are empty, as those beyond a spreadsheet's last column are."""
    for name, column in zip(table.cells.column_names, table.cells.columns, strict=True):
        if not name and any(cell not in ("", None) for cell in column.to_pylist()):
            return ["left out a column that has no name"]
    return []


def odd_levels(column: pd.Series, declared: bool) -> Iterator[str]:
    """Notes on what may be slips. Levels are never merged, as genotypes Aa and AA must not be."""
    counts = column.value_counts(sort=False)
    counts, first = counts[counts > 0], dict[str, str]()
    for level in counts.index:
        if (twin := first.setdefault(level.casefold(), level)) != level:
            yield f"column {column.name!r} has both {twin!r} and {level!r}, which count as two"
            return
    amounts = [level for level in counts.index if re.match(r"[+-]?\.?\d", level)]
    if not declared and len(amounts) > max(_MANY_LEVELS, len(counts) / 2):
        yield (
            f"column {column.name!r} has {len(amounts)} levels that start with a number, such as "
            f"{amounts[0]!r}; if they are amounts, leave only plain numbers in the column"
        )
    elif len(lone := counts.index[counts == 1]):
        yield f"column {column.name!r} has {len(lone)} level(s) of one row, such as {lone[0]!r}"


def doubts(numbers: pd.DataFrame, by_default: set[str]) -> Iterator[str]:
    """Notes on a fit's columns of numbers. Those in `by_default` were not asked for by name."""
    table = numbers.to_numpy(float)
    sums = np.nansum(table[:-1], axis=0)
    is_sum = np.isclose(table[-1], sums, rtol=1e-3, atol=0) & (np.abs(sums) > 1)
    if 2 * is_sum.sum() > np.isfinite(table[-1]).sum():
        yield f"data row {len(table)} is the sum of the others; if it is a total, remove it"
    for name, column in zip(numbers.columns, table.T, strict=True):
        values = column[np.isfinite(column)]
        if name in by_default and _counts_rows(values, bool(_IDENTIFIER.fullmatch(name))):
            yield f"column {name!r} only numbers the rows; if it is no predictor, use --exclude"
        for code in _missing_codes(values):
            yield (
                f"column {name!r} has {code:.7g} in {np.sum(values == code)} row(s), far from its "
                "other values; if that stands for a missing value, empty those cells"
            )


def _counts_rows(values: Array, named_so: bool = False) -> bool:
    """Whole numbers, all different, that rise with few gaps or are a shuffle of such a run.

    Under a name such as `id`, they may have any gaps.

    >>> [_counts_rows(np.array(row)) for row in ([1, 2, 4, 5], [3, 1, 4, 2], [1, 4, 2, 5])]
    [True, True, False]
    """
    if len(values) < 2 or (values != values.round()).any() or len(np.unique(values)) < len(values):
        return False
    rises = (np.diff(values) > 0).all()
    return named_so or bool(np.ptp(values) < (2 if rises else 1) * len(values))


def _missing_codes(values: Array) -> list[float]:
    """Codes such as 999 that lie beyond the other values, by over half of their range."""
    if not len(values) or _CODES.isdisjoint([values.min(), values.max()]):
        return []
    is_code = np.isin(values, list(_CODES))
    if not len(rest := values[~is_code]):
        return []
    low, high, margin = rest.min(), rest.max(), np.ptp(rest) / 2
    return [
        code
        for code in np.unique(values[is_code]).tolist()
        if code > high + margin or code < low - margin or code < 0 <= low
    ]
