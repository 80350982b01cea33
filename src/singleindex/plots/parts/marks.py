"""Measurements on any Axes: points with intervals, arrows from bounds, and a line to join them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.path import Path

from singleindex.plots.parts.data import numbers
from singleindex.plots.parts.style import FLOOR, JOINED, Look

OVER = "out of budget: a lower bound"
UNDER = "an upper bound"

# The caps are too small to see, but a legend that places itself keeps clear of them.
_BARS: dict[str, Any] = {"elinewidth": 0.8, "capsize": 0.1}


def arrow(bound: str, colour: str, start: float = 0) -> dict[str, Any]:
    """The keywords of a marker that rises or falls from a bar at the bound."""
    strokes = [(-3, 0), (3, 0), (0, 0), (0, 10), (-2.5, 6.5), (0, 10), (0, 10), (2.5, 6.5)]
    corners = (np.array(strokes) + np.array([0, start])) * (1, 1 if bound == OVER else -1)
    marker = Path(corners, [Path.MOVETO, Path.LINETO] * 4)
    size = 1.6 * np.abs(corners).max()
    return {"marker": marker, "markersize": size, "color": colour, "mfc": "none", "ls": "none"}


def limits(axes: Axes, cells: pd.DataFrame) -> bool:
    """The fewest samples against d, for each link of these cells. False if none has a limit."""
    known = cells[cells["limit_theory"] > 0]
    for ratio, own in known.groupby(
        (known["limit_theory"] / known["d"].astype(float)).map("{:.3g}".format)
    ):
        ends = numbers(own["d"].agg(["min", "max"]))
        ends = ends if ends[0] < ends[1] else ends * [0.9, 1.1]
        axes.plot(ends, float(ratio) * ends, label="_limit", **FLOOR)
    return len(known) > 0


def measurements(
    axes: Axes, x: Any, estimates: pd.DataFrame, look: Look, joined: bool = True, label: str = ""
) -> Sequence[str]:
    """Draw the columns (value, low, high) against x. Returns the kinds of bound among them."""
    at = numbers(x)
    value, low, high = (numbers(column) for _, column in estimates.items())
    known = ~np.isnan(value)
    errors = np.nan_to_num([value - low, high - value]).clip(0)[:, known]
    bars = axes.errorbar(at[known], value[known], errors, zorder=4, **_BARS, **look.keywords)
    bars.set_label(label)
    if joined:  # broken at a bound, which a line across would contradict
        said = known | ~np.isnan(low) | ~np.isnan(high)
        axes.plot(at[said], value[said], color=look.colour, zorder=2, **JOINED)
    kinds = []
    for kind, bound in [(OVER, low), (UNDER, high)]:
        if (only := ~known & ~np.isnan(bound)).any():
            axes.plot(at[only], bound[only], zorder=4, label=f"_{kind}", **arrow(kind, look.colour))
            kinds.append(kind)
    return kinds
