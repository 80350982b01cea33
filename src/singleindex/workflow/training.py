"""The jobs that train: a whole cell, or the bracket and the parts of a costly one."""

import json
import resource
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.experiments.logs import read_runs, write_log
from singleindex.experiments.runs import Runs
from singleindex.experiments.search import Search
from singleindex.workflow.fingerprints import log_key


def requested_cell(item: dict[str, Any]) -> Cell:
    return Cell.from_settings(item["settings"], Path(item["folder"]))


def cell(request: str, key: str, output: str, *earlier: str) -> None:
    """The whole search, reusing the runs in the earlier logs."""
    _train(request, key, output, earlier, Search.finish)


def bracket(request: str, key: str, output: str) -> None:
    """The first stage of the search, which fixes the sizes that the parts train at."""

    def work(search: Search) -> Runs:
        search.bracket()
        return search.runs

    _train(request, key, output, (), work)


def part(request: str, key: str, output: str, bracket_log: str, index: str, count: str) -> None:
    """Every `count`-th run, at each of those sizes."""

    def work(search: Search) -> Runs:
        for n in search.bracket():
            search.measure(n, range(int(index), search.cell.runs, int(count)))
        return search.runs

    _train(request, key, output, (bracket_log,), work)


def _train(
    request: str, key: str, output: str, earlier: tuple[str, ...], work: Callable[[Search], Runs]
) -> None:
    item = next(item for item in json.loads(Path(request).read_text()) if item["key"] == key)
    cell = requested_cell(item)
    try:
        if log_key(cell) != key:
            raise InputError("its code was edited after the run began; run the same command again")
        known = Runs()
        for path in earlier:
            known |= read_runs(Path(path), cell)
        write_log(Path(output), cell, work(Search(cell, known)))
    except Exception as error:
        traceback.print_exc()
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"sweep {item['labels']['sweep']!r}, cell {cell}: {cause}") from None
    print(f"{time.process_time():.1f} CPU-seconds, {_peak_megabytes():.0f} MB")


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)
