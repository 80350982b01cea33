"""Alignment against step for one cell: below, at and above n*."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from singleindex.analysis.summary import trajectory_cell
from singleindex.plots.parts.data import Data, numbers
from singleindex.plots.parts.style import REFERENCE, exponent_look
from singleindex.plots.parts.words import learner_words, link_phrases

if TYPE_CHECKING:
    from singleindex.plots.parts.sheet import Sheet

_BANDS = {"middle 80%": ("q10", "q90", 0.18), "middle 50%": ("q25", "q75", 0.4)}


def cells(data: Data) -> set[str]:
    return set(trajectory_cell(data["thresholds"]))


def plot(sheet: Sheet, data: Data) -> None:
    paths = data["trajectories"]
    panels = sheet.panels(max(1, paths["n"].nunique()), columns=3, height=1.35)
    if paths.empty:
        return panels[0].say("The cell was not trained.")
    cell = data.cells.set_index("cell").loc[paths["cell"].iloc[0]]
    sparsity = f"k = {cell['k']}, {cell['prior']} prior" if cell["prior"] else ""
    words = [*link_phrases(cell).values(), f"d = {cell['d']}", sparsity, learner_words(cell)]
    sheet.heading = ", ".join(filter(None, [*words, cell["variant"]]))
    colour = exponent_look(cell["s"]).colour
    median: dict[str, Any] = {"color": colour, "marker": "o", "markersize": 2.2}
    for panel, (n, rows) in zip(panels, paths.groupby("n"), strict=True):
        relative = f" ({n / cell['n_star']:.2g} n*)" if cell["status"] == "ok" else ""
        panel.label(f"n = {n:,}{relative}", "step", "alignment |⟨θ, θ*⟩|")
        axes, steps = panel.axes, numbers(rows["step"])
        axes.set(xscale="linear", yscale="linear", ylim=(0, 1.03))
        axes.plot(steps, rows["median"], zorder=3, **median)
        panel.key("median neuron, measured", **median)
        for label, (low, high, alpha) in _BANDS.items():
            axes.fill_between(steps, rows[low], rows[high], color=colour, alpha=alpha, linewidth=0)
            panel.area_key(label, colour, alpha)
        axes.axhline(cell["success_level"], **REFERENCE)
        panel.key("success level", **REFERENCE)
