"""Parquet logs: one row for each (n, run, step, neuron). See docs/formats.md."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.experiments.files import replacing
from singleindex.experiments.runs import Run, Runs
from singleindex.model.arrays import Array

FORMAT_VERSION = 1
_KEY = b"singleindex"


def to_table(cell: Cell, runs: Runs) -> pa.Table:
    """The rows in order, with the cell's settings and the format version as metadata."""
    keys = sorted(runs)
    step, neuron = np.indices((cell.steps + 1, cell.neurons), dtype=np.int32).reshape(2, -1)
    columns: dict[str, Array] = {
        "n": np.repeat(np.array([n for n, _ in keys], dtype=np.int64), len(step)),
        "run": np.repeat(np.array([run for _, run in keys], dtype=np.int32), len(step)),
        "step": np.tile(step, len(keys)),
        "neuron": np.tile(neuron, len(keys)),
    }
    for name in ["alignment", "support_found", "effective_sparsity"][: 3 if cell.k else 1]:
        column = np.empty((len(keys), len(step)), dtype=np.float32)
        for row, key in zip(column, keys, strict=True):
            row[:] = np.ravel(getattr(runs[key], name))
        columns[name] = column.ravel()
    # `pa.array` would import pandas, which takes longer than a small cell's training.
    arrays = {
        name: pa.Array.from_buffers(pa.from_numpy_dtype(v.dtype), len(v), [None, pa.py_buffer(v)])
        for name, v in columns.items()
    }
    header = json.dumps({"format_version": FORMAT_VERSION, "settings": cell.settings})
    return pa.Table.from_arrays(list(arrays.values()), list(arrays), metadata={_KEY: header})


def write_log(path: Path, cell: Cell, runs: Runs) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        pq.write_table(to_table(cell, runs), file, compression="zstd", write_page_checksum=True)


def open_log(path: Path) -> pa.Table:
    """A log's rows, after checking that it is whole and that we know its format."""
    if not path.is_file():
        raise InputError(f"there is no log at {path}")
    try:
        with path.open("rb") as file:
            table = pq.ParquetFile(file, page_checksum_verification=True).read(use_threads=False)
        version = header(table)["format_version"]
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
        raise InputError(
            f"{path} is truncated, damaged or not a singleindex log. "
            "Delete it and run the same command again to retrain its cell."
        ) from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has log format {version}; upgrade singleindex to read it")
    return table


def header(table: pa.Table) -> dict[str, Any]:
    """`format_version` and `settings`."""
    return json.loads(table.schema.metadata[_KEY])


def read_runs(path: Path, cell: Cell) -> Runs:
    """The runs in this cell's log."""
    table = open_log(path)
    shape = (cell.steps + 1, cell.neurons)
    if Cell.from_settings(header(table)["settings"]) != cell or len(table) % np.prod(shape):
        raise InputError(
            f"{path} is not the whole log of its cell. Delete it and run the same command again."
        )
    column = {name: table[name].to_numpy().reshape(-1, *shape) for name in table.column_names}
    runs = Runs()
    for i, alignment in enumerate(column["alignment"]):
        run = Run(alignment)
        if cell.k:
            run = Run(alignment, column["support_found"][i], column["effective_sparsity"][i, 0, 0])
        runs[int(column["n"][i, 0, 0]), int(column["run"][i, 0, 0])] = run
    return runs
