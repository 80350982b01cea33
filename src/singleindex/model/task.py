"""The settings of what is to be learned."""

from dataclasses import dataclass, field
from pathlib import Path

from singleindex.model.links import Link, make_link
from singleindex.model.spectrum import Spectrum, spectrum


@dataclass(frozen=True)
class Task:
    """`s` is the link's generative exponent. Settings that do not apply are None."""

    link: str
    s: int
    information: int | None
    noise: float
    d: int
    k: int | None
    prior: str | None
    folder: Path = field(default=Path(), compare=False)  # where a user's file is looked for

    def make_link(self) -> Link:
        return make_link(self.link, self.s, self.noise, self.folder, self.information)

    @property
    def spectrum(self) -> Spectrum:
        return spectrum(self.make_link())
