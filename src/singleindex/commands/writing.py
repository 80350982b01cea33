"""A user's rows with their predictions, to CSV or Parquet."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from singleindex.commands.reading import PARQUET
from singleindex.commands.table import Table
from singleindex.errors import InputError
from singleindex.experiments.atomic_writes import replacing
from singleindex.model.arrays import Array

FORMATS = (".csv", *PARQUET)

# A spreadsheet would run text that starts with = + - or @, unless it is a number.
_FORMULA = r"^(?=\s*[=+\-@])(?![+-]?[\d.,]+(?:[eE][+-]?\d+)?$)"


def check_writable(path: Path, table: Table) -> None:
    if path.suffix.lower() in PARQUET and len(set(table.names)) < len(table.names):
        raise InputError("Parquet needs a different name for each column; write CSV")


def write_rows(path: Path, table: Table, added: Mapping[str, Array]) -> None:
    """Parquet or CSV, by the name. In CSV, an apostrophe keeps text from running as a formula."""
    cells = table.cells
    ranges = [level["name"] for level in table.saved_index if isinstance(level, dict)]
    taken = [*cells.column_names, *ranges]
    for name, values in added.items():
        while name in taken:
            name += "_"
        cells = cells.append_column(name, pa.array(values, from_pandas=True))
    with replacing(path) as temporary:
        if path.suffix.lower() in PARQUET:
            return pq.write_table(cells, temporary)
        rows = cells.to_pandas(integer_object_nulls=True)
        if any(rows.index.names):
            rows = rows.reset_index(allow_duplicates=True)
        columns = [
            column if pd.api.types.is_numeric_dtype(column) else _as_text(column)
            for _, column in rows.items()
        ]
        names = list(_as_text(pd.Series(list(rows.columns))))
        pd.concat(columns, axis=1).to_csv(temporary, index=False, header=names)


def _as_text(column: pd.Series) -> pd.Series:
    text = column.astype(object).map(str, na_action="ignore").astype("string[python]")
    return text.str.replace(_FORMULA, "'", regex=True)
