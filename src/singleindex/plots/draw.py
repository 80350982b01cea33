"""Drawing a figure by name. The same tables give the same bytes, whatever the user's settings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from singleindex.analysis.series import FAILED, SKIPPED, Tables
from singleindex.analysis.tables import Folder
from singleindex.experiments.atomic_writes import replacing
from singleindex.plots import catalogue
from singleindex.plots.parts.data import Data
from singleindex.plots.parts.style import RC

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNDATED: dict[str, dict[str, Any]] = {
    "pdf": {"CreationDate": None},
    "png": {},
    "svg": {"Date": None},
}
_WHY = {FAILED: "failed", SKIPPED: "max_cell_seconds skipped"}


def draw(name: str, results: Path, figures: Path, note: str = "") -> None:
    """Write the figure as PDF, PNG and SVG, from the tables in `results`, with `note` on it."""
    with composed(name, Folder(results), note) as figure:
        for kind, metadata in _UNDATED.items():
            with replacing(figures / f"{name}.{kind}") as temporary:
                figure.savefig(temporary, format=kind, metadata=metadata)


@contextmanager
def composed(name: str, tables: Tables, note: str = "") -> Iterator["Figure"]:
    """The finished figure. Our style is in force within the block."""
    # Files need no backend, and matplotlib refuses to load if this names one that is not installed.
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        import matplotlib.style
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    from singleindex.plots.parts.sheet import Sheet

    module, data = catalogue.find(name), Data(tables)
    with matplotlib.style.context(["default", RC]):
        sheet = Sheet()
        module.plot(sheet, data)
        if hasattr(module, "cells") and getattr(module, "DRAWS_CELLS", True):
            sheet.note(_missing(data, module.cells(data)))
        sheet.note(note)
        yield sheet.finish()


def _missing(data: Data, shown: set[str]) -> str:
    """The cells that leave no mark, counted."""
    cells = data.cells[data.cells["cell"].isin(shown)]
    blank = cells[cells[["n_star", "n_low", "n_high"]].isna().all(axis="columns")]
    why = blank["status"].map(_WHY).fillna("gave no bound")
    said = [f"{n} cell{'s' * (n > 1)} that {words}" for words, n in why.value_counts().items()]
    return f"Not shown: {' and '.join(said)}." if said else ""
