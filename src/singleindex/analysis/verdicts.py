"""The rules that turn a number and its interval into a verdict [ours]. See docs/results.md.

Each condition asks something of a whole interval, and no two verdicts' conditions can both hold.
So a wider interval can only move a verdict to "not reached". No prediction of ours plays a part.

A counted batch is a model of a batch. So a counted series counts only if it is anchored: for its
link and learner, n* is within 1.25 times of real samples' at the two largest sizes that have both.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from singleindex.analysis.names import (
    REAL,
    basis,
    learner_key,
    learner_label,
    problem_words,
)
from singleindex.analysis.series import Series, Tables
from singleindex.analysis.slopes import BATCH, FIRST_STEP, UNKNOWN, Interval, ratio
from singleindex.simulation.runs import COUNTED

AGREES, NOT_CONTRADICTED, DISAGREES = "agrees", "not contradicted", "disagrees"
NOT_REACHED, NOT_ANCHORED = "not reached at this size", "not anchored"
VERDICTS = (AGREES, NOT_CONTRADICTED, NOT_REACHED, NOT_ANCHORED, DISAGREES)
"""From the best to the worst."""

RATE, LOWER_BOUND, AT_MOST, AT_LEAST = "rate", "lower bound", "at most", "at least"

SLOPE_TOLERANCE = 0.15
WITHIN, DECIDING, SMALLEST_K = 1.25, 2, 8

ANCHOR_COLUMNS = [
    *("problem", "learner", "d", "k", "sampler", "n_real", "n_real_low", "n_real_high"),
    *("n_counted", "n_counted_low", "n_counted_high", "ratio", "low", "high"),
    *("decides", "holds", "cell", "counted_cell", "key"),
]


@dataclass(frozen=True)
class Evidence:
    estimate: Interval
    """Where a cell gave only a bound, there is no value, and one end is infinite."""
    sizes: tuple[int, ...] = ()
    below: float = math.nan
    """The same slope on the range of sizes below."""
    overall: Interval = UNKNOWN
    """The same slope on all sizes."""
    lack: str = ""
    """Why it can support no verdict, if so."""


def judge(rule: str, predicted: float, evidence: Evidence) -> tuple[str, str]:
    """The verdict and, if it is "not reached", the reason."""
    if evidence.lack:
        return NOT_REACHED, evidence.lack
    value, low, high = evidence.estimate
    margin = SLOPE_TOLERANCE if rule in (RATE, LOWER_BOUND) else 0
    floor = -math.inf if rule == AT_MOST else predicted - margin
    ceiling = predicted + margin if rule in (RATE, AT_MOST) else math.inf
    inside = (rule == AT_MOST or low >= floor) and (math.isinf(ceiling) or high <= ceiling)
    if inside and rule == LOWER_BOUND:  # which no measurement can prove
        return NOT_CONTRADICTED, ""
    if margin and math.isnan(value - evidence.below):
        return NOT_REACHED, "a cell has no n*"
    if margin and abs(value - evidence.below) >= SLOPE_TOLERANCE:
        return NOT_REACHED, f"the slope still moves: it is {evidence.below:.2f} on the range below"
    if inside:
        return AGREES, ""
    if high < floor or low > ceiling:
        return DISAGREES, ""
    return NOT_REACHED, "the interval is too wide to tell"


def excess(rule: str, predicted: float, measured: float) -> float:
    """How far a value lies on the wrong side. It orders the claims that share a verdict."""
    over = measured - predicted
    return {AT_MOST: over, AT_LEAST: -over, LOWER_BOUND: -over}.get(rule, abs(over))


def _by_place(cells: pd.DataFrame) -> dict[tuple[str, int, int], pd.Series]:
    """Sort the cells by learner, k and d. Of two at one place, the one with more runs is kept."""
    rows = (row for _, row in cells.sort_values("runs", kind="stable").iterrows())
    places = {(learner_key(row), row["k"] if row["prior"] else 0, row["d"]): row for row in rows}
    return dict(sorted(places.items()))


def anchors(tables: Tables) -> pd.DataFrame:
    """Make `anchors.csv`: counted batches against real samples, wherever both were trained."""
    cells = tables["thresholds"].query("search")
    bases = pd.Series([basis(cell) for _, cell in cells.iterrows()], cells.index, object)
    real, rows = _by_place(cells[bases == REAL]), []
    for place, counted in _by_place(cells[bases == COUNTED]).items():
        if (twin := real.get(place)) is not None:
            n = list(FIRST_STEP if counted["prior"] else BATCH)
            named = (
                problem_words(twin),
                learner_label(twin, simulation=False),
                *twin[["d", "k", "sampler"]],
            )
            numbers = (*twin[n], *counted[n], *ratio(counted, twin, n))
            rows.append((*named, *numbers, False, False, twin["cell"], counted["cell"], place[0]))
    table = pd.DataFrame(rows, columns=ANCHOR_COLUMNS)
    allowed = table[table["k"].astype("Int64").fillna(SMALLEST_K) >= SMALLEST_K]
    return table.assign(
        decides=table.index.isin(allowed.groupby("key").tail(DECIDING).index),
        holds=np.abs(np.log(table["ratio"].astype(float))) <= math.log(WITHIN),
    )


def objection(series: Series, table: pd.DataFrame) -> str:
    """Say why the table of anchors keeps a series from counting, or nothing if it counts."""
    if basis(series) == REAL:
        return ""
    own = table[table["decides"] & (table["key"] == learner_key(series))]
    if len(own) < DECIDING or basis(series) != COUNTED:
        return f"it needs real samples at {DECIDING} sizes"
    ratios = " and ".join(f"{value:.2f}" for value in own["ratio"]).replace("nan", "unknown")
    return "" if own["holds"].all() else f"counted n* over real n* is {ratios}"
