"""Which learner needs fewest samples: totals against d, a panel for each link."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from singleindex import methods
from singleindex.analysis.names import PAPER
from singleindex.analysis.series import Series
from singleindex.analysis.slopes import TOTAL
from singleindex.plots.parts.data import TRANSFORM, Data, cell_names, grouped, link_of
from singleindex.plots.parts.words import TOTAL_LABEL, axis_words, described

if TYPE_CHECKING:
    from singleindex.plots.parts.sheet import Sheet

_CROWD = 4


def _series(data: Data) -> list[Series]:
    """All on each link that `ladder` and `dense_scaling` do not cover. Failing those, they may."""
    others = [s for s in data.dense if not s.matches(link="wedge", **TRANSFORM)]
    uncovered = [
        series
        for series in others
        if pd.isna(series["information"])
        and (series["link"] != "wedge" or series not in data.theorem)
    ]
    links = {link_of(series) for series in uncovered or others}
    return sorted((series for series in data.dense if link_of(series) in links), key=link_of)


def cells(data: Data) -> set[str]:
    return cell_names(_series(data))


def _panels(series: list[Series]) -> list[list[Series]]:
    """A crowded link gets two: the network's oracles, and other methods beside the paper's.

    Links with one learner each share a panel, in which it is the links that are compared.
    """
    panels, alone = [], []
    for link in dict.fromkeys(map(link_of, series)):
        here = [member for member in series if link_of(member) == link]
        if len(here) == 1:
            alone += here
            continue
        networks = [member for member in here if member["method"] == methods.DEFAULT]
        networks.sort(key=lambda member: not member.matches(**PAPER))
        rivals = [member for member in here if member not in networks]
        crowded = len(here) > _CROWD and len(networks) > 1 and rivals
        for part in [networks, networks[:1] + rivals] if crowded else [here]:
            panels += grouped(part, link_of)
    return panels + grouped(alone, lambda member: None)


def plot(sheet: Sheet, data: Data) -> None:
    sheet.heading, groups = described(_panels(_series(data)))
    panels = sheet.panels(len(groups), height=1.7)
    for panel, group in zip(panels, groups, strict=False):
        panel.label(group.title, axis_words("d"), TOTAL_LABEL)
        for member in group.members:
            panel.series(member, TOTAL)
        panel.limit(pd.concat([member.series.cells for member in group.members]))
    for title in {panel.title for panel in panels}:
        sheet.share_y([panel for panel in panels if panel.title == title])
