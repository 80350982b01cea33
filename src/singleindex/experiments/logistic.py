"""Where a success curve crosses its target, from one logistic curve in log n [ours].

Neurons of one run share their batches, so the run is the independent unit. A run's share of
successes has variance φ·p(1 − p): φ is 1 if its neurons share one fate, and 1/M if they do not.
The binomial likelihood with runs/φ trials is summed over a grid of curves, flat in log n* and in
log steepness. A grid needs no starting value, and copes with a jump from no success to all.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from singleindex.model.arrays import Array

Curve = Mapping[int, Array]
"""For each batch size, the share of neurons that succeeded in each run."""

_WINDOW = 2.1  # real curves have floors and plateaus, so sizes farther off than this are left out
_TAILS = 0.1  # nor are their tails logistic: shares are pulled this much toward the target
_STEEPNESS = np.geomspace(0.25, 500, 40)
_BEYOND = np.geomspace(0.005, 2, 24)  # how far log n* may lie outside the sizes
_PER_GAP = 24


@dataclass(frozen=True)
class Fit:
    """The median of n* with its central 95%, and the slope of logit(success) against log n."""

    value: float
    low: float
    high: float
    steepness: float


def sizes_below(curve: Curve, target: float) -> list[int]:
    """The sizes at which the least-squares non-decreasing fit is under the target."""
    sizes = sorted(curve)
    excess = np.cumsum([0, *((curve[n] - target + 1e-9).sum() for n in sizes)])
    return sizes[: excess.argmin()]


def dispersion(curve: Curve) -> float:
    """φ from the spread between runs. Few runs understate it, so Student's t widens it."""
    mixed = [shares for shares in curve.values() if len(shares) > 1 and 0 < shares.mean() < 1]
    if not mixed:
        return 1
    runs, means, variances = np.array([(len(s), s.mean(), s.var(ddof=1)) for s in mixed]).T
    weights = (runs - 1) * (means * (1 - means) + variances / runs)  # unbiased for p(1 − p)
    freedom = weights.sum() ** 2 / (weights**2 / (runs - 1)).sum()
    widening = special.stdtrit(freedom, 0.975) / special.ndtri(0.975)
    return float(np.clip((runs - 1) @ variances / weights.sum() * widening**2, 1e-3, 1))


def fit(curve: Curve, target: float) -> Fit:
    """The curve through the sizes near the crossing."""
    near = _near_crossing(curve, target)
    logs = np.log(list(near))
    trials = np.array([len(shares) for shares in near.values()]) / dispersion(near)
    means = np.array([shares.mean() for shares in near.values()])
    target = min(max(target, 0.01), 0.99)

    inside = np.interp(np.arange((len(logs) - 1) * _PER_GAP + 1) / _PER_GAP, range(len(logs)), logs)
    edges = np.concatenate([logs[0] - _BEYOND[::-1], inside, logs[-1] + _BEYOND])
    distances = logs - (edges[:-1, None] + edges[1:, None]) / 2  # (location, size)
    chances = special.expit(special.logit(target) + _STEEPNESS[:, None, None] * distances)
    chances, means = (p + _TAILS * (target - p) for p in (chances, means))
    likelihood = np.log(chances) @ (trials * means) + np.log1p(-chances) @ (trials * (1 - means))
    mass = np.exp(likelihood - likelihood.max()) * np.diff(edges)  # (steepness, location)
    mass /= mass.sum()

    value, low, high = np.exp(np.interp([0.5, 0.025, 0.975], np.cumsum([0, *mass.sum(0)]), edges))
    steepness = math.exp(mass.sum(axis=1) @ np.log(_STEEPNESS))
    return Fit(float(value), float(low), float(high), steepness)


def _near_crossing(curve: Curve, target: float) -> Curve:
    sizes, under = sorted(curve), len(sizes_below(curve, target))
    left, right = sizes[max(under - 1, 0)], sizes[min(under, len(sizes) - 1)]
    return {n: curve[n] for n in sizes if left / _WINDOW <= n <= right * _WINDOW}
