"""What an oracle declares, and what it is built from."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import NoReturn

import numpy as np

from singleindex.errors import InputError
from singleindex.methods.parts import blind
from singleindex.methods.parts.oracles import Oracle
from singleindex.model.arrays import Array
from singleindex.model.spectrum import Spectrum


@dataclass(frozen=True)
class Briefing:
    """What an oracle can be built from. `labels(count)` draws labels alone."""

    spectrum: Spectrum
    degree: int
    neurons: int
    labels: Callable[[int], Array]
    rng: np.random.Generator


@dataclass(frozen=True)
class OracleKind:
    label: str
    told: str
    build: Callable[[Briefing], Oracle]
    exponent: Callable[[Spectrum], int | None] | None = attrgetter("generative")
    """p + 1 by default, in ψ = T(y) h_p(x). None if ψ is not of that form."""
    perturbed: bool = True  # by default
    mixing: blind.Mixing | None = None
    """How T is drawn for each run from pilot labels, if it is."""
    correlational: bool = False
    """Whether ψ is linear in y, so that the CSQ bound applies."""

    @property
    def pilot(self) -> int:
        """How many labels it looks at before training."""
        return blind.PILOT_LABELS if self.mixing else 0


def _refuse(brief: Briefing) -> NoReturn:
    raise InputError("this method has no gradient oracle")


NO_ORACLE = OracleKind("", "", _refuse, exponent=None)
