"""What is kept of a run, and the scores that make one number of its neurons' alignments."""

import math
import re
from dataclasses import dataclass

import numpy as np
from scipy import special

from singleindex.errors import InputError, unknown
from singleindex.model.arrays import Array

FRACTION = "fraction"

MAX_STEPS = 10**6
KEPT_STEPS = 10_000
"""A longer run is thinned."""


@dataclass(frozen=True)
class Run:
    """Alignments are (kept steps, neurons), in float32. A run that diverged ends on NaN."""

    alignment: Array
    samples: Array  # (kept steps,): how many the method had been handed by then
    support_found: Array | None = None  # sparse only
    effective_sparsity: float | None = None  # sparse only: 1/‖θ*‖∞²
    kept: Array | None = None  # the steps' numbers, if some were left out
    seconds: float = math.nan  # the method's CPU time, without drawing samples or scoring
    asked: frozenset[str] = frozenset()  # what the method took from its problem, beside samples
    fault: str = ""  # where it diverged

    @property
    def steps(self) -> Array:
        return np.arange(len(self.alignment)) if self.kept is None else self.kept

    @property
    def diverged(self) -> bool:
        return bool(np.isnan(self.alignment[-1]).any())

    def sizes(self, step: int = -1) -> Array:
        """|alignment| at that step, or the latest kept before it. After diverging it is 0."""
        row = -1 if step < 0 else self.steps.searchsorted(step, side="right") - 1
        return np.nan_to_num(np.abs(self.alignment[row]))


Runs = dict[tuple[int, int], Run]
"""By batch size and run number."""


@dataclass(frozen=True)
class Score:
    """The share of neurons that reach a level, or the mean |alignment| of all or of the `top` few.

    `mean` and `top8` are the average and the top-8 accuracy of the paper's Appendix A.

    >>> sizes = np.array([0.25, 1.0, 0.5, 0.25])
    >>> [float(Score.named(name)(sizes, 0.7)) for name in ("fraction", "mean", "best", "Top-2")]
    [0.25, 0.5, 1.0, 0.75]
    """

    name: str = FRACTION
    top: int | None = None

    @classmethod
    def named(cls, typed: str) -> "Score":
        word = typed.strip().lower()
        if word in (FRACTION, "mean", "average"):
            return cls(FRACTION if word == FRACTION else "mean")
        if not (top := re.fullmatch(r"top[ _-]?0*([1-9]\d{0,8})", word.replace("best", "top1"))):
            raise unknown("score", typed, [FRACTION, "mean", "best", "top8"])
        return cls("best" if top[1] == "1" else f"top{top[1]}", int(top[1]))

    @property
    def is_share(self) -> bool:
        return self.name == FRACTION

    @property
    def picks(self) -> bool:
        """Whether it chooses neurons by θ*, which no learner could."""
        return self.top is not None

    def __call__(self, sizes: Array, level: float) -> Array:
        """From |alignments|, with the neurons along the last axis."""
        if self.is_share:
            return np.mean(sizes >= level, axis=-1)
        self.check_width(sizes.shape[-1])
        return np.sort(sizes, axis=-1)[..., -(self.top or 0) :].mean(axis=-1, dtype=float)

    def target(self, level: float, fraction: float) -> float:
        """The mean over runs that defines n*."""
        return fraction if self.is_share else level

    def check_width(self, neurons: int) -> None:
        if self.top and self.top > neurons:
            raise InputError(f"score: {self.name} needs {self.top} neurons, but has {neurons}")

    def chance(self, dimension: int, neurons: int, level: float) -> float:
        """What random directions score. m² has the law Beta(1/2, (d − 1)/2)."""
        if self.is_share:
            return float(special.betaincc(0.5, (dimension - 1) / 2, level**2))
        count = max(neurons, self.top or 1)
        ranks = (np.arange(count) + 0.625) / (count + 0.25)  # Blom's, for order statistics
        return float(self(np.sqrt(special.betaincinv(0.5, (dimension - 1) / 2, ranks)), level))
