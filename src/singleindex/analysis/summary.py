"""What the tables keep of one cell's log."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from singleindex.experiments.cell import Cell
from singleindex.experiments.runs import Runs
from singleindex.experiments.search import alignment_sizes, counted_neurons, success_curve
from singleindex.experiments.threshold import Threshold, estimate
from singleindex.methods.online_sgd import STEP_CONSTANTS
from singleindex.methods.parts.oracles import PILOT_LABELS
from singleindex.model.draws import generator

Rows = list[dict[str, Any]]

CURVE_COLUMNS = ["cell", "n", "runs", "success", "mean_alignment", "support_found", "step_constant"]
FIXED_COLUMNS = ["cell", "n", "run", "share", "error", "steps_needed"]
TRAJECTORY_COLUMNS = ["cell", "n", "step", "q10", "q25", "median", "q75", "q90"]


@dataclass(frozen=True)
class Summary:
    last: Threshold
    first: Threshold  # after one step; only sparse cells have it
    columns: dict[str, Any]  # of thresholds.csv


def summarize(cell: Cell, runs: Runs) -> Summary:
    def after(step: int) -> Threshold:
        rng = generator(cell.stream("resample", step))
        return estimate(success_curve(cell, runs, step), cell.success_fraction, cell.runs, rng)

    last, first = after(-1), after(1) if cell.k else Threshold("")
    pilot = PILOT_LABELS if cell.oracle == "agnostic" else 0
    sparsities = [run.effective_sparsity or math.nan for run in runs.values()]
    columns = {
        "n_star": last.value,
        "n_low": last.low,
        "n_high": last.high,
        "status": last.status,
        "total_samples": last.value * cell.steps + pilot,
        "total_low": last.low * cell.steps + pilot,
        "total_high": last.high * cell.steps + pilot,
        "n_first": first.value,
        "n_first_low": first.low,
        "n_first_high": first.high,
        "effective_sparsity": float(np.median(sparsities)),
        "search_samples": sum(n * cell.steps + pilot for n, _ in runs),
    }
    return Summary(last, first, columns)


def curve_rows(cell: Cell, runs: Runs) -> Rows:
    """The final state at each batch size that was tried."""
    rows = []
    for n, sizes in alignment_sizes(runs).items():
        neurons = counted_neurons(cell, sizes)
        constant = STEP_CONSTANTS[neurons].item() if cell.oracle == "online_sgd" else math.nan
        supports = [runs[n, run].support_found for run in range(len(sizes))]
        found = np.mean([math.nan if one is None else one[-1] for one in supports])
        success = np.mean(sizes[:, neurons] >= cell.success_level)
        values = (cell.name, n, len(sizes), success, sizes[:, neurons].mean(), found, constant)
        rows.append(dict(zip(CURVE_COLUMNS, values, strict=True)))
    return rows


def fixed_size_rows(cell: Cell, runs: Runs) -> Rows:
    """For each run at the cell's largest listed n: the neurons that succeed, how well, how soon."""
    rows = []
    for run in range(cell.runs if cell.n and not cell.is_baseline else 0):
        size = np.abs(runs[cell.n[-1], run].alignment).astype(float)
        winners = size[:, size[-1] >= cell.success_level]
        error = steps = math.nan
        if winners.size:
            error = 1 - winners[-1].mean()
            steps = (winners >= cell.success_level).argmax(axis=0).mean()
        values = (cell.name, cell.n[-1], run, winners.shape[1] / cell.neurons, error, steps)
        rows.append(dict(zip(FIXED_COLUMNS, values, strict=True)))
    return rows


def trajectory_rows(cell: Cell, runs: Runs, n_star: float) -> Rows:
    """Quantiles of |alignment| at each step, at the sizes tried nearest to n*/4, n* and 4n*."""
    curve = success_curve(cell, runs)
    sizes = [n for n in curve if len(curve[n]) == cell.runs] or list(curve)
    centre = max(sizes) if math.isnan(n_star) else n_star
    chosen = {min(sizes, key=lambda n: abs(math.log(n / centre / f))) for f in (0.25, 1, 4)}
    rows = []
    for n in sorted(chosen):
        size = np.abs(np.hstack([runs[n, run].alignment for run in range(len(curve[n]))]))
        for step, quantiles in enumerate(np.quantile(size, [0.1, 0.25, 0.5, 0.75, 0.9], axis=1).T):
            rows.append(
                dict(zip(TRAJECTORY_COLUMNS, (cell.name, n, step, *quantiles), strict=True))
            )
    return rows
