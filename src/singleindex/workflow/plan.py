"""Everything that the rules need to know about a config: targets, requests and resources."""

import json
import math
import platform
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from singleindex.analysis import selection
from singleindex.analysis.tables import cell_table
from singleindex.experiments.config import Config
from singleindex.experiments.files import write_text
from singleindex.workflow.cost import cost
from singleindex.workflow.fingerprints import code, digest, log_key

_TINY_SECONDS = 20
_MAX_PARTS = 200
_SIMULATION_AND_THEORY = ("model/*.py", "methods/**/*.py", "theory/*.py", "experiments/*.py")


class Plan:
    """Cells are known by the names of their logs, called keys."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.keys = [log_key(entry.cell) for entry in config.entries]
        self.cells = {key: entry.cell for key, entry in zip(self.keys, config.entries, strict=True)}
        self.costs = {key: cost(cell) for key, cell in self.cells.items()}
        table = cell_table(config.entries)
        self.figures = selection.fillable(table)
        self._wedges = selection.wedges(table)
        self.plot_code = code("plots/*.py")

    def parts(self, key: str) -> int:
        """Over how many jobs a cell's runs are spread. Online SGD does its runs all at once."""
        cell = self.cells[key]
        wanted = math.ceil(self.costs[key].seconds / 60 / self.config.job_minutes)
        return 1 if cell.oracle == "online_sgd" else min(wanted, cell.runs, _MAX_PARTS)

    def group(self, key: str) -> str | None:
        """Tiny cells share a cluster job. Users' code does not, so that it fails alone."""
        tiny = self.costs[key].seconds < _TINY_SECONDS and self.parts(key) == 1
        return "tiny" if tiny and not self.cells[key].user_references else None

    def megabytes(self, key: str, attempt: int) -> int:
        """Twice the estimate and room for Snakemake itself, doubled on each retry."""
        return math.ceil(2 * self.costs[key].megabytes + 300) * 2 ** (attempt - 1)

    def minutes(self, key: str, attempt: int, rule: str) -> int:
        """Three times the estimate for this rule's share of the cell, tripled on each retry."""
        parts = self.parts(key)
        share = {"bracket": 0.25, "part": 1 / parts, "cell": 1 if parts == 1 else 0.5}[rule]
        return math.ceil(1 + 3 * share * self.costs[key].seconds / 60) * 3 ** (attempt - 1)

    @cached_property
    def cell_request(self) -> str:
        entries = [
            {
                "key": key,
                "settings": entry.cell.settings,
                "folder": str(entry.cell.folder),
                "labels": {"sweep": entry.sweep, "variant": entry.variant, "d_rule": entry.d_rule},
            }
            for key, entry in zip(self.keys, self.config.entries, strict=True)
        ]
        return _request("cells", entries)

    @cached_property
    def theory_request(self) -> str:
        return _request("theory", {"wedges": self._wedges, "seed": self.config.seed})

    @cached_property
    def about_request(self) -> str:
        packages = ["singleindex", "snakemake", "numpy", "scipy", "pandas", "pyarrow", "matplotlib"]
        versions = {"Python": platform.python_version()} | {p: version(p) for p in packages}
        return _request("about", {"config": self.config.document, "versions": versions})


def _request(name: str, content: object) -> str:
    """Write what a job is asked to do to a file, so that no text of the user's reaches a shell.

    The path is a hash of the content and the code. A rule that has it as an input reruns when
    either changes, even in a fresh clone, where Snakemake has no record of earlier settings.
    """
    text = json.dumps(content, default=str)
    sources = code(*_SIMULATION_AND_THEORY, "analysis/*.py").encode()
    path = Path(".snakemake/singleindex", f"{name}-{digest(text.encode(), sources)}.json")
    if not path.exists():
        write_text(path, text)
    return path.as_posix()
