"""The title and the legend of a plot on a user's own Axes, in the user's own style."""

import textwrap
from collections.abc import Iterable, Mapping

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from singleindex.plots.parts import marks
from singleindex.plots.parts.style import INK

_MOST_INSIDE, _MOST_KEYS = 6, 14  # a longer legend would hide the data, or outgrow the figure


def bound_keys(bounds: Iterable[str]) -> dict[str, Line2D]:
    return {bound: Line2D([], [], **marks.arrow(bound, INK, start=-5)) for bound in bounds}


def finish(axes: Axes, heading: str, kinds: Mapping[str, Line2D]) -> None:
    """The legend lists the labelled series, then these kinds of mark."""
    if not axes.get_title():
        axes.set_title(plain(textwrap.fill(heading, 60)), fontsize="medium")
    keys, labels = axes.get_legend_handles_labels()
    keys += kinds.values()
    if len(labels) > _MOST_KEYS:
        axes.legend([], [], title=f"{len(labels)} series: too many to list", loc="upper left")
    elif len(labels) > _MOST_INSIDE:
        labels = [textwrap.fill(label, 50, break_long_words=False) for label in labels]
        axes.legend(keys, [*labels, *kinds], fontsize="x-small", loc=(1.02, 0))
    else:
        axes.legend(keys, [*labels, *kinds], fontsize="small")


def plain(text: str) -> str:
    """A label that stays text if the user makes a legend of their own: `$` and `_` are special."""
    return "\N{ZERO WIDTH SPACE}" * text.startswith("_") + text.replace("$", r"\$")
