"""Hashes of the code that an output depends on. Snakemake does not watch imported modules."""

import hashlib
from functools import cache
from pathlib import Path

from singleindex.experiments.cell import Cell
from singleindex.model import userfiles

_PACKAGE = Path(__file__).parents[1]
_SIMULATION = (
    "model/*.py",
    *(f"methods/parts/{name}.py" for name in ("oracles", "perturbation", "gradients")),
    *(f"experiments/{name}.py" for name in ("cell", "runs", "search", "threshold", "logs")),
)


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:10]


@cache
def code(*patterns: str) -> str:
    """The hash of the package's files that match."""
    paths = [path for pattern in patterns for path in sorted(_PACKAGE.glob(pattern))]
    return digest(*(path.read_bytes() for path in paths))


def log_key(cell: Cell) -> str:
    """The name of a cell's log. It changes with the cell's settings and the code that it runs."""
    learner = cell.oracle if cell.is_baseline else "sparse" if cell.k else "dense"
    ours = code(*_SIMULATION, f"methods/**/{learner}.py").encode()
    theirs = (userfiles.source(reference, cell.folder) for reference in cell.user_references)
    return f"{cell.name}-{digest(ours, *theirs)}"
