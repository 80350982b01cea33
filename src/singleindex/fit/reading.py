"""A user's table, from a file of any kind that the command reads."""

import gzip
import warnings
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from singleindex.errors import InputError
from singleindex.estimation.checks import MAX_CELLS
from singleindex.fit import delimited
from singleindex.fit.table import TOP_ROWS, Table, header_position, names_column

MAX_CSV_BYTES = 500 * 10**6
PARQUET = (".parquet", ".pq")
_UNREAD = (".xls", ".xlsb", ".ods", ".sav", ".rds", ".rda", ".rdata", ".sas7bdat", ".zip")
_spelled = np.frompyfunc(str, 1, 1)


def read_table(path: Path, name: str, encoding: str = "utf-8", decimal: str | None = None) -> Table:
    """The rows under the header, which is the row that has the column `name`."""
    if not path.exists() or path.is_dir():
        raise InputError(f"there is no file at {path}")
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(f"{path} is a {suffix} file; save it as .csv, .xlsx, .dta or .parquet")
    if suffix not in (*PARQUET, ".dta", ".xlsx"):
        return delimited.parse(_read_text(path, encoding), name, path)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and the like, never of values
            if suffix == ".xlsx":
                return _read_excel(path, name, decimal or ".")
            return _read_stata(path) if suffix == ".dta" else _read_parquet(path)
    except InputError:
        raise
    except Exception as error:  # each library fails on a damaged file in many ways of its own
        raise InputError(f"{path} cannot be read as a {suffix} file: {error}") from None


def _read_text(path: Path, encoding: str) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            text = file.read(MAX_CSV_BYTES + 1).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"unknown --encoding {encoding!r}; try utf-8, cp1252 or utf-16") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding.upper()} text; "
            "name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as a .gz file: {error}") from None
    if len(text) >= MAX_CSV_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_CSV_BYTES // 10**6} MB; use Parquet")
    if not text or text.isspace():
        raise InputError(f"{path} is empty")
    return text


def _read_excel(path: Path, name: str, mark: str) -> Table:
    """The first sheet that has the column `name`."""
    with pd.ExcelFile(path, engine="openpyxl", engine_kwargs={"read_only": False}) as book:
        sheets = book.sheet_names
        named = (
            s for s in sheets if names_column(_spelled(_sheet(book, s, TOP_ROWS)).ravel(), name)
        )
        sheet = next(named, sheets[0])
        rows = _sheet(book, sheet)
    if not rows.size:
        raise InputError(f"the sheet {sheet!r} of {path} is empty")
    top = _spelled(rows[:TOP_ROWS])
    place = header_position(top, name)
    columns = [_sheet_column(column, mark) for column in rows[place + 1 :].T]
    notes = [f"read only the sheet {sheet!r} of {path}"] if len(sheets) > 1 else []
    return Table(pa.table(columns, names=[cell.strip() for cell in top[place]]), notes=notes)


def _sheet(book: pd.ExcelFile, sheet: str, most: int | None = None) -> Any:
    """The rows that are not empty, with "" for an empty cell.

    A merged cell has its value in each of its rows. It is not spread sideways, as a title would be.
    """
    cells = book.parse(sheet, header=None, dtype=object, keep_default_na=False, nrows=most)
    rows = cells.where(cells.notna(), "").to_numpy(object, copy=True)
    filled = np.array([any(str(cell).strip() for cell in row) for row in rows], dtype=bool)
    for merged in book.book[sheet].merged_cells.ranges:
        column = rows[merged.min_row - 1 : merged.max_row, merged.min_col - 1 : merged.min_col]
        column[1:] = column[:1]
    return rows[filled]


def _sheet_column(cells: Any, mark: str) -> Any:
    """Numbers stay numbers. Among text, they are spelled with the text's decimal mark."""
    if all(cell == "" or (type(cell) in (int, float) and abs(cell) < 2**53) for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells])
    text = [str(cell).replace(".", mark) if type(cell) is float else str(cell) for cell in cells]
    return pa.array(text, pa.string())


def _read_stata(path: Path) -> Table:
    """A column holds categories if most of its values have labels, and otherwise numbers."""
    with pd.read_stata(path, convert_categoricals=False, iterator=True) as reader:
        frame, label_sets = reader.read(), reader.value_labels()
        set_names = reader._lbllist  # pandas has no public way from a column to its labels
    notes = {}
    for name, set_name in zip(list(frame), set_names, strict=True):
        if not (labels := label_sets.get(set_name)):
            continue
        codes = pd.Categorical(frame[name])
        labelled = [code for code in codes.categories if code in labels]
        if 2 * len(labelled) > len(codes.categories):
            frame[name] = codes.rename_categories(_level_names(list(codes.categories), labels))
        elif labelled:
            shown = ", ".join(f"{code:.10g} = {labels[code]!r:.40}" for code in labelled[:5])
            notes[name] = f"column {name!r} is read as numbers, those with a label too: {shown}"
    cells = pa.Table.from_pandas(frame, preserve_index=False)
    return Table(cells, column_notes=notes, has_nulls=True)


def _level_names(codes: list[float], labels: dict[float, str]) -> list[str]:
    """Codes that share a label stay apart, as they do in Stata.

    >>> _level_names([1, 2, 3, 4], {1: "yes", 2: "other", 3: "other"})
    ['yes', 'other (2)', 'other (3)', '4']
    """
    names = {code: f"{code:.10g}" for code in codes} | labels
    uses = Counter(names.values())
    return [names[c] if uses[names[c]] == 1 else f"{names[c]} ({c:.10g})" for c in codes]


def _read_parquet(path: Path) -> Table:
    with path.open("rb") as file:
        parquet = pq.ParquetFile(file)
        if parquet.metadata.num_rows * parquet.metadata.num_columns > MAX_CELLS:
            raise InputError(f"{path} is past the limit of {MAX_CELLS:,} cells; use fewer rows")
        return Table(parquet.read(), has_nulls=True)
