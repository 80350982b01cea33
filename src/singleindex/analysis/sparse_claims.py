"""The claims about sparse signals: Theorems 5.1 and 5.4, and Conjecture 5.3."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from singleindex.analysis import statements
from singleindex.analysis.fits import Fit, is_standard
from singleindex.analysis.names import PAPER, link_words
from singleindex.analysis.series import Series, Tables, all_series, first_step_series
from singleindex.analysis.slopes import JUDGED, fitted_slope
from singleindex.analysis.statements import Claim
from singleindex.analysis.verdicts import at_most, lower_bound, rate

BOUNDED = 0.1
"""A ratio counts as bounded if its slope in k is at most this. Along k = d^(3/4) a learner that
needs d samples would tend to 1/3."""

_ESTIMATE = ["n_star", "n_low", "n_high"]
_BY_CONSTRUCTION = "its unperturbed half holds by construction, as ψ ignores w at s* = 1"


def claims(tables: Tables) -> Iterator[Claim]:
    for series in first_step_series(tables):
        if is_standard(series) and series.matches(**PAPER) and not series.past_root_d:
            yield from _theorems(Fit.of(series, tables))
    for series in conjectured(all_series(tables, "k")):
        if is_standard(series) and series.matches(**PAPER):
            judged = over_information(series).dropna(subset="n_star").tail(JUDGED)
            span = f", k = {judged['k'].min()} to {judged['k'].max()}" if len(judged) > 1 else ""
            text = f"n*/(k ln(ed/k)) stays bounded: its slope in k, {_where(series)}{span}"
            verdict = at_most(BOUNDED, fitted_slope(judged, "k"))
            yield Claim(statements.CONJECTURE, text, verdict, series["told"], _BY_CONSTRUCTION)


def conjectured(candidates: list[Series]) -> list[Series]:
    """Those at s* = 1 along which d grows with k, and k passes √d."""
    return [s for s in candidates if s.d_rule and s.past_root_d and s.matches(s=1)]


def over_information(series: Series) -> pd.DataFrame:
    """k, and n* with its interval over k ln(ed/k), the order of the information limit."""
    k, d = (series.cells[name].astype(float) for name in ("k", "d"))
    return (
        series.cells[_ESTIMATE]
        .div(k * np.log(np.e * d / k), axis="index")
        .assign(k=series.cells["k"])
    )


def _where(series: Series) -> str:
    size = f"k = {series['k']}"
    if series.axis == "k":
        size = f"d = {series.d_rule.replace('**', '^').replace('*', '·') or series['d']}"
    eta = "Algorithm 2" if np.isinf(series["eta"]) else f"η = {series['eta']:g}"
    return f"{eta}, {link_words(series)}, {series['prior']} prior, {size}"


def _theorems(fit: Fit) -> Iterator[Claim]:
    series, where = fit.series, _where(fit.series)
    if series.axis == "d":
        text = f"Sparse theorem, d enters by a logarithm in 1 step: {where}"
        yield fit.claim(statements.SPARSE, text, rate, 0)
        return
    text = f"Sparse theorem, n = k^s* in 1 step: {where}"
    yield fit.claim(statements.SPARSE, text, rate, series["s"])
    yield fit.claim(
        statements.SQ_SPARSE, f"SQ methods need k^s*: {where}", lower_bound, series["s"]
    )
