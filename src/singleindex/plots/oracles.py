"""Total samples against d for every method, one panel for each link."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from singleindex.analysis import selection
from singleindex.analysis.series import Series
from singleindex.experiments.settings import BASELINES
from singleindex.plots import style
from singleindex.plots.draw import Tables

_TOTAL = ("total_samples", "total_low", "total_high")
# Paul Tol's muted palette: here a colour is a method, not an exponent.
_COLOURS = ["#332288", "#88CCEE", "#117733", "#CC6677", "#999933", "#AA4499", "#44AA99", "#882255"]


def plot(tables: Tables) -> Figure:
    series = selection.oracles(tables("thresholds"))
    links = list(dict.fromkeys((one["link"], one["s"]) for one in series))
    methods = list(dict.fromkeys((one["oracle"], one["variant"]) for one in series))
    figure, panels = style.panels(len(links), height=3.0)
    keys, predicted = [], []
    for (link, s), axes in zip(links, panels, strict=True):
        here = [one for one in series if one.matches(link=link, s=s)]
        for one in here:
            index = methods.index((one["oracle"], one["variant"]))
            colour, marker = _COLOURS[index % len(_COLOURS)], style.MARKERS[index % 10]
            style.points(
                axes, one.cells, "d", _TOTAL, color=colour, marker=marker, filled=one["perturb"]
            )
            found = one.cells.dropna(subset="total_samples")  # a faint band leads the eye
            axes.plot(
                style.numbers(found["d"]), found["total_samples"], color=colour, lw=3, alpha=0.15
            )
            known = one.cells.dropna(subset="n_theory")
            if len(known) > 1:
                axes.plot(
                    style.numbers(known["d"]), known["n_theory"] * known["steps"], color=colour
                )
                predicted = [style.line_key("predicted")]
            how = "perturbed" if one["perturb"] else "unperturbed"
            parts = [one["oracle"], "" if one["oracle"] in BASELINES else how, one["variant"]]
            label = style.plain(", ".join(filter(None, parts)))
            keys.append(style.point_key(label, marker, one["perturb"], colour))
        _references(axes, here)
        style.log_axes(axes, "dimension $d$", "total samples" if axes is panels[0] else "")
        axes.margins(y=0.08)
        axes.set_title(style.link_label(link, s))
    slopes = style.line_key("reference slope, any height", ":", style.GREY)
    style.legend(figure, [*keys, *predicted, slopes, *style.bound_key(series)], columns=3)
    return figure


def _references(axes: Axes, series: list[Series]) -> None:
    """The SQ slope under all points and, if it is steeper, the CSQ slope above smoothing's."""
    cells = pd.concat([one.cells for one in series]).dropna(subset="total_samples")
    if cells.empty:
        return
    d, power = style.numbers(cells["d"]), max(1, series[0]["s"] / 2)
    height = 0.4 * (cells["total_samples"] / d**power).min()
    name = "$d$" if power == 1 else f"$d^{{{power:g}}}$"
    style.reference(axes, d.tolist(), (1, height), power, f"{name} (SQ)")
    for one in series:
        if one.matches(oracle="square_loss", perturb=True):
            half, end = one["information_exponent"] / 2, style.last_point(one, "total_samples")
            if end:
                span, name = one.cells["d"].tolist(), f"$d^{{{half:g}}}$ (CSQ)"
                style.reference(axes, span, end, half, name)
            return
