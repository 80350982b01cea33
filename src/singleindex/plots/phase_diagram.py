"""Final alignment over (d, n) on the poster's link."""

import numpy as np
from matplotlib.figure import Figure

from singleindex.analysis import selection
from singleindex.model.arrays import Array
from singleindex.plots import style
from singleindex.plots.draw import Tables


def plot(tables: Tables) -> Figure:
    (series,) = selection.phase_diagram(tables("thresholds"))
    figure, (axes,) = style.panels(1, height=2.8)
    d, curves = style.numbers(series.cells["d"]), tables("curves")
    columns = _edges(d)
    for i, name in enumerate(series.cells["cell"]):
        curve = curves[curves["cell"] == name]
        rows, alignment = _edges(style.numbers(curve["n"])), curve[["mean_alignment"]].to_numpy()
        mesh = axes.pcolormesh(columns[i : i + 2], rows, alignment, vmin=0, vmax=1, cmap="cividis")
        mesh.set_edgecolor("face")
    figure.colorbar(mesh, ax=axes, label=r"mean final $|\langle\theta,\theta^*\rangle|$")
    style.points(axes, series.cells, "d", color="black", filled=False)
    if end := style.last_point(series):
        axes.plot(d, end[1] * (d / end[0]) ** 2, ":", color="black", linewidth=1.3)
    style.log_axes(axes, "dimension $d$", "batch size $n$")
    axes.set_title(
        f"{style.link_label(series['link'], series['s'])}, {style.plain(series['oracle'])}"
    )
    keys = [style.point_key("measured $n^*$", filled=False), style.line_key("slope 2", ":")]
    style.legend(figure, [*keys, *style.bound_key([series])])
    return figure


def _edges(centres: Array) -> Array:
    """Tile edges halfway between the centres on a log axis."""
    padded = np.concatenate([centres[:1] / 1.5, centres, centres[-1:] * 1.5])
    return np.sqrt(padded[1:] * padded[:-1])
