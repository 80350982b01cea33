"""`snr.csv`: the one-sample SNR on wedges, exact and by Monte Carlo."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from singleindex.experiments.defaults import Entry, make_cell
from singleindex.experiments.predictions import transforms
from singleindex.methods import network
from singleindex.model.draws import generator
from singleindex.simulation.snr import measure_snr
from singleindex.theory.moments import moments, snr

COLUMNS = ["s", "perturb", "d", "snr_theory", "snr", "snr_low", "snr_high", "samples"]

_DIMENSIONS = [2**power for power in range(3, 13)]
_FAR = [2**28, 2**32]  # the exact slope at d = 10⁹ is read between these
_RELATIVE_ERROR = 0.05  # of ⟨E g, θ*⟩, which sets how many samples a point gets
_MAX_SAMPLES = 3 * 10**7  # points that would need more are left out


def snr_table(entries: Sequence[Entry]) -> pd.DataFrame:
    """For each wedge on which the entries run the default method, perturbed or not."""
    wedges = {
        (entry.cell.task.s, entry.cell.learner.perturb)
        for entry in entries
        if entry.cell.task.link == "wedge"
        and entry.cell.predictable
        and not (entry.changed - {"sampler", "neurons"} or entry.cell.task.k)
    }
    rows = [row for wedge in sorted(wedges) for row in _rows(*wedge, entries[0].cell.seed)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _rows(s: int, perturb: bool, seed: int) -> Iterator[dict[str, Any]]:
    for d in _DIMENSIONS + _FAR:
        cell, _ = make_cell({"s": s, "d": d, "perturb": perturb}, network.METHOD, seed)
        (transform,), gamma = transforms(cell), cell.learner.gamma
        row = {"s": s, "perturb": perturb, "d": d, "snr_theory": snr(transform, d, gamma)}
        at = moments(transform, d, gamma, np.array([d**-0.5]))
        samples = max(10**5, math.ceil((at.e_e / (_RELATIVE_ERROR * at.mean) ** 2).item()))
        if samples <= _MAX_SAMPLES and d not in _FAR:
            row |= measure_snr(cell.task, cell.learner, samples, generator(cell.stream("snr")))
        yield row
