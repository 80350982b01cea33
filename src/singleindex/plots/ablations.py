"""n* against γ, the number of replicas, η and the degree of the oracle."""

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator

from singleindex.analysis import selection
from singleindex.analysis.series import Series
from singleindex.plots import style
from singleindex.plots.draw import Tables

_LABELS = {
    "gamma": r"perturbation $\gamma$",
    "replicas": "literal replicas $L$",
    "eta": r"step size $\eta$",
    "degree": "degree $p$ of the oracle",
}


def plot(tables: Tables) -> Figure:
    series = selection.ablation(tables("thresholds"))
    settings = list(dict.fromkeys(one.axis for one in series))
    figure, panels = style.panels(len(settings), columns=2, height=2.2)
    keys: list[object] = [style.point_key("measured")]
    for setting, axes in zip(settings, panels, strict=True):
        here = [one for one in series if one.axis == setting]
        names = list(dict.fromkeys(_name(one) for one in here))
        for one in here:
            colour, cells = style.colour(one["s"]), one.cells.dropna(subset=setting)
            marker = style.MARKERS[names.index(_name(one)) % len(style.MARKERS)]
            style.points(
                axes, cells, setting, color=colour, marker=marker, filled=not one["flip_sign"]
            )
            if len(names) > 1:
                keys.append(style.point_key(_name(one), marker, color=colour))
            if one["flip_sign"]:
                keys.append(style.point_key("measured, oracle's sign flipped", filled=False))
            if cells["n_theory"].count() > 1:
                axes.plot(style.numbers(cells[setting]), cells["n_theory"], color=colour)
                keys.append(style.line_key("predicted"))
            for _, closed in (
                one.cells[one.cells[setting].isna()].dropna(subset="n_high").iterrows()
            ):
                axes.axhspan(closed["n_low"], closed["n_high"], color=colour, alpha=0.25, lw=0)
                label = r"measured, $L=\infty$"
                keys.append(Patch(color=colour, alpha=0.25, lw=0, label=label))
        if len(names) == 1:
            axes.set_title(names[0])
            axes.axvline(_papers_value(here[0]), linestyle=":", color=style.GREY)
            keys.append(style.line_key("the paper's value", ":", style.GREY))
        style.log_axes(axes, _LABELS[setting], style.BATCH_LABEL)
        axes.xaxis.set_major_formatter(lambda x, _: f"{x:.0f}" if x >= 100 else f"{x:.3g}")
        axes.margins(y=0.15)
        if setting == "eta":
            axes.xaxis.set_major_locator(LogLocator(base=2, numticks=9))
        if setting == "degree":
            axes.set_xscale("linear")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.legend(figure, [*keys, *style.bound_key(series)], columns=3)
    return figure


def _name(one: Series) -> str:
    parts = [style.link_label(one["link"], one["s"]), f"$d={one['d']}$"]
    parts += [f"$k={one['k']}$"] if one.sparse else []
    parts += [] if one["oracle"] == "modified_loss" else [style.plain(one["oracle"])]
    shown = ("", one.axis, "flip_sign")  # by the axis and by the marker's fill
    parts += [style.plain(p) for p in one["variant"].split(", ") if p.split("=")[0] not in shown]
    return ", ".join(parts + ([] if one["perturb"] else ["unperturbed"]))


def _papers_value(one: Series) -> float:
    d, k, s = one["d"], one["k"], one["s"]
    if one.axis == "gamma":
        return k**-0.5 if one.sparse else d**-0.25
    if one.axis == "replicas":
        return k ** ((s + 3) / 2) if one.sparse else d ** ((s + 1) / 2)
    return 2 if one.axis == "eta" else s - 1
