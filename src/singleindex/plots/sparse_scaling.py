"""n* against k for each prior, and against the effective sparsity."""

from functools import partial

from matplotlib.figure import Figure

from singleindex.analysis import selection
from singleindex.plots import style
from singleindex.plots.draw import Tables

_FIRST_STEP = ("n_first", "n_first_low", "n_first_high")


def plot(tables: Tables) -> Figure:
    series = selection.sparse_scaling(tables("thresholds"))
    priors, looks = sorted({one["prior"] for one in series}), style.looks(series)
    figure, (*panels, raw, scaled) = style.panels(len(priors) + 2, columns=2, height=2.5)
    keys = [style.line_key(f"$s^*={one['s']}$", color=style.colour(one["s"])) for one in series]
    for one, (label, marker, _) in looks.items():
        axes, cells = panels[priors.index(one["prior"])], one.cells
        points = partial(style.points, color=style.colour(one["s"]), marker=marker)
        points(axes, cells, "k", _FIRST_STEP, filled=False)
        points(axes, cells, "k")
        points(raw, cells, "effective_sparsity")
        per_entry = {name: cells[name] / cells["k"] for name in style.N_STAR}
        points(scaled, cells.assign(**per_entry), "effective_sparsity")
        keys.append(style.point_key(f"{label}, last step", marker))
        keys.append(style.point_key(f"{label}, first step", marker, filled=False))

    for prior, axes in zip(priors, panels, strict=True):
        here = [one for one in series if one["prior"] == prior]
        for s, one in {one["s"]: one for one in here}.items():
            known = one.cells.dropna(subset="n_star")
            if len(known):
                start = (known["k"].iloc[0], known["n_star"].iloc[0])
                style.reference(axes, one.cells["k"].tolist(), start, s, f"$k^{s}$")
        ticks = [int(k) for one in here for k in one.cells["k"]]
        style.log_axes(axes, "sparsity $k$", style.BATCH_LABEL, ticks)
        axes.set_title("flat prior" if prior == "flat" else "uniform prior (the poster's)")
    for axes, label in [(raw, style.BATCH_LABEL), (scaled, "$n^*/k$")]:
        style.log_axes(axes, r"effective sparsity, median $1/\|\theta^*\|_\infty^2$", label)
    for axes in panels:
        axes.sharey(raw)
    bound = style.line_key("slope of the SQ bound", ":", style.GREY)
    style.legend(figure, [*keys, bound, *style.bound_key(series)])
    return figure
