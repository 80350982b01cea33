"""From the names that a user types to a table's columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from singleindex.commands.table import loosely
from singleindex.errors import InputError, unknown


class Names:
    """Finds a column whatever the letter case, and the spaces around its name."""

    def __init__(self, names: Sequence[str]) -> None:
        self.named = [name for name in names if name]
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for name in self.named:
            self._spellings[loosely(name)].append(name)

    def one(self, typed: str) -> str:
        alike = self._spellings.get(loosely(typed), [])
        matches = [name for name in alike if name == typed] or alike
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {typed!r}; rename all but one")
        if not matches:
            shown = [name if name.isprintable() else repr(name) for name in self.named]
            raise unknown("column", typed, shown if len(shown) <= 30 else [*shown[:30], "…"])
        return matches[0]

    def several(self, words: Sequence[str]) -> list[str]:
        """A word that is no column's name is split at commas."""
        groups = [[w] if loosely(w) in self._spellings else w.split(",") for w in words]
        return list(dict.fromkeys(self.one(w) for group in groups for w in group if w.strip()))


def predictors(
    names: Names, roles: Mapping[str, str], columns: Sequence[str] | None, exclude: Sequence[str]
) -> list[str]:
    """The columns to use. `roles` has those with another job, such as {"y": "the target"}."""
    excluded = set(names.several(exclude))
    chosen = names.several(columns) if columns else [n for n in names.named if n not in roles]
    for name in roles.keys() & chosen:
        raise InputError(f"{name!r} is {roles[name]}; leave it out of --columns")
    chosen = [names.one(name) for name in chosen if name not in excluded]
    if not chosen:
        raise InputError(f"there is no column to use beside the target {next(iter(roles))!r}")
    return chosen
