"""`SingleIndexRegressor` on one table of n samples, told neither the link nor s* [ours]."""

from collections.abc import Mapping
from typing import Any

from singleindex.errors import InputError
from singleindex.estimation import checks
from singleindex.methods.parts.dense import rough_dense_batch
from singleindex.methods.parts.interface import (
    Choices,
    Estimates,
    Learner,
    Method,
    Problem,
    Workload,
)
from singleindex.model.task import Task


class Estimator(Method):
    label = "estimator"
    takes_sparsity = True
    largest_dimension = checks.MAX_COLUMNS

    @property
    def options(self) -> Mapping[str, Any]:
        return {"max_degree": checks.DEFAULT_DEGREE}

    def run(self, problem: Problem, *args: Any, **options: Any) -> Estimates:
        from singleindex.estimation.procedure import estimate  # slow to import

        z, y = problem.sample(problem.n)
        try:
            checks.check_size(problem.n, problem.d, problem.k)
            checks.check_variation(z, y, "y")
        except InputError:  # a table that it would refuse counts as a guess
            return problem.rng.standard_normal(problem.d)
        return estimate(z, y, options["max_degree"], problem.k, problem.rng).direction

    def work_out(self, choose: Choices, task: Task) -> dict[str, Any]:
        degree = choose.given.get("option_max_degree", checks.DEFAULT_DEGREE)
        checks.check_settings(degree, task.k)
        return {}

    def default_budget(self, task: Task, learner: Learner) -> int:
        return 10**7

    def cost(self, task: Task, learner: Learner, runs: int) -> Workload:
        d = task.d
        batch = 2 * rough_dense_batch(task.s, task.k or d, True) / task.spectrum.lambda2[task.s]
        per_sample = 3e4 + (0.5 * d**2 if task.k else 300 * d + d**2)
        return Workload(batch, per_sample, 1.5e8, 1e8 + 50 * batch * d + 80 * d**2)


METHOD = Estimator()
