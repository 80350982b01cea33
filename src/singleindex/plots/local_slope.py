"""How the predicted slope of n* nears its rate as d grows, on wedges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from singleindex.model import rates
from singleindex.plots.parts.data import Data, cell_names, read_off
from singleindex.plots.parts.style import exponent_look
from singleindex.plots.parts.words import axis_words, learner_words

if TYPE_CHECKING:
    from singleindex.plots.parts.sheet import Sheet

NEEDS = ("theory",)
DRAWS_CELLS = False

_FAR = 2**20


def cells(data: Data) -> set[str]:
    return cell_names(data.wedges)


def plot(sheet: Sheet, data: Data) -> None:
    table, sheet.heading = data["predictions"], "wedge links"
    kinds = sorted({series["perturb"] for series in data.wedges}, reverse=True)
    for panel, perturb in zip(sheet.panels(len(kinds), height=2.2), kinds, strict=True):
        here = sorted((s for s in data.wedges if s["perturb"] == perturb), key=lambda s: s["s"])
        panel.label(learner_words(here[0]), axis_words("d"), "local slope of the predicted n*")
        panel.axes.set(yscale="linear", ymargin=0.09)
        rows = table[(table["perturb"] == perturb) & (table["d"] <= _FAR)]
        for series in here:
            look, curve = exponent_look(series["s"]), rows[rows["s"] == series["s"]]
            panel.curve(curve["d"], curve["local_slope"], look.colour)
            sizes = series.cells["d"].iloc[[0, -1]]
            trained = sorted({*sizes, *curve["d"][curve["d"].between(*sizes)]})
            slopes = read_off(curve, "d", "local_slope", trained)
            thick = {"linewidth": 3, "solid_capstyle": "butt"}
            panel.curve(trained, slopes, look.colour, "predicted, where cells were run", **thick)
            for end in curve.tail(1).itertuples():
                panel.tag(end.d, end.local_slope, f"s* = {end.s}", look.colour)
        for rate in {rates.rate(series["s"], perturb) for series in here} if len(rows) else ():
            span = rows["d"].agg(["min", "max"])
            panel.axes.update_datalim([(1, rate - 0.2), (1, rate + 0.1)], updatex=False)
            panel.reference(span, [rate, rate], kind="the rate: s*/2, or s* − 1 unperturbed")
