"""Every claim that we test: its statement, its series, its rate and its rule.

A series is picked by the facts of `candidates.py`. The limits that are plain numbers are ours.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from singleindex.analysis import quantities, statements
from singleindex.analysis.candidates import FIRST_STEP, LAST_STEP, LISTED, SNR
from singleindex.analysis.names import PAPER
from singleindex.analysis.series import Series
from singleindex.analysis.verdicts import AT_LEAST, AT_MOST, LOWER_BOUND, RATE, UNCLAIMED, Rule
from singleindex.model import rates

Facts = Mapping[str, object]


@dataclass(frozen=True)
class Claim:
    statement: str
    words: str
    series: Facts
    rate: float | Callable[[Series], float]
    rule: Rule
    quantity: quantities.Quantity = quantities.growth
    worst_for_each: tuple[str, ...] = ()
    """If given, of the series that share these facts only the one that fares worst is shown."""
    note: str = ""


def _s(series: Series) -> float:
    return float(series["s"])


def _half_s(series: Series) -> float:
    return rates.rate(series["s"])


def _s_less_one(series: Series) -> float:
    return rates.rate(series["s"], perturb=False)


def _half_k(series: Series) -> float:
    return rates.rate(series["information_exponent"])


def _k_less_one(series: Series) -> float:
    return rates.rate(series["information_exponent"], perturb=False)


_STANDARD: Facts = {"stage": LAST_STEP, "sparse": False, "standard": True}
_DENSE: Facts = {**_STANDARD, "axis": "d"}
_ANY: Facts = {"stage": LAST_STEP, "sparse": False, "axis": "d", "bounded": True}
_NETWORK: Facts = {**_DENSE, "method": "network"}
_TOLD: Facts = {**_NETWORK, "oracle": "modified_loss"}
_BLIND: Facts = {**_NETWORK, "oracle": ("agnostic", "random_loss"), "perturb": True}
_REUSE: Facts = {**_NETWORK, "oracle": ("batch_reuse", "hermite_reuse")}
_SMOOTHING: Facts = {**_NETWORK, "oracle": "square_loss", "perturb": True}
_SPARSE: Facts = {**PAPER, "sparse": True, "standard": True}
_FIRST: Facts = {**_SPARSE, "stage": FIRST_STEP, "past_root_d": False}
_DENSE_RUNS: Facts = {**_DENSE, **PAPER, "stage": LISTED}
_SPARSE_RUNS: Facts = {**_SPARSE, "stage": LISTED, "axis": "k"}

_SHARE = "Ω(M) neurons align (their smallest share over d)"
_ERROR = "The alignment is 1 − O(d^(−ε)) (the slope of its error in d)"
_NEAR_BEST = 2
"""The paper's γ, L and η should cost at most this many times the best alternative's samples."""
_BOUNDED = 0.1
"""A ratio counts as bounded if its slope in k is at most this. Along k = d^(3/4) a learner that
needs d samples would tend to 1/3."""

CLAIMS = (
    Claim(
        statements.POLYNOMIAL,
        "A polynomial link takes n = O(d)",
        {**_TOLD, "polynomial": True},
        lambda series: rates.rate(series["s"], series["perturb"]),
        RATE,
    ),
    Claim(
        statements.INFORMATION,
        "Any method needs d",
        _ANY,
        1,
        LOWER_BOUND,
        worst_for_each=("method",),
    ),
    Claim(
        statements.SQ_DENSE,
        "SQ methods need d^(s*/2)",
        {**_ANY, "hard": True},
        _half_s,
        LOWER_BOUND,
        worst_for_each=("s", "method"),
    ),
    Claim(
        statements.UNPERTURBED,
        "Without perturbation n = d^(s*−1)",
        {**_TOLD, "perturb": False, "hard": True},
        _s_less_one,
        RATE,
    ),
    Claim(
        statements.UNPERTURBED,
        "The one-sample SNR falls as d^(−s*)",
        {"stage": SNR},
        _s,
        RATE,
        quantities.inverse_snr_growth,
    ),
    Claim(
        statements.DENSE,
        "n = d^(s*/2) and no less than d",
        {**_TOLD, "perturb": True, "polynomial": False},
        _half_s,
        RATE,
    ),
    Claim(
        statements.TERMS,
        "T = Θ(log d) is enough (the power of log d in the steps needed)",
        _DENSE_RUNS,
        1,
        AT_MOST,
        quantities.steps_growth,
    ),
    Claim(statements.TERMS, _SHARE, _DENSE_RUNS, 0.25, AT_LEAST, quantities.smallest_share),
    Claim(statements.TERMS, _ERROR, _DENSE_RUNS, 0, AT_MOST, quantities.error_growth),
    Claim(
        statements.TERMS,
        "γ = d^(−1/4) is near the best (its samples over those of the best other γ)",
        {**_STANDARD, **PAPER, "axis": "gamma"},
        _NEAR_BEST,
        AT_MOST,
        quantities.papers_gamma_over_best,
    ),
    Claim(
        statements.TERMS,
        "L = d^((s*+1)/2) is enough (its samples over those of L = ∞)",
        {**_STANDARD, **PAPER, "axis": "replicas"},
        _NEAR_BEST,
        AT_MOST,
        quantities.papers_replicas_over_endless,
    ),
    Claim(
        statements.TERMS,
        "Any η > 2 will do (the most samples over the fewest)",
        {**_STANDARD, **PAPER, "axis": "eta"},
        _NEAR_BEST,
        AT_MOST,
        quantities.worst_eta_over_best,
    ),
    Claim(
        statements.REUSE,
        "Batch reuse takes n = O(d)",
        {**_REUSE, "polynomial": True},
        _half_s,
        RATE,
    ),
    Claim(
        statements.REUSE,
        "Batch reuse takes d^(s*/2)",
        {**_REUSE, "polynomial": False},
        _half_s,
        UNCLAIMED,
        note="it is claimed for polynomial links only, and §4.2.1 says that it may miss at s* ≥ 3",
    ),
    Claim(
        statements.BLIND,
        "n = d^(s*/2) with the link unknown",
        {**_BLIND, "two_labels": False},
        _half_s,
        RATE,
    ),
    Claim(
        statements.BLIND_SIGN,
        "n = d^(s*/2) with the sign unknown",
        {**_BLIND, "two_labels": True},
        _half_s,
        RATE,
    ),
    Claim(statements.SPARSE, "n = k^s* in the first step", {**_FIRST, "axis": "k"}, _s, RATE),
    Claim(
        statements.SPARSE,
        "d enters the first step by a logarithm",
        {**_FIRST, "axis": "d"},
        0,
        RATE,
    ),
    Claim(statements.SPARSE, _SHARE, _SPARSE_RUNS, 0.25, AT_LEAST, quantities.smallest_share),
    Claim(statements.SPARSE, _ERROR, _SPARSE_RUNS, 0, AT_MOST, quantities.error_growth),
    Claim(
        statements.CONJECTURE,
        "n*/(k ln(ed/k)) stays bounded (its slope in k)",
        {**_SPARSE, "stage": LAST_STEP, "axis": "k", "s": 1, "d_grows": True, "past_root_d": True},
        _BOUNDED,
        AT_MOST,
        quantities.growth_over_information,
        note="its unperturbed half holds by construction, as ψ ignores w at s* = 1",
    ),
    Claim(statements.SQ_SPARSE, "SQ methods need k^s*", {**_FIRST, "axis": "k"}, _s, LOWER_BOUND),
    Claim(
        statements.SQUARE_LOSS,
        "Batched SGD on the square loss takes d^(k*−1)",
        {**_SMOOTHING, "perturb": False},
        _k_less_one,
        RATE,
    ),
    Claim(
        statements.SQUARE_LOSS,
        "Online SGD takes d^(k*−1)",
        {**_DENSE, "method": "online_sgd"},
        _k_less_one,
        RATE,
    ),
    Claim(statements.SMOOTHING, "Landscape smoothing takes d^(k*/2)", _SMOOTHING, _half_k, RATE),
    Claim(statements.SMOOTHING, "CSQ methods need d^(k*/2)", _SMOOTHING, _half_k, LOWER_BOUND),
)
