"""A user's table, from and to CSV or Parquet."""

import glob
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

# A spreadsheet would run text that starts with = + - or @, unless it is a number.
_FORMULA = r"^(?=\s*[=+\-@])(?![+-]?[\d.,]+(?:[eE][+-]?\d+)?$)"


def read_rows(path: Path, target: str) -> pd.DataFrame:
    """The rows under the header, which in a CSV file is the first row that names the target."""
    if not path.exists() or path.is_dir():
        raise InputError(f"there is no file at {path}")
    if path.suffix.lower() in PARQUET:
        return _read_parquet(path)
    cells = _read_cells(path)
    top = cells.head(50).fillna("").map(str.strip)
    filled = top.ne("").sum(axis=1)
    headers = top.map(str.casefold).eq(target.strip().casefold()).any(axis=1) & (filled > 1)
    header = int(headers.argmax() if headers.any() else filled.argmax())
    return cells.iloc[header + 1 :].set_axis(list(top.iloc[header]), axis=1).reset_index(drop=True)


def _read_cells(path: Path) -> pd.DataFrame:
    """Every cell as text, without empty rows. DuckDB finds the delimiter and the quoting."""
    if path.stat().st_size > MAX_CSV_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_CSV_BYTES // 10**6} MB; use Parquet")
    try:
        with duckdb.connect(config={**_OFFLINE}) as database:
            cells = database.read_csv(
                glob.escape(str(path.absolute())),
                skiprows=0,  # or it would skip the rows that do not suit a wrong delimiter
                header=False,
                all_varchar=True,
                comment="",
                sample_size=-1,
                compression="none",
                hive_partitioning=False,
            ).df()
    except duckdb.Error:
        raise InputError(
            f"{path} is not UTF-8 text with one kind of line end and closed quotes; "
            "save it again as 'CSV UTF-8', or as Parquet named .parquet"
        ) from None
    cells = cells.astype("string")
    cells = cells[cells.apply(lambda column: column.str.strip()).fillna("").ne("").any(axis=1)]
    if cells.empty:
        raise InputError(f"{path} is empty")
    if cells.shape[1] < 2:
        raise InputError(
            f"{path} does not split into columns, as its lines differ in their numbers of cells; "
            "remove any title above the header, notes under the table and lines of only spaces"
        )
    return cells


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
