"""The tables of measurements, from the logs, which are read one at a time."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from singleindex.analysis import selection, summary
from singleindex.analysis.predictions import expected_slope, has_held, predicted_threshold
from singleindex.analysis.series import KEY, Series, all_series
from singleindex.analysis.slopes import threshold_slope
from singleindex.analysis.summary import Summary
from singleindex.analysis.tables import cell_table
from singleindex.experiments.cell import Cell
from singleindex.experiments.config import Entry
from singleindex.experiments.logs import read_runs

_FIRST = ["sweep", "link", "s", "d", "k", "prior", "oracle", "perturb"]
_SLOPE = ["slope", "slope_low", "slope_high"]
_FIRST_STEP = ["slope_first", "slope_first_low", "slope_first_high"]
_SLOPE_COLUMNS = [*KEY, *_SLOPE, "slope_theory", "fit_min", "fit_max", "points", *_FIRST_STEP]


def aggregate(entries: Sequence[Entry], logs: Mapping[Cell, Path]) -> dict[str, pd.DataFrame]:
    """The tables, by name."""
    settings = cell_table(entries)
    cells = {entry.cell.name: entry.cell for entry in entries}
    example = selection.trajectories(settings)
    summaries, curves, fixed, trajectories = {}, [], [], []
    for name, cell in cells.items():
        runs = read_runs(logs[cell], cell)
        summaries[name] = summary.summarize(cell, runs)
        curves += summary.curve_rows(cell, runs)
        fixed += summary.fixed_size_rows(cell, runs)
        if name in example:
            trajectories = summary.trajectory_rows(cell, runs, summaries[name].last.value)

    theory = {name: predicted_threshold(cell) for name, cell in cells.items() if has_held(cell)}
    measured = pd.DataFrame([summaries[name].columns for name in settings["cell"]])
    measured["n_theory"] = settings["cell"].map(theory).astype(float)
    slopes = [_slope_row(one, cells[one["cell"]], summaries) for one in all_series(settings)]
    return {
        "thresholds": pd.concat(
            [settings[_FIRST], measured, settings.drop(columns=_FIRST)], axis=1
        ),
        "slopes": pd.DataFrame(slopes, columns=_SLOPE_COLUMNS),
        "curves": pd.DataFrame(curves, columns=summary.CURVE_COLUMNS),
        "fixed_n": pd.DataFrame(fixed, columns=summary.FIXED_COLUMNS),
        "trajectories": pd.DataFrame(trajectories, columns=summary.TRAJECTORY_COLUMNS),
    }


def _slope_row(series: Series, cell: Cell, summaries: Mapping[str, Summary]) -> dict[str, Any]:
    sizes = series.cells[series.axis].tolist()
    points = [summaries[name] for name in series.cells["cell"]]
    fitted = [size for size, one in zip(sizes, points, strict=True) if one.last.status == "ok"]
    return {
        **series.key,
        **dict(zip(_SLOPE, threshold_slope(sizes, [one.last for one in points]), strict=True)),
        **dict(
            zip(_FIRST_STEP, threshold_slope(sizes, [one.first for one in points]), strict=True)
        ),
        "slope_theory": expected_slope(cell, series.axis),
        "fit_min": min(fitted, default=None),
        "fit_max": max(fitted, default=None),
        "points": len(fitted),
    }
