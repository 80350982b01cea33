"""Least-squares slopes on log-log axes, and ratios, with intervals from those of their parts."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from singleindex.model.arrays import Array

Estimate = tuple[float, float, float]
"""A value and the ends of its 95% interval."""

UNKNOWN: Estimate = (math.nan, math.nan, math.nan)

JUDGED = 3
"""A rate is judged on this many of its series' largest sizes."""


def slope(sizes: Sequence[float], logs: Array) -> Array:
    """The slope of `logs` against log(sizes), along the first axis."""
    centred = np.log(sizes) - np.mean(np.log(sizes))
    return centred @ logs / (centred @ centred)


def _combine(weights: Array, estimates: Array) -> Estimate:
    """Σ weight · log(estimate), for independent estimates given as rows (value, low, high).

    The distances to the ends add in squares, each on the side to which it moves the sum.
    """
    value, low, high = np.log(np.asarray(estimates, dtype=float)).T
    moves = weights * np.array([low - value, high - value])
    down, up = np.linalg.norm(moves.min(axis=0)), np.linalg.norm(moves.max(axis=0))
    total = float(weights @ value)
    return total, float(total - down), float(total + up)


def fitted_slope(
    cells: pd.DataFrame, axis: str, columns: Sequence[str] = ("n_star", "n_low", "n_high")
) -> Estimate:
    """The slope of a measurement along an axis, over the cells that have one."""
    cells = cells[cells[columns[0]].notna()]
    if len(cells) < 2:
        return UNKNOWN
    weights = slope(cells[axis].tolist(), np.eye(len(cells)))
    return _combine(weights, cells[list(columns)].to_numpy())


def ratio(top: pd.Series, bottom: pd.Series) -> Estimate:
    """Of two cells' total samples."""
    if top["cell"] == bottom["cell"]:
        return 1.0, 1.0, 1.0
    totals = [cell[["total_samples", "total_low", "total_high"]] for cell in (top, bottom)]
    value, low, high = np.exp(_combine(np.array([1, -1]), np.array(totals)))
    return value, low, high
