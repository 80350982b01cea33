"""The rules that turn a measurement into a verdict. docs/results.md states them in words."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from singleindex.analysis.slopes import JUDGED, Estimate, fitted_slope, slope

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
    predicted: float
    measured: float
    low: float
    high: float
    verdict: str
    basis: str = ""


@dataclass(frozen=True)
class Evidence:
    """What a rate is judged on: a series' largest sizes, and what the theory says of them."""

    slope: Estimate
    sizes: tuple[int, ...] = ()
    ratios: tuple[float, ...] = ()
    """Measured over predicted at each size, if all have a finite-size prediction."""
    far_slope: float = math.nan
    """Where the theory's slope goes: at d = 10⁹, or at k = 4096 without the logarithms."""
    early_slope: float = math.nan
    """Over the series' smallest sizes, if those are others."""

    @classmethod
    def of(cls, cells: pd.DataFrame, axis: str, far_slope: float) -> "Evidence":
        """From cells in order of the axis, with `n_star`, `n_low`, `n_high` and `n_theory`."""
        cells = cells[cells["n_star"].notna()]
        judged = cells.tail(JUDGED)
        ratios = judged["n_star"] / judged["n_theory"]
        return cls(
            fitted_slope(judged, axis),
            tuple(judged[axis]),
            tuple(ratios) if len(ratios) > 1 and ratios.notna().all() else (),
            far_slope,
            fitted_slope(cells.head(JUDGED), axis)[0] if len(cells) > JUDGED else math.nan,
        )

    @property
    def drift(self) -> float:
        """The measured slope less the predicted one, or 0 if they are the same within the rules."""
        value, low, high = self.slope
        gap = float(slope(self.sizes, np.log(self.ratios)))
        return 0.0 if abs(gap) <= SLOPE_TOLERANCE or low <= value - gap <= high else gap

    @property
    def follows(self) -> bool:
        """Whether the measurements follow the finite-size prediction."""
        near = all(1 / FOLLOWS_WITHIN <= ratio <= FOLLOWS_WITHIN for ratio in self.ratios)
        return bool(self.ratios) and near and not self.drift

    def moves_away(self, side: int) -> bool:
        """Whether the measurements leave the prediction as the size grows: 1 above, −1 below."""
        first, *_, last = np.log(self.ratios)
        return side * self.drift > 0 and side * last > min(abs(first), math.log(FOLLOWS_WITHIN))


def rate(predicted: float, evidence: Evidence) -> Verdict:
    """An exponent, which can be missed from above or from below."""
    _, low, high = evidence.slope
    if predicted - SLOPE_TOLERANCE <= low and high <= predicted + SLOPE_TOLERANCE:
        return Verdict(predicted, *evidence.slope, AGREES, MEASURED)
    if evidence.follows and abs(evidence.far_slope - predicted) <= FAR_TOLERANCE:
        return Verdict(predicted, *evidence.slope, AGREES, EXTRAPOLATED)
    return _miss(predicted, evidence, sides=(-1, 1))


def lower_bound(predicted: float, evidence: Evidence) -> Verdict:
    """A lower bound on an exponent, which no measurement can prove."""
    if evidence.slope[2] >= predicted:
        return Verdict(predicted, *evidence.slope, NOT_CONTRADICTED, MEASURED)
    if evidence.follows and evidence.far_slope >= predicted - FAR_TOLERANCE:
        return Verdict(predicted, *evidence.slope, NOT_CONTRADICTED, EXTRAPOLATED)
    return _miss(predicted, evidence, sides=(-1,))


def outside(predicted: float, evidence: Evidence) -> Verdict:
    """An exponent that the paper does not claim."""
    return Verdict(predicted, *evidence.slope, OUTSIDE)


def _miss(predicted: float, evidence: Evidence, sides: tuple[int, ...]) -> Verdict:
    """A miss that will not shrink with size, on one of these sides, disagrees."""
    value, low, high = evidence.slope
    for side in sides:
        clear_by = side * ((low if side > 0 else high) - predicted)
        misses = clear_by > SLOPE_TOLERANCE
        elsewhere = side * (evidence.far_slope - predicted) > RATE_SPACING / 2
        if evidence.follows and elsewhere:
            return Verdict(predicted, *evidence.slope, DISAGREES, EXTRAPOLATED)
        if evidence.ratios:
            lasts = evidence.moves_away(side)
        else:  # with no finite-size prediction, only the oracle's own exponent, or a wide miss
            shrinks = not side * (value - evidence.early_slope) >= -SLOPE_TOLERANCE
            lasts = elsewhere or (clear_by > RATE_SPACING and not shrinks)
        if misses and lasts:
            return Verdict(predicted, *evidence.slope, DISAGREES, MEASURED)
    return Verdict(predicted, *evidence.slope, NOT_REACHED)


def at_most(limit: float, estimate: Estimate) -> Verdict:
    _, low, high = estimate
    return _limit(limit, estimate, holds=high <= limit, breaks=low > limit)


def at_least(limit: float, estimate: Estimate) -> Verdict:
    _, low, high = estimate
    return _limit(limit, estimate, holds=low >= limit, breaks=high < limit)


def _limit(limit: float, estimate: Estimate, holds: bool, breaks: bool) -> Verdict:
    if holds or breaks:
        return Verdict(limit, *estimate, AGREES if holds else DISAGREES, MEASURED)
    return Verdict(limit, *estimate, NOT_REACHED)


def computed(predicted: float, value: float, holds: bool) -> Verdict:
    """A number that comes from quadrature, not from training."""
    return Verdict(predicted, value, value, value, AGREES if holds else DISAGREES, COMPUTED)
