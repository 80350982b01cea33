"""The object that `measure` and `read_results` return."""

from typing import TYPE_CHECKING

import pandas as pd

from singleindex.analysis.series import Tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = ["link", "method", "oracle", "d", "k", "variant", "n_star", "total_samples", "status"]


class Results:
    """`thresholds` has a row for each cell and `slopes` for each series: see docs/formats.md."""

    def __init__(self, tables: Tables) -> None:
        self.thresholds: pd.DataFrame = tables["thresholds"]
        self.slopes: pd.DataFrame = tables["slopes"]
        self._series = tables["series"]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw total samples against d or k, on `ax` or on a new figure, and return the Axes."""
        from singleindex.plots.parts.totals import draw_totals

        if ax is None:
            from matplotlib import pyplot

            _, ax = pyplot.subplots(layout="constrained")
        draw_totals(ax, {"thresholds": self.thresholds, "series": self._series})
        return ax

    def __repr__(self) -> str:
        shown = self.thresholds[_SHOWN].replace("", None).dropna(axis="columns", how="all")
        return f"{len(self.thresholds)} cells, {len(self.slopes)} series\n{shown}"
