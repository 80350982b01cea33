"""The poster's statements, in its order. Each claim tests one of them."""

from dataclasses import dataclass

from singleindex.analysis.verdicts import Verdict

INFORMATION = "Any method needs n = Ω(d)"
SQUARE_LOSS = "SGD on the square loss takes d^(k*−1)"
SMOOTHING = "Landscape smoothing takes d^(k*/2), the CSQ bound"
POLYNOMIAL = "A polynomial link has s* ≤ 2, and takes n = O(d)"
SQ_DENSE = "SQ methods need d^(s*/2)"
UNPERTURBED = "Without perturbation the SNR is d^(−s*), and n = d^(s*−1)"
DENSE = "Dense theorem: n = d^(s*/2)"
BLIND = "Dense theorem, link unknown: n = d^(s*/2)"
TERMS = "Dense theorem: its T, γ, L and η align Ω(M) neurons"
REUSE = "Batch reuse is an instance of the theorem"
SPARSE = "Sparse theorem: n = k^s*, times a logarithm of d"
SQ_SPARSE = "SQ methods need k^s*"

STATEMENTS = (
    *(INFORMATION, SQUARE_LOSS, SMOOTHING, POLYNOMIAL, SQ_DENSE, UNPERTURBED),
    *(DENSE, BLIND, TERMS, REUSE, SPARSE, SQ_SPARSE),
)


@dataclass(frozen=True)
class Claim:
    statement: str
    text: str
    verdict: Verdict
    told: str = ""
    note: str = ""
