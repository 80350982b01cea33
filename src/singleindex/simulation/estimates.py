"""What a method yields or returns. Whatever goes wrong is told with its file and line."""

import inspect
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

from singleindex.errors import Diverged, InputError, TooLarge
from singleindex.methods.parts.interface import Learner, Method, Problem
from singleindex.model import userfiles
from singleindex.model.arrays import Array
from singleindex.model.scores import MAX_STEPS
from singleindex.simulation.directions import unit_rows
from singleindex.simulation.stopwatch import Stopwatch

_STEPS_A_SAMPLE = 100  # with more than this for each unit of n, a smaller n would not help


def estimates(
    method: Method, problem: Problem, briefing: tuple[Any, ...], learner: Learner, busy: Stopwatch
) -> Iterator[Array]:
    """The method's estimates as unit rows. `busy` times the method's own code."""
    result, shape, count = None, None, 0
    try:
        with busy:
            result = method.run(problem, *briefing, **dict(learner.options))
        for value in _timed(result, busy) if isinstance(result, Iterator) else [result]:
            theta = unit_rows(value, problem.d, "it gave")
            if theta.shape != (shape := shape or theta.shape):
                raise InputError(f"it gave shape {theta.shape} after shape {shape}")
            if (count := count + 1) > MAX_STEPS + 1:
                kind = TooLarge if problem.n * _STEPS_A_SAMPLE > MAX_STEPS else InputError
                raise kind(f"it took more steps than the limit of {MAX_STEPS:,}")
            yield theta
        if not count:
            raise InputError("it yielded nothing")
    except (Exception, SystemExit) as error:
        frame = getattr(result, "gi_frame", None)
        line = frame and f"{frame.f_code.co_filename}, line {frame.f_lineno}"
        where = userfiles.place_of(error) or line or _definition(method.function)
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        kind = type(error) if isinstance(error, TooLarge | Diverged) else InputError
        if isinstance(error, OverflowError | FloatingPointError):  # where NumPy would give ∞
            kind = Diverged
        raise kind(f"{where}: method {learner.method} at n = {problem.n}: {cause}") from error


def _timed(steps: Iterator[Array], busy: Stopwatch) -> Generator[Array, None, None]:
    """What a generator yields, and then what it returns, if anything."""
    while True:
        try:
            with busy:
                value = next(steps)
        except StopIteration as end:
            if end.value is not None:
                yield end.value
            return
        yield value


def _definition(function: Any) -> str:
    """Where a function, or a callable object's class, is defined."""
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else repr(function)
