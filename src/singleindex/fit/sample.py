"""The rows to fit and the rows to predict, read and checked before any fit starts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from singleindex.errors import InputError
from singleindex.estimation import checks
from singleindex.fit import suspects
from singleindex.fit.cells import Cells
from singleindex.fit.reading import read_table
from singleindex.fit.request import Request
from singleindex.fit.table import Names, Table, predictors
from singleindex.tabular.observations import Observations, check_shape, observe
from singleindex.tabular.predictors import Design
from singleindex.tabular.targets import to_weights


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


def read_sample(request: Request) -> Sample:
    table = read_table(request.data, request.target, request.encoding, request.decimal_mark)
    names = Names(table.names)
    target = names.one(request.target)
    weights = names.one(request.weights) if request.weights else None
    if weights == target:
        raise InputError(f"{target!r} is the target; give --weights another column")
    roles = {target: "the target"} | ({weights: "the weights"} if weights else {})
    chosen = predictors(names, roles, request.columns, request.exclude)
    categorical = names.several(request.categorical)
    check_shape(len(table.cells), len(chosen), request.sparsity, bool(weights))

    body, totals = suspects.without_totals(table)
    notes = [*table.notes, *totals]
    if not request.columns and "" in table.names:
        notes += suspects.unnamed_columns(table)
    cells = Cells(body, request.decimal_mark)
    columns = {n: cells.categories(n) if n in categorical else cells.predictor(n) for n in chosen}
    columns[target] = cells.target(target)
    if weights:
        columns[weights] = cells.numbers(weights, "weights must be plain numbers")
    everything = pd.DataFrame(columns)
    as_numbers = everything.select_dtypes(float)
    notes += [note for name, note in table.column_notes.items() if name in as_numbers]

    complete = _complete_rows(everything, weights, notes)
    frame, y = complete[chosen], complete[target]
    if y.nunique() == 1:
        raise InputError(f"the target {target!r} is constant; choose a target that varies")
    sample_weight = complete[weights] if weights else None
    data = observe(frame, y, sample_weight, request.sparsity, request.weight_type)
    data.check(request.sparsity)
    for name, count in Counter(data.design.names).items():
        if count > 1:
            raise InputError(f"{count} weights would be named {name!r}; rename a column")

    by_default = set() if request.columns else set(chosen)
    notes += suspects.doubts(as_numbers, by_default)
    notes += _codings(data, frame, {*categorical, *table.categorical})
    if data.weights is not None and not request.weight_type:
        notes.append(
            f"the weights are whole numbers, so they count as {data.weights.sum():,.0f} rows; "
            "if they are a survey's, add --weight-type sampling"
            if data.counts
            else "the weights are not whole numbers, so they are relative, as sampling weights are"
        )
    rows = Rows(table, _with_known_levels(everything[chosen].dropna(), data.design))
    return Sample(rows, target, frame, data, len(table.cells) - len(frame), notes)


def read_new_rows(path: Path, design: Design, request: Request) -> Rows:
    """Each column is read as the fit read it. The target need not be there."""
    table = read_table(path, design.columns[0], request.encoding, request.decimal_mark)
    names, cells, columns = Names(table.names), Cells(table, request.decimal_mark), {}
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
        counted = to_weights(complete[weights], len(complete), f"column {weights!r}") > 0
        if not counted.all():
            notes.append(f"dropped {np.sum(~counted)} of {total} rows with a weight of 0")
        return complete[counted]
    return complete


def _with_known_levels(frame: pd.DataFrame, design: Design) -> pd.DataFrame:
    """A level that occurs only in dropped rows has no weight."""
    for place, levels in design.levels.items():
        frame = frame[frame.iloc[:, place].isin(levels)]
    return frame


def _codings(data: Observations, frame: pd.DataFrame, declared: set[str]) -> Iterator[str]:
    for name, baseline in data.design.baselines.items():
        yield f"column {name!r} holds categories, and its baseline is {baseline!r}"
        yield from suspects.odd_levels(frame[name], name in declared)
    if classes := data.classes:
        yield f"{classes[0]!r} counts as 0, and {classes[1]!r} as 1"
