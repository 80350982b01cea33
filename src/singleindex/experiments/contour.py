"""Where a score's mean over runs reaches a level, by interpolation in log n [ours].

A mean alignment has no set shape in n, so no curve is fitted: the means are joined by straight
lines. The interval comes from resampling the runs at each size.
"""

import math

import numpy as np
from scipy import special

from singleindex.experiments.threshold import Crossing, Curve, resampled_means
from singleindex.model.arrays import Array
from singleindex.model.draws import generator


def contour(curve: Curve, level: float) -> Crossing:
    """The crossing. An end of its interval is 0 or ∞ where the sizes tried do not enclose it.

    >>> round(contour({100: np.array([0.2, 0.4]), 400: np.array([0.9, 0.9])}, 0.6).value)
    200
    """
    sizes, rng = sorted(curve), generator(0)
    means = np.array([_means(curve[n], rng) for n in sizes]).T
    runs = np.array([len(curve[n]) for n in sizes])
    # The sizes under the level are those where the best non-decreasing fit is.
    excess = np.cumsum((means - level + 1e-9) * runs, axis=1)
    under = np.column_stack([np.zeros(len(means)), excess]).argmin(axis=1)
    left, right = (under - 1).clip(0), under.clip(max=len(sizes) - 1)
    rows, logs = np.arange(len(means)), np.log(sizes)
    below, above, width = means[rows, left], means[rows, right], logs[right] - logs[left]
    crossings = np.exp(logs[left] + width * (level - below) / (above - below).clip(1e-12))
    draws = np.select([under == 0, under == len(sizes)], [0, math.inf], crossings)[1:]
    low, high = np.quantile(draws, [0.025, 0.975], method="nearest").tolist()
    rise = np.diff(special.logit(np.clip([below[0], above[0]], 0.01, 0.99))).item()
    value = float(crossings[0])
    return Crossing(value, min(low, value), max(high, value), rise / width[0] if width[0] else 1.0)


def _means(scores: Array, rng: np.random.Generator) -> Array:
    """The mean, then those of resamples. Student's t widens the spread of few runs."""
    count, mean = len(scores), scores.mean()
    widening = 0.0
    if count > 1:
        widening = special.stdtrit(count - 1, 0.975) / 1.96 * math.sqrt(count / (count - 1))
    return np.append(mean, mean + widening * (resampled_means(scores, rng) - mean))
