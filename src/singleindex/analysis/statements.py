"""The paper's statements, by its numbers (ICLR 2025). Each claim tests one of them."""

from dataclasses import dataclass

from singleindex.analysis.verdicts import Verdict

POLYNOMIAL = "Example 2.2: a polynomial link has s* ≤ 2, so n = O(d); x²·exp(−x²) has s* = 4"
INFORMATION = "§3: any method needs n = Ω(d)"
SQ_DENSE = "§3: SQ methods need d^(s*/2)"
UNPERTURBED = "§3: without perturbation the SNR is d^(−s*), and n = d^(s*−1)"
DENSE = "Theorem 4.2: n = d^(s*/2)"
TERMS = "Theorem 4.2: its T, γ, L and η align Ω(M) neurons"
REUSE = "Corollary 4.5: batch reuse takes n = O(d) on a polynomial link"
BLIND = "Corollary 4.7: n = d^(s*/2) without knowing the link"
SPARSE = "Theorem 5.1: n = k^s*, times a logarithm of d"
CONJECTURE = "Conjecture 5.3: at s* = 1, n = Õ(k) past k = √d too"
SQ_SPARSE = "Theorem 5.4: SQ methods need k^s*"
SQUARE_LOSS = "Appendix C.1: SGD on the square loss takes d^(k*−1)"
SMOOTHING = "Appendix C.1: landscape smoothing takes d^(k*/2), the CSQ bound"

STATEMENTS = (
    *(POLYNOMIAL, INFORMATION, SQ_DENSE, UNPERTURBED, DENSE, TERMS, REUSE, BLIND),
    *(SPARSE, CONJECTURE, SQ_SPARSE, SQUARE_LOSS, SMOOTHING),
)


@dataclass(frozen=True)
class Claim:
    statement: str
    text: str
    verdict: Verdict
    told: str = ""
    note: str = ""
