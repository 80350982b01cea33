"""Ratios between cells: what perturbation saves, what the weighting changes, who wins."""

from collections.abc import Iterator

import pandas as pd

from singleindex.analysis.series import Series, ablations
from singleindex.analysis.slopes import Estimate
from singleindex.model.links import POSTER

COLUMNS = ["comparison", "ratio", "low", "high"]
LINK_NAMES = {"hermite3": "hermite3", "hermite4": "hermite4", POSTER: "the poster's link"}


def link_in_words(one: Series) -> str:
    """The name of a series' built-in link, as claims and comparisons give it."""
    return LINK_NAMES.get(one["link"], f"wedge {one['s']}")


def ratio(top: pd.Series, bottom: pd.Series) -> Estimate:
    """Of two cells' total samples. The interval pairs the ends of theirs, so it is wide."""
    return (
        top["total_samples"] / bottom["total_samples"],
        top["total_low"] / bottom["total_high"],
        top["total_high"] / bottom["total_low"],
    )


def comparisons(thresholds: pd.DataFrame) -> pd.DataFrame:
    rows = [(text, *found) for text, found in _comparisons(thresholds)]
    return pd.DataFrame(rows, columns=COLUMNS)


def _comparisons(thresholds: pd.DataFrame) -> Iterator[tuple[str, Estimate]]:
    found = thresholds[thresholds["status"] == "ok"]
    plain = found[(found["prior"] == "") & (found["variant"] == "")]
    paper = plain[(plain["oracle"] == "modified_loss") & plain["perturb"]]
    unperturbed = plain[(plain["oracle"] == "modified_loss") & ~plain["perturb"]]
    for s in range(3, 9):
        cells = (c[(c["link"] == "wedge") & (c["s"] == s)] for c in (unperturbed, paper))
        yield from _at_largest_d(f"Unperturbed / perturbed, wedge {s}", *cells)
    for link, name in LINK_NAMES.items():
        ours = paper[paper["link"] == link]
        other = plain[plain["link"] == link]
        spectral, agnostic = (other[other["oracle"] == o] for o in ("partial_trace", "agnostic"))
        yield from _at_largest_d(f"modified_loss / partial_trace, {name}", ours, spectral)
        yield from _at_largest_d(f"agnostic / modified_loss, {name}", agnostic, ours)
    for one in ablations(found[(found["prior"] != "") & (found["link"] == "wedge")], "replicas"):
        closed, literal = one.cells.iloc[-1], one.cells.iloc[-2]  # no L sorts last
        if pd.isna(closed["replicas"]):
            where = f"{link_in_words(one)}, k = {one['k']}, d = {one['d']}"
            text = f"Weighted closed form / {literal['replicas']} unweighted replicas, {where}"
            yield text, ratio(closed, literal)


def _at_largest_d(
    text: str, top: pd.DataFrame, bottom: pd.DataFrame
) -> Iterator[tuple[str, Estimate]]:
    if shared := set(top["d"]) & set(bottom["d"]):
        d = max(shared)
        yield (
            f"{text}, d = {d}",
            ratio(top[top["d"] == d].iloc[0], bottom[bottom["d"] == d].iloc[0]),
        )
