"""A user's function `method(problem, option=default, …)` as a method."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from singleindex.errors import InputError
from singleindex.methods.parts.gradient_method import GradientMethod
from singleindex.methods.parts.interface import (
    EXPONENT,
    GRADIENT,
    LINK,
    NEITHER,
    Estimates,
    Learner,
    Problem,
    Workload,
)
from singleindex.methods.parts.samplers import EXPLICIT
from singleindex.model.task import Task

_NO_ORACLE = {"oracle": "", "perturb": False, "sampler": EXPLICIT} | dict.fromkeys(
    ["gamma", "replicas", "degree"], math.nan
)


class OwnMethod(GradientMethod):
    declares_width = False

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.label, self._function = str(name), function
        try:
            self._signature = inspect.signature(function)
            self._signature.bind_partial("problem")
        except (TypeError, ValueError):
            raise InputError(f"method {name} must take the problem as its first argument") from None
        parameters = self._signature.parameters.values()
        self.takes_any_option = any(each.kind is each.VAR_KEYWORD for each in parameters)

    @property
    def options(self) -> Mapping[str, Any]:
        """One with no default has `inspect.Parameter.empty`."""
        _, *others = self._signature.parameters.values()
        named = (p for p in others if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
        return {parameter.name: parameter.default for parameter in named}

    @property
    def function(self) -> Callable[..., Any]:
        return self._function

    def run(self, problem: Problem, *args: Any, **options: Any) -> Estimates:
        return self._function(problem, **options)

    def told(self, learner: Learner) -> str:
        return ""

    def as_run(self, learner: Learner, asked: frozenset[str]) -> dict[str, Any]:
        """It was told the most that it asked for. A user's oracle may know anything."""
        if GRADIENT in asked:
            asked |= {learner.oracle_kind.told}
        told = next((fact for fact in (LINK, "", EXPONENT) if fact in asked), NEITHER)
        return {"told": told} | ({} if GRADIENT in asked else _NO_ORACLE)

    def passes(self, learner: Learner) -> int:
        return super().passes(learner) if inspect.isgeneratorfunction(self._function) else 1

    def cost(self, task: Task, learner: Learner, runs: int) -> Workload:
        """As the network's, with room for a whole batch and for d × d matrices."""
        network = super().cost(task, learner, runs)
        batch = network.batch * learner.steps / self.passes(learner)
        held = min(24 * batch * task.d + 24 * task.d**2, 4e9)
        per_sample = max(network.per_sample, 10 * task.d)
        return replace(network, batch=batch, per_sample=per_sample, memory=network.memory + held)
