"""A cell as a sweep wrote it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from singleindex.experiments.cell import Cell
from singleindex.experiments.defaults import make_cell


@dataclass(frozen=True)
class Entry:
    """One combination of a sweep's values. Several may give the same cell.

    `given` is as the sweep wrote it, formulas included. `changed` names the settings, other than
    those that always name a series, whose worked-out value is not the default.
    """

    sweep: str
    cell: Cell
    given: Mapping[str, Any]
    changed: frozenset[str]
    label: str = ""
    told: str = ""

    def at(self, **values: Any) -> Cell:
        """The cell that the sweep would have at another d or k."""
        cell = self.cell
        return make_cell({**self.given, **values}, cell.method, cell.seed, cell.folder)[0]

    def to_json(self) -> dict[str, Any]:
        return {
            "sweep": self.sweep,
            "settings": self.cell.settings,
            "folder": str(self.cell.folder),
            "given": dict(self.given),
            "changed": sorted(self.changed),
            "label": self.label,
            "told": self.told,
            "rivals": [rival.settings for rival in self.cell.rivals],
            "tuned": self.cell.tuned,
        }

    @classmethod
    def from_json(cls, item: Mapping[str, Any]) -> "Entry":
        cell, *rivals = (
            Cell.from_settings(settings, Path(item["folder"]))
            for settings in (item["settings"], *item["rivals"])
        )
        cell = replace(cell, rivals=tuple(rivals), tuned=tuple(item["tuned"]))
        changed = frozenset(item["changed"])
        return cls(item["sweep"], cell, item["given"], changed, item["label"], item["told"])
