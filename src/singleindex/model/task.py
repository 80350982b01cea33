"""The settings of what is to be learned."""

from dataclasses import dataclass, field
from pathlib import Path

from singleindex.model.links import Link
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
    law: Link = field(compare=False, repr=False)  # of the labels: what `link` and `noise` name
    folder: Path = field(default=Path(), compare=False)  # where a user's file is looked for

    @property
    def spectrum(self) -> Spectrum:
        return spectrum(self.law)
