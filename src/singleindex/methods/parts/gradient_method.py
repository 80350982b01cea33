"""The settings and the cost of `problem.gradient`, for the methods that may call it."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from singleindex.errors import InputError
from singleindex.methods.parts import oracle_kinds
from singleindex.methods.parts.interface import Choices, Learner, Method, Workload
from singleindex.methods.parts.oracle_kinds import OracleKind, oracle_kind
from singleindex.methods.parts.sparse import MAX_CLOSED_FORM_DEGREE
from singleindex.model import rates
from singleindex.model.hermite import MAX_DEGREE
from singleindex.model.spectrum import Spectrum
from singleindex.model.task import Task

SAMPLERS = ("explicit", "projected")


class GradientMethod(Method):
    settings = (
        *("oracle", "perturb", "neurons", "steps", "eta"),
        *("gamma", "replicas", "sampler", "degree", "flip_sign"),
    )
    takes_sparsity = True
    default_runs = 16

    def work_out(self, choose: Choices, task: Task) -> dict[str, Any]:
        """The defaults of η, T and M are ours."""
        d, k, oracle = task.d, task.k, choose.given.get("oracle", oracle_kinds.DEFAULT)
        kind = oracle_kind(oracle, task.folder)
        degree = _degree(choose, oracle, kind, task.spectrum)
        asked = "replicas" in choose.given or "gamma" in choose.given
        perturb = choose.given.get("perturb", kind.perturbed or asked)
        gamma = replicas = None
        if perturb:  # the last bits of a power vary between machines
            gamma = float(f"{choose('gamma', rates.papers_gamma(d, k)):.12g}")
            closed = degree is not None and (k in (None, 1) or degree <= MAX_CLOSED_FORM_DEGREE)
            replicas = choose("replicas", None if closed else rates.papers_replicas(task.s, d, k))
            if replicas and k == 1:
                raise InputError("literal replicas need k ≥ 2: at k = 1, γθ + ξ can vanish")
        neurons = d if k else choose("neurons", 16)
        return {
            "oracle": oracle,
            "perturb": perturb,
            "neurons": neurons,
            "steps": choose("steps", 3 if k else math.ceil(2 * math.log2(d))),
            "eta": choose("eta", 2.5),
            "gamma": gamma,
            "replicas": replicas,
            "sampler": _sampler(choose, task, neurons, replicas),
            "degree": degree,
            "flip_sign": choose("flip_sign", False),
        }

    def cost(self, task: Task, learner: Learner, runs: int) -> Workload:
        d, neurons, replicas = task.d, learner.neurons, learner.replicas or 0
        evaluation = 2.5 if learner.degree is not None else 8
        if learner.sampler == "projected":
            per_sample = 30 + neurons * (5 + evaluation + neurons / 20)
        else:
            per_sample = 50 + 5 * d + neurons * (0.035 * d + 2 * evaluation)
            per_sample += replicas * neurons * (0.04 * d + evaluation)
        per_step = 4e5 + neurons * d * ((25 if task.k else 45) + 20 * replicas)
        memory = neurons * d * ((40 if task.k else 64) + 4 * replicas)
        return Workload(_rough_batch(task, learner), per_sample, per_step, memory)


def _degree(choose: Choices, name: str, kind: OracleKind, spectrum: Spectrum) -> int | None:
    """p in ψ = T(y) h_p(x), or None for an oracle that is not of that form."""
    if kind.exponent is None:
        if "degree" in choose.given:
            raise InputError(f"degree: {name} is not of the form T(y)·h_p(x)")
        return None
    exponent = kind.exponent(spectrum)
    if exponent is None:
        raise InputError(f"{name} needs an information exponent of at most {MAX_DEGREE}")
    return choose("degree", exponent - 1)


def _sampler(choose: Choices, task: Task, neurons: int, replicas: int | None) -> str:
    obstacles = {
        "cannot serve the sparse learner": task.k,
        "cannot serve literal replicas": replicas,
        f"needs d > neurons + 1, but d = {task.d} and there are {neurons} neurons": (
            task.d <= neurons + 1
        ),
    }
    obstacle = next((reason for reason, applies in obstacles.items() if applies), None)
    sampler = choose("sampler", "explicit" if obstacle else "projected")
    if sampler == "projected" and obstacle:
        raise InputError(f"the projected sampler {obstacle}")
    return sampler


def _rough_batch(task: Task, learner: Learner) -> float:
    """n* within a factor of a few, fast enough for thousands of cells."""
    kind = oracle_kind(learner.oracle, learner.folder)
    s, strength, tails = signal_of(task.spectrum, kind.correlational)
    guesses = (kind.pilot and not task.spectrum.binary) or not kind.exponent
    strength /= (4 if learner.flip_sign else 1) * (10 if guesses else 1)
    if learner.degree not in (None, s - 1):
        return math.inf
    if task.k:
        k = task.k if task.prior == "flat" else task.k**0.65
        return (4 + 2 * k**s) * math.log(task.d / task.k + 3) / 3 / strength
    batch = rough_dense_batch(s, task.d, learner.perturb, tails) / strength
    return batch * (1 + 0.4 * task.d ** ((s - 1) / 2) / learner.replicas if learner.replicas else 1)


def rough_dense_batch(s: int, dimension: int, perturb: bool, tails: float = 1.0) -> float:
    """n* of the dense learner, at a signal strength of 1."""
    if s < 3:
        return 0.6 * dimension
    factor = 0.08 * 2.2 ** (3 - s) if perturb else 0.04 * (4.5 * tails) ** (3 - s) / tails
    return 2 * dimension + factor * dimension ** rates.rate(s, perturb)


@lru_cache(maxsize=16)
def signal_of(spectrum: Spectrum, raw_labels: bool) -> tuple[int, float, float]:
    """The degree that an oracle sees, its squared correlation, and how far its tails help."""
    if not raw_labels or spectrum.information is None:
        return spectrum.generative, spectrum.lambda2[spectrum.generative], 1.0
    tails = np.sum(spectrum.weight * (spectrum.standardize(spectrum.y) * spectrum.x) ** 2)
    return spectrum.information, spectrum.correlation[spectrum.information] ** 2, max(1.0, tails)
