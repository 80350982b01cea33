from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from singleindex.analysis.slopes import threshold_slope
from singleindex.experiments import search
from singleindex.experiments.config import single_cell
from singleindex.experiments.runs import Run, simulate
from singleindex.experiments.threshold import Threshold, estimate, monotone
from singleindex.model.draws import generator


@pytest.fixture
def find(monkeypatch):
    """Search a known curve, on which all the neurons of a run share one fate."""

    def find(n_star, steepness=4, **settings):
        def fake(cell, n, numbers):
            for run in numbers:
                chance = 1 / (1 + (n_star / n) ** steepness)
                success = generator(cell.stream(n, run)).random() < chance
                yield Run(np.full((cell.steps + 1, cell.neurons), float(success)))

        monkeypatch.setattr(search, "simulate", fake)
        cell = single_cell({"s": 2, "d": 64, "steps": 1, "runs": 24} | settings)
        runs = search.Search(cell).finish()
        return estimate(search.success_curve(cell, runs), 0.5, cell.runs, generator(0)), runs

    return find


def test_monotone_fit_is_isotonic_regression(rng):
    means, weights = rng.random((50, 7)), rng.integers(1, 9, 7)
    expected = [isotonic_regression(row, weights=weights).x for row in means]
    assert np.allclose(monotone(means, weights), expected)


@pytest.mark.parametrize("steepness", [2, 8, 40])
def test_intervals_cover_the_true_threshold(find, steepness):
    truths = np.geomspace(300, 3000, 100)
    found = [find(truth, steepness, seed=seed)[0] for seed, truth in enumerate(truths)]
    assert np.mean([f.low <= t <= f.high for f, t in zip(found, truths, strict=True)]) >= 0.9
    errors = np.log([one.value for one in found] / truths)
    assert abs(errors.mean()) < 0.2 / steepness
    assert np.median([np.log(one.high / one.low) for one in found]) < 3 / steepness


def test_a_threshold_under_the_first_guess(find):
    assert find(6)[0].value == pytest.approx(6, rel=0.3)
    assert np.nanmin([find(4, 1, runs=2, seed=seed)[0].low for seed in range(20)]) >= 1
    assert find(0.01)[0].status == "trivial"


@pytest.mark.parametrize("budget", [24, 1000, 30_000, 100_000, 200_000])
def test_a_cell_out_of_budget_gives_a_true_bound(find, budget):
    found, runs = find(4000, budget=budget)
    assert sum(n for n, _ in runs) <= budget
    assert found.status == "out_of_budget"
    assert np.isnan(found.value)
    assert np.isnan(found.high)
    assert found.low <= 4000


def test_bounds_are_left_out_of_fits():
    points = [Threshold("ok", 10), Threshold("ok", 40), Threshold("out_of_budget", low=41)]
    assert threshold_slope([2, 4, 8], points)[0] == pytest.approx(2)
    assert np.isnan(threshold_slope([4, 8], points[1:])[0])


def test_known_runs_do_not_change_the_search():
    cell = single_cell({"s": 2, "d": 20, "runs": 8})
    alone = search.Search(cell).finish()
    helper = search.Search(cell)
    for n in [*helper.bracket(), 999]:
        helper.measure(n, range(1, 8, 2))
    helped = search.Search(cell, helper.runs).finish()
    assert helped.keys() == alone.keys()
    assert all(np.array_equal(helped[key].alignment, alone[key].alignment) for key in alone)


def test_no_two_cells_or_runs_share_a_stream():
    cell = single_cell({"s": 2, "d": 20})
    changes = [{}, {"seed": 1}, {"eta": 3.0}, {"s": 3}, {"runs": 4}, {"oracle": "square_loss"}]
    starts = [
        run.alignment[0, 0]
        for change in changes
        for n in (1, 11)
        for run in simulate(replace(cell, **change), n, [0, 1, 11])
    ]
    assert len(set(starts)) == len(starts) == 36
