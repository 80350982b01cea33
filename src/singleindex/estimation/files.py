"""A user's table, from and to CSV or Parquet."""

import re
import tempfile
from itertools import islice
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from singleindex.errors import InputError
from singleindex.estimation.checks import MAX_CELLS
from singleindex.experiments.files import replacing

MAX_CSV_BYTES = 500 * 10**6
PARQUET = (".parquet", ".pq")
_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_ROW = re.compile(r'(?:"[^"]{0,1000}"|[^\n])++')
_CELL = re.compile(r'(?:"[^"]*"|[^,;\t|])+')
_NOT_A_TABLE = (
    "does not split into columns: every row needs the same number of cells, separated by commas, "
    "semicolons or tabs; look for an unclosed quote, or notes under the table"
)

# A spreadsheet would run text that starts with = + - or @, unless it is a number.
_FORMULA = r"^(?=\s*[=+\-@])(?![+-]?[\d.,]+(?:[eE][+-]?\d+)?$)"


def read_rows(path: Path, target: str) -> pd.DataFrame:
    """The rows under the header, which in a CSV file is the first row that names the target."""
    if not path.exists() or path.is_dir():
        raise InputError(f"there is no file at {path}")
    if path.suffix.lower() in PARQUET:
        return _read_parquet(path)
    cells = _read_cells(path, target)
    if cells.shape[1] < 2:
        raise InputError(f"{path} {_NOT_A_TABLE}")
    names = [name.strip() for name in cells.iloc[0].fillna("")]
    return cells.iloc[1:].set_axis(names, axis=1).reset_index(drop=True)


def _read_cells(path: Path, target: str) -> pd.DataFrame:
    """Every cell as text, without empty rows. DuckDB finds the delimiter and the quoting."""
    if path.stat().st_size > MAX_CSV_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_CSV_BYTES // 10**6} MB; use Parquet")
    try:
        text = re.sub(r"(?m)^[ \t]+$", "", path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text; save it as 'CSV UTF-8', or as Parquet named .parquet"
        ) from None
    if not text.strip():
        raise InputError(f"{path} is empty")
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={**_OFFLINE}) as database:
        copy = Path(folder, "table.csv")  # DuckDB would take the user's path for a pattern or URL
        copy.write_text(text[_header_start(text, target) :], encoding="utf-8", newline="")
        try:  # left to skip rows itself, it would skip any that do not suit a wrong delimiter
            cells = database.read_csv(
                copy, header=False, skiprows=0, all_varchar=True, comment="", sample_size=-1
            ).df()
        except duckdb.Error:
            raise InputError(f"{path} {_NOT_A_TABLE}") from None
    cells = cells.astype("string")
    return cells[cells.apply(lambda column: column.str.strip()).fillna("").ne("").any(axis=1)]


def _header_start(text: str, target: str) -> int:
    """Past any title: at the first row with the target among its names, or else with most names."""
    rows = {
        row.start(): [name for cell in _CELL.findall(row[0]) if (name := cell.strip(' "'))]
        for row in islice(_ROW.finditer(text), 50)
    }
    for start, names in rows.items():
        if len(names) > 1 and target.strip().casefold() in map(str.casefold, names):
            return start
    return max(rows, key=lambda start: sum(name[0].isalpha() for name in rows[start]))


def _read_parquet(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        try:
            parquet = pq.ParquetFile(file)
            if parquet.metadata.num_rows * parquet.metadata.num_columns > MAX_CELLS:
                raise InputError(f"{path} is past the limit of {MAX_CELLS:,} cells; use fewer rows")
            rows = parquet.read().to_pandas()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from None
    return rows.rename(columns=str)


def write_rows(path: Path, rows: pd.DataFrame) -> None:
    """Parquet or CSV, by the name. In CSV, an apostrophe keeps text from running as a formula."""
    if any(rows.index.names):
        rows = rows.reset_index(allow_duplicates=True)
    with replacing(path) as temporary:
        if path.suffix.lower() in PARQUET:
            if rows.columns.has_duplicates:
                raise InputError("Parquet needs a different name for each column; write CSV")
            return rows.to_parquet(temporary, index=False)
        columns = [
            column if pd.api.types.is_numeric_dtype(column) else _as_text(column)
            for _, column in rows.items()
        ]
        names = list(_as_text(pd.Series(rows.columns)))
        pd.concat(columns, axis=1).to_csv(temporary, index=False, header=names)


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype("string[python]").str.replace(_FORMULA, "'", regex=True)
