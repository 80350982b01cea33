"""One look for all figures: points with intervals are measured, lines are predicted."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import (
    LogFormatterSciNotation,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    StrMethodFormatter,
)

from singleindex.analysis.series import Series
from singleindex.model.links import POSTER

RC: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.0,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}

GREY, INK = "#777777", "#222222"
MARKERS = "osDvP<X>ph"
_BY_EXPONENT = ["#56B4E9", "#009E73", "#E69F00", "#0072B2", "#D55E00", "#CC79A7", INK, "#999933"]

N_STAR = ("n_star", "n_low", "n_high")
BATCH_LABEL = "batch size $n^*$"


def colour(s: int) -> str:
    """The colour of a generative exponent (Okabe and Ito's palette)."""
    return _BY_EXPONENT[(s - 1) % len(_BY_EXPONENT)]


def plain(text: str, width: int = 60) -> str:
    """A user's text as a label, never as mathtext."""
    shown = text if len(text) <= width else text[: width - 1] + "…"
    return shown.replace("$", r"\$")


def link_label(link: str, s: int) -> str:
    names = {POSTER: "$x^2e^{-x^2}$", "hermite3": "$h_3$", "hermite4": "$h_4$"}
    return f"{names.get(link, plain(link, 28))}, $s^*={s}$"


def series_label(series: Series, among: Sequence[Series]) -> str:
    """What tells a series from the others, apart from s*."""
    parts = []
    for column in ("link", "oracle", "perturb", "prior", "k", "d", "d_rule", "variant"):
        value = series.key[column]
        differs = len({str(other.key[column]) for other in among}) > 1
        if column == "perturb" and (differs or not series.sparse):
            parts.append("perturbed" if value else "unperturbed")
        elif column == "prior" and value:
            parts.append(f"{value} prior")
        elif differs and not pd.isna(value) and value != "":
            prefix = {"k": "k = ", "d": "d = ", "d_rule": "d = "}.get(column, "")
            parts.append(prefix + plain(str(value)))
    return ", ".join(parts)


def panels(count: int, columns: int = 3, height: float = 2.3) -> tuple[Figure, list[Axes]]:
    """One column wide for one panel, and a page wide for more."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(3.6 if count == 1 else 7.0, height * rows + 0.6), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def log_axes(axes: Axes, xlabel: str, ylabel: str, ticks: Iterable[float] | None = None) -> None:
    """Logarithmic axes with plain numbers along x. Call it once the data are drawn."""
    axes.set(xscale="log", yscale="log", xlabel=xlabel, ylabel=ylabel)
    low, high = axes.get_xlim()
    if ticks is not None:
        axes.set_xticks(sorted(set(ticks)))
    elif high / low > 4:
        axes.xaxis.set_major_locator(LogLocator(base=2, numticks=5))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.tick_params(axis="x", which="minor", length=0)
    axes.yaxis.set_minor_formatter(LogFormatterSciNotation(minor_thresholds=(1, 0)))


def numbers(column: pd.Series) -> Any:
    return column.to_numpy(dtype=float, na_value=np.nan)


def points(
    axes: Axes,
    cells: pd.DataFrame,
    x: str,
    columns: Sequence[str] = N_STAR,
    *,
    color: str,
    marker: str = "o",
    filled: bool = True,
) -> None:
    """Measurements with their intervals. Where only one end is known, an arrow from that bound."""
    at, value, low, high = (numbers(cells[name]) for name in (x, *columns))
    look: dict[str, Any] = {"color": color, "marker": marker, "linestyle": "none", "zorder": 4}
    if not filled:  # larger and behind, so that it shows where it coincides with a filled one
        look |= {"mfc": "white", "markersize": 5, "zorder": 3}
    known = ~np.isnan(value)
    errors = np.nan_to_num([value - low, high - value]).clip(0)[:, known]
    axes.errorbar(at[known], value[known], errors, elinewidth=0.8, **look)
    for bound, direction in [(low, 1), (high, -1)]:
        only = ~known & ~np.isnan(bound)
        axes.plot(at[only], bound[only], **look)
        for place in zip(at[only], bound[only], strict=True):
            arrow = {"arrowstyle": "<-", "color": color, "lw": 0.8, "shrinkA": 0, "shrinkB": 2}
            axes.annotate(
                "", place, (0, 13 * direction), textcoords="offset points", arrowprops=arrow
            )


def reference(
    axes: Axes, span: Sequence[float], through: Sequence[float], power: float, label: str
) -> None:
    """A dotted line of slope `power` through a point, labelled at its right end."""
    x = np.array([min(span), max(span)], dtype=float)
    y = through[1] * (x / through[0]) ** power
    axes.plot(x, y, ":", color=GREY, zorder=1)
    offset: dict[str, Any] = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
    axes.annotate(label, (x[1], y[1]), color=GREY, fontsize=7, **offset)


def last_point(series: Series, column: str = "n_star") -> tuple[float, float] | None:
    """The series' last measured point, if it has one."""
    known = series.cells.dropna(subset=column)
    return (float(known[series.axis].iloc[-1]), known[column].iloc[-1]) if len(known) else None


def point_key(label: str, marker: str = "o", filled: bool = True, color: str = INK) -> Line2D:
    face = color if filled else "white"
    return Line2D([], [], linestyle="none", marker=marker, color=color, mfc=face, label=label)


def line_key(label: str, style: Any = "-", color: str = INK) -> Line2D:
    return Line2D([], [], linestyle=style, color=color, label=label)


def bound_key(series: Iterable[Series]) -> list[Line2D]:
    """A legend entry for arrows, if any is drawn."""
    bounded = any((one.cells["status"] != "ok").any() for one in series)
    return [point_key("bound only", r"$\uparrow$")] if bounded else []


def legend(figure: Figure, keys: Iterable[Any], columns: int = 4) -> None:
    """One legend under the panels, without repeats."""
    unique = {key.get_label(): key for key in keys}
    width = figure.get_figwidth()
    labels = [label if "$" in label else textwrap.fill(label, int(12 * width)) for label in unique]
    fits = int(15 * width / (6 + max(map(len, labels), default=0)))
    columns = max(1, min(columns, fits))
    figure.set_figheight(figure.get_figheight() + 0.15 * max(0, len(labels) / columns - 2))
    figure.legend(list(unique.values()), labels, loc="outside lower center", ncols=columns)


def looks(series: Sequence[Series]) -> dict[Series, tuple[str, str, bool]]:
    """For each series its label, its marker, and whether that is filled."""
    labels = [series_label(one, series) for one in series]
    order = list(dict.fromkeys(labels))
    return {
        one: (label, MARKERS[order.index(label) % len(MARKERS)], bool(one["perturb"]))
        for one, label in zip(series, labels, strict=True)
    }
