"""The one-sample signal-to-noise ratio against d, on wedges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from singleindex.plots.parts.data import Data, cell_names
from singleindex.plots.parts.style import exponent_look
from singleindex.plots.parts.words import axis_words

if TYPE_CHECKING:
    from singleindex.plots.parts.sheet import Sheet

NEEDS = ("snr",)
DRAWS_CELLS = False

_FAR = 4096
_ESTIMATE = ["snr", "snr_low", "snr_high"]


def cells(data: Data) -> set[str]:
    return cell_names(data.wedges)


def plot(sheet: Sheet, data: Data) -> None:
    sheet.heading = "wedge links, label transform (told the link), at a random start"
    table = data["snr"].reindex(columns=["s", "perturb", "d", "snr_theory", *_ESTIMATE])
    kinds = list(table[table["d"] <= _FAR].groupby("perturb"))[::-1]
    panels = sheet.panels(len(kinds), height=2.2)
    for panel, (perturb, kind) in zip(panels, kinds, strict=True):
        panel.label("perturbed" if perturb else "unperturbed", axis_words("d"), "one-sample SNR")
        powers = {}
        for s, rows in kind.groupby("s"):
            look = panel.names[f"s* = {s}"] = exponent_look(s)
            panel.points(rows["d"], rows[_ESTIMATE], look, False, "Monte Carlo, 95% interval")
            panel.curve(rows["d"], rows["snr_theory"], look.colour, "exact, with its rate")
            powers[s // 2 + 1 if perturb else s] = rows.iloc[-1]
        for power, end in powers.items():
            panel.tag(end["d"], end["snr_theory"], f"$d^{{-{power}}}$")
    sheet.share_y(panels)
