"""The jobs that train: a whole cell, or the bracket and the parts of a costly one.

Each takes the request that lists the entries, `source_bytes()` as the run began, and a key.
"""

import hashlib
import json
import resource
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from singleindex.errors import InputError
from singleindex.experiments.batch_search import Search
from singleindex.experiments.cell import Cell
from singleindex.experiments.logs import files_read, read_runs, write_log
from singleindex.experiments.measuring import search_for, unless_all_diverged
from singleindex.experiments.sweeps import Entry
from singleindex.model.scores import Runs
from singleindex.workflow.dependencies import unchanged, watching
from singleindex.workflow.fingerprints import log_key


def cell(entries: str, sources: str, key: str, output: str, attempt: str, *earlier: str) -> None:
    """The whole search, reusing the runs in the earlier logs."""
    if int(attempt) > 1 and Path(output).exists():
        print("finished in an earlier attempt of its batch")
        return

    def work(cell: Cell, search: Search) -> Runs:
        return unless_all_diverged(search.finish())

    _train(entries, sources, key, output, earlier, work)


def bracket(entries: str, sources: str, key: str, output: str) -> None:
    """The first stage of the search, which fixes the sizes that the parts train at."""

    def work(cell: Cell, search: Search) -> Runs:
        search.bracket()
        return search.runs

    _train(entries, sources, key, output, (), work)


def part(
    entries: str, sources: str, key: str, output: str, bracket_log: str, index: str, count: str
) -> None:
    """Every `count`-th run, at each of those sizes."""

    def work(cell: Cell, search: Search) -> Runs:
        for n in search.bracket():
            search.measure(n, range(int(index), cell.measurement.runs, int(count)))
        return search.runs

    _train(entries, sources, key, output, [bracket_log], work)


def source_bytes() -> str:
    """A hash of the package as it stands: far quicker than `log_key`, which parses it."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()[:10]


def _train(
    entries: str,
    sources: str,
    key: str,
    output: str,
    earlier: Sequence[str],
    work: Callable[[Cell, Search], Runs],
) -> None:
    """Do the work on the cell's search, which knows the earlier logs' runs, and write its log."""
    with watching() as reads:
        cell = _requested(entries, key)
        if cell.user_references or source_bytes() != sources:
            _check_code(key, cell)
        reads.note_options(cell)
        known, inherited = Runs(), dict[str, str]()
        for path in map(Path, earlier):
            if unchanged(files := files_read(path), cell.folder):
                known |= read_runs(path, cell)
                inherited |= files
        runs = work(cell, search_for(cell, known))
    if cell.user_references:  # a function may import a module long after it was loaded
        _check_code(key, cell)
    files = reads.seen_from(cell.folder) | inherited if cell.user_references else {}
    write_log(Path(output), cell, runs, files)
    _say_usage()


def _requested(entries: str, key: str) -> Cell:
    with Path(entries).open() as lines:
        line = next(line for line in lines if line.startswith(f'{{"key": "{key}"'))
    return Entry.from_json(json.loads(line)["entry"]).cell


def _check_code(key: str, cell: Cell) -> None:
    if not key.startswith(log_key(cell)):
        raise InputError("its code was edited after the run began")


def _say_usage() -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{time.process_time():.1f} CPU-seconds, {megabytes:.0f} MB")
