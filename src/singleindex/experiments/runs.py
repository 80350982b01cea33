"""One run of a cell: draw θ*, train on its samples, and score the neurons after each step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.methods import online_sgd
from singleindex.methods.dense import train_dense
from singleindex.methods.partial_trace import partial_trace
from singleindex.methods.parts import oracles, sparse
from singleindex.methods.parts.gradients import explicit_gradient
from singleindex.methods.parts.oracles import GeneralOracle, HermiteOracle, Oracle
from singleindex.methods.parts.perturbation import (
    ClosedForm,
    Perturbation,
    Replicas,
    Unperturbed,
    sphere_directions,
)
from singleindex.model import userfiles
from singleindex.model.arrays import Array, uniform_on_sphere
from singleindex.model.draws import generator
from singleindex.model.links import Link
from singleindex.model.spectrum import spectrum
from singleindex.simulation.projected import projected_gradient
from singleindex.simulation.teacher import Teacher, sparse_signal

_FROM_LINK: dict[str, Callable[..., Oracle]] = {
    "square_loss": oracles.square_loss,
    "batch_reuse": oracles.batch_reuse,
    "online_sgd": oracles.square_loss,
    "partial_trace": oracles.bounded_loss,
}


@dataclass(frozen=True)
class Run:
    """Scores as (steps + 1, neurons) in float32. Only sparse runs have the last two."""

    alignment: Array
    support_found: Array | None = None
    effective_sparsity: float | None = None  # 1/‖θ*‖∞²


Runs = dict[tuple[int, int], Run]
"""By batch size and run number."""

Tick = Callable[[], object]
"""Called each time that the neurons are scored, to show progress."""


def make_oracle(cell: Cell, rng: np.random.Generator) -> Oracle:
    """The cell's oracle. Only `agnostic` draws random numbers."""
    link = cell.make_link()
    oracle: Oracle
    if cell.oracle == "agnostic":
        pilot = link(rng.standard_normal(oracles.PILOT_LABELS), rng)
        oracle = oracles.agnostic(pilot, cell.s - 1, cell.neurons, rng)
    elif cell.oracle == "modified_loss":
        assert cell.degree is not None
        oracle = oracles.modified_loss(spectrum(link), guess=cell.degree + 1)
    elif cell.oracle in _FROM_LINK:
        oracle = _built_in(cell.oracle, link)
    else:
        oracle = _users_own(*userfiles.load(cell.oracle, cell.folder), link)
    if isinstance(oracle, HermiteOracle) and cell.degree is not None:
        oracle = replace(oracle, degree=cell.degree)
    return oracle.negated() if cell.flip_sign else oracle


@lru_cache(maxsize=8)
def _built_in(name: str, link: Link) -> Oracle:
    return _FROM_LINK[name](spectrum(link))


@lru_cache(maxsize=8)
def _users_own(function: Callable[..., Any], arguments: int, link: Link) -> Oracle:
    if arguments == 2:
        return GeneralOracle(function, spectrum(link))
    degree = spectrum(link).generative - 1  # the function gets a copy, which it may change
    return HermiteOracle(lambda y: np.asarray(function(y.copy()), float), degree)


def simulate(
    cell: Cell, batch_size: int, runs: Sequence[int], tick: Tick = lambda: None
) -> Iterator[Run]:
    """The runs with these numbers. Each has a random stream of its own."""
    rngs = [generator(cell.stream(batch_size, run)) for run in runs]
    with threadpool_limits(1):  # a threaded BLAS sums in another order
        if cell.oracle == "online_sgd":
            results = _online_sgd_runs(cell, batch_size, rngs)
        else:
            one = _sparse_run if cell.k else _dense_run
            results = (one(cell, batch_size, rng, tick) for rng in rngs)
        for result in results:
            if not np.isfinite(result.alignment).all():
                raise InputError("the link or the oracle gave a value that is not finite")
            yield result


def make_perturbation(cell: Cell, oracle: Oracle) -> Perturbation:
    """No replicas, L literal ones, or the closed form, for the dense or the sparse learner."""
    if cell.gamma is None:
        return sparse.SparseUnperturbed(oracle) if cell.k else Unperturbed(oracle)
    if cell.replicas:
        directions = partial(sparse.anchored_directions, cell.k) if cell.k else sphere_directions
        return Replicas(oracle, cell.gamma, cell.replicas, directions)
    assert isinstance(oracle, HermiteOracle)
    if cell.k:
        return sparse.SparseClosedForm(oracle, cell.gamma, cell.k)
    return ClosedForm(oracle, cell.d, cell.gamma)


def _gradient(cell: Cell, batch_size: int, teacher: Teacher) -> Callable[[Array], Array]:
    rng = teacher.rng
    perturbation = make_perturbation(cell, make_oracle(cell, rng))
    if cell.sampler == "explicit":
        return lambda theta: explicit_gradient(theta, teacher.sample, perturbation, batch_size, rng)
    assert isinstance(perturbation, Unperturbed | ClosedForm)
    return lambda theta: projected_gradient(theta, teacher, perturbation, batch_size, rng)


def _dense_run(cell: Cell, batch_size: int, rng: np.random.Generator, tick: Tick) -> Run:
    teacher = Teacher(uniform_on_sphere((cell.d,), rng), cell.make_link(), rng)
    if cell.oracle == "partial_trace":
        oracle = make_oracle(cell, rng)
        assert isinstance(oracle, HermiteOracle)
        guess = uniform_on_sphere((cell.d,), rng)  # step 0 of the log: before any sample
        estimate = partial_trace(teacher.sample, oracle, cell.d, batch_size, rng)
        path = iter([guess[None], estimate[None]])
    else:
        assert cell.eta is not None
        gradient = _gradient(cell, batch_size, teacher)
        path = train_dense(gradient, cell.neurons, cell.d, cell.steps, cell.eta, rng)
    alignment = []
    for theta in path:
        alignment.append(theta @ teacher.signal)
        tick()
    return Run(np.array(alignment, dtype=np.float32))


def _sparse_run(cell: Cell, batch_size: int, rng: np.random.Generator, tick: Tick) -> Run:
    assert cell.k and cell.prior and cell.eta
    signal = sparse_signal(cell.d, cell.k, cell.prior, rng)
    gradient = _gradient(cell, batch_size, Teacher(signal, cell.make_link(), rng))
    scores = []
    for theta in sparse.train_sparse(gradient, cell.d, cell.k, cell.steps, cell.eta):
        scores.append((theta @ signal, sparse.support_found(theta, np.flatnonzero(signal))))
        tick()
    alignment, found = np.array(scores, dtype=np.float32).swapaxes(0, 1)
    return Run(alignment, found, float(np.float32(1 / np.max(signal**2))))


def _online_sgd_runs(cell: Cell, samples: int, rngs: list[np.random.Generator]) -> Iterator[Run]:
    oracle = make_oracle(cell, rngs[0])
    assert isinstance(oracle, HermiteOracle)
    steps = online_sgd.step_sizes(samples, cell.d)
    ends = online_sgd.online_sgd_alignments(cell.make_link(), oracle, cell.d, samples, steps, rngs)
    return (Run(alignment) for alignment in np.stack(ends, axis=1, dtype=np.float32))
