"""How sure a finished fit is: its p-value, its intervals, and two checks of the model."""

from dataclasses import dataclass

import numpy as np

from singleindex.estimation.dependence import correlation, dependence_p_value
from singleindex.estimation.intervals import Intervals, intervals
from singleindex.estimation.procedure import Estimate
from singleindex.estimation.second_index import single_index_p_value
from singleindex.estimation.significance import LEVEL

_TIE = 4.0  # in cost: a Bayes factor of 7
_APART = 0.9  # the correlation under which two indices are different ones


@dataclass(frozen=True)
class Inference:
    p_value: float  # of "y does not depend on this index"
    single_index_p_value: float  # of "one index is enough"
    determined: bool  # no different direction fits about as well
    intervals: Intervals  # of the standardised weights


def infer(fit: Estimate, rng: np.random.Generator) -> Inference:
    p_value, determined = dependence_p_value(fit, rng), _is_determined(fit)
    table = intervals(fit, p_value < LEVEL, determined)
    return Inference(p_value, single_index_p_value(fit), determined, table)


def _is_determined(fit: Estimate) -> bool:
    chosen, *others = fit.fits
    rivals = [other for other in others if other.predicts and other.cost < chosen.cost + _TIE]
    return all(correlation(chosen.index, r.index, fit.labels.weights) > _APART for r in rivals)
