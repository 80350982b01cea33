"""Runs of any method: hand it a problem, and score each estimate that it gives."""

import dis
import inspect
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from singleindex import methods
from singleindex.errors import InputError, TooLarge
from singleindex.methods.parts.interface import Learner, Method, Problem
from singleindex.methods.parts.sparse import support_found
from singleindex.model import userfiles
from singleindex.model.arrays import Array, uniform_on_sphere
from singleindex.model.scores import Run
from singleindex.model.task import Task
from singleindex.simulation.directions import unit_rows
from singleindex.simulation.simulator import Simulator

MAX_STEPS = 10_000

Streams = tuple[np.random.Generator, np.random.Generator]
"""A run's random numbers: the simulator's, and the method's."""

Tick = Callable[[], object]
"""Called each time that the neurons are scored, to show progress."""


def simulate(
    task: Task,
    learner: Learner,
    batch_size: int,
    streams: Sequence[Streams],
    tick: Tick = lambda: None,
) -> list[Run]:
    """One run for each pair of streams."""
    method = methods.find(learner.method, learner.folder)
    with threadpool_limits(1):  # a threaded BLAS sums in another order
        if method.shortcut is None:
            return [run_once(method, task, learner, batch_size, pair, tick) for pair in streams]
        rngs = [rng for rng, _ in streams]
        paths = method.shortcut(task.make_link(), task.spectrum, task.d, batch_size, rngs)
    if not np.isfinite(paths).all():
        raise InputError("the link gave a value that is not finite")
    return [Run(path.astype(np.float32), np.array([0, batch_size])) for path in paths]


def run_once(
    method: Method, task: Task, learner: Learner, batch_size: int, streams: Streams, tick: Tick
) -> Run:
    """Step 0 is the method's estimate before any sample or, if it gives none, a random guess."""
    simulator = Simulator(task, learner, batch_size, streams[0])
    signal = simulator.teacher.signal
    alignments, supports, samples = [], [], []

    def score(theta: Array, handed_out: int) -> None:
        alignments.append(theta @ signal)
        samples.append(handed_out)
        if task.k:
            supports.append(support_found(theta, np.flatnonzero(signal)))
        tick()

    briefing, problem = method.briefing(task), simulator.problem(streams[1])
    for theta in _estimates(method, problem, briefing, learner):
        if not samples and simulator.handed_out:
            score(uniform_on_sphere(theta.shape, streams[0]), 0)
        score(theta, simulator.handed_out)
    if len(samples) == 1:  # it never drew a sample before its one estimate
        score(theta, simulator.handed_out)
    samples[-1] = simulator.handed_out
    alignment = np.array(alignments, dtype=np.float32)
    if not task.k:
        return Run(alignment, np.array(samples))
    sparsity = float(np.float32(1 / np.max(signal**2)))
    return Run(alignment, np.array(samples), np.array(supports, dtype=np.float32), sparsity)


def _estimates(
    method: Method, problem: Problem, briefing: tuple[Any, ...], learner: Learner
) -> Iterator[Array]:
    """The method's estimates as unit rows. Whatever goes wrong is told with its file and line."""
    line, shapes = None, []
    try:
        result = method.run(problem, *briefing, **dict(learner.options))
        for value in _with_return(result) if isinstance(result, Iterator) else [result]:
            frame = getattr(result, "gi_frame", None)
            line = frame and f"{frame.f_code.co_filename}, line {frame.f_lineno}"
            theta = unit_rows(value, problem.d, "it gave")
            shapes.append(theta.shape)
            if theta.shape != shapes[0]:
                raise InputError(f"it gave shape {theta.shape} after shape {shapes[0]}")
            if len(shapes) > MAX_STEPS + 1:
                raise InputError(f"it took more steps than the limit of {MAX_STEPS:,}")
            yield theta
        if not shapes:
            raise InputError("it yielded nothing")
    except (Exception, SystemExit) as error:
        where = userfiles.place_of(error) or line or _return_line(method.function)
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        kind = TooLarge if isinstance(error, TooLarge) else InputError
        raise kind(f"{where}: method {learner.method} at n = {problem.n}: {cause}") from error


def _with_return(steps: Iterator[Array]) -> Generator[Array, None, None]:
    """What a generator yields, and then what it returns, if anything."""
    last = yield from steps  # type: ignore[func-returns-value]
    if last is not None:
        yield last


def _return_line(function: Any) -> str:
    """Where a function returns or, if it can in several places, where it starts."""
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    if code is None:
        return repr(function)
    lines = {
        step.positions.lineno
        for step in dis.get_instructions(code)
        if step.opname.startswith("RETURN_") and step.positions
    }
    return f"{code.co_filename}, line {lines.pop() if len(lines) == 1 else code.co_firstlineno}"
