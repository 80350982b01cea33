"""The search for n*, within a budget of samples.

1. Pilot: with a quarter of the runs, go up or down until success crosses the target, and close in.
2. Give all runs to the two sizes on either side of the crossing. They are √2 apart, or nearer
   on a steep curve.
3. Add sizes if the crossing has moved away from those two, or its interval is not enclosed.

The start decides which sizes are tried first. It has no part in the estimate. The result does
not depend on which runs were known beforehand, which is how step 2 can be spread over jobs.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from singleindex.errors import TooLarge
from singleindex.experiments.costs import Costs
from singleindex.experiments.logistic import Curve, Fit, fit, sizes_below
from singleindex.experiments.threshold import runs_for_bound
from singleindex.model.arrays import Array
from singleindex.model.scores import Run, Runs

LARGEST_SIZE = 10**10
_PER_OCTAVE = (2, 4, 8, 16)  # the grids of sizes; each contains the ones before it
_LARGEST_RISE = 2.0  # of logit(success), between the two sizes of step 2
_FIRST_STEP_REACH = 16  # the first step is followed this far past the last step's sizes


@dataclass(frozen=True)
class Goal:
    """n* is the size at which `fraction` of the neurons reach an |alignment| of `level`."""

    level: float
    fraction: float
    runs: int
    budget: int
    listed: tuple[int, ...] = ()  # sizes to train at as well, with all runs, outside the budget
    passes: int = 1  # samples a run should draw per unit of n, until runs have shown otherwise
    first_step: bool = False  # also resolve the threshold after step 1
    alternatives: bool = False  # neurons are alternative step sizes; the best at each n counts


def success_curve(goal: Goal, runs: Runs, step: int = -1) -> Curve:
    """The share of neurons with |alignment| at the success level, for each size and run."""
    return {
        n: (sizes[:, counted_neurons(goal, sizes)] >= goal.level).mean(axis=1)
        for n, sizes in alignment_sizes(runs, step).items()
    }


def alignment_sizes(runs: Runs, step: int = -1) -> dict[int, Array]:
    """|alignment| after that step, or a run's last, as (run, neuron), for each batch size."""
    rows: dict[int, list[Array]] = {}
    for (n, _), run in sorted(runs.items()):
        rows.setdefault(n, []).append(run.alignment[min(step, len(run.alignment) - 1)])
    return {n: np.abs(group) for n, group in rows.items()}


def counted_neurons(goal: Goal, sizes: Array) -> slice:
    """All of them or, if they are alternatives, the best at this n."""
    if not goal.alternatives:
        return slice(None)
    best = int((sizes >= goal.level).sum(axis=0).argmax())
    return slice(best, best + 1)


def _around(n: float, per_octave: int) -> tuple[int, int]:
    """The neighbours on a grid with left ≤ n < right.

    >>> _around(100, 2), _around(128, 2), _around(1, 16)
    ((91, 128), (128, 181), (1, 2))
    """
    n = max(n, 1)
    octave = math.floor(math.log2(n))
    grid = [round(2 ** (octave + index / per_octave)) for index in range(per_octave + 1)]
    return max(size for size in grid if size <= n), min(size for size in grid if size > n)


def _straddle(crossing: Fit) -> tuple[int, int]:
    """The sizes on either side of the crossing, on the coarsest grid that suits its steepness."""
    needed = crossing.steepness * math.log(2) / _LARGEST_RISE
    return _around(crossing.value, next((p for p in _PER_OCTAVE if p >= needed), _PER_OCTAVE[-1]))


class Search:
    """`train(n, numbers)` gives those runs at size n; `known` runs are not trained again.

    `start` is the theory's n* if `predicted`, and else a guess. `runs` holds what the search has
    asked for.
    """

    def __init__(
        self,
        goal: Goal,
        train: Callable[[int, Sequence[int]], Iterable[Run]],
        start: float,
        predicted: bool = False,
        known: Runs | None = None,
    ) -> None:
        self.goal, self.runs = goal, Runs()
        self._train, self._known = train, dict(known or {})
        self._start, self._predicted = start, predicted
        self._few = min(goal.runs, max(2, goal.runs // 4))
        self._largest = LARGEST_SIZE
        self._steps = [-1, 1] if goal.first_step else [-1]
        self._bracket: list[int] | None = None

    def bracket(self) -> list[int]:
        """Do step 1, and return the sizes of step 2 that the budget allows, and those listed."""
        if self._bracket is None:
            self._probe()
            sizes: list[int] = []
            for step in self._steps:
                for n in self._pilot(step):
                    if self._affordable([*sizes, n], self.goal.runs):
                        sizes.append(n)
            self._bracket = sorted({*sizes, *self.goal.listed})
        return list(self._bracket)

    def finish(self) -> Runs:
        """Do all three steps."""
        for n in self.bracket():
            self._try(n, self.goal.runs)
        # Sizes added for one step can reopen the other's curve.
        while any(self._refine(step) for step in self._steps):
            pass
        return self.runs

    def measure(self, n: int, numbers: range) -> None:
        """Add these runs at batch size n."""
        missing = [run for run in numbers if (n, run) not in self._known]
        if missing:
            trained = self._train(n, missing)
            self._known |= {(n, run): new for run, new in zip(missing, trained, strict=True)}
        self.runs |= {(n, run): self._known[n, run] for run in numbers}

    def _probe(self) -> None:
        """One run shows what a run draws, at a size where even n² samples would be cheap."""
        goal = self.goal
        n = _around(min(self._start / 4, math.sqrt(goal.budget / goal.passes / goal.runs)), 1)[0]
        while not self._add(n, 1) and n > 1:
            n //= 2

    def _pilot(self, step: int) -> Sequence[int]:
        """Step 1. It returns the two sizes for step 2, or none if the crossing is out of reach."""
        if not self.runs:
            return []
        while True:
            curve = success_curve(self.goal, self.runs, step)
            below = sizes_below(curve, self.goal.fraction)
            if len(below) == len(curve):
                if not self._climb(step):
                    return []
            elif not below:
                if not self._add(_around(min(curve) / 2 + 0.5, 2)[0], self._few):
                    return [1] if 1 in curve else []
            else:
                sizes = _straddle(fit(curve, self.goal.fraction))
                if not any(self._add(n, self._few) for n in sizes):
                    return sizes

    def _climb(self, step: int) -> bool:
        """Pilot a larger size, but only one at which the budget would still pay for a bound."""
        goal, top = self.goal, max(self.runs)[0]
        n = _around(2.1 * top, 2)[0]
        if self._predicted and top < 1.5 * self._start:
            n = _around(max(1.5 * top, self._start / 1.7), 2)[0]
        n = max(n, top + 1)
        if step == 1 and n > self._reach():
            return False
        enough = min(goal.runs, max(self._few, runs_for_bound(goal.fraction)))
        while n > 4 * top and not self._affordable([4 * n], goal.runs):
            n = _around(n / 2 + 0.5, 2)[0]
        if not self._affordable([_around(1.5 * n, 2)[0], n], enough):
            n = _around(2 * n, 8)[0]
            while n > top and not self._affordable([n], enough):
                n = _around(n - 1, 8)[0]
        return self._add(n, self._few) if n > top else self._add(top, enough)

    def _reach(self) -> float:
        curve = success_curve(self.goal, self.runs)
        return _FIRST_STEP_REACH * fit(curve, self.goal.fraction).value

    def _refine(self, step: int) -> bool:
        """Step 3: add one size, or more runs at one. False if there is nothing to add."""
        goal = self.goal
        curve = success_curve(goal, self.runs, step)
        if not curve or (len(curve.get(1, ())) == goal.runs and curve[1].mean() >= goal.fraction):
            return False
        if len(sizes_below(curve, goal.fraction)) == len(curve):
            return self._climb(step)
        crossing = fit(curve, goal.fraction)
        left, right = _straddle(crossing)
        full = [n for n in curve if len(curve[n]) == goal.runs]
        slack = right / left
        central = [n for n in full if abs(math.log(n / crossing.value)) <= 1.5 * math.log(slack)]
        if len(central) < 2:
            nearest = sorted((left, right), key=lambda n: abs(math.log(n / crossing.value)))
            if any(self._add(n, goal.runs) for n in nearest):
                return True
        if goal.runs == 1:
            return False
        if crossing.high > max(curve):
            top = max(curve)
            return self._add(top, goal.runs) or self._add(_around(1.1 * top, 2)[1], self._few)
        if crossing.low < min(curve):
            return self._add(min(curve), goal.runs) or self._add(
                _around(min(curve) / 2 + 0.5, 2)[0], self._few
            )
        return False

    def _add(self, n: int, runs: int) -> bool:
        """Bring size n up to that many runs. False if it has them, or cannot have them."""
        return (n, runs - 1) not in self.runs and self._affordable([n], runs) and self._try(n, runs)

    def _try(self, n: int, runs: int) -> bool:
        try:
            self.measure(n, range(runs))
        except TooLarge:
            if n in self.goal.listed:
                raise
            self._largest = min(self._largest, n - 1)
            return False
        return True

    def _affordable(self, sizes: list[int], runs: int) -> bool:
        goal, cost = self.goal, Costs(self.runs, self.goal.passes)
        spent = sum(
            int(run.samples[-1]) for (n, _), run in self.runs.items() if n not in goal.listed
        )
        wanted = {(n, run) for n in sizes if n not in goal.listed for run in range(runs)}
        more = sum(cost(n) for n, _ in wanted - self.runs.keys())
        return max(sizes) <= self._largest and spent + more <= goal.budget
