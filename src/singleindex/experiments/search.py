"""The search for a cell's n*, within its budget of samples.

1. Bracket: with a quarter of the runs, double or halve n until success crosses the target.
2. Ladder: give all runs to the four sizes nearest the crossing, √2 apart.
3. Refine: add sizes until the ends are clearly on either side, and the crossing is resolved.

The result does not depend on which runs were known beforehand. That is how the ladder, which is
most of the cost, can be spread over jobs.
"""

import math

import numpy as np

from singleindex.experiments.cell import Cell
from singleindex.experiments.runs import Runs, simulate
from singleindex.experiments.threshold import Curve, crossing, side
from singleindex.model.arrays import Array

_FINEST_RATIO = 1.06
_LARGEST_RISE = 0.4
_FIRST_STEP_REACH = 16  # the first sparse step is followed this far past the last step's n*


def success_curve(cell: Cell, runs: Runs, step: int = -1) -> Curve:
    """The share of neurons with |alignment| at the success level, for each size and run."""
    curve = {}
    for n, sizes in alignment_sizes(runs, step).items():
        success = sizes >= cell.success_level
        curve[n] = success[:, counted_neurons(cell, sizes)].mean(axis=1)
    return curve


def alignment_sizes(runs: Runs, step: int = -1) -> dict[int, Array]:
    """|alignment| after that step, as (run, neuron), for each batch size."""
    rows: dict[int, list[Array]] = {}
    for (n, _), run in sorted(runs.items()):
        rows.setdefault(n, []).append(run.alignment[step])
    return {n: np.abs(group) for n, group in rows.items()}


def counted_neurons(cell: Cell, sizes: Array) -> slice:
    """All of them, except that online SGD's are step sizes, of which the best at this n counts."""
    if cell.oracle != "online_sgd":
        return slice(None)
    best = int((sizes >= cell.success_level).sum(axis=0).argmax())
    return slice(best, best + 1)


def _rung(index: int) -> int:
    return max(1, round(2 ** (index / 2)))


def _rung_index(n: float) -> int:
    return round(2 * math.log2(n))


class Search:
    """`runs` holds what the search has asked for. `known` runs are not trained again."""

    def __init__(self, cell: Cell, known: Runs | None = None) -> None:
        self.cell, self.runs, self._known = cell, Runs(), known or {}

    def bracket(self) -> list[int]:
        """Do step 1, and return the sizes of step 2 that the budget allows, and the cell's `n`."""
        cell, target = self.cell, self.cell.success_fraction
        few = min(cell.runs, max(4, cell.runs // 4))
        first = min(8 * cell.k if cell.k else cell.d, cell.budget // (cell.steps * few))
        n = 2 ** int(math.log2(first))
        while n and self._affordable([n], few):
            self.measure(n, range(few))
            curve = success_curve(cell, self.runs)
            failed = [shares.mean() < target for shares in curve.values()]
            if any(failed) and not all(failed):
                break
            n = 2 * n if all(failed) else n // 2
        curve = success_curve(cell, self.runs)
        ladder = []
        if any(shares.mean() >= target for shares in curve.values()):
            below = math.floor(2 * crossing(curve, target)[0] / math.log(2) + 1e-9)
            ladder = sorted({_rung(below + offset) for offset in (-1, 0, 1, 2)})
        while not self._affordable(ladder, cell.runs):
            ladder.pop()
        return sorted({*ladder, *cell.n})

    def finish(self) -> Runs:
        """Do all three steps."""
        cell = self.cell
        for size in self.bracket():
            self.measure(size, range(cell.runs))
        # Sizes added for the first sparse step can reopen the ends of the last step's curve.
        for step in [-1, 1, -1] if cell.k else [-1]:
            reach = _FIRST_STEP_REACH * max(self.runs)[0] if step == 1 else math.inf
            while (n := self._next_size(step)) and n <= reach and self._affordable([n], cell.runs):
                self.measure(n, range(cell.runs))
        return self.runs

    def measure(self, n: int, numbers: range) -> None:
        """Add these runs at batch size n."""
        missing = [run for run in numbers if (n, run) not in self._known]
        if missing:
            trained = simulate(self.cell, n, missing)
            self._known |= {(n, run): new for run, new in zip(missing, trained, strict=True)}
        self.runs |= {(n, run): self._known[n, run] for run in numbers}

    def _affordable(self, sizes: list[int], runs: int) -> bool:
        """The sizes that the cell itself lists in `n` are not charged to its budget."""
        wanted = self.runs.keys() | {(n, run) for n in sizes for run in range(runs)}
        charged = sum(n for n, _ in wanted if n not in self.cell.n)
        return charged * self.cell.steps <= self.cell.budget

    def _next_size(self, step: int) -> int | None:
        target = self.cell.success_fraction
        curve = success_curve(self.cell, self.runs, step)
        full = {n: shares for n, shares in curve.items() if len(shares) == self.cell.runs}
        if not full:
            return None
        smallest, largest = min(full), max(full)
        if side(full[largest], target) <= 0:
            return max(_rung(_rung_index(largest) + 1), largest + 1)
        if side(full[smallest], target) >= 0 and smallest > 1:
            return min(_rung(_rung_index(smallest) - 1), smallest - 1)
        found = math.exp(crossing(full, target)[0])
        left = max((n for n in full if n < found * (1 - 1e-9)), default=smallest)
        right = min((n for n in full if n > left), default=left)
        steep = full[right].mean() - full[left].mean() > _LARGEST_RISE
        if right > max(left + 1, _FINEST_RATIO * left) and (steep or right > 1.6 * left):
            return max(left + 1, round(math.sqrt(left * right)))
        return None
