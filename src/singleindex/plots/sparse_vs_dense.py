"""n* against d at fixed k, beside the dense learner."""

from matplotlib.figure import Figure

from singleindex.analysis import selection
from singleindex.plots import style
from singleindex.plots.draw import Tables


def plot(tables: Tables) -> Figure:
    cells = tables("thresholds")
    series = selection.sparse_vs_dense(cells)
    links, looks = (
        list(dict.fromkeys((one["link"], one["s"]) for one in series)),
        style.looks(series),
    )
    figure, panels = style.panels(len(links), height=2.4)
    keys = []
    for (link, s), axes in zip(links, panels, strict=True):
        here, colour = [one for one in series if one.matches(link=link, s=s)], style.colour(s)
        for one in here:
            label, marker, _ = looks[one]
            style.points(axes, one.cells, "d", color=colour, marker=marker)
            sparsity = "" if "k = " in label else f"k = {one['k']}, "
            keys.append(style.point_key(f"sparse learner, {sparsity}{label}", marker))
        dense = cells[cells["prior"] == ""]
        for column in ("link", "s", "oracle", "perturb", "noise"):
            dense = dense[dense[column] == here[0][column]]
        dense = dense[dense["variant"].str.fullmatch("(noise=[^,]*)?")]
        dense = dense[dense["d"] <= max(one.cells["d"].max() for one in here)].drop_duplicates("d")
        if len(dense):
            style.points(axes, dense, "d", color=colour, marker="^", filled=False)
            keys.append(style.point_key("dense learner", "^", filled=False))
        if dense["n_theory"].count() > 1:
            dense = dense.sort_values("d")
            axes.plot(style.numbers(dense["d"]), dense["n_theory"], color=colour)
            keys.append(style.line_key("dense, predicted"))
        style.log_axes(axes, "dimension $d$", style.BATCH_LABEL)
        axes.set_title(style.link_label(link, s))
    style.legend(figure, [*keys, *style.bound_key(series)])
    return figure
