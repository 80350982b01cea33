"""n* against d, one panel for each s*."""

from matplotlib.figure import Figure

from singleindex.analysis import selection
from singleindex.plots import style
from singleindex.plots.draw import Tables


def plot(tables: Tables) -> Figure:
    series = selection.dense_scaling(tables("thresholds"))
    looks = style.looks(series)
    exponents = sorted({one["s"] for one in series})
    figure, panels = style.panels(len(exponents), height=2.2)
    keys = [
        style.point_key(f"measured, {label}", mark, full) for label, mark, full in looks.values()
    ]
    for s, axes in zip(exponents, panels, strict=True):
        here, colour = [one for one in series if one["s"] == s], style.colour(s)
        span = [int(d) for one in here for d in one.cells["d"]]
        powers = {1.0}
        for one in here:
            _, marker, filled = looks[one]
            style.points(axes, one.cells, "d", color=colour, marker=marker, filled=filled)
            known = one.cells.dropna(subset="n_theory")
            if len(known) > 1:
                axes.plot(style.numbers(known["d"]), known["n_theory"], color=colour)
                keys.append(style.line_key("predicted, no fitted constant"))
            power = s / 2 if one["perturb"] else s - 1
            if power > 1 and power not in powers and (end := style.last_point(one)):
                powers.add(power)
                shift, name = (0.4, "$d^{s^*/2}$ (SQ)") if one["perturb"] else (2.5, "$d^{s^*-1}$")
                own = one.cells["d"].tolist()
                style.reference(axes, own, (end[0], shift * end[1]), power, name)
        style.reference(axes, span, (1, 0.4), 1, "$d$ (IT)")
        style.log_axes(axes, "dimension $d$", style.BATCH_LABEL)
        axes.set_title(f"$s^*={s}$")
    slopes = style.line_key("reference slope, any height", ":", style.GREY)
    style.legend(figure, [*keys, slopes, *style.bound_key(series)], columns=2)
    return figure
