"""Which series may test a statement, and the evidence that each gives on a rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from singleindex.analysis.names import is_built_in
from singleindex.analysis.series import Series, Tables
from singleindex.analysis.statements import Claim
from singleindex.analysis.verdicts import Evidence, Verdict
from singleindex.methods.parts.samplers import SAMPLERS
from singleindex.model.rates import ALGORITHM_2
from singleindex.model.scores import Score


def is_evidence(series: Series) -> bool:
    """Whether it is a built-in learner's own result: neither the theory nor θ* had a hand in it."""
    borrows = SAMPLERS[series["sampler"]].from_theory or Score.named(series["score"]).picks
    return is_built_in(series) and not borrows


def is_standard(series: Series) -> bool:
    """Whether it also has the default settings or, if it is sparse, those of Algorithm 2."""
    allowed = ALGORITHM_2 if series.sparse else {}
    return is_evidence(series) and all(allowed.get(k) == rule for k, rule in series.rules.items())


@dataclass(frozen=True)
class Fit:
    series: Series
    evidence: Evidence

    @classmethod
    def of(cls, series: Series, tables: Tables) -> "Fit":
        return cls(series, Evidence.of(series.cells, series.axis, _far_slope(series, tables)))

    def claim(
        self, statement: str, text: str, rule: Callable[[float, Evidence], Verdict], exponent: float
    ) -> Claim:
        axis, sizes = self.series.axis, self.evidence.sizes
        span = f", {axis} = {sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else ""
        return Claim(statement, f"{text}{span}", rule(exponent, self.evidence), self.series["told"])


def _far_slope(series: Series, tables: Tables) -> float:
    """That of the finite-size prediction or, for a dense series with none, the asymptotic one."""
    curve, slopes = series.theory(tables), tables["slopes"]
    if len(curve) or series.sparse:
        return float(curve["far_slope"].iloc[0]) if len(curve) else math.nan
    return float(slopes.loc[slopes["series"] == series.id, "slope_theory"].iloc[0])
