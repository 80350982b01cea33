"""A config file: its top-level keys and its sweeps."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from singleindex.errors import InputError
from singleindex.experiments import documents
from singleindex.experiments.entry import Entry
from singleindex.experiments.sweeps import KEYS, checked_keys, entries_of, read_seed
from singleindex.schema import readers

_KEYS = ["seed", "job_minutes", "max_cell_seconds", "depends_on", "sweeps"]


@dataclass(frozen=True)
class Config:
    entries: list[Entry]
    seed: int
    job_minutes: float
    max_cell_seconds: float | None
    document: dict[str, Any]  # as it was read
    depends_on: tuple[Path, ...] = ()  # files that the user's code needs


def read_config(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """Read and check config files. Later files, then the overrides, replace top-level keys."""
    document: dict[str, Any] = {}
    folder = Path()
    for path in paths:
        part = readers.named(
            str(path), lambda file: checked_keys(documents.load(file), _KEYS), path
        )
        folder = path.parent if "sweeps" in part else folder
        document |= part
    document |= checked_keys(overrides or {}, _KEYS)
    seed = read_seed(document.get("seed"))
    minutes = readers.optional("job_minutes", readers.number, document.get("job_minutes")) or 30
    cap = readers.optional("max_cell_seconds", readers.number, document.get("max_cell_seconds"))
    files = readers.optional("depends_on", partial(_files, folder), document.get("depends_on"))
    entries = entries_of(_by_name(document.get("sweeps")), seed, folder)
    return Config(entries, seed, minutes, cap, document, files or ())


def _files(folder: Path, value: object) -> tuple[Path, ...]:
    """The files named, and those in the folders named, but for hidden ones and bytecode."""
    files: list[Path] = []
    for name in [] if value == [] else readers.as_list(value):
        path = folder / Path(readers.text(name)).expanduser()
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"there is no file or folder at {path}")
        if path.is_dir() and Path("results/logs").resolve().is_relative_to(path.resolve()):
            raise InputError(f"{path} holds the run's own results; name the files in it")
        files += _under(path)
    if unreadable := [file for file in files if not os.access(file, os.R_OK)]:
        raise InputError(f"cannot read {unreadable[0]}")
    return tuple(files)


def _under(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Linked folders are followed, unless they lead back up."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        for inside in sorted(path.iterdir()):
            if not inside.name.startswith((".", "__pycache__")):
                yield from _under(inside, (*above, real))


def _by_name(items: object) -> dict[str, dict[str, Any]]:
    """Each sweep's settings, as they were typed."""
    if not isinstance(items, list) or not items:
        raise InputError("sweeps: expected a list of sweeps, each starting with '- name: …'")
    sweeps = {}
    for position, item in enumerate(items, 1):
        where = f"sweep {position}"
        typed = readers.named(where, partial(checked_keys, known=["name", *KEYS]), item)
        if typed.get("name") is None:
            raise InputError(f"{where}: name is missing")
        name = readers.named(f"{where}: name", readers.text, typed.pop("name"))
        if name in sweeps:
            raise InputError(f"sweep {name!r}: duplicate name: two sweeps have it")
        sweeps[name] = typed
    return sweeps
