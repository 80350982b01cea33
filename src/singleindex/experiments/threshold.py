"""n* from success rates: where the monotone fit to them crosses the target [ours].

Neurons of one run share their batches, so intervals resample runs, never neurons.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from singleindex.model.arrays import Array

RESAMPLES = 1000

Curve = Mapping[int, Array]
"""For each batch size, the share of neurons that succeeded in each run."""


@dataclass(frozen=True)
class Threshold:
    """n* and its 95% interval. What is not known is NaN. `draws` resamples log n*."""

    status: str
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    draws: Array | None = None


def side(shares: Array, target: float) -> int:
    """+1 or −1 if the mean share is over or under the target by two standard errors, else 0."""
    margin = 2 * shares.std(ddof=1) / math.sqrt(len(shares)) if len(shares) > 1 else 0
    return 1 if shares.mean() - margin >= target else -int(shares.mean() + margin < target)


def monotone(means: Array, weights: Array) -> Array:
    """The weighted least-squares non-decreasing fit to each row: max_{a≤i} min_{b≥i} mean(a..b).

    `scipy.optimize.isotonic_regression` does one row; this does all resamples at once.
    """
    fit = np.full(means.shape, -np.inf)
    for a in range(means.shape[1]):
        blocks = np.cumsum(means[:, a:] * weights[a:], axis=1) / np.cumsum(weights[a:])
        lowest = np.minimum.accumulate(blocks[:, ::-1], axis=1)[:, ::-1]
        fit[:, a:] = np.maximum(fit[:, a:], lowest)
    return fit


def crossing(curve: Curve, target: float, rng: np.random.Generator | None = None) -> Array:
    """log n at the target, within the sizes tried: one value or, given `rng`, its resamples."""
    sizes = sorted(curve)
    columns = [
        curve[n].mean(keepdims=True) if rng is None else resampled_means(curve[n], rng)
        for n in sizes
    ]
    fit = monotone(np.column_stack(columns), np.array([len(curve[n]) for n in sizes]))
    under = (fit < target - 1e-9).sum(axis=1)
    left, right = np.maximum(under - 1, 0), np.minimum(under, len(sizes) - 1)
    rows = np.arange(len(fit))
    rise = fit[rows, right] - fit[rows, left]
    part = (target - fit[rows, left]) / np.where(rise > 0, rise, 1)
    if rng is not None:  # from no success to all in one gap: n* could be anywhere in the gap
        part = np.where(rise > 1 - 1e-9, rng.random(len(fit)), part)
    return np.log(sizes)[left] + part * (np.log(sizes)[right] - np.log(sizes)[left])


def resampled_means(values: Array, rng: np.random.Generator) -> Array:
    """The means of resamples of the runs."""
    return rng.choice(values, (RESAMPLES, len(values))).mean(axis=1)


def interval(draws: Array) -> tuple[float, float]:
    """The central 95% of resampled values."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


def estimate(curve: Curve, target: float, runs: int, rng: np.random.Generator) -> Threshold:
    """n* from the sizes that had all their runs, if those clearly enclose it.

    If they do not, the status is `out_of_budget` and `low` is a lower bound on n*, or it is
    `trivial`: one sample a step is enough.
    """
    full = {n: shares for n, shares in curve.items() if len(shares) == runs}
    if 1 in full and full[1].mean() >= target:
        return Threshold("trivial", high=1)
    if (
        full
        and side(full[max(full)], target) > 0
        and (1 in full or side(full[min(full)], target) < 0)
    ):
        value = math.exp(crossing(full, target)[0])
        if runs == 1:
            return Threshold("ok", value)
        # Few runs understate their own spread. Widen it by Student's t, for the two sizes
        # on either side of the crossing.
        widening = math.sqrt(runs / (runs - 1)) * special.stdtrit(2 * runs - 2, 0.975) / 1.96
        draws = math.log(value) + widening * (crossing(full, target, rng) - math.log(value))
        draws = draws.clip(0)  # no batch is smaller than one sample
        low, high = np.exp(interval(draws))
        return Threshold("ok", value, min(low, value), max(high, value), draws)
    if side(curve[min(curve)], target) >= 0:
        return Threshold("out_of_budget")
    return Threshold("out_of_budget", low=math.exp(interval(crossing(curve, target, rng))[0]))
