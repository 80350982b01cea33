"""A score over (d, n), as one tile for each size that was trained."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from singleindex.analysis.series import Series
from singleindex.model.arrays import Array
from singleindex.plots.parts.data import numbers

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import QuadMesh


def edges(centres: Array) -> Array:
    """Tile edges halfway between the centres on a log axis."""
    first, last = np.divide(centres[1:], centres[:-1])[[0, -1]] if len(centres) > 1 else (1.5, 1.5)
    padded = np.concatenate([centres[:1] / first, centres, centres[-1:] * last])
    return np.sqrt(padded[1:] * padded[:-1])


def tiles(axes: Axes, series: Series, curves: pd.DataFrame, column: str) -> QuadMesh | None:
    """The last strip that was drawn, for a colour bar."""
    columns, mesh = edges(numbers(series.cells["d"])), None
    for place, name in enumerate(series.cells["cell"]):
        if len(curve := curves[curves["cell"] == name].sort_values("n")):
            corners = columns[place : place + 2], edges(numbers(curve["n"]))
            mesh = axes.pcolormesh(*corners, curve[[column]], vmin=0, vmax=1, cmap="cividis")
            mesh.set(edgecolor="face", linewidth=0.2)
    return mesh
