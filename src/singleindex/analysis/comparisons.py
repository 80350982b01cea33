"""Ratios: what each ingredient saves, who wins, and how near the sparse theory comes."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from singleindex.analysis.candidates import is_standard
from singleindex.analysis.names import (
    PAPER,
    TOLD,
    is_built_in,
    link_words,
    method_words,
    success_words,
)
from singleindex.analysis.series import Series, Tables, all_series
from singleindex.analysis.slopes import ratio

COLUMNS = ["comparison", "ratio", "low", "high", "d", "basis"]

_BLIND = {**PAPER, "oracle": "agnostic"}
_SMOOTHING = {**PAPER, "oracle": "square_loss"}
_PAIRS: list[tuple[dict[str, object], dict[str, object]]] = [
    ({**PAPER, "perturb": False}, PAPER),
    (_BLIND, PAPER),
    ({**PAPER, "oracle": "random_loss"}, _BLIND),
    (_SMOOTHING, PAPER),
    (_SMOOTHING, _BLIND),
    (PAPER, {"method": "partial_trace"}),
]


def comparisons(tables: Tables) -> pd.DataFrame:
    usual = [series for series in all_series(tables) if is_standard(series)]
    dense = [series for series in usual if series.axis == "d" and not series.sparse]
    rows = [
        row
        for over, under in _PAIRS
        for top in dense
        if top.matches(**over)
        for bottom in dense
        if bottom.matches(**under) and link_words(top) == link_words(bottom)
        for row in _pair(top, bottom)
    ]
    for series in usual:
        if series.axis == "replicas" and series.sparse:
            rows += _weighting(series)
    rows += _over_theory(tables["thresholds"].drop_duplicates("cell"))
    return pd.DataFrame(rows, columns=COLUMNS)


def _pair(top: Series, bottom: Series) -> Iterator[tuple[Any, ...]]:
    """At the largest d that both measured."""
    over, under = (series.measured.set_index("d") for series in (top, bottom))
    if shared := set(over.index) & set(under.index):
        d = max(shared)
        text = f"{link_words(top)}, d = {d}: {_named(top)} / {_named(bottom)}"
        yield text, *ratio(over.loc[d], under.loc[d]), d, "measured"


def _named(series: Series) -> str:
    about = filter(None, [TOLD[series["told"]], success_words(series)])
    return f"{method_words(series)} ({', '.join(about)})"


def _over_theory(cells: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """For the cells along a rule for d that were trained for their first step alone."""
    first = cells[cells["steps"].eq(1) & cells["d_rule"].ne("")]
    for _, cell in first.dropna(subset=["n_star", "n_theory"]).iterrows():
        if is_built_in(cell):
            where = f"{cell['prior']} prior, k = {cell['k']}, d = {cell['d']}, η = {cell['eta']:g}"
            ends = (cell[name] / cell["n_theory"] for name in ("n_star", "n_low", "n_high"))
            yield (
                f"{link_words(cell)}, {where}: first step",
                *ends,
                cell["d"],
                "measured / predicted",
            )


def _weighting(series: Series) -> Iterator[tuple[Any, ...]]:
    cells = series.measured
    if len(cells) > 1 and pd.isna(cells["replicas"].iloc[-1]):  # no L sorts last
        closed, literal = cells.iloc[-1], cells.iloc[-2]
        where = f"{link_words(series)}, k = {series['k']}, d = {series['d']}"
        text = f"{where}: weighted closed form / {literal['replicas']} unweighted replicas"
        yield text, *ratio(closed, literal), series["d"], "measured"
