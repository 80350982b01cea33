"""Fitted slopes against s*: in d for the dense learner, in k for the sparse one."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from singleindex.analysis import selection
from singleindex.plots import style
from singleindex.plots.draw import Tables


def plot(tables: Tables) -> Figure:
    everything = selection.exponents(tables("thresholds"))
    groups = [[one for one in everything if one.sparse == sparse] for sparse in (False, True)]
    groups = [group for group in groups if group]
    figure, panels = style.panels(len(groups), height=2.5)
    keys = []
    for series, axes in zip(groups, panels, strict=True):
        sparse, looks = series[0].sparse, style.looks(series)
        labels = list(dict.fromkeys(label for label, _, _ in looks.values()))
        for one, (label, marker, filled) in looks.items():
            if sparse:
                marker, filled = style.MARKERS[2 + labels.index(label) % 8], one["prior"] == "flat"
            fit = pd.DataFrame([one.fit(tables("slopes"))])
            columns = ("slope", "slope_low", "slope_high")
            colour = style.colour(one["s"])
            style.points(axes, fit, "s", columns, color=colour, marker=marker, filled=filled)
            keys.append(style.point_key(f"measured, {label}", marker, filled))

        s = np.arange(1, max(3, *(one["s"] for one in series)) + 1)
        if sparse:
            lines = [(s, "-", "$s^*$")]
        else:
            lines = [
                (np.maximum(1, s / 2), "-", "$s^*/2$"),
                (np.maximum(1, s - 1), "--", "$s^*-1$"),
            ]
        for power, dashes, name in lines:
            axes.plot(s, power, dashes, color=style.GREY, zorder=1)
            axes.annotate(name, (s[-1] + 0.25, power[-1]), color=style.GREY, va="center")
        axis = "k" if sparse else "d"
        axes.set(xticks=s, xlim=(0.6, s[-1] * 1.17), xlabel="generative exponent $s^*$")
        axes.set(ylabel=f"slope of $\\log n^*$ in $\\log {axis}$", ylim=(0, None))
        axes.set_title("$k$-sparse signal" if sparse else "dense signal")
    keys.append(style.line_key("the paper's rate", color=style.GREY))
    if not groups[0][0].sparse:
        keys.append(style.line_key("rate without perturbation", "--", style.GREY))
    style.legend(figure, keys, columns=3)
    return figure
