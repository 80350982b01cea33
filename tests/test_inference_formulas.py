"""The formulas and the rules behind the estimator's p-values, on tables small enough to check."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from singleindex.estimation import inference
from singleindex.estimation.inference import (
    _is_determined,
    agreement,
    linear_p_value,
    single_index_p_value,
)
from singleindex.estimation.intervals import has_step
from singleindex.estimation.procedure import estimate


@pytest.mark.parametrize("balanced", [False, True])
def test_the_linear_test_has_the_mean_and_the_variance_of_all_shuffles(balanced, rng):
    """With a balanced ±1 column and one outlying label, R² hardly varies."""
    z, y = rng.exponential(size=(8, 2)) ** 2, rng.exponential(size=8) ** 2
    if balanced:
        z, y = np.resize([1.0, -1.0], (8, 1)), np.eye(8)[0] + 0.02 * rng.standard_normal(8)
    z, y = z - z.mean(axis=0), y - y.mean()
    shuffled = y[list(itertools.permutations(range(8)))]
    r2 = np.sum((shuffled @ np.linalg.qr(z)[0]) ** 2, axis=1) / (y @ y)
    size = r2.mean() * (1 - r2.mean()) / r2.var() - 1
    expected = stats.beta.sf(r2[0], r2.mean() * size, (1 - r2.mean()) * size)
    assert linear_p_value(z, y) == pytest.approx(expected, rel=1e-4)


def test_an_exact_line_has_a_p_value_whichever_way_it_rounds(rng):
    tables = [z - z.mean(axis=0) for z in rng.standard_normal((30, 40, 3))]
    assert all(linear_p_value(z, z.sum(axis=1)) < 1e-30 for z in tables)


def test_a_constant_prediction_agrees_with_nothing(rng):
    assert agreement(np.ones((20, 2)), rng.standard_normal((20, 2))) == (0, 1)


@pytest.mark.parametrize(("rows", "held"), [(40, 20), (100, 30), (200, 40)])
def test_a_fifth_of_the_rows_judge_but_at_least_30_or_half(monkeypatch, rng, rows, held):
    fit = estimate(rng.standard_normal((rows, 3)), rng.standard_normal(rows), 1, None, rng)
    judges = set()
    monkeypatch.setattr(inference, "agreement", lambda _, y: (judges.add(len(y)), 1.0))
    inference.dependence_p_value(fit, rng)
    assert judges == {held}


def test_an_automatic_sparsity_pays_for_its_number_of_columns_too(monkeypatch, rng):
    X = rng.standard_normal((100, 12))
    fit = estimate(X, X[:, :3].sum(axis=1) + 0.1 * rng.standard_normal(100), 1, "auto", rng)
    frame = fit.chosen.frame
    size = len(frame.columns)
    monkeypatch.setattr(inference, "linear_p_value", lambda *_: 1e-9)
    expected = 1e-9 * math.exp(frame.price / 2) * size * (size + 1) / 0.6
    assert size > 1 and inference._linear(fit)[1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cost", "predicts", "correlation", "determined"),
    [(3.9, True, 0.89, False), (4.1, True, 0, True), (0, False, 0, True), (0, True, -0.91, True)],
)
def test_only_a_different_direction_that_predicts_as_well_is_a_rival(
    cost, predicts, correlation, determined
):
    index = np.array([correlation, math.sqrt(1 - correlation**2)])
    chosen = SimpleNamespace(cost=-50, index=np.array([1.0, 0]))
    other = SimpleNamespace(cost=cost - 50, predicts=predicts, index=index)
    fit = SimpleNamespace(models=[chosen, other], labels=SimpleNamespace(weights=np.ones(2)))
    assert _is_determined(fit) is determined


@pytest.mark.parametrize(
    ("link", "noise", "expected"),
    [
        (np.sign, 0.02, True),
        (lambda x: np.tanh(3 * x), 0.02, False),
        (lambda x: 0.6 * (x > 2.8) + x.clip(max=1), 0.01, False),
        (lambda x: 3 * (x > 2.8) + x.clip(max=1), 0.01, True),
    ],
)
def test_a_step_counts_if_it_is_clear_and_a_good_part_of_the_link(rng, link, noise, expected):
    x = rng.uniform(-3, 3, 200)
    y = link(x) + noise * rng.standard_normal(len(x))
    assert has_step(x, (y - y.mean()) / y.std(), np.ones(len(x))) is expected


def test_a_column_that_changes_the_slope_is_a_second_index(monkeypatch, rng):
    scores, score = [], inference._Half.scores
    monkeypatch.setattr(
        inference._Half, "scores", lambda *a: scores.append(score(*a)) or scores[-1]
    )
    X = rng.standard_normal((1000, 5))
    y = X[:, 0] * (2 + 0.4 * X[:, 1]) + rng.standard_normal(1000)
    assert single_index_p_value(estimate(X, y, 1, None, rng)) < 1e-4
    assert np.max(scores, axis=0)[1] > 4  # of the linear function times the index
