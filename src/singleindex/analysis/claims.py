"""`claims.csv`: the paper's statements, beside the measurements that test them.

A claim is listed if the tables hold cells that test it, by the rules of `fits.py`.
"""

from collections.abc import Iterator
from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from singleindex.analysis import outcomes, rate_claims, sparse_claims, statements
from singleindex.analysis.fits import is_standard
from singleindex.analysis.names import PAPER, link_words
from singleindex.analysis.rate_claims import POLYNOMIALS
from singleindex.analysis.series import Series, Tables, all_series
from singleindex.analysis.slopes import ratio
from singleindex.analysis.statements import STATEMENTS, Claim
from singleindex.analysis.verdicts import Verdict, at_most, computed
from singleindex.model import rates
from singleindex.model.links import POSTER

COLUMNS = ["claim", *(field.name for field in fields(Verdict)), "statement", "told", "note"]

_NEAR_BEST = 2
"""The paper's γ, L and η should cost at most this many times the best alternative's samples."""


def claims(tables: Tables) -> pd.DataFrame:
    papers = [
        series for series in all_series(tables) if is_standard(series) and series.matches(**PAPER)
    ]
    rows = [
        *_exponents(tables["thresholds"]),
        *rate_claims.claims(tables),
        *sparse_claims.claims(tables),
        *outcomes.claims(tables),
        *(claim for series in papers if not series.sparse for claim in _constants(series)),
    ]
    rows.sort(key=lambda claim: STATEMENTS.index(claim.statement))
    records = [
        (claim.text, *asdict(claim.verdict).values(), claim.statement, claim.told, claim.note)
        for claim in rows
    ]
    return pd.DataFrame(records, columns=COLUMNS)


def _exponents(cells: pd.DataFrame) -> Iterator[Claim]:
    links = cells.loc[cells["noise"] == 0, ["link", "s"]].drop_duplicates()
    for link, s in links.itertuples(index=False):
        if link in POLYNOMIALS:
            text = f"A polynomial link has s* ≤ 2: {link}"
            yield Claim(statements.POLYNOMIAL, text, computed(2, s, s <= 2))
        if link == POSTER:
            yield Claim(
                statements.POLYNOMIAL, "The link x²·exp(−x²) has s* = 4", computed(4, s, s == 4)
            )


def _constants(series: Series) -> Iterator[Claim]:
    rows, d = series.measured, series["d"]

    def claim(text: str, top: pd.Series, bottom: pd.Series) -> Claim:
        verdict = at_most(_NEAR_BEST, ratio(top, bottom))
        return Claim(
            statements.TERMS, f"{text}, {link_words(series)}, d = {d}", verdict, top["told"]
        )

    if series.axis == "gamma":
        papers = np.isclose(rows["gamma"], rates.papers_gamma(d, None))
        if papers.any() and not papers.all():
            best = rows.loc[rows.loc[~papers, "n_star"].idxmin()]
            text = "γ = d^(−1/4) is near the best: n* over that of the best other γ"
            yield claim(text, rows[papers].iloc[0], best)
    elif series.axis == "replicas":
        closed = rows[rows["replicas"].isna()]
        enough = rows[rows["replicas"].fillna(0) >= rates.papers_replicas(series["s"], d, None)]
        if len(closed) and len(enough):
            text = "L = d^((s*+1)/2) is enough: n* over that of L = ∞"
            yield claim(text, enough.iloc[0], closed.iloc[0])
    elif series.axis == "eta":
        rows = rows[rows["eta"] > rates.PAPERS_SMALLEST_ETA].sort_values("n_star")
        if len(rows) > 1:
            yield claim("Any η > 2 will do: largest n* over smallest", rows.iloc[-1], rows.iloc[0])
