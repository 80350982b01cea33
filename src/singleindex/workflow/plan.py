"""From a config to the cells and figures of a run, and what each will cost."""

import json
import math
import platform
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from singleindex.analysis.tables import planned_tables
from singleindex.errors import InputError
from singleindex.experiments.config import Config
from singleindex.plots import catalogue
from singleindex.workflow.cost import cost
from singleindex.workflow.dependencies import log_names
from singleindex.workflow.fingerprints import code
from singleindex.workflow.schedule import Figure, Schedule, Size, log_path, request
from singleindex.workflow.training import source_bytes

_TINY_SECONDS = 20
_MAX_PARTS = 200
_TABLE_CODE = tuple(
    f"{package}/**/*.py"
    for package in ("model", "methods", "simulation", "theory", "experiments", "analysis")
)
_PACKAGES = ("singleindex", "snakemake", "numpy", "scipy", "pandas", "pyarrow", "matplotlib")
_SHORTENED = "A quick run, which stops at a smaller d. 'make reproduce' goes further."


class Plan:
    """Cells are known by the names of their logs, called keys.

    A cell estimated at over `max_cell_seconds` is left out, unless it has been trained already.
    """

    def __init__(self, config: Config) -> None:
        self._all_entries = config.entries
        names = log_names([entry.cell for entry in config.entries], config.depends_on)
        keyed = list(zip(names, config.entries, strict=True))
        cells = {key: entry.cell for key, entry in keyed}
        costs = {key: cost(cell) for key, cell in cells.items()}
        limit = config.max_cell_seconds or math.inf
        self.costs = {
            key: estimate
            for key, estimate in costs.items()
            if estimate.seconds <= limit or Path(log_path(key)).exists()
        }
        if not self.costs:
            least = min(estimate.seconds for estimate in costs.values())
            raise InputError(f"max_cell_seconds: leaves no cell; the cheapest needs {least:.3g}")
        self.cells = {key: cells[key] for key in self.costs}
        self.keys = [key for key, _ in keyed if key in self.cells]
        self.config = replace(config, entries=[entry for key, entry in keyed if key in self.cells])

    @cached_property
    def figures(self) -> dict[str, Figure]:
        """The figures that these cells fill."""
        tables = whole = planned_tables(self.config.entries)
        if len(self._all_entries) > len(self.keys):
            whole = planned_tables(self._all_entries)
        figures = {}
        for name in catalogue.fillable(tables):
            drawn = catalogue.cells_of(name, tables)
            shortened = whole is not tables and catalogue.cells_of(name, whole) != drawn
            positions = [i for i, cell in enumerate(self.cells.values()) if cell.name in drawn]
            note = _SHORTENED if shortened else ""
            figures[name] = Figure(positions, list(catalogue.needs(name)), note)
        return figures

    def parts(self, key: str) -> int:
        """Over how many jobs a cell's runs are spread."""
        cell = self.cells[key]
        wanted = math.ceil(self.costs[key].seconds / 60 / self.config.job_minutes)
        splits = not cell.method.takes_shortcut(cell.learner)
        return min(wanted, cell.measurement.runs, _MAX_PARTS) if splits else 1

    def size(self, key: str) -> Size:
        """Tiny cells share a cluster job. Users' code does not, as its cost is unknown."""
        estimate, parts = self.costs[key], self.parts(key)
        tiny = estimate.seconds < _TINY_SECONDS and parts == 1
        batched = tiny and not self.cells[key].user_references
        return Size(float(estimate.seconds), float(estimate.megabytes), parts, bool(batched))

    def label(self, key: str) -> str:
        """A cell as a message names it."""
        entry = self.config.entries[self.keys.index(key)]
        return f"sweep {entry.sweep!r}, cell {entry.cell}"

    def schedule(self, captions: Path) -> Schedule:
        """Write the jobs' requests, and return what the rules need."""
        texts = {
            name: (captions / f"{name}.rst").read_text(encoding="utf-8") for name in self.figures
        }
        versions = {"Python": platform.python_version()} | {p: version(p) for p in _PACKAGES}
        about = {"config": self.config.document, "versions": versions}
        return Schedule(
            sizes={key: self.size(key) for key in self.cells},
            figures=self.figures,
            entries=request(
                "entries", self._entry_lines(), code(*_TABLE_CODE, "workflow/reporting.py")
            ),
            failed=request("failed", "[]"),
            captions=request("captions", json.dumps(texts)),
            about=request("about", json.dumps(about, default=str)),
            plot_code=code("plots/**/*.py"),
            source_bytes=source_bytes(),
        )

    def _entry_lines(self) -> str:
        """A line for each entry, so that a job need parse only its own."""
        keys = list(self.cells)
        drawn_in: dict[str, list[str]] = {key: [] for key in keys}
        for name, figure in self.figures.items():
            for position in figure.cells:
                drawn_in[keys[position]].append(name)
        return "".join(
            json.dumps({"key": key, "figures": drawn_in[key], "entry": entry.to_json()}) + "\n"
            for key, entry in zip(self.keys, self.config.entries, strict=True)
        )
