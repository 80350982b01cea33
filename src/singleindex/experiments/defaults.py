"""From the settings that a user gave to a cell: defaults, impossible combinations and limits."""

import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from singleindex.errors import InputError
from singleindex.experiments.cell import Cell
from singleindex.experiments.runs import make_oracle
from singleindex.experiments.settings import BASELINES, MAX_SAMPLES, work_out
from singleindex.methods import online_sgd, partial_trace
from singleindex.methods.parts import sparse
from singleindex.model import userfiles
from singleindex.model.draws import generator
from singleindex.model.hermite import MAX_DEGREE
from singleindex.model.links import make_link
from singleindex.model.spectrum import Spectrum, spectrum

DEFAULTS: dict[str, Any] = {
    "link": "wedge",
    "oracle": "modified_loss",
    "noise": 0.0,
    "neurons": 16,
    "eta": 2.5,
    "flip_sign": False,
    "success_level": math.sqrt(0.5),
}

MAX_DIMENSION = 10**6
MAX_SQUARE_DIMENSION = 8192  # for learners that hold d × d matrices
MAX_WEIGHTS = 2**25
MAX_REPLICA_WEIGHTS = 2 * 10**8
MAX_ROWS = 5 * 10**6

_tried_oracles: set[object] = set()


def inapplicable(given: Mapping[str, Any]) -> dict[str, str]:
    """The given settings that mean nothing beside the others, each with the reason."""
    oracle = given.get("oracle", DEFAULTS["oracle"])
    reasons = {}
    if given.get("link", DEFAULTS["link"]) != "wedge":
        reasons["s"] = "only wedges take s; for other links it is computed"
    if "k" in given:
        reasons["neurons"] = "the sparse learner has d neurons"
    else:
        reasons["prior"] = "it needs a sparsity k"
    if not _perturbs(given):
        reasons |= dict.fromkeys(["gamma", "replicas"], "it needs perturbation")
    if oracle in BASELINES:
        unused = ["neurons", "steps", "eta", "sampler", "degree", "flip_sign"]
        unused += ["perturb"] if given.get("perturb") else []
        reasons |= dict.fromkeys(unused, f"{oracle} is a baseline, which has no such setting")
    return {key: reason for key, reason in reasons.items() if key in given}


def _perturbs(given: Mapping[str, Any]) -> bool:
    oracle = given.get("oracle")
    default = oracle != "batch_reuse" or "replicas" in given or "gamma" in given
    return oracle not in BASELINES and given.get("perturb", default)


def make_cell(given: Mapping[str, Any], seed: int = 0, folder: Path = Path()) -> Cell:
    """The cell for these clean, applicable settings."""
    value = DEFAULTS | dict(given)
    if "d" not in value:
        raise InputError("d is missing")
    k, oracle, perturb = value.get("k"), value["oracle"], _perturbs(given)
    d = work_out("d", value["d"], k=k)
    link = spectrum(make_link(value["link"], value.get("s"), value["noise"], folder))
    s = link.generative
    if link.doubt:
        warnings.warn(f"link {value['link']!r}: {link.doubt}", stacklevel=2)
    if k:
        _check_sparsity(k, d, oracle)
    degree = _degree(oracle, link, value.get("degree"), folder)

    gamma, replicas = None, value.get("replicas")
    if perturb:
        gamma = work_out("gamma", value.get("gamma", k**-0.5 if k else d**-0.25), d=d, k=k)
        gamma = float(f"{gamma:.12g}")  # the last bits of a power vary between machines
        if degree is None or (k and k > 1 and degree > sparse.MAX_CLOSED_FORM_DEGREE):
            # There is no closed form, so take the paper's L.
            replicas = replicas or math.ceil(k ** ((s + 3) / 2) if k else d ** ((s + 1) / 2))
        if replicas and k == 1:
            raise InputError("literal replicas need k ≥ 2: at k = 1, γθ + ξ can vanish")

    if oracle in BASELINES:
        neurons = len(online_sgd.STEP_CONSTANTS) if oracle == "online_sgd" else 1
        steps, sampler = 1, "projected" if oracle == "online_sgd" else "explicit"
    else:
        neurons = d if k else value["neurons"]
        steps = value.get("steps", 3 if k else math.ceil(2 * math.log2(d)))
        sampler = _sampler(value.get("sampler"), d, neurons, k, replicas)

    # On two-valued labels half of the agnostic neurons get the wrong sign, and stall for even s*.
    stalls = oracle == "agnostic" and not k and s % 2 == 0 and link.binary
    cheap = (sampler == "projected" or d <= 64) and not (k or replicas or oracle in BASELINES)
    cell = Cell(
        link=value["link"],
        s=s,
        d=d,
        k=k,
        prior=value.get("prior", "uniform") if k else None,
        oracle=oracle,
        perturb=perturb,
        noise=value["noise"],
        neurons=neurons,
        steps=steps,
        eta=None if oracle in BASELINES else value["eta"],
        gamma=gamma,
        replicas=replicas,
        sampler=sampler,
        degree=degree,
        flip_sign=value["flip_sign"],
        success_level=value["success_level"],
        success_fraction=value.get("success_fraction", 0.25 if stalls else 0.5),
        runs=value.get("runs", 32 if k or oracle in BASELINES else 16),
        budget=value.get("budget", 2 * 10**9 if cheap else 10**8),
        n=tuple(sorted({work_out("n", n, d=d, k=k, s=s) for n in value.get("n", ())})),
        seed=seed,
        folder=folder,
    )
    if userfiles.is_reference(oracle):
        _try_oracle(cell, link)
    return cell


def _check_sparsity(k: int, d: int, oracle: str) -> None:
    if k > d:
        raise InputError(f"k = {k} is more than d = {d}")
    if oracle in BASELINES:
        raise InputError(f"{oracle} has no sparse version, so it cannot take k")
    if k * k > d:
        warnings.warn(
            f"k = {k} is over √d at d = {d}: outside the theorem, which needs k = o(√d)",
            stacklevel=2,
        )


def _degree(oracle: str, link: Spectrum, given: int | None, folder: Path) -> int | None:
    """p in ψ = T(y) h_p(x), or None for an oracle that is not of that form."""
    if oracle == "batch_reuse" or (
        userfiles.is_reference(oracle) and userfiles.load(oracle, folder)[1] == 2
    ):
        if given is not None:
            raise InputError(f"degree: {oracle} is not of the form T(y)·h_p(x)")
        return None
    if oracle == "partial_trace" and link.generative > partial_trace.MAX_EXPONENT:
        raise InputError(f"partial_trace needs s* ≤ 4, but this link has s* = {link.generative}")
    exponent = link.information if oracle in ("square_loss", "online_sgd") else link.generative
    if exponent is None:
        raise InputError(f"{oracle} needs an information exponent of at most {MAX_DEGREE}")
    return exponent - 1 if given is None else given


def _sampler(given: str | None, d: int, neurons: int, k: int | None, replicas: int | None) -> str:
    obstacles = {
        "cannot serve the sparse learner": k,
        "cannot serve literal replicas": replicas,
        f"needs d > neurons + 1, but d = {d} and there are {neurons} neurons": d <= neurons + 1,
    }
    obstacle = next((reason for reason, applies in obstacles.items() if applies), None)
    if given == "projected" and obstacle:
        raise InputError(f"the projected sampler {obstacle}")
    return given or ("explicit" if obstacle else "projected")


def _try_oracle(cell: Cell, link: Spectrum) -> None:
    """Call a user's oracle once for each link, so that a mistake shows before any job starts."""
    pair = (userfiles.load(cell.oracle, cell.folder), cell.make_link())
    if pair in _tried_oracles:
        return
    y = link.y[:: len(link.y) // 1000]
    try:
        with np.errstate(all="ignore"):
            oracle = make_oracle(cell, generator(0))
            psi = oracle(y, np.linspace(-4, 4, 6 * len(y), dtype=np.float32).reshape(2, 3, -1))
            finite = np.isfinite(psi).all() and np.isfinite(oracle.coefficient(1, y)).all()
    except Exception as error:
        raise InputError(f"oracle {cell.oracle} fails: {type(error).__name__}: {error}") from error
    if not finite or not psi.any():
        raise InputError(f"oracle {cell.oracle} is {'always zero' if finite else 'not finite'}")
    _tried_oracles.add(pair)


def check_limits(cell: Cell) -> None:
    """Refuse a cell that is too large to train."""
    square = cell.k or cell.oracle == "partial_trace"
    replica_weights = (cell.replicas or 0) * cell.neurons * cell.d
    for what, size, limit in [
        ("d", cell.d, MAX_SQUARE_DIMENSION if square else MAX_DIMENSION),
        ("neurons × d", 0 if square else cell.neurons * cell.d, MAX_WEIGHTS),
        (f"replicas ({cell.replicas}) × neurons × d", replica_weights, MAX_REPLICA_WEIGHTS),
        ("runs × (steps + 1) × neurons", cell.runs * (cell.steps + 1) * cell.neurons, MAX_ROWS),
        ("n × steps × runs", sum(cell.n) * cell.steps * cell.runs, MAX_SAMPLES),
    ]:
        if size > limit:
            raise InputError(f"{what} = {size:,} is past the limit of {limit:,} ({cell})")
    if cell.budget < cell.steps * cell.runs:
        raise InputError(f"budget: {cell.budget} is less than one sample for each step of each run")
