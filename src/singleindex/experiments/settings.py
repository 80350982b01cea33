"""All the settings, gathered from their declarations, for validation, flags and the manual."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from singleindex.errors import InputError
from singleindex.experiments.cell import Measurement
from singleindex.methods.learner import Learner
from singleindex.model.task import Task
from singleindex.schema import Setting, declared
from singleindex.schema.expressions import Expression
from singleindex.schema.readers import named, optional, whole

GROUPS = {"problem": Task, "method": Learner, "measurement": Measurement}

PROBLEM_COLUMNS, METHOD_COLUMNS, MEASUREMENT_COLUMNS = (
    list(declared(group)) for group in GROUPS.values()
)
"""Two rows of a table are of one problem if they agree in all of PROBLEM_COLUMNS."""

SIZES = ("d", "k")

PROBLEM_KIND = [key for key in PROBLEM_COLUMNS if key not in SIZES]
"""The problem apart from its size."""

DENSE_PROBLEM = [key for key in PROBLEM_KIND if key != "prior"]
"""What a sparse problem and its dense twin share."""

LINK_COLUMNS = ["link", "s", "information", "noise", "directions"]
"""The part of the problem that is the law of the labels."""

_ALL = {key: each for group in GROUPS.values() for key, each in declared(group).items()}
_OUTERMOST = (*LINK_COLUMNS, "method", "options", "oracle", "perturb", "prior", "k", "d")

SETTINGS: dict[str, Setting] = {key: _ALL[key] for key in (*_OUTERMOST, *_ALL)}
"""All the settings, in the order in which a sweep nests its axes."""

SEED = Setting(partial(whole, low=0), "Seeds every random stream.", default=0, varies=False)

OPTION = "option_"
"""A method's option `beta` is the axis and the column `option_beta`."""


def read(key: str, value: object) -> Any:
    """The clean value of one setting. None stands for the default."""
    return optional(key, SETTINGS[key].read, value)


def work_out(key: str, value: Any, **variables: int | None) -> Any:
    """The value of a setting that may be a formula. Only a count is rounded."""
    if not isinstance(value, str):
        return value
    setting = SETTINGS[key]
    counts = getattr(setting.reader, "func", setting.reader) is whole
    sizes = {name: variables.get(name) for name in setting.formula}
    return read(key, evaluate(key, value, counts, **sizes))


def evaluate(key: str, formula: str, counts: bool, **variables: int | None) -> float:
    """A formula's value: whole if it `counts`, or else to 12 digits, as the last bits vary."""
    known = {name: float(size) for name, size in variables.items() if size}
    result = float(named(key, partial(Expression, variables=list(known)), formula)(**known))
    if not math.isfinite(result):
        raise InputError(f"{key}: {formula} is {result}, which is not a finite number")
    return round(result) if counts else float(f"{result:.12g}")


def _meaning(setting: Setting) -> str:
    *others, last = setting.formula or [""]
    variables = " and ".join(filter(None, [", ".join(others), last]))
    return setting.meaning + f" It may be a formula in {variables}." * bool(variables)


def describe(setting: Setting) -> str:
    """One line of help."""
    usual = setting.default_words
    default = f" (default: {usual})" if usual not in ("", "required") else ""
    return f"{_meaning(setting)}{default}".replace("`", "")


def markdown_table(others: Mapping[str, Setting]) -> str:
    """The table of keys in docs/config.md, with `others` that only name a series."""
    rows = [["Key", "Of the", "Default", "At most", "Meaning"], ["---"] * 5]
    groups = {name: declared(group) for name, group in GROUPS.items()}
    for name, group in (groups | {"series": dict(others)}).items():
        for key, each in group.items():
            limit = f"{each.limit:g}".replace("e+0", "e").replace("+", "") if each.limit else ""
            rows.append([f"`{key}`", name, each.default_words, limit, _meaning(each)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows).replace("*", r"\*")
