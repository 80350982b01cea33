"""The jobs that train: a whole cell, or the bracket and the parts of a costly one.

Each takes the request that lists the entries, `source_bytes()` as the run began, and a key.
"""

import hashlib
import json
import resource
import sys
import time
from pathlib import Path

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.experiments.logs import read_runs, write_log
from singleindex.experiments.measuring import search_for, unless_all_diverged
from singleindex.experiments.sweeps import Entry
from singleindex.model.scores import Runs


def cell(entries: str, sources: str, key: str, output: str, attempt: str, *earlier: str) -> None:
    """The whole search, reusing the runs in the earlier logs."""
    if int(attempt) > 1 and Path(output).exists():
        print("finished in an earlier attempt of its batch")
        return
    cell = _requested(entries, sources, key)
    known = Runs()
    for path in earlier:
        known |= read_runs(Path(path), cell)
    _save(output, key, cell, unless_all_diverged(search_for(cell, known).finish()))


def bracket(entries: str, sources: str, key: str, output: str) -> None:
    """The first stage of the search, which fixes the sizes that the parts train at."""
    cell = _requested(entries, sources, key)
    search = search_for(cell)
    search.bracket()
    _save(output, key, cell, search.runs)


def part(
    entries: str, sources: str, key: str, output: str, bracket_log: str, index: str, count: str
) -> None:
    """Every `count`-th run, at each of those sizes."""
    cell = _requested(entries, sources, key)
    search = search_for(cell, read_runs(Path(bracket_log), cell))
    for n in search.bracket():
        search.measure(n, range(int(index), cell.measurement.runs, int(count)))
    _save(output, key, cell, search.runs)


def source_bytes() -> str:
    """A hash of the package as it stands: far quicker than `log_key`, which parses it."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()[:10]


def _requested(entries: str, sources: str, key: str) -> Cell:
    with Path(entries).open() as lines:
        line = next(line for line in lines if line.startswith(f'{{"key": "{key}"'))
    cell = Entry.from_json(json.loads(line)["entry"]).cell
    if cell.user_references or source_bytes() != sources:
        _check_code(key, cell)
    return cell


def _check_code(key: str, cell: Cell) -> None:
    from singleindex.workflow.fingerprints import log_key

    if log_key(cell) != key:
        raise InputError("its code was edited after the run began")


def _save(output: str, key: str, cell: Cell, runs: Runs) -> None:
    if cell.user_references:  # unlike the package, a user's file is loaded again when it changes
        _check_code(key, cell)
    write_log(Path(output), cell, runs)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{time.process_time():.1f} CPU-seconds, {megabytes:.0f} MB")
