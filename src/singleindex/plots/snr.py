"""The one-sample SNR against d."""

from matplotlib.figure import Figure

from singleindex.plots import style
from singleindex.plots.draw import Tables


def plot(tables: Tables) -> Figure:
    groups = tables("snr").groupby("perturb")
    figure, panels = style.panels(len(groups), height=2.7)
    keys = []
    for (perturb, table), axes in zip(groups, panels, strict=True):
        labelled = set()
        for s, rows in table.groupby("s"):
            colour, d = style.colour(s), style.numbers(rows["d"])
            axes.plot(d, rows["snr_theory"], color=colour)
            style.points(axes, rows, "d", ("snr", "snr_low", "snr_high"), color=colour)
            power = s // 2 + 1 if perturb else s
            if power not in labelled:
                labelled.add(power)
                end = (d[-1], rows["snr_theory"].iloc[-1] * 3)
                style.reference(axes, d[-4:].tolist(), end, -power, f"$d^{{-{power}}}$")
            keys.append(style.line_key(f"$s^*={s}$", color=colour))
        style.log_axes(axes, "dimension $d$", "one-sample SNR")
        axes.set_title("perturbed" if perturb else "unperturbed")
        if axes is not panels[0]:
            axes.sharey(panels[0])
    style.legend(figure, [*keys, style.line_key("exact"), style.point_key("Monte Carlo")])
    return figure
