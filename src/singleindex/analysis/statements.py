"""The paper's statements, by its numbers (ICLR 2025), and the claims that test each.

This is data. A claim picks series by their facts and takes a number from each (`evidence.py`),
and names a rule of `verdicts.py`. The limits that are plain numbers are ours.
"""

from collections.abc import Callable
from dataclasses import dataclass

from singleindex.analysis import evidence
from singleindex.analysis.evidence import (
    FIRST,
    LAST,
    LISTED,
    Facts,
    Quantity,
    growth,
    growth_without_logarithms,
)
from singleindex.analysis.names import PAPER
from singleindex.analysis.series import Series
from singleindex.analysis.slopes import growth_of_replicas
from singleindex.analysis.verdicts import AT_LEAST, AT_MOST, LOWER_BOUND, RATE
from singleindex.model import rates


@dataclass(frozen=True)
class Claim:
    words: str
    series: Facts
    predicted: float | Callable[[Series], float]
    quantity: Quantity = growth
    rule: str = RATE


@dataclass(frozen=True)
class Statement:
    says: str
    claims: list[Claim]
    note: str = ""


def _s(series: Series) -> float:
    return float(series["s"])


def _half_s(series: Series) -> float:
    return rates.rate(series["s"])


def _by_s(series: Series) -> float:
    return rates.rate(series["s"], series["perturb"])


def _by_k(series: Series) -> float:
    return rates.rate(series["information_exponent"], series["perturb"])


def _by_replicas(series: Series) -> float:
    return rates.with_replicas(series["s"], series["s"] - 1, growth_of_replicas(series.cells))


def _by_activation(series: Series) -> float:
    return rates.dense_exponent(series["s"], series["activation_degree"] - 1, perturb=True)


_ANY: Facts = {"stage": LAST, "sparse": False, "axis": "d", "bounded": True, "counts": True}
_DENSE: Facts = {"stage": LAST, "sparse": False, "axis": "d", "changed": ""}
_NETWORK: Facts = {**_DENSE, "method": "network"}
_TOLD: Facts = {**_DENSE, **PAPER}
_RUNS: Facts = {**_TOLD, "stage": LISTED, "hard": True}
_REUSE: Facts = {**_NETWORK, "polynomial": True}
_BLIND: Facts = {**_NETWORK, "perturb": True, "two_labels": False}  # or only a sign is unknown
_SPARSE: Facts = {**PAPER, "stage": FIRST, "axis": "k", "changed": "", "past_root_d": False}
_UNIFORM: Facts = {**_SPARSE, "prior": "uniform"}

EXPONENTS, TABLE_1, TABLE_1_GAMMA = "Example 2.2", "Table 1", "Table 1, the theorem's γ"
"""These have claims that no series of n* tests, too: see `claims.py`."""

TWO_RATES = ("Theorem 4.2", "Theorem 5.1, flat prior", "Theorem 5.1, its prior")
"""The figures `dense_rates` and `sparse_rates` show these statements."""

STATEMENTS = {
    TABLE_1: Statement("The experiment's six contours lie on the published lines", []),
    TABLE_1_GAMMA: Statement(
        "The same, with γ = (ln d/d)^(1/4)",
        [],
        note="the paper states no γ for its experiment; the row above takes d^(−1/4)",
    ),
    "Theorem 4.2": Statement(
        "n = d^(s*/2), and no less than d, here with γ = d^(−1/4)",
        [Claim("n = d^(s*/2)", {**_TOLD, "polynomial": False}, _half_s)],
    ),
    "Theorem 4.2, its γ": Statement(
        "The same up to a logarithm, with γ = (ln d/d)^(1/4)",
        [
            Claim(
                "n over (ln d)^⌊(s*−1)/2⌋ is d^(s*/2)",
                {**_TOLD, "changed": "gamma", "theorems_gamma": True},
                _half_s,
                growth_without_logarithms,
            )
        ],
    ),
    "Theorem 4.2, its other terms": Statement(
        "In O(log d) steps Ω(M) neurons align, ever more closely, with its L and any η > 2",
        [
            Claim("Their smallest share over d", _RUNS, 0.25, evidence.smallest_share, AT_LEAST),
            Claim("The slope of their error in d", _RUNS, -1 / 8, evidence.error_growth, AT_MOST),
            Claim(
                "Samples at L = d^((s*+1)/2) over those at L = ∞",
                {**_TOLD, "axis": "replicas", "real": True},
                2,
                evidence.papers_replicas_over_endless,
                AT_MOST,
            ),
            Claim(
                "The most samples over the fewest, among η > 2",
                {**_TOLD, "axis": "eta", "real": True},
                2,
                evidence.worst_eta_over_best,
                AT_MOST,
            ),
        ],
    ),
    "Theorem 5.1, flat prior": Statement(
        "n = k^s* in the first step, where d/k is fixed and so is the logarithm",
        [Claim("n = k^s*", {**_SPARSE, "prior": "flat", "d_as_k": True}, _s)],
    ),
    "Theorem 5.1, its prior": Statement(
        "n = k^s* times logarithms, which we divide out",
        [
            Claim("n over its logarithms is k^s*", _UNIFORM, _s, growth_without_logarithms),
            Claim(
                "n over its logarithms does not grow with d",
                {**_UNIFORM, "axis": "d"},
                0,
                growth_without_logarithms,
            ),
        ],
    ),
    "Theorem 5.1, its prior, as it is": Statement(
        "The bare power k^s*, with no logarithm divided out",
        [Claim("n = k^s*", _UNIFORM, _s)],
        note="the theorem allows logarithms, so a miss here does not contradict it",
    ),
    "Conjecture 5.3": Statement(
        "At s* = 1, n = Õ(k) past k = √d too",
        [
            Claim(
                "n over k ln(ed/k) does not grow with k",
                {**_SPARSE, "s": 1, "d_grows": True, "past_root_d": True},
                0,
                evidence.growth_over_information,
            )
        ],
    ),
    EXPONENTS: Statement(
        "A polynomial link has s* ≤ 2, so n = O(d); x²·exp(−x²) has s* = 4",
        [Claim("n = d", {**_TOLD, "polynomial": True}, 1)],
    ),
    "Corollary 4.5": Statement(
        "Batch reuse with Example 4.4's activation takes n = Õ(d) on a polynomial link",
        [Claim("n = d", {**_REUSE, "oracle": "hermite_reuse"}, 1)],
    ),
    "Corollary 4.5, our oracle": Statement(
        "The same with our bounded activation, which is told the link",
        [Claim("n = d", {**_REUSE, "oracle": "batch_reuse"}, 1)],
    ),
    "Corollary 4.7": Statement(
        "The paper's random loss takes n = d^(s*/2) without knowing the link",
        [Claim("n = d^(s*/2)", {**_BLIND, "oracle": "random_loss"}, _half_s)],
    ),
    "Corollary 4.7, our oracle": Statement(
        "The same with our agnostic oracle, which gives each neuron a transform of its own",
        [Claim("n = d^(s*/2)", {**_BLIND, "oracle": "agnostic"}, _half_s)],
    ),
    "§3, no perturbation": Statement(
        "Without perturbation n = d^(s*−1)",
        [Claim("n = d^(s*−1)", {**_TOLD, "perturb": False, "hard": True}, _by_s)],
    ),
    "Appendix C.1": Statement(
        "The square loss takes d^(k*−1), and with perturbation d^(k*/2), the CSQ bound",
        [Claim("n = d^(k*−1) or d^(k*/2)", {**_NETWORK, "oracle": "square_loss"}, _by_k)],
    ),
    "Appendix C.1.2": Statement(
        "L replicas add d/L to the gradient's second moment, before (C.4), so L must grow",
        [
            Claim(
                "With L = d^a, n = d^(s*−1/2−a) until that meets d^(s*/2)",
                {**_TOLD, "changed": "replicas", "hard": True},
                _by_replicas,
            )
        ],
    ),
    "Appendix C.1.4": Statement(
        "An activation whose lowest degree is r takes n = d^(((2s*−r) ∨ r)/2)",
        [
            Claim(
                "n = d^(((2s*−r) ∨ r)/2)",
                {**_TOLD, "changed": "activation", "has_signal": True},
                _by_activation,
            ),
            Claim("At r = s*, n = d^(s*/2)", {**_TOLD, "two_labels": True, "hard": True}, _half_s),
        ],
        note="the paper calls this a heuristic, and argues it for odd s* only",
    ),
    "§3, any method": Statement(
        "Any method needs n = Ω(d)", [Claim("n is d or more", _ANY, 1, rule=LOWER_BOUND)]
    ),
    "§3, SQ bound": Statement(
        "SQ methods need d^(s*/2)",
        [Claim("n is d^(s*/2) or more", {**_ANY, "hard": True}, _half_s, rule=LOWER_BOUND)],
    ),
    "Theorem 5.4": Statement(
        "SQ methods need k^s*, up to logarithms",
        [
            Claim(
                "n over its logarithms is k^s* or more",
                {**_SPARSE, "counts": True},
                _s,
                growth_without_logarithms,
                LOWER_BOUND,
            )
        ],
    ),
}
