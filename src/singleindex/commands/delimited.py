"""Delimited text as cells. The header settles the delimiter and the quote, and the rest obeys."""

import csv
import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import mode

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from singleindex.commands.table import Table, header_position, names_column
from singleindex.errors import InputError

TOP_ROWS = 50


@dataclass(frozen=True)
class _Header:
    names: list[str]
    lines: int  # up to its end
    delimiter: str
    quote: str
    merit: tuple[int, ...]


def parse(text: str, name: str, path: Path) -> Table:
    """Every cell as text, under the header that has the column `name`. Lines end in \\n."""
    lines = [line[0] for line in itertools.islice(re.finditer(".*\n|.+", text), 10 * TOP_ROWS)]
    headers = [_header(lines, name, delimiter, '"') for delimiter in ",;\t|"]
    headers += [_header(lines, name, delimiter, "'") for delimiter in ",;\t|" if "'" in text]
    header = max(headers, key=lambda header: header.merit)
    body = text[sum(map(len, lines[: header.lines])) :] or "\n"
    cells = _cells(body, header, path)
    if header.quote in body:
        _check_quotes(cells, header, path)
    return Table(cells.rename_columns(header.names), header.delimiter == ";")


def _header(lines: list[str], name: str, delimiter: str, quote: str) -> _Header:
    """The header, were the file written so. It should have the name, and the rows its width."""
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    top: list[list[str]] = []
    ends = []
    try:
        for row in itertools.islice(filter(lambda row: "".join(row).strip(), reader), TOP_ROWS):
            top.append(row)
            ends.append(reader.line_num)
    except csv.Error:  # a cell past the module's size limit: the rows so far will do
        pass
    if not top:
        return _Header([""], len(lines), delimiter, quote, ())
    width = mode(len(row) for row in reversed(top))
    fitting = [row if len(row) == width else [] for row in top]
    fits = any(names_column(row, name) for row in fitting)
    named = any(len(row) > 1 and names_column(row, name) for row in top)
    place = header_position(top if named and not fits else fitting, name)
    merit = (named and width > 1, fits, quote == '"', width > 1, -place, width)
    return _Header([cell.strip() for cell in top[place]], ends[place], delimiter, quote, merit)


def _cells(body: str, header: _Header, path: Path) -> pa.Table:
    width, ragged = len(header.names), []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(header.delimiter, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(place) for place in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            pyarrow.csv.ReadOptions(column_names=names, block_size=2**24, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=header.delimiter,
                quote_char=header.quote,
                newlines_in_values=True,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path} cannot be read as CSV: {error}") from None
    (row,) = ragged
    first, _, more = row.text.partition("\n")
    line = header.lines + 1 + body.count("\n", 0, f"\n{body}\n".find(f"\n{first}\n"))
    way_out = "close its quote" if more else "correct it, or remove it if it is a note"
    raise InputError(
        f"line {line} of {path} has {row.actual_columns} cell(s), and the header has {width}: "
        f"{first[:40]!r}; {way_out}"
    )


def _check_quotes(cells: pa.Table, header: _Header, path: Path) -> None:
    """A stray quote, such as a ditto mark, runs on to the next and swallows the rows between.

    Its cell then holds the end of one row and the start of another, or whole rows.
    """
    width = len(header.names)
    for place, column in enumerate(cells.columns):
        for cell in column.filter(pc.match_substring(column, "\n")).to_pylist():
            first, *between, last = [line.count(header.delimiter) for line in cell.split("\n")]
            whole = [count >= width - 1 for count in between if count]
            if first >= width - 1 - place and all(whole) and (last >= place or whole):
                raise InputError(
                    f"a lone {header.quote} in column {header.names[place]!r} of {path} opens a "
                    f"quote that runs over several rows, from {cell[:30]!r}; "
                    "remove it, or write out the value if it is a ditto mark"
                )
