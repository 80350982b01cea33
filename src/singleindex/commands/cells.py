"""From a table's names and cells to the numbers that a fit needs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from singleindex.errors import InputError, unknown

_MISSING = ["", "na", "n/a", "#n/a", "nan", "null", ".", "?", "-"]
_DECIMAL_COMMA = r"[+-]?\d*,\d+(?:e[+-]?\d+)?"
_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


def select(names: Sequence[str], target: str, columns: Sequence[str] | None) -> list[str]:
    """The columns to use and then the target, as the table spells them.

    A word that is no column's name is split at commas. Columns with no name are left out.
    """
    target = _spelling(target, names)
    if columns is None:
        chosen = [_spelling(name, names) for name in names if name and name != target]
    else:
        known = {name.strip().casefold() for name in names}
        words = [[w] if w.strip().casefold() in known else w.split(",") for w in columns]
        chosen = [_spelling(word, names) for group in words for word in group if word.strip()]
    if target in chosen:
        raise InputError(f"{target!r} is the target; leave it out of --columns")
    if not chosen:
        raise InputError(f"there is no column to use beside the target {target!r}")
    return [*dict.fromkeys(chosen), target]


def _spelling(typed: str, names: Sequence[str]) -> str:
    matches = [name for name in names if name == typed] or [
        name for name in names if name.strip().casefold() == typed.strip().casefold()
    ]
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are named {typed!r}; rename all but one")
    if not matches:
        shown = [name for name in names if name]
        raise unknown("column", typed, shown if len(shown) <= 30 else [*shown[:30], "…"])
    return matches[0]


def to_numbers(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The table in floats, with NaN for what is missing or infinite. Its last column is the target.

    Also the target's two values, if it is text: they count as 0 and 1.
    """
    text = {
        name: column.astype("string").str.strip().str.lower()
        for name, column in table.items()
        if not pd.api.types.is_numeric_dtype(column)
    }
    text = {name: column.mask(column.isin(_MISSING)) for name, column in text.items()}
    decimal_comma = _has_decimal_commas(text)
    numbers, classes = {}, []
    for name, column in table.items():
        if name not in text:
            numbers[name] = column.to_numpy(dtype=float, na_value=np.nan)
            continue
        cells = text[name].replace({"true": "1", "false": "0"}).str.replace("−", "-")
        if decimal_comma:  # a point is then no part of a number
            cells = cells.str.replace(".", "?").str.replace(",", ".")
        values = pd.to_numeric(cells, errors="coerce")
        unread = (values.isna() & cells.notna()).to_numpy()
        is_target = name == table.columns[-1]
        if is_target and values.isna().all() and text[name].nunique() == 2:
            kinds = sorted(text[name].dropna().unique())
            classes = [str(column[text[name].isin([kind])].iloc[0]).strip() for kind in kinds]
            values = text[name].map({kinds[0]: 0, kinds[1]: 1})
        elif unread.any():
            raise _text_error(column, int(unread.argmax()), is_target, decimal_comma)
        numbers[name] = values.to_numpy(dtype=float, na_value=np.nan)
    return pd.DataFrame(numbers, index=table.index).replace([np.inf, -np.inf], np.nan), classes


def _has_decimal_commas(text: dict[str, pd.Series]) -> bool:
    """Whether 1,5 means one and a half here. A table with only the likes of 1,500 is refused."""
    doubt = None
    for name, column in text.items():
        cells = column[column.str.contains(",", regex=False, na=False)]
        cells = cells[cells.str.fullmatch(_DECIMAL_COMMA)]
        if not cells.str.fullmatch(_THOUSANDS).all():
            return True
        if len(cells):
            doubt = doubt or f"column {name!r} has {cells.iloc[0]!r}"
    if doubt:
        raise InputError(
            f"{doubt}, where the comma may mark decimals or thousands; "
            "save the table with decimal points and no thousands separators"
        )
    return False


def _text_error(column: pd.Series, row: int, is_target: bool, decimal_comma: bool) -> InputError:
    cell = str(column.iloc[row])
    if decimal_comma and "." in cell:
        way_out = "other cells have decimal commas, so write numbers with no points"
    elif is_target:
        way_out = "a target needs plain numbers, or exactly two text values"
    else:
        way_out = "write it as plain numbers, or name the columns to use with --columns"
    return InputError(
        f"column {column.name!r} holds text, such as {cell[:40]!r} in data row {row + 1}; {way_out}"
    )
