"""The rules that turn a measurement into a verdict. docs/results.md states them in words."""

from dataclasses import dataclass

from singleindex.analysis.slopes import Estimate

AGREES, DISAGREES = "agrees", "disagrees"
NOT_REACHED, NOT_CONTRADICTED = "not reached at this size", "not contradicted"

TOLERANCE = {"d": 0.3, "k": 0.6}
"""How far a fitted exponent may be from the predicted one, by axis."""


@dataclass(frozen=True)
class Claim:
    claim: str
    predicted: float
    measured: float
    low: float
    high: float
    verdict: str


def rate(text: str, predicted: float, found: Estimate, axis: str = "d") -> Claim:
    """An exponent. A smaller one breaks no promise that the predicted rate is enough."""
    value, low, high = found
    tolerance = TOLERANCE[axis]
    if abs(value - predicted) <= tolerance and high - low <= 2 * tolerance:
        return Claim(text, predicted, *found, AGREES)
    return Claim(text, predicted, *found, DISAGREES if low > predicted + tolerance else NOT_REACHED)


def lower_bound(text: str, predicted: float, found: Estimate, axis: str = "d") -> Claim:
    """An asymptotic lower bound on an exponent, which finite sizes can neither prove nor refute."""
    reached = found[2] >= predicted - TOLERANCE[axis]
    return Claim(text, predicted, *found, NOT_CONTRADICTED if reached else NOT_REACHED)


def at_most(text: str, limit: float, found: Estimate) -> Claim:
    _, low, high = found
    verdict = AGREES if high <= limit else DISAGREES if low > limit else NOT_REACHED
    return Claim(text, limit, *found, verdict)


def at_least(text: str, limit: float, found: Estimate) -> Claim:
    _, low, high = found
    verdict = AGREES if low >= limit else DISAGREES if high < limit else NOT_REACHED
    return Claim(text, limit, *found, verdict)


def exactly(text: str, predicted: float, value: float) -> Claim:
    return Claim(text, predicted, value, value, value, AGREES if value == predicted else DISAGREES)
