"""What a method is given, and what it declares."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from singleindex.methods.parts.oracle_recipe import NO_ORACLE, OracleKind
from singleindex.methods.parts.samplers import EXPLICIT, SAMPLERS
from singleindex.model.arrays import Array
from singleindex.model.links import Link
from singleindex.model.spectrum import Spectrum
from singleindex.model.task import Task

LINK, EXPONENT, NEITHER = "link", "s*", "neither"
"""What a learner was told beside its samples. One that is told the link knows s* too."""

GRADIENT = "gradient"
"""What a run can ask its problem for, beside samples, is this, the LINK or the EXPONENT."""

FRESH, FIXED = "fresh", "fixed"
"""Whether each step has a batch of its own, or all share one."""

Estimates = Array | Iterator[Array]
"""A direction (d,) or neurons (M, d), of any length: returned once, or yielded after each step."""


class AskGradient(Protocol):
    def __call__(self, theta: Array, anchored: bool | None = None) -> Array: ...


@dataclass(frozen=True)
class Problem:
    """All that a method sees of one run. Nothing here leads to θ*.

    `sample(count)` gives fresh z (count, d) in float32 and y (count,). `gradient(theta)` gives ḡ
    in the shape of theta, (M, d) or (d,), on a batch of n. Both are counted. With `anchored=True`
    the replicas are Algorithm 2's, and with False, Algorithm 1's.

    Reading `s`, `link` or `noise` is recorded in the tables' column `told`.
    """

    d: int
    k: int | None
    n: int
    steps: int
    neurons: int
    eta: float | None
    rng: np.random.Generator
    sample: Callable[[int], tuple[Array, Array]]
    gradient: AskGradient
    _tell: Callable[[str], Task] = field(repr=False)

    @property
    def s(self) -> int:
        """The generative exponent s*."""
        return self._tell(EXPONENT).s

    @property
    def link(self) -> Callable[[Array], Array]:
        """From values of ⟨θ*, z⟩ to labels, before any Gaussian `noise`."""
        link = self._tell(LINK).law
        return lambda x: link.before_noise(np.ravel(x), self.rng).reshape(np.shape(x))

    @property
    def noise(self) -> float:
        return self._tell(LINK).noise


@dataclass(frozen=True)
class Learner:
    """The settings of a method. Those that do not apply are None.

    `replicas` is None for the closed form. A method that takes no oracle has its own name there.
    """

    method: str
    oracle: str
    perturb: bool = False
    neurons: int = 1
    steps: int = 1
    eta: float | None = None
    gamma: float | None = None
    replicas: int | None = None
    sampler: str = EXPLICIT
    batches: str = FRESH
    degree: int | None = None
    flip_sign: bool = False
    options: tuple[tuple[str, Any], ...] = ()
    oracle_kind: OracleKind = field(default=NO_ORACLE, compare=False, repr=False)  # `oracle` itself

    @property
    def reuses_batch(self) -> bool:
        return self.batches == FIXED


@dataclass(frozen=True)
class Workload:
    """Rough figures for one run, which size jobs. No result depends on them."""

    batch: float  # n*, within a factor of a few
    per_sample: float  # nanoseconds
    per_step: float  # nanoseconds that do not grow with the batch
    memory: float  # bytes


class Choices:
    """The settings that a user gave. It notes those whose value is not the default."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given, self.changed = given, set[str]()

    def __call__(self, key: str, default: Any) -> Any:
        value = self.given.get(key, default)
        close = isinstance(value, float) and isinstance(default, float)
        if value == default or (close and math.isclose(value, default)):
            return default
        self.changed.add(key)
        return value


Shortcut = Callable[[Link, Spectrum, int, int, Sequence[np.random.Generator]], Array]
"""From the link, its spectrum, d, n and a stream for each run to alignments (run, 2, neuron)."""

Together = Callable[[Sequence[Problem], Callable[[Array], Array]], Iterator[Array]]
"""From the runs' problems and one gradient for all of them to their neurons (run, M, d)."""


class Method:
    """A way to find θ*. A subclass gives `run` and `label`, and overrides what else differs."""

    label: str
    """For legends."""

    settings: tuple[str, ...] = ()
    """The fields of `Learner` that a user may set."""

    takes_sparsity = False
    predictable = False
    """Whether its update is the one that `theory/` describes."""

    takes_any_option = False
    declares_width = True
    """Whether its estimates have the learner's number of neurons."""

    largest_dimension = 10**6

    alternatives: Sequence[float] = ()
    """If its neurons are rival values of a constant, those values. The best at each n counts."""

    shortcut: Shortcut | None = None
    """A faster way to draw the alignments that `run` would reach, for many runs at once."""

    together: Together | None = None
    """`run` for several dense problems in step, for the samplers that can serve them so."""

    def takes_shortcut(self, learner: Learner) -> bool:
        """If it does, spreading a cell's runs over jobs saves no time."""
        return self.shortcut is not None and not SAMPLERS[learner.sampler].whole

    @property
    def options(self) -> Mapping[str, Any]:
        """The keyword arguments of `run` that a user may set, with their defaults."""
        return {}

    @property
    def function(self) -> Callable[..., Any]:
        """The code to point at when a run goes wrong."""
        return self.run

    def run(self, problem: Problem, *args: Any, **options: Any) -> Estimates:
        """One run. It is called with the problem, the `briefing`, and the options by name."""
        raise NotImplementedError

    def briefing(self, task: Task) -> tuple[Any, ...]:
        """What it is told of the link."""
        return ()

    def told(self, learner: Learner) -> str:
        """LINK, EXPONENT or NEITHER; empty where only its runs can tell."""
        return NEITHER

    def as_run(self, learner: Learner, asked: frozenset[str]) -> dict[str, Any]:
        """The columns of its row that depend on what its runs asked their problems for."""
        return {}

    def polynomial_time(self, learner: Learner) -> bool:
        """Whether the lower bounds for efficient learners apply to it."""
        return True

    def work_out(self, choose: Choices, task: Task) -> dict[str, Any]:
        """The fields of its `Learner` that are not the class's defaults. It may refuse the task."""
        return {}

    def default_runs(self, task: Task) -> int:
        return 32

    def default_budget(self, task: Task, learner: Learner) -> int:
        return 10**8

    def passes(self, learner: Learner) -> int:
        """About how many batches of n a run draws."""
        return 1 if learner.reuses_batch else learner.steps

    def rate(self, spectrum: Spectrum, of_oracle: float | None) -> float | None:
        """The asymptotic exponent of n*, if it is known, given that of its oracle under SGD."""
        return None

    def cost(self, task: Task, learner: Learner, runs: int) -> Workload:
        return Workload(10 * task.d, 50 + 10 * task.d, 1e6, 1e8)
