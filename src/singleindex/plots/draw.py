"""Drawing a figure by name, as PDF and PNG."""

import importlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import matplotlib
import pandas as pd

from singleindex.analysis.tables import read_table
from singleindex.experiments.files import replacing
from singleindex.plots.style import RC

Tables = Callable[[str], pd.DataFrame]
"""Gives a table by its name."""


def draw(name: str, results: Path, figures: Path) -> None:
    """Call `plots/<name>.py` on the tables in `results`. The same tables give the same bytes."""
    module = importlib.import_module(f"singleindex.plots.{name}")
    with matplotlib.rc_context(RC):
        figure = module.plot(cache(lambda table: read_table(results / f"{table}.csv")))
        for kind, metadata in [("pdf", {"CreationDate": None}), ("png", {})]:
            with replacing(figures / f"{name}.{kind}") as temporary:
                figure.savefig(temporary, format=kind, metadata=metadata)
