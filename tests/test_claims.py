"""From tables to claims and the results page."""

import numpy as np
import pandas as pd
import pytest
from fakes import entries_of, sharp_runs, tables_of

from singleindex.analysis import cells_page, page, statements
from singleindex.analysis.aggregate import aggregate
from singleindex.analysis.claim_table import CLAIMS
from singleindex.analysis.claims import claims
from singleindex.analysis.comparisons import comparisons
from singleindex.analysis.tally import summary_text, tally
from singleindex.analysis.verdicts import AGREES, DISAGREES, NOT_CONTRADICTED, NOT_REACHED, OUTSIDE
from singleindex.experiments.predictions import predicted_batch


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
    assert row.all_sizes < row.measured - 0.5


@pytest.mark.parametrize(("excess", "rate"), [(0, AGREES), (2, DISAGREES), (-1, DISAGREES)])
def test_the_sparse_rate_is_judged_on_the_first_step(tmp_path, excess, rate):
    def n_first(cell):
        return predicted_batch(cell) * (cell.task.k / 2) ** excess

    sweeps = "[{name: a, s: 3, k: [2, 4, 8], d: 8k^2, prior: flat, runs: 4}]"
    tables = tables_of(sweeps, lambda cell: n_first(cell) / 2, tmp_path, n_first, theory=True)
    row = row_of(claims(tables), statements.SPARSE)
    assert (row.predicted, row.verdict) == (3, rate)


def test_the_series_with_the_smallest_slope_stands_for_a_lower_bound(tmp_path):
    sweeps = "[{name: a, s: 3, d: [20, 40, 80], oracle: [modified_loss, agnostic], runs: 2}]"
    powers = {"modified_loss": 2.4, "agnostic": 1.8}
    tables = tables_of(sweeps, lambda cell: cell.task.d ** powers[cell.learner.oracle], tmp_path)
    table = claims(tables)
    assert row_of(table, statements.SQ_DENSE).measured == pytest.approx(1.8, abs=0.05)
    assert row_of(table, statements.BLIND_SIGN).told == "s*"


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
    tables = tables_of("[{name: a, s: 2, d: [20, 40, 80], n: 9d, runs: 2}]", lambda _: 50, tmp_path)
    n = tables["fixed_n"]["n"].astype(float)
    tables["fixed_n"] = tables["fixed_n"].assign(share=np.where(n > 400, share, 1), error=n**power)
    rows = claims(tables).set_index("claim").filter(regex="smallest share|its error", axis=0)
    assert rows["measured"].tolist() == pytest.approx([share, power])
    assert set(rows["verdict"]) == {verdict}


def test_the_snr_is_judged_by_its_inverse(tmp_path):
    tables = tables_of("[{name: a, s: 3, d: 20, runs: 2}]", lambda _: 50, tmp_path)
    d = np.array([8, 16, 32])
    exact = d**-3.0
    ends = {"snr": exact, "snr_low": exact / [1, 1, 2], "snr_high": exact * 1.0001}
    tables["snr"] = pd.DataFrame({"s": 3, "perturb": False, "d": d, "snr_theory": exact, **ends})
    row = row_of(claims(tables), statements.UNPERTURBED)
    assert (row.low, row.measured, row.high) == pytest.approx((3, 3, 3.5), abs=1e-3)


def page_of(tables):
    return page.page(tables | {"claims": claims(tables), "comparisons": comparisons(tables)}, {})


def test_batch_reuse_on_a_link_that_is_no_polynomial_is_outside_the_theorem(tmp_path):
    sweeps = "[{name: a, link: poster, d: [20, 40, 80], oracle: batch_reuse, runs: 2}]"
    tables = tables_of(sweeps, lambda cell: cell.task.d**3, tmp_path)
    assert row_of(claims(tables), statements.REUSE).verdict == OUTSIDE
    summary = page_of(tables).partition("## Claims")[0]
    assert f"| {statements.REUSE} | link | {OUTSIDE}: 1 (it is claimed for polynomial" in summary


def test_every_statement_has_a_claim():
    every = {text for name, text in vars(statements).items() if name.isupper()}
    assert every == {claim.statement for claim in CLAIMS}


@pytest.mark.parametrize(("power", "verdict"), [(0, AGREES), (0.3, DISAGREES)])
def test_the_conjecture_is_about_the_ratio_to_the_information_limit(tmp_path, power, verdict):
    def n_star(cell):
        k, d = cell.task.k, cell.task.d
        return 9 * k ** (1 + power) * np.log(np.e * d / k)

    sweeps = "[{name: a, s: 1, k: [8, 27, 216], d: k**(4/3), eta: inf, steps: 2, runs: 8}]"
    with pytest.warns(UserWarning, match="over √d"):
        table = claims(tables_of(sweeps, n_star, tmp_path))
    row = row_of(table, statements.CONJECTURE)
    assert (row.measured, row.verdict) == (pytest.approx(power, abs=0.03), verdict)
    assert statements.SPARSE not in set(table["statement"])


@pytest.mark.parametrize(
    ("setting", "judged"),
    [("eta: inf", True), ("eta: 4", False), ("score: best", False), ("success_level: 0.9", False)],
)
def test_sparse_claims_take_algorithm_2_and_no_other_setting(tmp_path, setting, judged):
    sweeps = f"[{{name: a, s: 2, k: [2, 3], d: 8k^2, steps: 2, runs: 2, {setting}}}]"
    table = claims(tables_of(sweeps, lambda _: 50, tmp_path))
    assert (statements.SPARSE in set(table["statement"])) == judged


def test_no_verdict_rests_on_the_theorys_own_mean_or_on_unbounded_time(tmp_path):
    sweeps = """[{name: a, s: 3, d: [20, 40, 80], sampler: scaled, runs: 2},
                 {name: b, s: 3, d: [20, 40, 80], method: gamp, options: {starts: 64}, runs: 2}]"""
    assert claims(tables_of(sweeps, lambda cell: cell.task.d, tmp_path)).empty


def test_each_built_in_method_is_held_against_the_bounds(tmp_path):
    sweeps = "[{name: a, s: 3, d: [20, 40, 80], method: [network, estimator, gamp], runs: 8}]"
    powers = {"network": 2, "estimator": 1.1, "gamp": 1.7}
    table = claims(tables_of(sweeps, lambda c: 9 * c.task.d ** powers[c.learner.method], tmp_path))
    rows = table[table["statement"] == statements.SQ_DENSE].sort_values("measured")
    assert rows["measured"].tolist() == pytest.approx([1.1, 1.7, 2], abs=0.07)
    assert rows["verdict"].tolist() == [NOT_REACHED, NOT_CONTRADICTED, NOT_CONTRADICTED]


def test_a_sign_to_guess_and_another_share_of_neurons_are_marked(tmp_path):
    sweeps = "[{name: a, s: 2, d: [20, 40], oracle: [modified_loss, agnostic], runs: 2}]"
    tables = tables_of(sweeps, lambda cell: 9 * cell.task.d, tmp_path)
    table, mark = claims(tables), "success at 25% of the neurons"
    assert statements.BLIND not in set(table["statement"])
    assert mark in row_of(table, statements.BLIND_SIGN).claim
    assert "success at" not in row_of(table, statements.DENSE).claim
    assert comparisons(tables)["comparison"].str.count(mark).tolist() == [1]


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    """Every kind of series, as the theory predicts it."""
    sweeps = """[{name: a, s: 2, d: [16, 32, 64], n: 9d, runs: 8},
                 {name: again, s: 2, d: [64, 128], runs: 6},
                 {name: b, s: 2, k: [2, 4, 8], d: 8k^2, prior: flat, runs: 8},
                 {name: c, s: 2, d: 81, gamma: [0.1, null, 1], runs: 8},
                 {name: e, s: 2, d: 20, eta: [3, 4, 8], runs: 8}]"""
    folder = tmp_path_factory.mktemp("exact")
    tables = tables_of(sweeps, predicted_batch, folder, predicted_batch, theory=True)
    return tables, claims(tables)


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_a_lost_cell_can_only_move_a_verdict_to_not_reached(exact, status):
    (tables, before), moved = exact, set()
    cells, runs = tables["thresholds"], tables["fixed_n"]
    for name in cells["cell"].iloc[int(status == "failed") :: 2]:
        marked = cells.copy()
        marked.loc[cells["cell"] == name, cells.filter(regex="^(n_[slhf]|total)").columns] = np.nan
        marked.loc[cells["cell"] == name, "status"] = status
        after = claims(tables | {"thresholds": marked, "fixed_n": runs[runs["cell"] != name]})
        changed = after[after["verdict"] != before["verdict"]]
        assert set(changed["verdict"]) == {NOT_REACHED}
        assert changed["note"].str.contains(status).all()
        moved |= set(changed.index)
    assert moved == set(before.index[before["verdict"] != NOT_REACHED])


def test_a_setting_that_ran_out_of_budget_counts_against_the_papers(exact):
    tables, _ = exact
    cells = tables["thresholds"].copy()
    dear = cells["eta"] == 8
    cells.loc[dear, ["n_star", "n_high", "total_samples", "total_high"]] = np.nan
    verdicts = []
    for factor in (1, 9):
        cells.loc[dear, "total_low"] *= factor
        table = claims(tables | {"thresholds": cells})
        verdicts += table.loc[table["claim"].str.startswith("Any η"), "verdict"].tolist()
    assert verdicts == [NOT_REACHED, DISAGREES]


def test_the_two_bases_are_never_added_up():
    rows = {"verdict": AGREES, "basis": ["extrapolated", "measured", "extrapolated"]}
    table = pd.DataFrame(rows | {"rule": "rate", "statement": "S", "told": "", "note": ""})
    words = "measured to within 0.15: 1; consistent with a theory that has this rate: 2"
    assert tally(table) == words
    assert summary_text(table) == f"S\n    {words}"


def test_the_page_lists_every_cell_that_misses_the_theory_or_has_no_result(tmp_path):
    factors = {16: 1.4, 20: 1.7, 24: 0.6, 28: 0.72, 32: None, 36: 1, 40: 1e6}
    entries = entries_of(f"[{{name: a, s: 2, d: {list(factors)}, budget: 1e6}}]", tmp_path)

    def runs_of(cell):
        factor = factors[cell.task.d]
        return factor and sharp_runs(cell, factor * predicted_batch(cell))

    tables = aggregate(entries, runs_of, skipped={entries[5].cell.name})
    assert cells_page.misses(tables["thresholds"])["d"].tolist() == [20, 24, 40]
    text = "".join(cells_page.sections(tables))
    assert "Of 5 cells with a prediction, 3 are more than 1.5 times" in text
    for row in ("| 32 | failed | none", "| 36 | skipped | none", "| 40 | out of budget | over "):
        assert row in text


def test_a_ratio_to_a_bound_has_one_end_and_no_value(tmp_path):
    def n_star(cell):
        return 10**9 if cell.learner.gamma == 1 else 300

    sweeps = "[{name: a, s: 2, d: 81, gamma: [null, 1], runs: 8, budget: 1e6}]"
    row = row_of(claims(tables_of(sweeps, n_star, tmp_path)), statements.TERMS)
    assert np.isnan(row.measured) and row.low == 0 < row.high < 0.1


@pytest.mark.parametrize(("d", "judged"), [("8k^2", True), (512, False)])
def test_the_sparse_outcomes_need_d_to_grow_with_k(tmp_path, d, judged):
    sweeps = f"[{{name: a, s: 2, k: [2, 4, 8], d: {d}, n: 9k^2, runs: 2}}]"
    table = claims(tables_of(sweeps, lambda _: 20, tmp_path))
    assert table["claim"].str.contains("its error").any() == judged


def test_sizes_that_do_not_enclose_the_threshold_are_not_called_out_of_budget(tmp_path):
    sweeps = "[{name: a, s: 2, d: [20, 40], n: [40, 50, 60, 70], search: false, runs: 8}]"
    tables = tables_of(sweeps, lambda cell: 2.7 * cell.task.d, tmp_path)
    assert tables["thresholds"]["status"].tolist() == ["ok", "not_enclosed"]
