"""The rows to fit and the rows to predict, read and checked before any fit starts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from singleindex.errors import InputError, unknown
from singleindex.estimation import checks
from singleindex.fit import writing
from singleindex.fit.cells import Cells
from singleindex.fit.reading import Table, loosely, read_table
from singleindex.model.arrays import Array
from singleindex.tabular.predictors import Design, Observations, observe, to_weights

_TOTAL = re.compile(r"\s*((grand |sub)?totals?|sum|summe|gesamt|average|mean):?\s*", re.IGNORECASE)
_IDENTIFIER = re.compile(r"(.*[\W_])?id|row[\W_]?(names?|number)?|index|unnamed: 0", re.IGNORECASE)
_MANY_LEVELS = 10


@dataclass(frozen=True)
class Request:
    """The flags of the command. It refuses bad ones before a file is opened."""

    data: Path
    target: str
    max_degree: int = checks.DEFAULT_DEGREE
    seed: int = 0
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    weights: str | None = None
    weight_type: checks.WeightType = None
    sparsity: checks.Sparsity = None
    encoding: str = "utf-8"
    decimal: str | None = None
    as_json: bool = False
    plot: Path | None = None
    predict: Path | None = None
    out: Path | None = None

    def __post_init__(self) -> None:
        checks.check_settings(self.max_degree, self.sparsity, self.weight_type)
        if self.weight_type and not self.weights:
            raise InputError("--weight-type needs --weights, which names their column")
        if self.seed not in range(2**32):
            raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}")
        writing.check_path("--plot", self.plot, writing.PLOT_FORMATS, [self.data, self.predict])
        writing.check_path("--out", self.out, writing.TABLE_FORMATS, [self.data, self.predict])

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal and {"point": ".", "comma": ","}[self.decimal]


@dataclass(frozen=True)
class Rows:
    """A file's rows, and the predictors of those that can be predicted, indexed by position."""

    table: Table
    usable: pd.DataFrame


@dataclass(frozen=True)
class Sample:
    rows: Rows
    target: str
    frame: pd.DataFrame  # the predictors of the rows to fit
    data: Observations
    dropped: int
    notes: list[str]


class _Names:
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


def read_sample(request: Request) -> Sample:
    table = read_table(request.data, request.target, request.encoding, request.decimal_mark)
    names = _Names(table.names)
    target = names.one(request.target)
    weights = names.one(request.weights) if request.weights else None
    if weights == target:
        raise InputError(f"{target!r} is the target; give --weights another column")
    chosen = _predictors(names, target, weights, request)
    categorical = names.several(request.categorical)
    if not len(table.cells):
        raise InputError(f"too few rows: {request.data} has none under its header")

    notes = list(table.notes)
    body = _without_totals(table, notes)
    if not request.columns and _has_unnamed_column(table.cells):
        notes.append("left out a column that has no name")
    cells = Cells(body, request.decimal_mark)
    columns = {n: cells.categories(n) if n in categorical else cells.predictor(n) for n in chosen}
    columns[target] = cells.target(target)
    if weights:
        columns[weights] = cells.numbers(weights, "weights must be plain numbers")
    everything = pd.DataFrame(columns)
    as_numbers = everything.select_dtypes(float)
    notes += [note for name, note in table.column_notes.items() if name in as_numbers]

    complete = _complete_rows(everything, weights, notes)
    frame, counts = complete[chosen], request.weight_type == "frequency"
    data = observe(frame, complete[target], complete.get(weights), request.sparsity, counts)
    checks.check_variation(data.matrix, data.y, f"the target {target!r}")
    for name, count in Counter(data.design.names).items():
        if count > 1:
            raise InputError(f"{count} weights would be named {name!r}; rename a column")

    notes += _non_data(as_numbers, set() if request.columns else set(chosen))
    for name, baseline in data.design.baselines.items():
        notes.append(f"column {name!r} holds categories, and its baseline is {baseline!r}")
        notes += _odd_levels(frame[name], name in categorical or table.declares_categories(name))
    if data.classes:
        notes.append(f"{data.classes[0]!r} counts as 0, and {data.classes[1]!r} as 1")
    if weights and not request.weight_type:
        notes.append(
            "the weights are relative, so each row is one observation; "
            "if they count rows, add --weight-type frequency"
        )
    usable = everything[chosen].dropna()
    for place, levels in data.design.levels.items():  # a level of dropped rows alone has no weight
        usable = usable[usable.iloc[:, place].isin(levels)]
    return Sample(Rows(table, usable), target, frame, data, len(table.cells) - len(frame), notes)


def _predictors(names: _Names, target: str, weights: str | None, request: Request) -> list[str]:
    """The names of the columns to use."""
    roles = {target: "the target", weights: "the weights"}
    excluded = set(names.several(request.exclude))
    chosen = names.several(request.columns) or [n for n in names.named if n not in roles]
    for name in roles.keys() & chosen:
        raise InputError(f"{name!r} is {roles[name]}; leave it out of --columns")
    chosen = [names.one(name) for name in chosen if name not in excluded]
    if not chosen:
        raise InputError(f"there is no column to use beside the target {target!r}")
    return chosen


def read_new_rows(path: Path, design: Design, request: Request) -> Rows:
    """Each column is read as the fit read it. The target need not be there."""
    table = read_table(path, design.columns[0], request.encoding, request.decimal_mark)
    names, cells, columns = _Names(table.names), Cells(table, request.decimal_mark), {}
    try:
        for place, name in enumerate(design.columns):
            if place in design.levels:
                columns[name] = cells.categories(names.one(name), design.levels[place])
            else:
                columns[name] = cells.numbers(names.one(name), "the fit had numbers there")
        usable = pd.DataFrame(columns).dropna()
        if usable.empty:
            raise InputError("no row has a value in every column that the fit uses")
        design.encode(usable)
    except InputError as error:
        raise InputError(f"in {path}, {error}") from None
    return Rows(table, usable)


def _complete_rows(everything: pd.DataFrame, weights: str | None, notes: list[str]) -> pd.DataFrame:
    complete, total = everything.dropna(), len(everything)
    if dropped := total - len(complete):
        for name in everything.columns[everything.isna().all()]:
            raise InputError(f"column {name!r} has no values; fill it in, or leave it out")
        where = f"missing or infinite values (most in column {everything.isna().sum().idxmax()!r})"
        if len(complete) < checks.MIN_ROWS:
            raise InputError(
                f"too few rows: {dropped} of {total} have {where}; "
                "fill them in, or choose other --columns"
            )
        notes.append(f"dropped {dropped} of {total} rows with {where}")
    if weights:
        to_weights(complete[weights], len(complete), f"column {weights!r}")
        if unweighted := np.sum(complete[weights] == 0):
            notes.append(f"dropped {unweighted} of {total} rows with a weight of 0")
        return complete[complete[weights] > 0]
    return complete


def _without_totals(table: Table, notes: list[str]) -> Table:
    """Leave out the last rows if they are labelled as totals, with a note on each."""
    while label := _total_label(table.cells):
        last = len(table.cells)
        notes.append(f"left out data row {last}, which {label!r} marks as a summary of the others")
        table = replace(table, cells=table.cells.slice(0, last - 1))
    return table


def _total_label(cells: pa.Table) -> str | None:
    """Find a word such as "Total" in the last row. If other rows have it too, it is a level."""
    for column in cells.columns if len(cells) else []:
        cell = column[-1].as_py() if column.type in (pa.string(), pa.large_string()) else None
        if cell and _TOTAL.fullmatch(cell) and pc.sum(pc.equal(column, cell)).as_py() == 1:
            return cell.strip()
    return None


def _has_unnamed_column(cells: pa.Table) -> bool:
    """An empty one does not count, as a spreadsheet saves such columns beyond its last."""
    unnamed = cells.select(cells.schema.get_all_field_indices("")).columns
    return any(cell not in ("", None) for column in unnamed for cell in column.to_pylist())


def _odd_levels(column: pd.Series, declared: bool) -> Iterator[str]:
    """Note what may be slips. Levels are never merged, as genotypes Aa and AA must not be."""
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


def _non_data(numbers: pd.DataFrame, by_default: set[str]) -> Iterator[str]:
    """Note a row of totals, and row numbers in a column that was not asked for by name."""
    table = numbers.to_numpy(float)
    sums = np.nansum(table[:-1], axis=0)
    is_sum = np.isclose(table[-1], sums, rtol=1e-3, atol=0) & (np.abs(sums) > 1)
    if 2 * is_sum.sum() > np.isfinite(table[-1]).sum():
        yield f"data row {len(table)} is the sum of the others; if it is a total, remove it"
    for name, column in zip(numbers.columns, table.T, strict=True):
        values = column[np.isfinite(column)]
        if name in by_default and _counts_rows(values, bool(_IDENTIFIER.fullmatch(name))):
            yield f"column {name!r} only numbers the rows; if it is no predictor, use --exclude"


def _counts_rows(values: Array, named_so: bool = False) -> bool:
    """Whether these are distinct whole numbers that rise with few gaps, or a shuffled run.

    Under a name such as `id`, they may have any gaps.

    >>> [_counts_rows(np.array(row)) for row in ([1, 2, 4, 5], [3, 1, 4, 2], [1, 4, 2, 5])]
    [True, True, False]
    """
    if len(values) < 2 or (values != values.round()).any() or len(np.unique(values)) < len(values):
        return False
    rises = (np.diff(values) > 0).all()
    return named_so or bool(np.ptp(values) < (2 if rises else 1) * len(values))
