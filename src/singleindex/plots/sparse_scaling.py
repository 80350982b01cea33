"""n* against k for each prior, and against the effective sparsity."""

from matplotlib.figure import Figure

from singleindex.analysis import selection
from singleindex.plots import style
from singleindex.plots.draw import Tables

_FIRST_STEP = ("n_first", "n_first_low", "n_first_high")


def plot(tables: Tables) -> Figure:
    series = selection.sparse_scaling(tables("thresholds"))
    priors, looks = sorted({one["prior"] for one in series}), style.looks(series)
    figure, (*panels, collapse) = style.panels(len(priors) + 1, height=2.8)
    keys = [style.line_key(f"$s^*={one['s']}$", color=style.colour(one["s"])) for one in series]
    for prior, axes in zip(priors, panels, strict=True):
        here = [one for one in series if one["prior"] == prior]
        for one in here:
            (label, marker, _), colour = looks[one], style.colour(one["s"])
            style.points(
                axes, one.cells, "k", _FIRST_STEP, color=colour, marker=marker, filled=False
            )
            style.points(axes, one.cells, "k", color=colour, marker=marker)
            style.points(collapse, one.cells, "effective_sparsity", color=colour, marker=marker)
            keys.append(style.point_key(f"{label}, last step", marker))
            keys.append(style.point_key(f"{label}, first step", marker, filled=False))
        for one in {one["s"]: one for one in here}.values():
            known = one.cells.dropna(subset="n_star")
            if len(known):
                start, power = (known["k"].iloc[0], known["n_star"].iloc[0]), one["s"]
                style.reference(axes, one.cells["k"].tolist(), start, power, f"$k^{power}$")
        ticks = [int(k) for one in here for k in one.cells["k"]]
        style.log_axes(axes, "sparsity $k$", style.BATCH_LABEL, ticks)
        axes.set_title("flat prior" if prior == "flat" else "uniform prior (the poster's)")
        axes.sharey(collapse)
    style.log_axes(collapse, r"median $1/\|\theta^*\|_\infty^2$", style.BATCH_LABEL)
    collapse.set_title("by effective sparsity")
    bound = style.line_key("slope of the SQ bound", ":", style.GREY)
    style.legend(figure, [*keys, bound, *style.bound_key(series)])
    return figure
