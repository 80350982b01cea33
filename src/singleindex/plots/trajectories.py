"""Alignment against step, below, at and above n*."""

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from singleindex.analysis import selection
from singleindex.plots import style
from singleindex.plots.draw import Tables


def plot(tables: Tables) -> Figure:
    thresholds, paths = tables("thresholds"), tables("trajectories")
    (name,) = selection.trajectories(thresholds)
    cell = thresholds[thresholds["cell"] == name].iloc[0]
    figure, panels = style.panels(paths["n"].nunique(), height=2.1)
    colour = style.colour(cell["s"])
    for (n, rows), axes in zip(paths.groupby("n"), panels, strict=True):
        for low, high in [("q10", "q90"), ("q25", "q75")]:
            axes.fill_between(rows["step"], rows[low], rows[high], color=colour, alpha=0.2, lw=0)
        axes.plot(rows["step"], rows["median"], "o-", color=colour, markersize=2.5)
        axes.axhline(cell["success_level"], linestyle=":", color=style.GREY)
        relative = f" $={n / cell['n_star']:.2f}\\,n^*$" if cell["status"] == "ok" else ""
        axes.set(title=f"$n$ = {n:,}{relative}", xlabel="step", ylim=(0, 1.02))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    panels[0].set_ylabel(r"alignment $|\langle\theta,\theta^*\rangle|$")
    sparsity = f", $k={cell['k']}$" if cell["prior"] else ""
    link = style.link_label(cell["link"], cell["s"])
    figure.suptitle(f"{link}, $d={cell['d']}${sparsity}, {style.plain(cell['oracle'])}", size=8.5)
    keys = [
        style.point_key("median neuron", color=colour),
        Patch(color=colour, alpha=0.36, lw=0, label="middle 50%"),
        Patch(color=colour, alpha=0.2, lw=0, label="middle 80%"),
        style.line_key("success level", ":", style.GREY),
    ]
    style.legend(figure, keys)
    return figure
