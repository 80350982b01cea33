"""Least-squares slopes on log-log axes."""

import math
from collections.abc import Sequence

import numpy as np

from singleindex.experiments.threshold import Threshold, interval
from singleindex.model.arrays import Array

Estimate = tuple[float, float, float]
"""A value and the ends of its 95% interval."""

UNKNOWN: Estimate = (math.nan, math.nan, math.nan)


def slope(sizes: Sequence[float], logs: Array) -> Array:
    """The slope of `logs` against log(sizes), along the first axis."""
    centred = np.log(sizes) - np.mean(np.log(sizes))
    return centred @ logs / (centred @ centred)


def threshold_slope(sizes: Sequence[int], thresholds: Sequence[Threshold]) -> Estimate:
    """The slope of n* over the cells that have one. The interval refits each resample."""
    found = [(size, one) for size, one in zip(sizes, thresholds, strict=True) if one.status == "ok"]
    if len(found) < 2:
        return UNKNOWN
    sizes = [size for size, _ in found]
    value = float(slope(sizes, np.log([one.value for _, one in found])))
    if any(one.draws is None for _, one in found):
        return value, math.nan, math.nan
    low, high = interval(slope(sizes, np.array([one.draws for _, one in found])))
    return value, min(low, value), max(high, value)
