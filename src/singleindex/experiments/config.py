"""A config file, and the cells that its sweeps expand to."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from singleindex.errors import InputError
from singleindex.experiments import settings
from singleindex.experiments.cell import Cell
from singleindex.experiments.defaults import DEFAULTS, check_limits, inapplicable, make_cell

MAX_CELLS = 10_000

_NOT_AXES = ("runs", "budget", "n")
_NOT_VARIANTS = (*_NOT_AXES, "link", "s", "d", "k", "prior", "oracle", "perturb")


@dataclass(frozen=True)
class Entry:
    """A cell in a sweep.

    `variant` lists its other settings that are not at their defaults, and `d_rule` is the formula
    that gave d. Both are as the sweep wrote them, so they are the same along a series.
    """

    sweep: str
    cell: Cell
    variant: str = ""
    d_rule: str = ""


@dataclass(frozen=True)
class Config:
    entries: list[Entry]
    seed: int
    job_minutes: float
    document: dict[str, Any]  # as it was read


def read_config(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """Read and check config files. Later files, then the overrides, replace top-level keys."""
    known = ["seed", "job_minutes", "sweeps"]
    document: dict[str, Any] = {}
    folder = Path()
    for path in paths:
        part = settings.named(str(path), lambda file: _mapping(_load(file), known), path)
        folder = path.parent if "sweeps" in part else folder
        document |= part
    document |= _mapping(dict(overrides or {}), known)

    seed = _seed(document.get("seed", 0))
    minutes = settings.named("job_minutes", settings.number, document.get("job_minutes", 30))
    if not isinstance(document.get("sweeps"), list) or not document["sweeps"]:
        raise InputError("sweeps: expected a list of sweeps, each starting with '- name: …'")
    sweeps = _read_sweeps(document["sweeps"])
    entries = []
    for name, axes in sweeps.items():
        try:
            entries += expand(name, axes, seed, folder)
        except InputError as error:
            raise InputError(f"sweep {name!r}: {error}") from None
    return Config(entries, seed, minutes, document)


def _seed(typed: object) -> int:
    return settings.named("seed", lambda value: settings.whole(value, 0), typed)


def _load(path: Path) -> object:
    try:
        return YAML(typ="safe", pure=True).load(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except MarkedYAMLError as error:
        raise InputError(f"line {error.problem_mark.line + 1}: {error.problem}") from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"is not YAML in UTF-8: {error}") from None


def _mapping(value: object, known: Iterable[str]) -> dict[str, Any]:
    """A mapping with its keys checked, in their one spelling."""
    if not isinstance(value, dict):
        raise InputError("expected lines of the form 'key: value'")
    result = {}
    for typed, item in value.items():
        key = settings.choice("key", known, typed)
        if key in result:
            raise InputError(f"duplicate key {key!r}")
        result[key] = item
    return result


def _read_sweeps(items: list[object]) -> dict[str, dict[str, list[Any]]]:
    sweeps: dict[str, dict[str, list[Any]]] = {}
    cells = 0
    for position, item in enumerate(items, 1):
        where = f"sweep {position}"
        try:
            typed = _mapping(item, ["name", *settings.READERS])
            if typed.get("name") is None:
                raise InputError("name is missing")
            name = settings.named("name", settings.text, typed.pop("name"))
            where = f"sweep {name!r}"
            if name in sweeps:
                raise InputError("duplicate name: two sweeps have it")
            sweeps[name] = read_axes(typed)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        cells += math.prod(len(values) for values in sweeps[name].values())
        if cells > MAX_CELLS:
            raise InputError(
                f"{where} takes the grid to {cells:,} cells; the limit is {MAX_CELLS:,}"
            )
    return sweeps


def read_axes(typed: Mapping[str, object]) -> dict[str, list[Any]]:
    """For each setting, its distinct clean values. The sizes `n` count as one value."""
    axes: dict[str, list[Any]] = {}
    for key in [key for key in settings.READERS if key in typed]:
        value = typed[key]
        listed = value if isinstance(value, list | tuple) else [value]
        values = list(dict.fromkeys(settings.read(key, item) for item in listed))
        if not values:
            raise InputError(f"{key}: the list is empty")
        if key == "n":
            values = [tuple(n for n in values if n is not None)]
        if key in _NOT_AXES and len(values) > 1:
            raise InputError(f"{key}: expected one value, not a list")
        axes[key] = values
    return axes


def expand(
    name: str, axes: Mapping[str, list[Any]], seed: int, folder: Path, limits: bool = True
) -> list[Entry]:
    """Every combination of the axes.

    A setting is left out of the combinations that it does not apply to, so `s` can stand beside
    `link: [wedge, hermite3]`. It is an error if it applies to none.
    """
    entries: dict[Cell, Entry] = {}
    used: set[str] = set()
    unused: dict[str, str] = {}
    for values in itertools.product(*axes.values()):
        given = {key: value for key, value in zip(axes, values, strict=True) if value is not None}
        reasons = inapplicable(given)
        unused |= reasons
        kept = {key: value for key, value in given.items() if key not in reasons}
        cell = make_cell(kept, seed, folder)
        used |= {key for key in given if key in kept or given[key] == getattr(cell, key)}
        if limits:
            check_limits(cell)
        variant = ", ".join(
            f"{key}={value}"
            for key, value in kept.items()
            if key not in _NOT_VARIANTS and value != DEFAULTS.get(key)
        )
        d_rule = kept["d"] if isinstance(kept["d"], str) and "k" in kept["d"] else ""
        entries.setdefault(cell, Entry(name, cell, variant, d_rule))
    for key in sorted(unused.keys() - used):
        raise InputError(f"{key} does not apply: {unused[key]}")
    return list(entries.values())


def single_cell(typed: Mapping[str, object], limits: bool = True) -> Cell:
    """The one cell that these settings describe, as a command or a notebook gives them."""
    given = _mapping(dict(typed), ["seed", *settings.READERS])
    seed = _seed(given.pop("seed", 0))
    entries = expand("", read_axes(given), seed, Path(), limits)
    if len(entries) > 1:
        raise InputError("give one value for each setting; grids belong in a config file")
    return entries[0].cell
