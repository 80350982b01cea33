"""A cell: one point of a grid, with every setting worked out."""

import hashlib
import json
import re
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from singleindex.experiments.settings import BASELINES, NETWORK_ORACLES
from singleindex.model import userfiles
from singleindex.model.links import POSTER, Link, make_link


@dataclass(frozen=True)
class Cell:
    """The settings of docs/config.md. Those that do not apply are None.

    `s` is the link's generative exponent. `replicas` is None for the closed form.
    """

    link: str
    s: int
    d: int
    k: int | None
    prior: str | None
    oracle: str
    perturb: bool
    noise: float
    neurons: int
    steps: int
    eta: float | None
    gamma: float | None
    replicas: int | None
    sampler: str
    degree: int | None
    flip_sign: bool
    success_level: float
    success_fraction: float
    runs: int
    budget: int
    n: tuple[int, ...]
    seed: int
    folder: Path = field(default=Path(), compare=False)  # where users' files are looked for

    @classmethod
    def from_settings(cls, settings: dict[str, Any], folder: Path = Path()) -> "Cell":
        values: dict[str, Any] = {**settings, "n": tuple(settings["n"]), "folder": folder}
        return cls(**values)

    @property
    def settings(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.compare}

    @property
    def is_baseline(self) -> bool:
        return self.oracle in BASELINES

    @property
    def user_references(self) -> list[str]:
        return [name for name in (self.link, self.oracle) if userfiles.is_reference(name)]

    def make_link(self) -> Link:
        return make_link(self.link, self.s, self.noise, self.folder)

    @cached_property
    def _identity(self) -> str:
        # Leaving out the Nones lets a new setting be added without changing anyone's numbers.
        given = {key: value for key, value in self.settings.items() if value is not None}
        return json.dumps(given, sort_keys=True)

    def stream(self, *purpose: object) -> int:
        """A seed that depends on nothing but the cell's settings and the purpose."""
        digest = hashlib.sha256(f"{self._identity}{purpose}".encode()).digest()
        return int.from_bytes(digest)

    @cached_property
    def name(self) -> str:
        """A name that is safe in a path or a command: none of the user's text is in it."""
        link = "poster" if self.link == POSTER else self.link
        link = link if re.fullmatch("wedge|poster|hermite[34]", link) else "link"
        oracle = self.oracle if self.oracle in NETWORK_ORACLES + BASELINES else "oracle"
        sparsity = f"-k{self.k}" if self.k else ""
        return f"{link}-s{self.s}-d{self.d}{sparsity}-{oracle}-{self.stream() % 16**12:012x}"

    def __str__(self) -> str:
        keys = ("link", "s", "d", "k", "prior", "oracle", "perturb")
        return ", ".join(f"{k}={v}" for k in keys if (v := getattr(self, k)) is not None)
