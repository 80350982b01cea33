"""Series: the cells of one sweep that differ only in d, or only in k, or in one setting."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

METHOD = ["link", "s", "oracle", "perturb", "prior", "variant"]
KEY = ["sweep", *METHOD, "axis", "d", "k", "d_rule"]
ABLATED = ["gamma", "replicas", "eta", "degree"]


@dataclass(frozen=True, eq=False)
class Series:
    """Rows of `thresholds.csv`, in order of the column `axis`."""

    axis: str
    cells: pd.DataFrame

    def __getitem__(self, column: str) -> Any:
        """A value that all its cells share."""
        return self.cells[column].iloc[0]

    @property
    def sparse(self) -> bool:
        return bool(self["prior"])

    @property
    def key(self) -> dict[str, Any]:
        """The columns that name its row in `slopes.csv`."""
        varying = {self.axis: pd.NA} | ({"d": pd.NA} if self["d_rule"] else {})
        return {c: self.axis if c == "axis" else self[c] for c in KEY} | varying

    def fit(self, slopes: pd.DataFrame) -> pd.Series:
        """Its row in `slopes.csv`."""
        for column, value in self.key.items():
            slopes = slopes[slopes[column].isna() if pd.isna(value) else slopes[column] == value]
        return slopes.iloc[0]

    def matches(self, **wanted: object) -> bool:
        return all(self[column] == value for column, value in wanted.items())


def _groups(cells: pd.DataFrame, axis: str, fixed: list[str]) -> list[Series]:
    return [
        Series(axis, group.sort_values(axis))
        for _, group in cells.groupby(fixed, dropna=False, sort=False)
        if len(group) > 1 and group[axis].nunique(dropna=False) > 1
    ]


def all_series(cells: pd.DataFrame) -> list[Series]:
    """Every series along d or along k."""
    tied, fixed = cells["d_rule"] != "", ["sweep", *METHOD]
    return [
        *_groups(cells[~tied], "d", [*fixed, "k"]),
        *_groups(cells[tied], "k", [*fixed, "d_rule"]),
        *_groups(cells[~tied], "k", [*fixed, "d"]),
    ]


def leading(series: Iterable[Series]) -> list[Series]:
    """Where several sweeps ran the same method along the same axis, the one that went furthest."""
    best: dict[str, Series] = {}
    for one in series:
        method = str([value for column, value in one.key.items() if column != "sweep"])
        if method not in best or _reach(one) > _reach(best[method]):
            best[method] = one
    return list(best.values())


def _reach(series: Series) -> tuple[int, int]:
    return series.cells[series.axis].max(), len(series.cells)


def ablations(cells: pd.DataFrame, setting: str) -> list[Series]:
    """The series along one setting, with all the others fixed."""
    others = ["sweep", "link", "s", "d", "k", "prior", "oracle", "perturb", "noise", "neurons"]
    others += ["steps", "flip_sign", "success_level", "success_fraction", *ABLATED]
    return _groups(cells, setting, [column for column in others if column != setting])
