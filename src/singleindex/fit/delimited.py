"""Delimited text as cells. The header settles the delimiter and the quote, and the rest obeys."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

import numpy as np
import pyarrow as pa

from singleindex.errors import InputError
from singleindex.fit.table import TOP_ROWS, Table, header_position, names_column

_BATCH = 2**22  # cells that are held as Python's strings at one time


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quote: str
    escape: str | None

    def rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Those that are not empty, each with the line on which it ends."""
        reader = csv.reader(
            (line[0] for line in re.finditer(".+\n?|\n", text)),
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )
        return ((reader.line_num, row) for row in reader if any(map(str.strip, row)))


@dataclass(frozen=True)
class _Header:
    dialect: _Dialect
    names: list[str]
    place: int  # among the rows
    merit: tuple[int, ...]


def parse(text: str, name: str, path: Path) -> Table:
    """Every cell as text, under the header that has the column `name`. Lines end in \\n."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    # R's write.table puts a backslash before a quote inside a cell.
    escape = "\\" if re.search(r'\\"\w', text) else None
    quotes = "\"'" if "'" in text else '"'
    dialects = [_Dialect(delimiter, quote, escape) for quote in quotes for delimiter in ",;\t|"]
    header = max((_header(text, name, dialect) for dialect in dialects), key=lambda h: h.merit)
    if len(header.names) == 1 and not names_column(header.names, name):
        _refuse_spaces(header.names[0], name, path)
    width, rows, batches = len(header.names), _body(text, header, path), []
    while batch := list(itertools.chain.from_iterable(itertools.islice(rows, _BATCH // width + 1))):
        order = np.arange(len(batch)).reshape(-1, width).T
        batches.append((pa.array(batch, pa.string()).take(order.ravel()), order.shape[1]))
    columns = [
        pa.chunked_array([cells.slice(place * size, size) for cells, size in batches], pa.string())
        for place in range(width)
    ]
    return Table(pa.table(columns, names=header.names), header.dialect.delimiter == ";")


def _refuse_spaces(line: str, name: str, path: Path) -> None:
    if names_column([word.strip("\"'") for word in line.split()], name):
        raise InputError(
            f"{path} has spaces between its columns; save it with commas, semicolons or tabs"
        )


def _header(text: str, name: str, dialect: _Dialect) -> _Header:
    """The header, were the file written so. It should have the name, and the rows its width."""
    top = [row for _, row in itertools.islice(dialect.rows(text), TOP_ROWS)] or [[""]]
    width = mode(len(row) for row in reversed(top))
    named = [len(row) for row in top if names_column(row, name)]
    splits, fits = max(named, default=0) > 1, width in named
    candidates = [row if len(row) == width or (splits and not fits) else [] for row in top]
    place = header_position(candidates, name)
    merit = (splits and width > 1, fits, dialect.quote == '"', width > 1, -place, width)
    return _Header(dialect, [cell.strip() for cell in top[place]], place, merit)


def _body(text: str, header: _Header, path: Path) -> Iterator[list[str]]:
    width, rows = len(header.names), header.dialect.rows(text)
    previous = top = next(itertools.islice(rows, header.place, None), (0, []))[0]
    for end, row in rows:
        if end > previous + 1 or len(row) != width:
            line = end - "".join(row).removesuffix("\n").count("\n")
            where = f"line {line} of {path}"
            if any(_swallows_rows(cell, place, header) for place, cell in enumerate(row)):
                raise InputError(
                    f"{where} has a lone {header.dialect.quote}, which opens a quote that runs "
                    "over the next rows; remove it, or write out the value if it is a ditto mark"
                )
            if len(row) < width or any(map(str.strip, row[width:])):
                shown = header.dialect.delimiter.join(row)[:40]
                way_out = "check its quotes" if line < end else "correct it, or remove it"
                if previous == top and len(row) == width + 1:
                    way_out = f"if rows start with a row name, name that column; else {way_out}"
                raise InputError(
                    f"{where} has {len(row)} cell(s), and the header has {width}: {shown!r}; "
                    + way_out
                )
        previous = end
        yield row[:width]


def _swallows_rows(cell: str, place: int, header: _Header) -> bool:
    """A stray quote, such as a ditto mark, runs on to the next one.

    Its cell then holds the end of one row and the start of another. Prose on several lines may
    have as many delimiters, but neither starts with one nor has a bare number between two.
    """
    if "\n" not in cell:
        return False
    lines = [line.split(header.dialect.delimiter) for line in cell.split("\n")]
    ends_a_row = len(lines[0]) >= len(header.names) - place
    starts_a_row = max(map(len, lines[1:])) > place
    has_number = any(re.fullmatch(r"\s*[+-]?[\d.,]+\s*", part) for line in lines for part in line)
    return ends_a_row and starts_a_row and (has_number or not lines[0][0].strip())
