"""The rules that turn evidence into a verdict. docs/results.md states them in words.

Each condition asks something of a whole interval, and no two verdicts' conditions can both hold.
So a wider interval can only move a verdict to "not reached".
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from singleindex.analysis.evidence import Evidence

AGREES, DISAGREES = "agrees", "disagrees"
NOT_REACHED, NOT_CONTRADICTED = "not reached at this size", "not contradicted"
OUTSIDE = "outside the theorem"
VERDICTS = (AGREES, NOT_CONTRADICTED, NOT_REACHED, DISAGREES, OUTSIDE)
MEASURED, EXTRAPOLATED, COMPUTED = "measured", "extrapolated", "computed"

SLOPE_TOLERANCE = 0.15
FOLLOWS_WITHIN = 1.5
FAR_TOLERANCE = 0.1
RATE_SPACING = 0.5
"""Rates are multiples of this. A slope that is half of it away is nearer to another rate."""


@dataclass(frozen=True)
class Verdict:
    word: str
    basis: str = ""


@dataclass(frozen=True)
class Rule:
    name: str
    decide: Callable[[float, Evidence], Verdict]

    def __call__(self, predicted: float, evidence: Evidence) -> Verdict:
        return Verdict(NOT_REACHED) if evidence.lack else self.decide(predicted, evidence)


def _within(low: float, high: float, centre: float, tolerance: float) -> bool:
    return centre - tolerance <= low and high <= centre + tolerance


def follows(evidence: Evidence) -> bool:
    """Whether the intervals pin the measurements to the finite-size prediction."""
    near = all(
        low >= 1 / FOLLOWS_WITHIN and high <= FOLLOWS_WITHIN for _, low, high in evidence.ratios
    )
    parallel = _within(*evidence.estimate[1:], evidence.near_slope, RATE_SPACING / 2)
    return bool(evidence.ratios) and near and parallel


def _rate(predicted: float, evidence: Evidence) -> Verdict:
    """An exponent, which can be missed from above or from below."""
    if _within(*evidence.estimate[1:], predicted, SLOPE_TOLERANCE):
        return Verdict(AGREES, MEASURED)
    if follows(evidence) and abs(evidence.far_slope - predicted) <= FAR_TOLERANCE:
        return Verdict(AGREES, EXTRAPOLATED)
    return _miss(predicted, evidence, 1) or _miss(predicted, evidence, -1) or Verdict(NOT_REACHED)


def _lower_bound(predicted: float, evidence: Evidence) -> Verdict:
    """A lower bound on an exponent, which no measurement can prove."""
    if evidence.estimate[1] >= predicted - SLOPE_TOLERANCE:
        return Verdict(NOT_CONTRADICTED, MEASURED)
    if follows(evidence) and evidence.far_slope >= predicted - FAR_TOLERANCE:
        return Verdict(NOT_CONTRADICTED, EXTRAPOLATED)
    return _miss(predicted, evidence, -1) or Verdict(NOT_REACHED)


def _miss(predicted: float, evidence: Evidence, side: int) -> Verdict | None:
    """A clear miss, 1 above or −1 below, disagrees if it will not shrink with size."""
    nearer = 1 if side > 0 else 2  # the end of an interval that faces the prediction
    end = evidence.estimate[nearer]
    if not side * (end - predicted) > SLOPE_TOLERANCE:
        return None
    elsewhere = side * (evidence.far_slope - predicted) > RATE_SPACING / 2
    if follows(evidence) and elsewhere:
        return Verdict(DISAGREES, EXTRAPOLATED)
    if evidence.ratios:
        last = evidence.ratios[-1][nearer]
        is_off = last > FOLLOWS_WITHIN if side > 0 else last < 1 / FOLLOWS_WITHIN
        lasts = is_off and side * (end - evidence.near_slope) > SLOPE_TOLERANCE
    else:  # with no finite-size prediction, only the oracle's own exponent, or a wide miss
        value = end if math.isnan(evidence.estimate[0]) else evidence.estimate[0]
        steady = side * (value - evidence.early) >= -SLOPE_TOLERANCE
        lasts = elsewhere or (side * (end - predicted) > RATE_SPACING and steady)
    return Verdict(DISAGREES, MEASURED) if lasts else None


def _limit(holds: bool, breaks: bool) -> Verdict:
    if holds or breaks:
        return Verdict(AGREES if holds else DISAGREES, MEASURED)
    return Verdict(NOT_REACHED)


def _at_most(limit: float, evidence: Evidence) -> Verdict:
    _, low, high = evidence.estimate
    return _limit(holds=high <= limit, breaks=low > limit)


def _at_least(limit: float, evidence: Evidence) -> Verdict:
    _, low, high = evidence.estimate
    return _limit(holds=low >= limit, breaks=high < limit)


RATE = Rule("rate", _rate)
LOWER_BOUND = Rule("lower bound", _lower_bound)
AT_MOST = Rule("at most", _at_most)
AT_LEAST = Rule("at least", _at_least)
UNCLAIMED = Rule("none", lambda *_: Verdict(OUTSIDE))
