"""`claims.csv`: a row for each claim of `claim_table.py` and each series that tests it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from singleindex.analysis import statements
from singleindex.analysis.candidates import POLYNOMIALS, Candidate, candidates
from singleindex.analysis.claim_table import CLAIMS, Claim
from singleindex.analysis.evidence import TOO_FEW, Evidence
from singleindex.analysis.headers import ALL_SIZES
from singleindex.analysis.names import learner_label, link_words
from singleindex.analysis.series import Series, Tables
from singleindex.analysis.verdicts import AGREES, COMPUTED, DISAGREES, VERDICTS, Verdict
from singleindex.model.links import POSTER

COLUMNS = [
    *("claim", "predicted", "measured", "low", "high", "verdict", "basis"),
    *("statement", "told", "note", "rule", *ALL_SIZES),
]


@dataclass(frozen=True)
class _Tested:
    candidate: Candidate
    predicted: float
    evidence: Evidence
    verdict: Verdict


def claims(tables: Tables) -> pd.DataFrame:
    every = list(candidates(tables))
    rows = list(_exponents(tables["thresholds"]))
    for claim in CLAIMS:
        tests = [_test(claim, each, tables) for each in every if each.has(claim.series)]
        rows += _rows(claim, [test for test in tests if test])
    return pd.DataFrame(rows, columns=COLUMNS).fillna({"told": "", "note": ""})


def _test(claim: Claim, candidate: Candidate, tables: Tables) -> _Tested | None:
    series = candidate.series
    if (evidence := claim.quantity(series, tables)) is None:
        return None
    if series.lost and evidence.lack != TOO_FEW:
        evidence = replace(evidence, lack=series.lost)
    predicted = claim.rate(series) if callable(claim.rate) else claim.rate
    return _Tested(candidate, predicted, evidence, claim.rule(predicted, evidence))


def _rows(claim: Claim, tests: list[_Tested]) -> Iterator[dict[str, Any]]:
    groups = defaultdict(list)
    for place, test in enumerate(tests):
        key = tuple(test.candidate.facts[name] for name in claim.worst_for_each)
        groups[key or place].append(test)
    for _, group in sorted(groups.items()):
        group = [test for test in group if test.evidence.lack != TOO_FEW] or group
        test = max(group, key=_badness)
        series, evidence = test.candidate.series, test.evidence
        among = f", on the worst of {len(group)} series" * (len(group) > 1)
        text = f"{claim.words}{among}: {_where(series, evidence)}"
        note = "; ".join(filter(None, [claim.note, evidence.lack]))
        values = (text, test.predicted, *evidence.estimate, test.verdict.word, test.verdict.basis)
        rest = (claim.statement, series["told"], note, claim.rule.name, *evidence.overall)
        yield dict(zip(COLUMNS, values + rest, strict=True))


def _badness(test: _Tested) -> tuple[int, float]:
    slope = np.nan_to_num(test.evidence.estimate[0], nan=math.inf)
    return VERDICTS.index(test.verdict.word), -float(slope)


def _where(series: Series, evidence: Evidence) -> str:
    """Such as "network, label transform, perturbed; wedge 3, d = 64 to 1024"."""
    words, sizes = [link_words(series)], evidence.sizes
    if series.sparse:
        words += [f"{series['prior']} prior"] + [f"k = {series['k']}"] * (series.axis != "k")
    if series.axis != "d":
        words.append(f"d = {series.d_rule.replace('**', '^').replace('*', '·') or series['d']}")
    words += [f"{series.axis} = {sizes[0]} to {sizes[-1]}"] if sizes else []
    if not series.id:
        return ", ".join(words)
    rules = series.variant.split(", ")
    said = [rule for rule in rules if rule.partition("=")[0] != "steps" or "steps" in series.rules]
    varied = {"replicas": None} if series.axis == "replicas" else {}
    cell = series.cells.assign(variant=", ".join(said), **varied).iloc[-1]
    return f"{learner_label(cell)}; {', '.join(words)}"


def _exponents(cells: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Example 2.2's exponents come from quadrature, not from training."""
    links = cells.loc[cells["noise"] == 0, ["link", "s"]].drop_duplicates()
    for link, s in links.itertuples(index=False):
        if link in POLYNOMIALS:
            yield _computed(f"A polynomial link has s* ≤ 2: {link}", 2, s, s <= 2)
        if link == POSTER:
            yield _computed("The link x²·exp(−x²) has s* = 4", 4, s, s == 4)


def _computed(text: str, predicted: int, s: int, holds: bool) -> dict[str, Any]:
    values = (text, predicted, s, s, s, AGREES if holds else DISAGREES, COMPUTED)
    row = dict(zip(COLUMNS, values, strict=False))
    return row | {"statement": statements.POLYNOMIAL, "rule": COMPUTED}
