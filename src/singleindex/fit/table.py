"""A file's rows, before any cell is taken for a number, and its columns by a user's names."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from singleindex.errors import InputError, unknown

TOP_ROWS = 50  # among which the header is looked for


@dataclass(frozen=True)
class Table:
    cells: pa.Table
    semicolons: bool = False  # which spreadsheets write where the decimal mark is a comma
    notes: Sequence[str] = ()  # on how the file was read
    column_notes: Mapping[str, str] = field(default_factory=dict)  # for a fit that uses the column
    has_nulls: bool = False  # the format has its own missing values, so a level may be named NA

    @property
    def names(self) -> list[str]:
        """Of the columns that a fit may use. An index that pandas saved is not among them."""
        index = self.saved_index
        return [name for name in self.cells.column_names if name not in index]

    @property
    def saved_index(self) -> list[Any]:
        """As pandas describes it: a column's name, or a dict for a range that it did not store."""
        return self._from_pandas.get("index_columns", [])

    @cached_property
    def categorical(self) -> set[str]:
        """The columns that the file declares to be categories."""
        saved = self._from_pandas.get("columns", [])
        coded = {c.name for c in self.cells.schema if pa.types.is_dictionary(c.type)}
        return coded | {
            column["name"] for column in saved if column["pandas_type"] == "categorical"
        }

    @cached_property
    def periods_and_intervals(self) -> dict[str, str]:
        """pandas' name for each such column's type. It stores a period as a plain number."""
        kinds = {c["name"]: str(c["numpy_type"]) for c in self._from_pandas.get("columns", [])}
        return {n: kind for n, kind in kinds.items() if kind.startswith(("period", "interval"))}

    @property
    def _from_pandas(self) -> dict[str, Any]:
        return self.cells.schema.pandas_metadata or {}


def loosely(name: str) -> str:
    """What all ways to type a name share. A Mac may save é as an e and an accent."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def names_column(row: Sequence[str], name: str) -> bool:
    """The whole row is searched first, which is far faster than each of thousands of cells."""
    return loosely(name) in loosely("\n".join(row)) and loosely(name) in map(loosely, row)


def header_position(top: Sequence[Sequence[str]], name: str) -> int:
    """Among a file's first rows, the first that has this name and fills most of its cells.

    What is above it is a title. If no row has the name, it is the first of the fullest.

    >>> header_position([["Yield", "", ""], ["site", "rain", "yield"], ["A", "1", "2"]], "yield")
    1
    """
    filled = [sum(map(bool, map(str.strip, row))) for row in top]
    named = [place for place, row in enumerate(top) if names_column(row, name)]
    headers = [place for place in named if 2 * filled[place] > max(filled)]
    headers = headers or [place for place in named if filled[place] > 1]
    return headers[0] if headers else filled.index(max(filled))


class Names:
    """Finds a column whatever the letter case, and the spaces around its name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.named = [name for name in names if name]
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for name in self.named:
            self._spellings[loosely(name)].append(name)

    def one(self, typed: str) -> str:
        alike = self._spellings.get(loosely(typed), [])
        matches = [name for name in alike if name == typed] or alike
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {typed!r}; rename all but one")
        if not matches:
            shown = [name if name.isprintable() else repr(name) for name in self.named]
            raise unknown("column", typed, shown if len(shown) <= 30 else [*shown[:30], "…"])
        return matches[0]

    def several(self, words: Sequence[str]) -> list[str]:
        """A word that is no column's name is split at commas."""
        groups = [[w] if loosely(w) in self._spellings else w.split(",") for w in words]
        return list(dict.fromkeys(self.one(w) for group in groups for w in group if w.strip()))


def predictors(
    names: Names, roles: Mapping[str, str], columns: Sequence[str] | None, exclude: Sequence[str]
) -> list[str]:
    """The columns to use. `roles` has those with another job, such as {"y": "the target"}."""
    excluded = set(names.several(exclude))
    chosen = names.several(columns) if columns else [n for n in names.named if n not in roles]
    for name in roles.keys() & chosen:
        raise InputError(f"{name!r} is {roles[name]}; leave it out of --columns")
    chosen = [names.one(name) for name in chosen if name not in excluded]
    if not chosen:
        raise InputError(f"there is no column to use beside the target {next(iter(roles))!r}")
    return chosen
