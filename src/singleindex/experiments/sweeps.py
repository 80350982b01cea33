"""A sweep's settings, and the cells that they expand to."""

import itertools
import math
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from singleindex import methods
from singleindex.errors import InputError
from singleindex.experiments import labels, rivals, settings, userfiles
from singleindex.experiments.cautions import check_limits
from singleindex.experiments.cell import Cell
from singleindex.experiments.defaults import inapplicable, make_cell, read_options
from singleindex.experiments.entry import Entry
from singleindex.experiments.settings import OPTION, SEED, SETTINGS
from singleindex.schema import readers
from singleindex.schema.readers import UserFunction, accepts

MAX_CELLS = 10_000

KEYS = (*SETTINGS, *labels.KEYS)
"""What a sweep may set."""

Axes = dict[str, list[Any]]


def checked_keys(value: object, known: Iterable[str]) -> dict[str, Any]:
    """Check the keys of a mapping, and give each its usual spelling."""
    if not isinstance(value, Mapping):
        raise InputError("expected lines of the form 'key: value'")
    result = {}
    for typed, item in value.items():
        key = readers.choice("key", known, typed)
        if key in result:
            raise InputError(f"duplicate key {key!r}")
        result[key] = item
    return result


def _read_axes(typed: Mapping[str, object]) -> Axes:
    """For each setting, its distinct clean values.

    The sizes `n` count as one value. So do the keys to `tune`, and the `labels.Names`.
    """
    axes: Axes = {}
    typed = dict(typed)
    if isinstance(named := typed.get("method"), Mapping):
        typed["method"] = list(named.values())
    for key in [key for key in SETTINGS if key in typed]:
        if key == "options":
            listed = settings.read(key, typed[key]) or {}
            axes |= {OPTION + name: values for name, values in listed.items()}
            continue
        items = readers.named(key, readers.as_list, typed[key])
        if SETTINGS[key].takes_function:
            items = _named_functions(key, items)
        values = list(dict.fromkeys(settings.read(key, item) for item in items))
        if key in ("n", "tune"):
            values = [tuple(value for value in values if value is not None)]
        if not SETTINGS[key].varies and len(values) > 1:
            raise InputError(f"{key}: expected one value, not a list")
        axes[key] = values
    axes["names"] = [labels.Names.read(typed, named, axes.get("method", []))]
    return axes


def _named_functions(key: str, items: list[Any]) -> list[Any]:
    """Give each callable a name that neither a built-in nor another of the callables has."""
    names: dict[int, UserFunction] = {}
    for function in filter(callable, items):
        inner = getattr(function, "func", function)
        stem = getattr(inner, "__name__", type(inner).__name__).strip("<>")
        taken = {str(name) for name in names.values()}
        choices = (stem if i == 1 else f"{stem} ({i})" for i in itertools.count(1))
        name = next(c for c in choices if not (c in taken or accepts(SETTINGS[key].read, c)))
        # A new object, so that no cache answers for a closure whose variables have changed.
        names.setdefault(id(function), UserFunction(name, partial(function)))
    return [names.get(id(item), item) for item in items]


def _expand(name: str, seed: int, folder: Path, limits: bool, axes: Axes) -> list[Entry]:
    """Every combination of the axes.

    A setting is left out of the combinations that it does not apply to, so `s` can stand beside
    `link: [wedge, hermite3]`. It is an error if it applies to none.
    """
    entries: dict[object, Entry] = {}
    axes = dict(axes)
    (names,), (tune,) = axes.pop("names"), axes.pop("tune", [()])
    tuned = rivals.tuned_axes(tune, axes)
    used: set[str] = set()
    unused: dict[str, str] = {}
    for values in itertools.product(*axes.values()):
        pairs = zip(axes, values, strict=True)
        given = {"method": methods.DEFAULT} | {key: v for key, v in pairs if v is not None}
        method = userfiles.find_method(given["method"], folder)
        given = read_options(given, method)
        reasons = inapplicable(given, method)
        unused |= reasons
        kept = {key: value for key, value in given.items() if key not in reasons}
        cell, changed = make_cell(kept, method, seed, folder)
        used |= {*kept, *(key for key in reasons if given[key] == cell.settings.get(key))}
        if limits:
            check_limits(cell)
        entries.setdefault((cell, *kept.items()), Entry(name, cell, kept, changed))
    for key in sorted(unused.keys() - used):
        what = "options" if key.startswith(OPTION) else f"{key} does not apply"
        raise InputError(f"{what}: {unused[key]}")
    return names.given_to(rivals.joined(list(entries.values()), tuned))


def read_seed(typed: object) -> int:
    return readers.optional("seed", SEED.read, typed) or 0


def entries_of(
    sweeps: Mapping[str, Mapping[str, object]],
    seed: int,
    folder: Path = Path(),
    limits: bool = True,
    where: str = "sweep {!r}",
) -> list[Entry]:
    """The entries of the sweeps, which are given by name. An error starts with `where`."""
    userfiles.forget()
    axes = {name: readers.named(where.format(name), _read_axes, sweeps[name]) for name in sweeps}
    if (cells := sum(math.prod(map(len, own.values())) for own in axes.values())) > MAX_CELLS:
        raise InputError(f"the grid has {cells:,} cells; the limit is {MAX_CELLS:,}")
    entries = []
    for name, own in axes.items():
        expand = partial(_expand, name, seed, folder, limits)
        entries += readers.named(where.format(name), expand, own)
    labels.check(entries)
    return entries


def sweep_of(typed: Mapping[str, object], name: str = "", limits: bool = True) -> list[Entry]:
    """The entries for settings as a command or a notebook gives them, `seed` among them."""
    given = checked_keys(typed, ["seed", *KEYS])
    return entries_of({name: given}, read_seed(given.pop("seed", None)), limits=limits, where="")


def single_cell(typed: Mapping[str, object], limits: bool = True) -> Cell:
    """The one cell that these settings describe."""
    cell, *others = {entry.cell for entry in sweep_of(typed, limits=limits)}
    if others or cell.rivals:
        raise InputError(
            "give one value for each setting; a grid or tuning needs a config, or measure"
        )
    return cell
