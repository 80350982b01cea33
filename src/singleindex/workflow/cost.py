"""Rough time and memory of a cell, for asking a cluster and for `singleindex plan`.

The constants are fitted to one laptop-class core (`make check-plan` compares them with a run).
They size and order jobs; no result depends on them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from singleindex.experiments.cell import Cell
from singleindex.methods.learner import SAMPLERS, typical_oracle
from singleindex.model import rates
from singleindex.model.scores import KEPT_STEPS
from singleindex.model.spectrum import Spectrum
from singleindex.simulation.counted import CountedBatches

START_SECONDS = 0.7
_SIZES_TRIED = 4  # a search's runs, over `runs`
_SEARCH_FACTOR = 3.5  # the sum of their batch sizes, over n*·runs


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    samples: float


def cost(cell: Cell) -> Cost:
    """Of the whole search, on one core."""
    task, learner, measurement = cell.task, cell.learner, cell.measurement
    work = _GUESSES.get(learner.method, _unknown)(cell)
    batches = measurement.runs * cell.passes
    samples = min(measurement.budget, _SEARCH_FACTOR * work.batch * batches) * measurement.search
    samples += sum(measurement.n) * batches
    sizes = _SIZES_TRIED * measurement.search + len(measurement.n)
    nanoseconds = samples * work.per_sample + sizes * batches * work.per_step
    nanoseconds += measurement.scoring.fits_layer * sizes * measurement.runs * 1.5e8
    nanoseconds *= 1 + len(cell.rivals) / 4

    rows = (sizes + 6) * measurement.runs * (min(learner.steps, KEPT_STEPS) + 1) * learner.neurons
    chunks = 12 * task.d * 1024 if SAMPLERS[learner.sampler].whole else 0
    link = task.law
    base = 350 if link.random and not link.branches else 170  # its spectrum is sampled
    megabytes = base + (work.memory + 80 * rows + min(chunks, 6e7)) / 1e6
    return Cost(START_SECONDS + nanoseconds / 1e9, megabytes, samples)


@dataclass(frozen=True)
class _Workload:
    """Of one run."""

    batch: float  # n*, within a factor of a few
    per_sample: float  # nanoseconds
    per_step: float  # nanoseconds that do not grow with the batch
    memory: float  # bytes


def _network(cell: Cell) -> _Workload:
    task, learner = cell.task, cell.learner
    if SAMPLERS[learner.sampler].counts:
        kinds = len(
            CountedBatches(task, learner, typical_oracle(learner, task.spectrum)).kinds.node
        )
        return _Workload(1, 0, 2e5 + (task.k or learner.neurons) * 100 * (kinds + (task.k or 0)), 0)
    d, neurons, replicas = task.d, learner.neurons, learner.replicas or 0
    evaluation, sampler = 2.5 if learner.degree is not None else 8, SAMPLERS[learner.sampler]
    per_step, memory = (neurons * d * each for each in ((25, 40) if task.k else (45, 64)))
    if sampler.whole:
        per_sample = 50 + 5 * d + neurons * (0.035 * d + 2 * evaluation)
        per_sample += replicas * neurons * (0.04 * d + evaluation)
        per_step += 20 * replicas * neurons * d
        memory += 4 * replicas * neurons * d
    else:
        per_sample = 30 + neurons * (5 + evaluation + neurons / 20)
        per_step += 10 * replicas * neurons
    batch, repeats = _network_batch(cell), learner.steps if learner.reuses_batch else 1
    if learner.reuses_batch:
        memory += int(min(16 * batch * d, 2**30))
    if sampler.from_theory:
        return _Workload(batch, 0, 2e5 + per_step, memory)
    return _Workload(batch, repeats * per_sample, repeats * (4e5 + per_step), memory)


def _network_batch(cell: Cell) -> float:
    task, learner, kind = cell.task, cell.learner, cell.learner.oracle_kind
    s, strength, tails = _signal(task.spectrum, kind.correlational)
    guesses = (kind.mixing and not task.spectrum.binary) or not kind.exponent
    strength /= (4 if learner.flip_sign else 1) * (10 if guesses else 1)
    if learner.degree not in (None, s - 1):
        return math.inf
    if task.k:
        k = task.k if task.prior == "flat" else task.k**0.65
        return (4 + 2 * k**s) * math.log(task.d / task.k + 3) / 3 / strength
    few = 0.4 * task.d ** ((s - 1) / 2) / learner.replicas if learner.replicas else 0
    return _dense_batch(s, task.d, learner.perturb, tails) * (1 + few) / strength


def _dense_batch(s: int, dimension: int, perturb: bool, tails: float = 1.0) -> float:
    """n* of the dense learner, at a signal strength of 1."""
    if s < 3:
        return 0.6 * dimension
    factor = 0.08 * 2.2 ** (3 - s) if perturb else 0.04 * (4.5 * tails) ** (3 - s) / tails
    return 2 * dimension + factor * dimension ** rates.rate(s, perturb)


@lru_cache(maxsize=16)
def _signal(spectrum: Spectrum, raw_labels: bool) -> tuple[int, float, float]:
    """The degree that an oracle sees, its squared correlation, and how far its tails help."""
    if not raw_labels or spectrum.information is None:
        return spectrum.generative, spectrum.lambda2[spectrum.generative], 1.0
    tails = np.sum(spectrum.weight * (spectrum.standardize(spectrum.y) * spectrum.x) ** 2)
    return spectrum.information, spectrum.correlation[spectrum.information] ** 2, max(1.0, tails)


def _best_batch(cell: Cell, dimension: int) -> float:
    """n* of the dense learner with the best label transform."""
    task = cell.task
    return _dense_batch(task.s, dimension, True) / task.spectrum.lambda2[task.s]


def _estimator(cell: Cell) -> _Workload:
    d, k = cell.task.d, cell.task.k
    batch = 2 * _best_batch(cell, k or d)
    per_sample = 3e4 + (0.5 * d**2 if k else 300 * d + d**2)
    return _Workload(batch, per_sample, 1.5e8, 1e8 + 50 * batch * d + 80 * d**2)


def _gamp(cell: Cell) -> _Workload:
    """It searches every start for 80 steps, and follows one for up to 200."""
    d, starts = cell.task.d, dict(cell.learner.options)["starts"]
    batch = _best_batch(cell, d) * (0.7 / starts**0.15 if cell.task.s > 2 else 1.3)
    per_sample = 80 * starts * (10 + 0.05 * d) + 200 * (10 + 0.3 * d)
    return _Workload(batch, per_sample, 200 * 7e4, 5e7 + 4 * batch * (8 * d + 60 * starts))


def _online_sgd(cell: Cell) -> _Workload:
    task = cell.task
    s, strength, tails = _signal(task.spectrum, raw_labels=True)
    batch = 4 * tails**2 * _dense_batch(s, task.d, False, tails) / strength
    per_sample = 300 + 40_000 / cell.measurement.runs + 15_000 * task.law.random
    return _Workload(batch, 2e4 if SAMPLERS[cell.learner.sampler].whole else per_sample, 4e5, 0)


def _partial_trace(cell: Cell) -> _Workload:
    d, matrix = cell.task.d, cell.task.s % 2 == 0
    per_sample, per_step = 50 + 5 * d + matrix * 0.03 * d**2, 1e6 + matrix * 0.06 * d**3
    return _Workload(5 * _best_batch(cell, d), per_sample, per_step, 20 * d**2)


def _unknown(cell: Cell) -> _Workload:
    """As the network's, with room for a whole batch and for d × d matrices."""
    network, d = _network(cell), cell.task.d
    batch = network.batch * cell.learner.steps / cell.passes
    held = min(24 * batch * d + 24 * d**2, 4e9)
    per_sample = max(network.per_sample, 10 * d)
    return replace(network, batch=batch, per_sample=per_sample, memory=network.memory + held)


_GUESSES: dict[str, Callable[[Cell], _Workload]] = {
    "network": _network,
    "estimator": _estimator,
    "gamp": _gamp,
    "online_sgd": _online_sgd,
    "partial_trace": _partial_trace,
}
