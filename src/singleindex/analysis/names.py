"""Links, methods and what a learner was told, in words. No user's code is run to get them."""

from typing import TypeAlias

import pandas as pd

from singleindex import methods
from singleindex.analysis.series import Series
from singleindex.methods.parts.interface import EXPONENT, LINK, NEITHER
from singleindex.methods.parts.oracle_kinds import KINDS
from singleindex.model.links import link_label

Row: TypeAlias = Series | pd.Series

TOLD = {LINK: "told the link", EXPONENT: "told s* only", NEITHER: "told neither the link nor s*"}


def built_in_link(row: Row) -> str | None:
    """Such as "wedge 3" or "gap (3, 5)". None for a link of the user's."""
    information = row["information"]
    return link_label(
        row["link"], int(row["s"]), None if pd.isna(information) else int(information)
    )


def link_words(row: Row) -> str:
    return built_in_link(row) or row["link"]


def is_built_in(row: Row) -> bool:
    """Whether the link, the method and the oracle are all ours."""
    oracle = row["oracle"] in KINDS or row["oracle"] == row["method"]
    return bool(built_in_link(row)) and row["method"] in methods.names() and oracle


def method_words(row: Row) -> str:
    """Such as "label transform, link unknown, perturbed". It may hold a user's text."""
    oracle = KINDS[row["oracle"]].label if row["oracle"] in KINDS else row["oracle"]
    how = "perturbed" if row["perturb"] else "unperturbed"
    if row["method"] == methods.DEFAULT:
        return f"{oracle}, {how}"
    if row["method"] in methods.names():
        return methods.find(row["method"]).label
    usual = row["oracle"] == next(iter(KINDS)) and row["perturb"]
    return row["method"] if usual else f"{row['method']} ({oracle}, {how})"
