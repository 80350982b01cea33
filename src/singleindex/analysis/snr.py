"""The one-sample SNR ⟨E g, θ*⟩²/E‖g‖² at alignment d^{−1/2}: exact, and by Monte Carlo."""

import math
from typing import Any

import numpy as np

from singleindex.analysis.predictions import transform_of
from singleindex.experiments.cell import Cell
from singleindex.experiments.defaults import make_cell
from singleindex.experiments.runs import make_oracle, make_perturbation
from singleindex.methods.parts.gradients import chunks
from singleindex.methods.parts.perturbation import ClosedForm, Unperturbed
from singleindex.model.draws import centred_chi_square, generator, normals
from singleindex.theory.moments import moments, snr

SNR_COLUMNS = ["s", "perturb", "d", "snr_theory", "snr", "snr_low", "snr_high", "samples"]

_DIMENSIONS = [2**power for power in range(3, 13)]
_RELATIVE_ERROR = 0.05  # of ⟨E g, θ*⟩, which sets how many samples a point gets
_MAX_SAMPLES = 3 * 10**7  # points that would need more are left out


def snr_rows(s: int, perturb: bool, seed: int) -> list[dict[str, Any]]:
    """The rows of `snr.csv` for one wedge."""
    cells = {d: make_cell({"s": s, "d": d, "perturb": perturb}, seed) for d in _DIMENSIONS}
    transform = transform_of(cells[_DIMENSIONS[0]])  # the same at every d
    rows = []
    for d, cell in cells.items():
        row = {"s": s, "perturb": perturb, "d": d, "snr_theory": snr(transform, d, cell.gamma)}
        at = moments(transform, d, cell.gamma, np.array([d**-0.5]))
        samples = max(10**5, math.ceil((at.e_e / (_RELATIVE_ERROR * at.mean) ** 2).item()))
        rows.append(row | (measure_snr(cell, samples) if samples <= _MAX_SAMPLES else {}))
    return rows


def measure_snr(cell: Cell, samples: int) -> dict[str, Any]:
    """The SNR of the trainer's own ψ, with a 95% interval from the error of ⟨E g, θ*⟩.

    z is drawn as x along θ, u along the rest of θ*, and the squared length of what is left.
    """
    rng, link, m = generator(cell.stream("snr")), cell.make_link(), cell.d**-0.5
    perturbation = make_perturbation(cell, make_oracle(cell, rng))
    assert isinstance(perturbation, Unperturbed | ClosedForm)
    sums = np.zeros(3)
    for count in chunks(samples, 2**14):
        x, u = normals((2, count), rng)
        rest = centred_chi_square(cell.d - 2)((count,), rng) + (cell.d - 2)
        y = link(m * x + math.sqrt(1 - m**2) * u, rng)
        psi = perturbation.respond(y, x, x**2 + u**2 + rest - cell.d)
        g_theta = psi * x - perturbation.oracle.coefficient(1, y) * perturbation.shrinkage
        along = m * g_theta + math.sqrt(1 - m**2) * psi * u
        sums += [along.sum(), along @ along, np.sum(g_theta**2 + psi**2 * (u**2 + rest))]
    mean, square, length2 = sums / samples
    error = 1.96 * math.sqrt((square - mean**2) / samples)
    return {
        "snr": mean**2 / length2,
        "snr_low": max(0, mean - error) ** 2 / length2,
        "snr_high": (mean + error) ** 2 / length2,
        "samples": samples,
    }
