"""The predicted n* and its local slope, out to d = 10⁶."""

from matplotlib.figure import Figure

from singleindex.analysis import selection
from singleindex.plots import style
from singleindex.plots.draw import Tables


def plot(tables: Tables) -> Figure:
    figure, (values, slopes) = style.panels(2, height=2.6)
    keys = []
    for (s, perturb), rows in tables("predictions").groupby(["s", "perturb"]):
        colour, dashes, d = style.colour(s), "-" if perturb else "--", style.numbers(rows["d"])
        values.plot(d, rows["n_theory"], dashes, color=colour)
        slopes.plot(d, rows["local_slope"], dashes, color=colour)
        slopes.axhline(max(1, s / 2 if perturb else s - 1), ls=":", color=style.GREY, zorder=1)
        keys.append(style.line_key(f"$s^*={s}$", color=colour))
    for one in selection.dense_scaling(tables("thresholds")):
        if one["variant"] == "":
            style.points(
                values, one.cells, "d", color=style.colour(one["s"]), filled=one["perturb"]
            )
    values.set(xscale="log", yscale="log", xlabel="dimension $d$", ylabel=style.BATCH_LABEL)
    slopes.set(xscale="log", xlabel="dimension $d$", ylabel="predicted local slope of $n^*$")
    keys += [
        style.line_key("predicted, perturbed"),
        style.line_key("predicted, unperturbed", "--"),
        style.line_key("asymptotic exponent", ":", style.GREY),
        style.point_key("measured, perturbed"),
        style.point_key("measured, unperturbed", filled=False),
    ]
    style.legend(figure, keys)
    return figure
