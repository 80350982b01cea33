"""Total samples against computing time, for one problem, on any Axes."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from singleindex.analysis.names import sampler_words
from singleindex.analysis.ranking import PROBLEM, contests
from singleindex.analysis.series import Tables
from singleindex.analysis.slopes import TOTAL
from singleindex.errors import InputError
from singleindex.plots.parts import learners
from singleindex.plots.parts.style import FLOOR
from singleindex.plots.parts.words import LIMIT, TOTAL_LABEL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TIME_LABEL = "CPU seconds of one run"


def with_times(cells: pd.DataFrame, tables: Tables) -> pd.DataFrame:
    """Those at the d where the most learners meet, with their `seconds`."""
    rows = next(contests(cells), cells[cells["d"] == cells["d"].max()])
    times = tables["timings"].drop_duplicates("cell")[["cell", "seconds"]]
    return rows.merge(times, on="cell").dropna(subset="seconds")


def floor(axes: Axes, cells: pd.DataFrame) -> bool:
    """The limit, across the axes. False if there is none."""
    known = cells.loc[cells["limit_theory"] > 0, "limit_theory"].unique()
    for limit in known:
        axes.axhline(limit, label="_limit", **FLOOR)
        axes.update_datalim([(1, limit)], updatex=False)
    return len(known) > 0


def draw_tradeoff(axes: Axes, tables: Tables) -> None:
    """Reads `thresholds` and `timings`."""
    from matplotlib.lines import Line2D

    from singleindex.plots.parts import marks
    from singleindex.plots.parts.own_axes import bound_keys, finish, plain

    cells = tables["thresholds"].drop_duplicates("cell")
    if (count := len(cells.drop_duplicates(PROBLEM))) > 1:
        raise InputError(f"the trade-off is drawn for one link and signal, but there are {count}")
    rows = learners.labelled(with_times(cells, tables))
    if rows.empty:
        raise InputError("no cell has both a result and a time")
    looks, bounds = learners.looks(rows), dict[str, None]()
    for label, own in rows.groupby("learner", sort=False):
        simulated = "" if learners.on_whole_batches(own).all() else sampler_words(own.iloc[0])
        words = plain(f"{label}, timed with the {simulated}" if simulated else label)
        drawn = marks.measurements(
            axes, own["seconds"], own[list(TOTAL)], looks[label], False, words
        )
        bounds |= dict.fromkeys(drawn)
    axes.set(xscale="log", yscale="log", xlabel=TIME_LABEL, ylabel=TOTAL_LABEL)
    keys = bound_keys(bounds) | ({LIMIT: Line2D([], [], **FLOOR)} if floor(axes, rows) else {})
    finish(axes, f"{learners.title(rows)}, d = {rows['d'].iloc[0]}", keys)
