"""From the settings that a user gave to a cell: defaults, and combinations that cannot be."""

import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from singleindex import methods
from singleindex.errors import InputError, unknown
from singleindex.experiments import options
from singleindex.experiments.cautions import check_sampler, check_score
from singleindex.experiments.cell import Cell, Measurement
from singleindex.experiments.settings import METHOD, OPTION, SETTINGS, work_out
from singleindex.methods.parts import oracle_kinds
from singleindex.methods.parts.interface import Choices, Learner, Method
from singleindex.methods.parts.oracle_kinds import typical_oracle
from singleindex.model import userfiles
from singleindex.model.links import link_settings, make_link
from singleindex.model.scores import FRACTION
from singleindex.model.spectrum import spectrum
from singleindex.model.task import Task

DEFAULT_LINK = "wedge"

_tried_oracles: set[object] = set()


def with_method(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with `method` filled in. `oracle: online_sgd` means `method: online_sgd`."""
    settings = {"method": methods.DEFAULT, **given}
    if (baseline := settings.get("oracle")) in methods.names():
        if settings["method"] not in (methods.DEFAULT, baseline):
            raise InputError(f"oracle: {baseline} is a method; list it under method instead")
        settings["method"] = settings.pop("oracle")
    return settings


def inapplicable(given: Mapping[str, Any], method: Method) -> dict[str, str]:
    """The given settings that mean nothing beside the others, each with the reason."""
    name = given["method"]
    takes = link_settings(given.get("link", DEFAULT_LINK))
    reasons = {
        key: "this link's exponents are computed"
        for key in ("s", "information")
        if key not in takes
    }
    if "k" in given:
        reasons["neurons"] = "the sparse learner has d neurons"
    else:
        reasons["prior"] = "it needs a sparsity k"
    if given.get("perturb") is False:
        reasons |= dict.fromkeys(["gamma", "replicas"], "it needs perturbation")
    if given.get("score", FRACTION) != FRACTION:
        reasons["success_fraction"] = f"the score {given['score']} must reach success_level"
    for key in given.keys() - {"method", *method.settings}:
        if key.startswith(OPTION):
            option = key.removeprefix(OPTION)
            if option not in method.options and not method.takes_any_option:
                reasons[key] = str(unknown(f"option of {name}:", option, method.options))
        elif SETTINGS[key].kind == METHOD:
            reasons[key] = f"the method {name} has no such setting"
    return {key: reason for key, reason in reasons.items() if key in given}


def make_cell(
    given: Mapping[str, Any], method: Method, seed: int = 0, folder: Path = Path()
) -> tuple[Cell, frozenset[str]]:
    """The cell for these clean, applicable settings, and which of them are not their defaults.

    `method` is the one that they name.
    """
    if "d" not in given:
        raise InputError("d is missing")
    settings = with_method(given)
    d = work_out("d", given["d"], k=given.get("k"))
    name, k = settings["method"], given.get("k")
    for key in given.keys() & {"gamma", "steps", "eta"}:
        settings[key] = work_out(key, given[key], d=d, k=k)
    choose = Choices(settings | options.worked_out(given, method, d, k))
    task = _task(choose, d, folder)
    if task.k and not method.takes_sparsity:
        raise InputError(f"{name} has no sparse version, so it cannot take k")
    fields = {"oracle": name, **method.work_out(choose, task)}
    learner = Learner(name, options=options.chosen(choose, method), **fields)
    if userfiles.is_reference(learner.oracle):
        _try_oracle(task, learner)

    # On two-valued labels half of the neurons that guess their transform get the wrong sign, and
    # stall for even s*.
    mixing = learner.oracle_kind.mixing
    stalls = mixing and mixing.signed and not task.k and task.s % 2 == 0 and task.spectrum.binary
    measurement = Measurement(
        success_level=choose("success_level", math.sqrt(0.5)),
        success_fraction=choose("success_fraction", 0.25 if stalls else 0.5),
        runs=given.get("runs", method.default_runs(task)),
        budget=given.get("budget", method.default_budget(task, learner)),
        n=tuple(sorted({work_out("n", n, d=d, k=task.k, s=task.s) for n in given.get("n", ())})),
        score=choose("score", FRACTION),
        search=given.get("search", True),
    )
    if not (measurement.search or measurement.n):
        raise InputError("search: false trains only the sizes under n, but n is missing")
    cell = Cell(task, learner, measurement, seed, method)
    check_score(cell, width_given="neurons" in given)
    check_sampler(cell)
    return cell, frozenset(choose.changed)


def _task(choose: Choices, d: int, folder: Path) -> Task:
    given, noise = choose.given, choose("noise", 0.0)
    name, k, information = given.get("link", DEFAULT_LINK), given.get("k"), given.get("information")
    law = make_link(name, given.get("s"), noise, folder, information)
    analysed = spectrum(law)
    if analysed.doubt:
        warnings.warn(f"link {name!r}: {analysed.doubt}", stacklevel=2)
    if k and k > d:
        raise InputError(f"k = {k} is more than d = {d}")
    if k and k * k > d:
        warnings.warn(
            "k is over √d in some cells: outside the theorem, which needs k = o(√d)",
            stacklevel=2,
        )
    prior = given.get("prior", "uniform") if k else None
    return Task(name, analysed.generative, information, noise, d, k, prior, law, folder)


def _try_oracle(task: Task, learner: Learner) -> None:
    """Call a user's oracle once for each link, so that a mistake shows before any job starts."""
    pair = (learner.oracle_kind, task.law)
    if pair in _tried_oracles:
        return
    y = oracle_kinds.typical_labels(task.spectrum, 1000)
    try:
        with np.errstate(all="ignore"):
            oracle = typical_oracle(learner, task.spectrum)
            psi = oracle(y, np.linspace(-4, 4, 6 * len(y), dtype=np.float32).reshape(2, 3, -1))
            on_tails = oracle.coefficient(learner.degree or 1, task.spectrum.y[::256])
            finite = np.isfinite(psi).all() and np.isfinite(on_tails).all()
    except Exception as error:
        where = f" ({place})" if (place := userfiles.place_of(error)) else ""
        cause = f"{type(error).__name__}: {error}{where}"
        raise InputError(f"oracle {learner.oracle} fails: {cause}") from error
    if not finite or not (psi.any() or on_tails.any()):
        raise InputError(f"oracle {learner.oracle} is {'always zero' if finite else 'not finite'}")
    _tried_oracles.add(pair)
