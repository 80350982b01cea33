"""The schema: each setting, declared once. It feeds validation, the flags and the table of keys."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from singleindex import methods
from singleindex.experiments.readers import (
    choice,
    flag,
    is_null,
    named,
    number,
    options,
    or_formula,
    or_infinity,
    text,
    whole,
)
from singleindex.methods.parts.gradient_method import MAX_SAMPLES
from singleindex.methods.parts.interface import FIXED, FRESH
from singleindex.methods.parts.oracle_kinds import KINDS
from singleindex.methods.parts.samplers import SAMPLERS
from singleindex.model import userfiles
from singleindex.model.expressions import Expression
from singleindex.model.hermite import MAX_DEGREE
from singleindex.model.links import link_name
from singleindex.model.priors import PRIORS
from singleindex.model.scores import MAX_STEPS, Score

MAX_BATCH = 10**10

PROBLEM, METHOD, MEASUREMENT = "problem", "method", "measurement"


@dataclass(frozen=True)
class Setting:
    kind: str
    read: Callable[[Any], Any]
    default: str  # in words
    meaning: str
    label: str = ""
    """For the axis of a figure. Only numbers have one."""
    varies: bool = True
    """Whether a list makes it an axis of the sweep."""
    takes_function: bool = False


def _name_or_function(read: Callable[[str], str], value: object) -> str:
    if isinstance(value, userfiles.InMemory):
        return value
    return text(value) if userfiles.is_reference(text(value)) else read(text(value))


def _pluggable(kind: str, read: Callable[[str], str], default: str, meaning: str) -> Setting:
    return Setting(kind, partial(_name_or_function, read), default, meaning, takes_function=True)


def _listing(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


_BASELINES = [name for name in methods.names() if name != methods.DEFAULT]

SETTINGS: dict[str, Setting] = {
    "link": _pluggable(
        PROBLEM,
        link_name,
        "`wedge`",
        "`wedge`, `gap`, `poster` (x²e^(−x²)), `hermite3`, `hermite4`, a formula in x, "
        "or `file.py:function`.",
    ),
    "s": Setting(PROBLEM, whole, "", "s* of a `wedge` or a `gap`, 1 to 8.", "generative exponent"),
    "information": Setting(
        PROBLEM, whole, "", "k* of a `gap`: over s*, and at most 8.", "information exponent"
    ),
    "noise": Setting(
        PROBLEM,
        partial(number, inclusive=True),
        "0",
        "Standard deviation of Gaussian label noise.",
        "label noise",
    ),
    "method": _pluggable(
        METHOD,
        partial(choice, "method", methods.names()),
        f"`{methods.DEFAULT}`",
        f"{_listing(methods.names())}, or `file.py:function`.",
    ),
    "options": Setting(
        METHOD,
        options,
        "the function's",
        "Keyword arguments of the method. A list is an axis. Where the default is a number, a "
        "formula in d and k will do.",
    ),
    "oracle": _pluggable(
        METHOD,
        partial(choice, "oracle", [*KINDS, *_BASELINES]),
        "`modified_loss`",
        f"{_listing(KINDS)}, or `file.py:function`. {_listing(_BASELINES)} set `method`.",
    ),
    "perturb": Setting(
        METHOD, flag, "true", "Perturb the weights. Off by default for `batch_reuse`."
    ),
    "prior": Setting(
        PROBLEM, partial(choice, "prior", PRIORS), "`uniform`", "Or `flat`, for a sparse signal."
    ),
    "k": Setting(PROBLEM, whole, "dense", "Sparsity, 1 to d. k > √d gets a warning.", "sparsity"),
    "d": Setting(
        PROBLEM,
        partial(or_formula, partial(whole, low=3), ["k"]),
        "required",
        "Dimension, from 3. May be a formula in k, such as `8k^2`.",
        "dimension",
    ),
    "neurons": Setting(
        METHOD, partial(whole, high=1024), "16", "Width M. The sparse learner has d.", "neurons"
    ),
    "steps": Setting(
        METHOD,
        partial(or_formula, partial(whole, high=MAX_STEPS), ["d", "k"]),
        "⌈2 log₂ d⌉",
        "Steps T, or a formula in d and k. 3 if sparse.",
        "steps",
    ),
    "eta": Setting(
        METHOD,
        partial(or_infinity, partial(or_formula, partial(number, high=10**6), ["d", "k"])),
        "2.5",
        "Step size η, or a formula in d and k. With `inf` the gradient replaces the neuron.",
        "step size η",
    ),
    "gamma": Setting(
        METHOD,
        partial(or_formula, partial(number, high=1000), ["d", "k"]),
        "d^(−1/4)",
        "Weight γ of a neuron in its replicas, or a formula in d and k. k^(−1/2) if sparse.",
        "perturbation γ",
    ),
    "replicas": Setting(
        METHOD,
        whole,
        "closed form",
        "L replicas, which are literal on explicit batches; needs k ≥ 2 if sparse. With no closed "
        "form, the default is the paper's L.",
        "replicas",
    ),
    "sampler": Setting(
        METHOD,
        partial(choice, "sampler", SAMPLERS),
        "`projected`",
        "Or `explicit`, the default if sparse, with `replicas` or a fixed batch, or at d ≤ M + 1. "
        "Or `scaled`, which takes its mean from the theory and costs the same at any n.",
    ),
    "batches": Setting(
        METHOD,
        partial(choice, "kind of batches", (FRESH, FIXED)),
        f"`{FRESH}`",
        f"Or `{FIXED}`: every step reuses one explicit batch, which is outside the theorem.",
    ),
    "degree": Setting(
        METHOD,
        partial(whole, low=0, high=MAX_DEGREE - 1),
        "s* − 1",
        "The oracle's degree p, to guess s* wrong. k* − 1 for `square_loss`.",
        "degree of the oracle",
    ),
    "flip_sign": Setting(METHOD, flag, "false", "Use −ψ."),
    "score": Setting(
        MEASUREMENT,
        lambda value: Score.named(text(value)).name,
        "`fraction`",
        "A run's result: the share of neurons that succeed, or the size of alignment as a `mean`, "
        "of the `best` neuron, or as a mean of the best N, such as `top8`.",
    ),
    "success_level": Setting(
        MEASUREMENT,
        partial(number, high=0.9999),
        "1/√2",
        "The size of alignment at which a neuron succeeds, or that another score must reach.",
        "success level",
    ),
    "success_fraction": Setting(
        MEASUREMENT,
        partial(number, high=0.9999),
        "1/2",
        "The share of neurons that must succeed at n*. 1/4 for `agnostic` on two-valued labels "
        "with even s*.",
        "success fraction",
    ),
    "runs": Setting(
        MEASUREMENT,
        partial(whole, high=10_000),
        "16",
        "Runs at each batch size. 32 if sparse or a baseline. One run gives no interval.",
        varies=False,
    ),
    "budget": Setting(
        MEASUREMENT,
        partial(whole, high=MAX_SAMPLES),
        "2e9",
        "Samples that a cell's search may use. 1e8 where they are dear: sparse, literal replicas, "
        "explicit at d > 64, or any method but `network`. 1e13 if `scaled`.",
        varies=False,
    ),
    "n": Setting(
        MEASUREMENT,
        partial(or_formula, partial(whole, high=MAX_BATCH), ["d", "k", "s"]),
        "",
        "Batch sizes to train at, beside the search and outside its budget: numbers, or formulas "
        "in d, k and s.",
        varies=False,
    ),
    "search": Setting(
        MEASUREMENT, flag, "true", "Search for n*. If false, only `n` is trained.", varies=False
    ),
}

SEED = Setting(MEASUREMENT, partial(whole, low=0), "0", "Seeds every random stream.", varies=False)

OPTION = "option_"
"""A method's option `beta` is the axis and the column `option_beta`."""


def read(key: str, value: object) -> Any:
    """The clean value of one setting. None stands for the default."""
    return None if is_null(value) else named(key, SETTINGS[key].read, value)


def work_out(key: str, value: Any, **variables: int | None) -> Any:
    """The value of a setting that may be a formula. Formulas for counts are rounded."""
    if not isinstance(value, str):
        return value
    known = {name: float(size) for name, size in variables.items() if size is not None}
    result = float(named(key, lambda typed: Expression(typed, list(known)), value)(**known))
    result = named(key, partial(number, low=-math.inf), result)
    real = key in ("gamma", "eta")  # whose last bits vary between machines
    return read(key, float(f"{result:.12g}") if real else round(result))


def describe(key: str) -> str:
    """One line of help."""
    setting = SETTINGS.get(key, SEED)
    default = f" (default: {setting.default})" if setting.default not in ("", "required") else ""
    return f"{setting.meaning}{default}".replace("`", "")


def markdown_table() -> str:
    """The table of keys in docs/config.md."""
    rows = [
        f"| `{key}` | {kind} | {setting.default} | {setting.meaning} |\n".replace("*", r"\*")
        for kind in (PROBLEM, METHOD, MEASUREMENT)
        for key, setting in SETTINGS.items()
        if setting.kind == kind
    ]
    return "| Key | Of the | Default | Meaning |\n| --- | --- | --- | --- |\n" + "".join(rows)
