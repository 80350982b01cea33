"""The oracles that a user can name: how each is built, and what it is told."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from pathlib import Path

import numpy as np

from singleindex.methods.parts import blind, oracles
from singleindex.methods.parts.interface import EXPONENT, LINK, Learner
from singleindex.methods.parts.oracle_recipe import Briefing, OracleKind
from singleindex.methods.parts.oracles import GeneralOracle, HermiteOracle, Oracle
from singleindex.model import userfiles
from singleindex.model.arrays import Array
from singleindex.model.spectrum import Spectrum

DEFAULT = "modified_loss"


def _blind(label: str, mixing: blind.Mixing) -> OracleKind:
    def build(brief: Briefing) -> Oracle:
        pilot = brief.labels(blind.PILOT_LABELS)
        return mixing.oracle(pilot, brief.degree, brief.neurons, brief.rng)

    return OracleKind(label, EXPONENT, build, mixing=mixing)


_batch_reuse = lru_cache(maxsize=8)(oracles.batch_reuse)  # tabulating it is slow

KINDS = {
    DEFAULT: OracleKind(
        "label transform",
        LINK,
        lambda brief: oracles.modified_loss(brief.spectrum, brief.degree + 1),
    ),
    "square_loss": OracleKind(
        "square loss",
        LINK,
        lambda brief: oracles.square_loss(brief.spectrum),
        exponent=attrgetter("information"),
        correlational=True,
    ),
    "agnostic": _blind("label transform, link unknown", blind.AGNOSTIC),
    "batch_reuse": OracleKind(
        "batch reuse",
        LINK,
        lambda brief: _batch_reuse(brief.spectrum),
        exponent=None,
        perturbed=False,
    ),
    "random_loss": _blind("the paper's random loss", blind.RANDOM_LOSS),
    "alignment_loss": OracleKind(
        "alignment loss",
        EXPONENT,
        lambda brief: oracles.alignment_loss(brief.degree),
        correlational=True,
    ),
    "hermite_reuse": OracleKind(
        "batch reuse, the paper's σ′",
        EXPONENT,  # which sets its number of replicas
        lambda brief: oracles.hermite_reuse(brief.rng),
        exponent=None,
    ),
}


def oracle_kind(name: str, folder: Path = Path()) -> OracleKind:
    """A built-in oracle, or a user's T(y) or ψ(y, x)."""
    if not userfiles.is_reference(name):
        return KINDS[name]
    return _own(name, *userfiles.load(name, folder))


@lru_cache
def _own(name: str, function: userfiles.Function, arguments: int) -> OracleKind:
    """Cached, so that the cells of a sweep share what is worked out from it."""
    if arguments == 2:
        return OracleKind(name, "", lambda brief: _general(function, brief.spectrum), exponent=None)

    def transform(y: Array) -> Array:  # the function gets a copy, which it may change
        return np.asarray(function(y.copy()), float)

    return OracleKind(name, "", lambda brief: HermiteOracle(transform, brief.degree))


_general = lru_cache(maxsize=8)(GeneralOracle)


def make_oracle(
    learner: Learner,
    spectrum: Spectrum,
    neurons: int,
    labels: Callable[[int], Array],
    rng: np.random.Generator,
) -> Oracle:
    """The learner's oracle, for that many neurons."""
    brief = Briefing(spectrum, learner.degree or 0, neurons, labels, rng)
    oracle = learner.oracle_kind.build(brief)
    if isinstance(oracle, HermiteOracle):
        oracle = replace(oracle, degree=brief.degree)
    return oracle.negated() if learner.flip_sign else oracle


def typical_labels(spectrum: Spectrum, count: int) -> Array:
    """Evenly spaced quantiles of y: a pilot sample with no luck in it."""
    order = np.argsort(spectrum.y)
    levels = (np.arange(count) + 0.5) / count
    return spectrum.y[order[np.cumsum(spectrum.weight[order]).searchsorted(levels)]]


def typical_oracle(learner: Learner, spectrum: Spectrum) -> Oracle:
    """The learner's oracle outside any run, for 16 neurons."""
    rng = np.random.default_rng(0)
    return make_oracle(learner, spectrum, 16, lambda count: typical_labels(spectrum, count), rng)
