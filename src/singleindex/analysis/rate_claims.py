"""The claims about exponents: rates, and lower bounds."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from singleindex.analysis import statements, verdicts
from singleindex.analysis.names import is_built_in, link_words, method_words
from singleindex.analysis.series import Series, Tables, all_series, first_step_series
from singleindex.analysis.slopes import slope
from singleindex.analysis.statements import Claim
from singleindex.analysis.verdicts import Evidence, Verdict, lower_bound, rate
from singleindex.model import rates

PAPER: dict[str, object] = {"method": "network", "oracle": "modified_loss", "perturb": True}
POLYNOMIALS = ("hermite3", "hermite4")

_REUSE_NOTE = "the poster names no σ′, and ours fails Assumption 1 on this link"


@dataclass(frozen=True)
class _Fit:
    series: Series
    evidence: Evidence

    def claim(
        self, statement: str, text: str, rule: Callable[[float, Evidence], Verdict], exponent: float
    ) -> Claim:
        axis, sizes = self.series.axis, self.evidence.sizes
        span = f", {axis} = {sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else ""
        return Claim(statement, f"{text}{span}", rule(exponent, self.evidence), self.series["told"])


def claims(tables: Tables) -> Iterator[Claim]:
    """For the series with a built-in link and method, and default settings."""

    def fits(candidates: Sequence[Series]) -> list[_Fit]:
        usual = [series for series in candidates if is_built_in(series) and not series.rules]
        return [_Fit(s, Evidence.of(s.cells, s.axis, _far_slope(s, tables))) for s in usual]

    dense = fits([series for series in all_series(tables, "d") if not series.sparse])
    yield from _dense_rates(dense)
    yield from _dense_bounds(dense)
    yield from _snr(tables["snr"])
    yield from _sparse(fits([s for s in first_step_series(tables) if s.matches(**PAPER)]))


def _far_slope(series: Series, tables: Tables) -> float:
    """That of the finite-size prediction or, for a dense series with none, the asymptotic one."""
    curve, slopes = series.theory(tables), tables["slopes"]
    if len(curve) or series.sparse:
        return float(curve["far_slope"].iloc[0]) if len(curve) else math.nan
    return float(slopes.loc[slopes["series"] == series.id, "slope_theory"].iloc[0])


def _dense_rates(fits: list[_Fit]) -> Iterator[Claim]:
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
        elif series.matches(method="network", oracle="agnostic", perturb=True):
            rows = [(statements.BLIND, "Dense theorem, without knowing the link", rates.rate(s))]
        elif series.matches(method="network") and polynomial:
            text = f"A polynomial link takes n = O(d), by {method_words(series)}"
            rows = [(statements.POLYNOMIAL, text, rates.rate(s, perturb))]
        elif series.matches(**PAPER):
            text = "Dense theorem, n = d^(s*/2) and no less than d"
            rows = [(statements.DENSE, text, rates.rate(s))]
        elif series.matches(method="network", oracle="modified_loss") and s > 2:
            text = "Without perturbation n = d^(s*−1)"
            rows = [(statements.UNPERTURBED, text, rates.rate(s, perturb=False))]
        elif series.matches(method="network", oracle="batch_reuse"):
            text = f"Batch reuse (our σ′, {'' if perturb else 'un'}perturbed) reaches d^(s*/2)"
            rows = [(statements.REUSE, text, rates.rate(s))]
        for statement, text, exponent in rows:
            claim = fit.claim(statement, f"{text}: {link}", rate, exponent)
            fails = statement == statements.REUSE and fit.evidence.far_slope > exponent
            yield replace(claim, note=_REUSE_NOTE) if fails else claim


def _dense_bounds(fits: list[_Fit]) -> Iterator[Claim]:
    """Every series is held against each bound, and the one that fares worst is shown."""
    fits = [fit for fit in fits if np.isfinite(fit.evidence.slope[0])]
    bounds = [(statements.INFORMATION, "", 1.0, fits)]
    for s in sorted({fit.series["s"] for fit in fits if fit.series["s"] > 2}):
        here = [fit for fit in fits if fit.series["s"] == s]
        bounds.append((statements.SQ_DENSE, f" at s* = {s}", rates.rate(s), here))
    for statement, where, bound, here in bounds:
        start = f"{statement}{where}, on the nearest of {len(here)} series"
        candidates = [
            fit.claim(
                statement,
                f"{start}: {method_words(fit.series)}, {link_words(fit.series)}",
                lower_bound,
                bound,
            )
            for fit in here
        ]
        candidates.sort(
            key=lambda c: (-verdicts.VERDICTS.index(c.verdict.verdict), c.verdict.measured)
        )
        yield from candidates[:1]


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


def _sparse(fits: list[_Fit]) -> Iterator[Claim]:
    for fit in fits:
        series = fit.series
        where = f"{link_words(series)}, {series['prior']} prior"
        if series.axis == "d":
            text = f"Sparse theorem, d enters by a logarithm in 1 step: {where}, k = {series['k']}"
            yield fit.claim(statements.SPARSE, text, rate, 0)
            continue
        where += f", d = {series.d_rule.replace('**', '^').replace('*', '·') or series['d']}"
        text = f"Sparse theorem, n = k^s* in 1 step: {where}"
        yield fit.claim(statements.SPARSE, text, rate, series["s"])
        text = f"SQ methods need k^s*: {where}"
        yield fit.claim(statements.SQ_SPARSE, text, lower_bound, series["s"])
