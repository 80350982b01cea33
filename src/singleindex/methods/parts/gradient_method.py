"""The settings and the cost of `problem.gradient`, for the methods that may call it."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from singleindex.errors import InputError
from singleindex.methods.parts import oracle_kinds
from singleindex.methods.parts.algorithms import Algorithm, algorithm_for
from singleindex.methods.parts.interface import FRESH, Choices, Learner, Method, Workload
from singleindex.methods.parts.oracle_kinds import oracle_kind
from singleindex.methods.parts.oracle_recipe import OracleKind
from singleindex.methods.parts.samplers import EXPLICIT, PROJECTED, SAMPLERS
from singleindex.model import rates
from singleindex.model.hermite import MAX_DEGREE
from singleindex.model.spectrum import Spectrum
from singleindex.model.task import Task

MAX_SAMPLES = 10**13


class GradientMethod(Method):
    settings = (
        *("oracle", "perturb", "neurons", "steps", "eta"),
        *("gamma", "replicas", "sampler", "batches", "degree", "flip_sign"),
    )
    takes_sparsity = True

    def work_out(self, choose: Choices, task: Task) -> dict[str, Any]:
        """The defaults of η, T and M are ours."""
        d, oracle = task.d, choose.given.get("oracle", oracle_kinds.DEFAULT)
        kind, algorithm = oracle_kind(oracle, task.folder), algorithm_for(task.k)
        degree = _degree(choose, oracle, kind, task.spectrum)
        asked = "replicas" in choose.given or "gamma" in choose.given
        perturb = choose.given.get("perturb", kind.perturbed or asked)
        gamma = replicas = None
        if perturb:  # the last bits of a power vary between machines
            gamma = float(f"{choose('gamma', rates.papers_gamma(d, task.k)):.12g}")
            closed = degree is not None and algorithm.has_closed_form(degree)
            papers = None if closed else rates.papers_replicas(task.s, d, task.k)
            if replicas := choose("replicas", papers):
                algorithm.check_replicas()
        fields = {
            "oracle": oracle,
            "oracle_kind": kind,
            "perturb": perturb,
            "neurons": choose("neurons", algorithm.neurons(d)),
            "steps": choose("steps", algorithm.steps(d)),
            "eta": choose("eta", 2.5),
            "gamma": gamma,
            "replicas": replicas,
            "batches": choose("batches", FRESH),
            "degree": degree,
            "flip_sign": choose("flip_sign", False),
        }
        return fields | {"sampler": _sampler(choose, d, algorithm, Learner("", **fields))}

    def default_runs(self, task: Task) -> int:
        return algorithm_for(task.k).runs

    def default_budget(self, task: Task, learner: Learner) -> int:
        free = SAMPLERS[learner.sampler].from_theory
        return MAX_SAMPLES if free else super().default_budget(task, learner)

    def cost(self, task: Task, learner: Learner, runs: int) -> Workload:
        d, neurons, replicas = task.d, learner.neurons, learner.replicas or 0
        evaluation, sampler = 2.5 if learner.degree is not None else 8, SAMPLERS[learner.sampler]
        per_step, memory = (neurons * d * each for each in algorithm_for(task.k).per_weight)
        if sampler.whole:
            per_sample = 50 + 5 * d + neurons * (0.035 * d + 2 * evaluation)
            per_sample += replicas * neurons * (0.04 * d + evaluation)
            per_step += 20 * replicas * neurons * d
            memory += 4 * replicas * neurons * d
        else:
            per_sample = 30 + neurons * (5 + evaluation + neurons / 20)
            per_step += 10 * replicas * neurons
        batch, repeats = _rough_batch(task, learner), learner.steps if learner.reuses_batch else 1
        if learner.reuses_batch:
            memory += int(min(16 * batch * d, 2**30))
        if sampler.from_theory:
            return Workload(batch, 0, 2e5 + per_step, memory)
        return Workload(batch, repeats * per_sample, repeats * (4e5 + per_step), memory)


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


def _sampler(choose: Choices, d: int, algorithm: Algorithm, learner: Learner) -> str:
    """Replicas are literal unless the user names a sampler that does without them."""
    obstacles = {
        f"cannot serve the {algorithm.name} learner": not algorithm.projects,
        "cannot serve batches: fixed, as it keeps no batch": learner.reuses_batch,
        f"cannot serve the literal replicas that {learner.oracle} needs": (
            learner.replicas and learner.degree is None
        ),
        f"needs d > neurons + 1, but d = {d} and there are {learner.neurons} neurons": (
            d <= learner.neurons + 1
        ),
    }
    obstacle = next((reason for reason, applies in obstacles.items() if applies), None)
    sampler = choose("sampler", EXPLICIT if obstacle or learner.replicas else PROJECTED)
    if obstacle and not SAMPLERS[sampler].whole:
        raise InputError(f"the {sampler} sampler {obstacle}")
    return sampler


def _rough_batch(task: Task, learner: Learner) -> float:
    """n* within a factor of a few, fast enough for thousands of cells."""
    kind = learner.oracle_kind
    s, strength, tails = signal_of(task.spectrum, kind.correlational)
    guesses = (kind.mixing and not task.spectrum.binary) or not kind.exponent
    strength /= (4 if learner.flip_sign else 1) * (10 if guesses else 1)
    if learner.degree not in (None, s - 1):
        return math.inf
    return algorithm_for(task.k).rough_batch(task, learner, s, tails) / strength


@lru_cache(maxsize=16)
def signal_of(spectrum: Spectrum, raw_labels: bool) -> tuple[int, float, float]:
    """The degree that an oracle sees, its squared correlation, and how far its tails help."""
    if not raw_labels or spectrum.information is None:
        return spectrum.generative, spectrum.lambda2[spectrum.generative], 1.0
    tails = np.sum(spectrum.weight * (spectrum.standardize(spectrum.y) * spectrum.x) ** 2)
    return spectrum.information, spectrum.correlation[spectrum.information] ** 2, max(1.0, tails)
