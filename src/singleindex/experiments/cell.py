"""A cell: one point of a grid, with every setting worked out."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from singleindex import methods
from singleindex.methods.parts.interface import FRESH, Learner, Method
from singleindex.methods.parts.oracle_kinds import oracle_kind
from singleindex.methods.parts.oracle_recipe import NO_ORACLE
from singleindex.model import userfiles
from singleindex.model.links import link_label, make_link
from singleindex.model.scores import FRACTION, Score
from singleindex.model.task import Task

LATER_DEFAULTS = {"batches": FRESH, "score": FRACTION, "search": True}
"""The settings that format 3 added. At these values they are in no seed and no name."""


@dataclass(frozen=True)
class Measurement:
    """How n* is measured. Nothing here changes what a run does."""

    success_level: float
    success_fraction: float
    runs: int
    budget: int
    n: tuple[int, ...]
    score: str = FRACTION
    search: bool = True

    @property
    def scoring(self) -> Score:
        return Score.named(self.score)


@dataclass(frozen=True)
class Cell:
    """The problem, the method and the measurement: the settings of docs/config.md.

    Names are looked up once, as a cell is made. From there on `task.law`, `method` and
    `learner.oracle_kind` are handed down, and the names serve for seeds, logs and messages.
    """

    task: Task
    learner: Learner
    measurement: Measurement
    seed: int
    method: Method = field(compare=False, repr=False)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], folder: Path = Path()) -> "Cell":
        """The reverse of `settings`."""
        link, s, noise, information = (settings[k] for k in ("link", "s", "noise", "information"))
        method = methods.find(settings["method"], folder)
        has_oracle = "oracle" in method.settings
        flat = {
            **settings,
            "options": tuple(settings["options"].items()),
            "n": tuple(settings["n"]),
            "folder": folder,
            "law": make_link(link, s, noise, folder, information),
            "oracle_kind": oracle_kind(settings["oracle"], folder) if has_oracle else NO_ORACLE,
        }

        def part(kind: Any) -> Any:
            return kind(**{each.name: flat[each.name] for each in fields(kind)})

        return cls(part(Task), part(Learner), part(Measurement), settings["seed"], method)

    @property
    def settings(self) -> dict[str, Any]:
        """All of them in one plain dict."""
        parts = (self.task, self.learner, self.measurement)
        flat = {
            each.name: getattr(part, each.name)
            for part in parts
            for each in fields(part)
            if each.compare
        }
        names = {key: str(flat[key]) for key in ("link", "method", "oracle")}
        return flat | names | {"options": dict(self.learner.options), "seed": self.seed}

    @property
    def folder(self) -> Path:
        return self.task.folder

    @property
    def user_references(self) -> list[str]:
        names = (self.task.link, self.learner.oracle, self.learner.method)
        return [name for name in names if userfiles.is_reference(name)]

    def stream(self, *purpose: object) -> int:
        """A seed from the problem, the method and the purpose, but not from the measurement.

        The link's name and those of users' functions are left out too. So a function gives the
        same numbers from any file or notebook, and `np.tanh` those of `tanh(x)`.
        """
        return _digest(f"{self._identity}{purpose}")

    @cached_property
    def _identity(self) -> str:
        settings = self.settings
        for key in ("link", *vars(self.measurement)):
            del settings[key]
        for key in ("method", "oracle"):
            if userfiles.is_reference(getattr(self.learner, key)):
                settings[key] = "own"
        return _text(settings)

    @cached_property
    def name(self) -> str:
        """A name that is safe in a path or a command: none of the user's text is in it."""
        task, learner = self.task, self.learner
        built_in = link_label(task.link, task.s, task.information)
        link = task.link if built_in and re.fullmatch(r"\w+", task.link) else "link"
        how = learner.oracle if learner.method == methods.DEFAULT else learner.method
        how = "own" if userfiles.is_reference(how) else how
        sparsity = f"-k{task.k}" if task.k else ""
        code = _digest(_text(self.settings)) % 16**12
        return f"{link}-s{task.s}-d{task.d}{sparsity}-{how}-{code:012x}"

    def __str__(self) -> str:
        settings = self.settings
        keys = ["link", "s", "information", "d", "k", "prior", "method"]
        keys += [key for key in ("oracle", "perturb") if key in self.method.settings]
        return ", ".join(f"{key}={settings[key]}" for key in keys if settings[key] is not None)


def _text(settings: Mapping[str, Any]) -> str:
    """Leaving out the Nones lets a new setting be added without changing anyone's numbers."""
    given = {key: value for key, value in settings.items() if value is not None}
    given = {key: value for key, value in given.items() if value != LATER_DEFAULTS.get(key)}
    given["options"] = {  # 0 and 0.0 are one value
        key: int(value) if isinstance(value, float) and value.is_integer() else value
        for key, value in settings["options"].items()
    }
    return json.dumps(given, sort_keys=True)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest())
