"""What a user calls a series, and says that their method knows. Neither changes a number."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from singleindex.errors import InputError, unknown
from singleindex.experiments.entry import Entry
from singleindex.experiments.settings import PROBLEM_COLUMNS, PROBLEM_KIND, SETTINGS
from singleindex.methods.oracle_kinds import EXPONENT, LINK, NEITHER
from singleindex.schema import Setting, readers

_TOLD = {LINK: LINK, "the_link": LINK, EXPONENT: EXPONENT, "s": EXPONENT}
_TOLD |= {NEITHER: NEITHER, "nothing": NEITHER}


def _told(value: object) -> str:
    if (word := readers.word(readers.text(value))) not in _TOLD:
        raise unknown("knowledge", word, [LINK, EXPONENT, NEITHER])
    return _TOLD[word]


KEYS = {
    "label": Setting(
        readers.text,
        "The name of the sweep's one series in tables and legends. For several, let `method` be a "
        "mapping of labels to methods.",
        usual="its settings",
    ),
    "told": Setting(
        _told,
        "What a user's method or oracle has written into it: `link`, `s*` or `neither`. It may be "
        "a mapping of labels to those.",
        usual="what it asks for",
    ),
}


@dataclass(frozen=True)
class Names:
    """What a sweep calls its series, and what it says that its methods were told."""

    label: str
    of_methods: Mapping[str, str]
    told: Mapping[str, str]  # by label, or under "" for all

    @classmethod
    def read(cls, typed: Mapping[str, object], named: object, methods: list[Any]) -> "Names":
        """`named` is `method` as it was typed, and `methods` its clean, distinct values."""
        label = readers.optional("label", readers.text, typed.get("label")) or ""
        told = None if readers.is_null(typed.get("told")) else typed["told"]
        of_methods = {}
        if isinstance(named, Mapping):
            if label:
                raise InputError("label: the mapping under method already gives the labels")
            if len(methods) < len(named):
                raise InputError("method: two labels name one method; give each a sweep of its own")
            texts = [readers.named("method", readers.text, key) for key in named]
            of_methods = dict(zip(methods, texts, strict=True))
        by_label = told if isinstance(told, Mapping) else {} if told is None else {"": told}
        said = {
            key and readers.text(key): readers.named("told", _told, by_label[key])
            for key in by_label
        }
        for key in said.keys() - {"", label, *of_methods.values()}:
            raise InputError(f"told: {unknown('label', key, of_methods.values())}")
        return cls(label, of_methods, said)

    def given_to(self, entries: list[Entry]) -> list[Entry]:
        if self.label and len({_problem(entry) for entry in entries}) > 1:
            raise InputError(f"label: {self.label!r} would name two series, on different problems")
        named = []
        for entry in entries:
            label = self.of_methods.get(entry.given["method"], self.label)
            own = not entry.cell.method.columns(entry.cell.learner)["told"]
            told = self.told.get(label, self.told.get("", "")) if own else ""
            named.append(replace(entry, label=label, told=told))
        if self.told and not any(entry.told for entry in named):
            raise InputError("told does not apply: it is for a method or an oracle of your own")
        return named


def _problem(entry: Entry) -> tuple[object, ...]:
    return tuple(getattr(entry.cell.task, key) for key in PROBLEM_KIND)


def check(entries: Sequence[Entry]) -> None:
    """On one problem, a label's cells may differ only in their size, or else in one number."""
    groups = defaultdict(list)
    for entry in entries:
        if entry.label:
            groups[entry.label, _problem(entry)].append(entry)
    for (label, _), group in groups.items():
        typed = {key for entry in group for key in entry.given} - set(PROBLEM_COLUMNS)
        differing = sorted(key for key in typed if _differs(key, group))
        one_size = len({(entry.cell.task.d, entry.cell.task.k) for entry in group}) == 1
        numeric = all(key not in SETTINGS or SETTINGS[key].label for key in differing)
        if differing and not (one_size and numeric and len(differing) == 1):
            keys = " and ".join(differing)
            raise InputError(f"label: {label!r} would name two series, which differ in {keys}")


def _differs(key: str, group: list[Entry]) -> bool:
    if key in SETTINGS and not SETTINGS[key].varies:
        return False
    if key in SETTINGS and SETTINGS[key].names:
        return len({entry.cell.settings[key] for entry in group}) > 1
    changed = any(key in entry.changed for entry in group)
    return changed and len({repr(entry.given.get(key)) for entry in group}) > 1
