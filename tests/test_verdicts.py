"""Verdicts can fail, from either side."""

import math

import numpy as np
import pandas as pd
import pytest
from fakes import tables_of

from singleindex.analysis import page, statements, verdicts
from singleindex.analysis.claims import claims
from singleindex.analysis.comparisons import comparisons
from singleindex.analysis.verdicts import (
    AGREES,
    DISAGREES,
    EXTRAPOLATED,
    MEASURED,
    NOT_CONTRADICTED,
    NOT_REACHED,
    Evidence,
)
from singleindex.experiments.predictions import predicted_batch


def evidence(slope, ratios=(), far=2.0, width=0.05, early=math.nan):
    return Evidence((slope, slope - width, slope + width), (16, 32, 64), ratios, far, early)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (evidence(1.91), (AGREES, MEASURED)),
        (evidence(2.09, (9, 3, 1)), (AGREES, MEASURED)),
        (evidence(1.89), (NOT_REACHED, "")),
        (evidence(2.11), (NOT_REACHED, "")),
        (evidence(2, width=1), (NOT_REACHED, "")),
        (evidence(math.nan), (NOT_REACHED, "")),
        (evidence(1.6, (1.4, 1.4, 1.4)), (AGREES, EXTRAPOLATED)),
        (evidence(1.6, (0.85, 1, 1.2), width=0.3), (AGREES, EXTRAPOLATED)),
        (evidence(1.6, (0.85, 1, 1.2)), (NOT_REACHED, "")),  # not the predicted slope
        (evidence(1.6, (1.6, 1.5, 1.4)), (NOT_REACHED, "")),  # not within 1.5 times
        (evidence(1.6, (0.7, 0.7, 0.6)), (NOT_REACHED, "")),
        (evidence(1.6, (1, 1, 1), far=1.85), (NOT_REACHED, "")),
        (evidence(1.6, (1, 1, 1), far=1.5), (DISAGREES, EXTRAPOLATED)),
        (evidence(2.2, (1, 1, 1), far=2.5), (DISAGREES, EXTRAPOLATED)),
        (evidence(2.6, (1, 1.5, 2.3)), (DISAGREES, MEASURED)),
        (evidence(1.4, (1, 0.7, 0.45)), (DISAGREES, MEASURED)),
        (evidence(1.4, (2.3, 1.5, 1)), (NOT_REACHED, "")),  # a miss that shrinks
        (evidence(1.4, (1.9, 1.3, 0.9)), (NOT_REACHED, "")),
        (evidence(2.6, (0.3, 0.45, 0.7)), (NOT_REACHED, "")),
        (evidence(2.18, (1, 1.5, 2.3)), (NOT_REACHED, "")),  # no clear miss of the rate
        (evidence(2.6, far=3), (DISAGREES, MEASURED)),  # the oracle's own exponent is another
        (evidence(1.2, early=1.2), (DISAGREES, MEASURED)),
        (evidence(1.2, early=0.8), (NOT_REACHED, "")),
    ],
)
def test_a_rate_of_two(given, expected):
    verdict = verdicts.rate(2, given)
    assert (verdict.verdict, verdict.basis) == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (evidence(1.96), (NOT_CONTRADICTED, MEASURED)),
        (evidence(3, (1, 2, 4)), (NOT_CONTRADICTED, MEASURED)),
        (evidence(1.94), (NOT_REACHED, "")),
        (evidence(1.6, (1, 1, 1)), (NOT_CONTRADICTED, EXTRAPOLATED)),
        (evidence(1.6, (1, 1, 1), far=1.5), (DISAGREES, EXTRAPOLATED)),
        (evidence(1.4, (1, 0.7, 0.45)), (DISAGREES, MEASURED)),
    ],
)
def test_a_lower_bound_of_two(given, expected):
    verdict = verdicts.lower_bound(2, given)
    assert (verdict.verdict, verdict.basis) == expected


def test_a_limit_needs_the_whole_interval():
    estimates = [(1.5, 1, 1.9), (1.9, 1.5, 2.5), (2.1, 1.5, 2.5), (2.5, 2.1, 3)]
    expected = [AGREES, NOT_REACHED, NOT_REACHED, DISAGREES]
    assert [verdicts.at_most(2, each).verdict for each in estimates] == expected
    assert [verdicts.at_least(2, each).verdict for each in estimates] == expected[::-1]


def row_of(table, statement):
    (row,) = table[table["statement"] == statement].itertuples()
    return row


@pytest.mark.parametrize(
    ("excess", "rate", "bound"),
    [
        (0, AGREES, NOT_CONTRADICTED),
        (0.7, DISAGREES, NOT_CONTRADICTED),
        (-0.5, DISAGREES, DISAGREES),
    ],
)
def test_a_dense_method_with_the_wrong_exponent_disagrees(tmp_path, excess, rate, bound):
    def n_star(cell):  # the smallest cell is far off, and is not judged
        return predicted_batch(cell) * (cell.task.d / 32) ** excess * (1 + 9 * (cell.task.d < 32))

    sweeps = "[{name: a, s: 3, d: [20, 32, 64, 128], runs: 4}]"
    table = claims(tables_of(sweeps, n_star, tmp_path, theory=True))
    row = row_of(table, statements.DENSE)
    assert (row.predicted, row.verdict, row.told) == (1.5, rate, "link")
    assert row.claim.endswith("wedge 3, d = 32 to 128")
    assert row_of(table, statements.SQ_DENSE).verdict == bound


@pytest.mark.parametrize(("excess", "rate"), [(0, AGREES), (2, DISAGREES), (-1, DISAGREES)])
def test_the_sparse_rate_is_judged_on_the_first_step(tmp_path, excess, rate):
    def n_first(cell):
        return predicted_batch(cell) * (cell.task.k / 2) ** excess

    sweeps = "[{name: a, s: 3, k: [2, 3, 4], d: 8k^2, runs: 4}]"
    tables = tables_of(sweeps, lambda cell: n_first(cell) / 2, tmp_path, n_first, theory=True)
    row = row_of(claims(tables), statements.SPARSE)
    assert (row.predicted, row.verdict) == (3, rate)


def test_the_series_with_the_smallest_slope_stands_for_a_lower_bound(tmp_path):
    sweeps = "[{name: a, s: 3, d: [20, 80], oracle: [modified_loss, agnostic], runs: 2}]"
    powers = {"modified_loss": 2.4, "agnostic": 1.8}
    tables = tables_of(sweeps, lambda cell: cell.task.d ** powers[cell.learner.oracle], tmp_path)
    table = claims(tables)
    assert row_of(table, statements.SQ_DENSE).measured == pytest.approx(1.8, abs=0.05)
    assert row_of(table, statements.BLIND).told == "s*"


def test_each_method_is_held_to_its_own_rate(tmp_path):
    sweeps = """[{name: a, link: gap, s: 3, information: 5, d: [20, 40], runs: 2,
                  oracle: [square_loss, modified_loss], perturb: [false, true]}]"""
    table = claims(tables_of(sweeps, lambda cell: cell.task.d**2, tmp_path))
    rates = table[~table["claim"].str.contains("need")].set_index("statement")["predicted"]
    assert rates.to_dict() == {
        statements.SQUARE_LOSS: 4,
        statements.SMOOTHING: 2.5,
        statements.UNPERTURBED: 2,
        statements.DENSE: 1.5,
    }


def test_the_papers_gamma_is_held_against_the_best_other(tmp_path):
    sweeps = "[{name: a, s: 2, d: 81, gamma: [0.1, null, 1], runs: 8}]"
    row = row_of(
        claims(tables_of(sweeps, lambda c: 900 * c.learner.gamma, tmp_path)), statements.TERMS
    )
    assert (row.measured, row.verdict) == (pytest.approx(10 / 3, 0.06), DISAGREES)


@pytest.mark.parametrize(("share", "power", "verdict"), [(0.9, -1, AGREES), (0.1, 1, DISAGREES)])
def test_too_few_neurons_or_a_growing_error_disagree(tmp_path, share, power, verdict):
    tables = tables_of("[{name: a, s: 2, d: [20, 40], n: 9d, runs: 2}]", lambda _: 50, tmp_path)
    n = tables["fixed_n"]["n"].astype(float)
    tables["fixed_n"] = tables["fixed_n"].assign(share=np.where(n > 200, share, 1), error=n**power)
    rows = claims(tables).set_index("claim").filter(regex="smallest share|the error", axis=0)
    assert rows["measured"].tolist() == pytest.approx([share, power])
    assert set(rows["verdict"]) == {verdict}


def test_the_snr_is_judged_by_its_inverse(tmp_path):
    tables = tables_of("[{name: a, s: 3, d: 20, runs: 2}]", lambda _: 50, tmp_path)
    d = np.array([8, 32])
    exact = d**-3.0
    ends = {"snr": exact, "snr_low": exact / [1, 2], "snr_high": exact * 1.0001}
    tables["snr"] = pd.DataFrame({"s": 3, "perturb": False, "d": d, "snr_theory": exact, **ends})
    row = row_of(claims(tables), statements.UNPERTURBED)
    assert (row.low, row.measured, row.high) == pytest.approx((3, 3, 3.5), abs=1e-3)


def test_the_page_opens_with_a_line_for_each_statement_and_keeps_batch_reuses_reason(tmp_path):
    sweeps = "[{name: a, link: poster, d: [20, 40], oracle: batch_reuse, runs: 2}]"
    tables = tables_of(sweeps, lambda cell: cell.task.d**3, tmp_path)
    tables |= {"claims": claims(tables), "comparisons": comparisons(tables)}
    summary = page.page(tables, {}).partition("## Claims")[0]
    assert f"| {statements.REUSE} | link | disagrees: 1 (1 measured): the poster names" in summary
    assert "| All 4 claims |  | agrees: 1 (1 computed); not contradicted: 2" in summary
