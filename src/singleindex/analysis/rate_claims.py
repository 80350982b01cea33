"""The claims about exponents of d: rates, and lower bounds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from singleindex import methods
from singleindex.analysis import statements, verdicts
from singleindex.analysis.fits import Fit, is_evidence, is_standard
from singleindex.analysis.names import PAPER, learner_label, link_words, method_words
from singleindex.analysis.series import Series, Tables, all_series
from singleindex.analysis.slopes import slope
from singleindex.analysis.statements import Claim
from singleindex.analysis.verdicts import Evidence, lower_bound, outside, rate
from singleindex.model import rates

POLYNOMIALS = ("hermite3", "hermite4")

_REUSE = {"batch_reuse": "our σ′", "hermite_reuse": "the σ′ of Example 4.4"}
_BLIND = {"agnostic": "our transform", "random_loss": "the random loss of Appendix C.2.2"}
_REUSE_NOTE = "it is claimed for polynomial links only, and §4.2.1 says that it may miss at s* ≥ 3"


def claims(tables: Tables) -> Iterator[Claim]:
    dense = [s for s in all_series(tables, "d") if not s.sparse and is_evidence(s)]
    fits = [Fit.of(series, tables) for series in dense]
    yield from _dense_rates([fit for fit in fits if is_standard(fit.series)])
    yield from _dense_bounds([fit for fit in fits if _is_bounded(fit.series)])
    yield from _snr(tables["snr"])


def _is_bounded(series: Series) -> bool:
    """The bounds are on efficient learners at any settings, but not on an easier goal."""
    return series.matches(polynomial_time=True) and "success_level" not in series.rules


def _dense_rates(fits: list[Fit]) -> Iterator[Claim]:
    for fit in fits:
        series, link = fit.series, link_words(fit.series)
        s, information, perturb = series["s"], series["information_exponent"], series["perturb"]
        polynomial = series["link"] in POLYNOMIALS
        rows: list[tuple[str, str, float]] = []
        if series.matches(method="online_sgd"):
            text = "Online SGD takes d^(k*−1)"
            rows = [(statements.SQUARE_LOSS, text, rates.rate(information, perturb=False))]
        elif series.matches(method="network", oracle="square_loss", perturb=False):
            text = "Batched SGD on the square loss takes d^(k*−1)"
            rows = [(statements.SQUARE_LOSS, text, rates.rate(information, perturb=False))]
        elif series.matches(method="network", oracle="square_loss"):
            text = "Landscape smoothing takes d^(k*/2)"
            rows = [(statements.SMOOTHING, text, rates.rate(information))]
            text = f"CSQ methods need d^(k*/2): smoothing, {link}"
            yield fit.claim(statements.SMOOTHING, text, lower_bound, rates.rate(information))
        elif series.matches(method="network", perturb=True) and series["oracle"] in _BLIND:
            text = f"Dense theorem, link unknown, by {_BLIND[series['oracle']]}"
            rows = [(statements.BLIND, text, rates.rate(s))]
        elif series.matches(method="network") and series["oracle"] in _REUSE:
            how = f"{_REUSE[series['oracle']]}, {'' if perturb else 'un'}perturbed"
            text = f"Batch reuse ({how}) takes d^max(1, s*/2): {link}"
            claim = fit.claim(
                statements.REUSE, text, rate if polynomial else outside, rates.rate(s)
            )
            yield claim if polynomial else replace(claim, note=_REUSE_NOTE)
        elif series.matches(method="network", oracle="modified_loss") and polynomial:
            text = f"A polynomial link takes n = O(d), by {method_words(series)}"
            rows = [(statements.POLYNOMIAL, text, rates.rate(s, perturb))]
        elif series.matches(**PAPER):
            text = "Dense theorem, n = d^(s*/2) and no less than d"
            rows = [(statements.DENSE, text, rates.rate(s))]
        elif series.matches(method="network", oracle="modified_loss") and s > 2:
            text = "Without perturbation n = d^(s*−1)"
            rows = [(statements.UNPERTURBED, text, rates.rate(s, perturb=False))]
        for statement, text, exponent in rows:
            yield fit.claim(statement, f"{text}: {link}", rate, exponent)


def _dense_bounds(fits: list[Fit]) -> Iterator[Claim]:
    """Every series is held against each bound, and each method's worst is shown."""
    fits = [fit for fit in fits if np.isfinite(fit.evidence.slope[0])]
    bounds = [(statements.INFORMATION, "Any method needs d", 1.0, fits)]
    for s in sorted({fit.series["s"] for fit in fits if fit.series["s"] > 2}):
        here = [fit for fit in fits if fit.series["s"] == s]
        bounds.append((statements.SQ_DENSE, f"SQ methods need d^{s / 2:g}", rates.rate(s), here))
    for statement, words, bound, here in bounds:
        for method in methods.names():
            own = [fit for fit in here if fit.series["method"] == method]
            start = words + f", on the nearest of {len(own)} series" * (len(own) > 1)
            candidates = [
                fit.claim(statement, f"{start}: {_named(fit.series)}", lower_bound, bound)
                for fit in own
            ]
            candidates.sort(
                key=lambda c: (-verdicts.VERDICTS.index(c.verdict.verdict), c.verdict.measured)
            )
            yield from candidates[:1]


def _named(series: Series) -> str:
    return f"{learner_label(series.cells.iloc[-1])}, {link_words(series)}"


def _snr(table: pd.DataFrame) -> Iterator[Claim]:
    """1/SNR stands in for n*: the Monte Carlo points are measured, the exact curve predicts."""
    for s, rows in table[table["perturb"].eq(False)].groupby("s"):
        names = {
            "n_star": "snr",
            "n_low": "snr_high",
            "n_high": "snr_low",
            "n_theory": "snr_theory",
        }
        inverse = rows.assign(**{name: 1 / rows[source] for name, source in names.items()})
        far = slope(rows["d"].tolist()[-2:], np.log(inverse["n_theory"].to_numpy()[-2:]))
        evidence = Evidence.of(inverse, "d", float(far))
        if len(sizes := evidence.sizes) > 1:
            text = f"The one-sample SNR falls as d^(−s*): wedge {s}, d = {sizes[0]} to {sizes[-1]}"
            yield Claim(statements.UNPERTURBED, text, rate(s, evidence), "link")
