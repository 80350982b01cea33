"""Rough time and memory of a cell, for asking a cluster and for `singleindex plan`.

The constants are fitted to one laptop-class core (`make check-plan` compares them with a run).
They size requests and split jobs. No result depends on them.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from singleindex.experiments.cell import Cell
from singleindex.model.links import Link
from singleindex.model.spectrum import spectrum

START_SECONDS = 1.0
_SIZES_TRIED = 7  # batch sizes, in a search
_SEARCH_FACTOR = 5.5  # their sum, over n*


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    samples: float


def cost(cell: Cell) -> Cost:
    """Of the whole search, on one core."""
    passes = cell.runs * cell.steps
    samples = min(cell.budget, _SEARCH_FACTOR * _rough_threshold(cell) * passes)
    samples += sum(cell.n) * passes
    sizes = _SIZES_TRIED + len(cell.n)
    nanoseconds = samples * _per_sample(cell) + sizes * passes * _per_step(cell)

    weights = cell.d * (cell.d if cell.oracle == "partial_trace" else cell.neurons)
    rows = (sizes + 3) * cell.runs * (cell.steps + 1) * cell.neurons
    chunks = 12 * cell.d * 1024 if cell.sampler == "explicit" else 0
    memory = (
        weights * (40 if cell.k else 64 if cell.eta else 20) + 4 * (cell.replicas or 0) * weights
    )
    base = 350 if cell.make_link().random else 170
    megabytes = base + (memory + 50 * rows + min(chunks, 6e7)) / 1e6
    return Cost(START_SECONDS + nanoseconds / 1e9, megabytes, samples)


def _rough_threshold(cell: Cell) -> float:
    """n* within a factor of a few, fast enough for thousands of cells."""
    s, strength, tails = _signal(cell.make_link(), cell.oracle in ("square_loss", "online_sgd"))
    if cell.flip_sign:
        strength /= 4
    if cell.oracle in ("agnostic", "batch_reuse"):
        strength /= 10
    if cell.degree not in (None, s - 1):
        return cell.budget
    if cell.k:
        k = cell.k if cell.prior == "flat" else cell.k**0.65
        return (4 + 2 * k**s) * np.log(cell.d / cell.k + 3) / 3 / strength
    if s < 3:
        return (5 if cell.is_baseline else 0.6) * cell.d / strength
    if cell.perturb or cell.oracle == "partial_trace":
        escape = 0.08 * 2.2 ** (3 - s) * cell.d ** (s / 2)
        escape *= 1 + (0.4 * cell.d ** ((s - 1) / 2) / cell.replicas if cell.replicas else 0)
    else:
        escape = 0.04 * (4.5 * tails) ** (3 - s) * cell.d ** (s - 1) / tails
    slower = {"partial_trace": 4, "online_sgd": 4 * tails**2}.get(cell.oracle, 1)
    return slower * (2 * cell.d + escape) / strength


@lru_cache
def _signal(link: Link, raw_labels: bool) -> tuple[int, float, float]:
    """The degree that the oracle sees, its squared correlation, and how far its tails help."""
    found = spectrum(link)
    if not raw_labels or found.information is None:
        return found.generative, found.lambda2[found.generative], 1.0
    tails = np.sum(found.weight * (found.standardize(found.y) * found.x) ** 2)
    return found.information, found.correlation[found.information] ** 2, max(1.0, tails)


def _per_sample(cell: Cell) -> float:
    """Nanoseconds."""
    d, neurons = cell.d, cell.neurons
    if cell.oracle == "online_sgd":
        return 300 + 40_000 / cell.runs
    if cell.oracle == "partial_trace":
        return 50 + 5 * d + (0 if cell.s % 2 else 0.03 * d * d)
    evaluation = 2.5 if cell.degree is not None else 8
    if cell.sampler == "projected":
        return 30 + neurons * (5 + evaluation + neurons / 20)
    replicas = (cell.replicas or 0) * neurons * (0.04 * d + evaluation)
    return 50 + 5 * d + neurons * (0.035 * d + 2 * evaluation) + replicas


def _per_step(cell: Cell) -> float:
    """Nanoseconds that do not grow with the batch."""
    if cell.oracle == "partial_trace":
        return 1e6 + (0 if cell.s % 2 else 0.06 * cell.d**3)
    return 4e5 + cell.neurons * cell.d * ((25 if cell.k else 45) + 20 * (cell.replicas or 0))
