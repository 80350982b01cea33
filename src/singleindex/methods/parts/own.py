"""A user's function `method(problem, option=default, …)` as a method."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from singleindex.errors import InputError
from singleindex.methods.parts.gradient_method import GradientMethod
from singleindex.methods.parts.interface import Estimates, Learner, Problem, Workload
from singleindex.model.task import Task


class OwnMethod(GradientMethod):
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.label, self._function = str(name), function
        try:
            self._signature = inspect.signature(function)
            self._signature.bind_partial("problem")
        except (TypeError, ValueError):
            raise InputError(f"method {name} must take the problem as its first argument") from None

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

    def passes(self, learner: Learner) -> int:
        return learner.steps if inspect.isgeneratorfunction(self._function) else 1

    def cost(self, task: Task, learner: Learner, runs: int) -> Workload:
        """As the network's, with room for a whole batch and for d × d matrices."""
        network = super().cost(task, learner, runs)
        batch = network.batch * learner.steps / self.passes(learner)
        held = min(24 * batch * task.d + 24 * task.d**2, 4e9)
        per_sample = max(network.per_sample, 10 * task.d)
        return replace(network, batch=batch, per_sample=per_sample, memory=network.memory + held)
