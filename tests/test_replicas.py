"""Finite replicas and scaled batches, each against the plain version."""

import numpy as np
import pytest
from helpers import assert_same_mean

from singleindex import InputError, measure, predict, train
from singleindex.experiments.measuring import train_runs
from singleindex.experiments.predictions import expected_slope
from singleindex.experiments.sweeps import single_cell
from singleindex.model.arrays import normalize, uniform_on_sphere
from singleindex.model.draws import generator
from singleindex.model.hermite import MAX_DEGREE
from singleindex.model.smoothing import replica_moment
from singleindex.simulation.runs import run_once
from singleindex.simulation.simulator import Simulator
from singleindex.theory.replicas import one_replica_moments, signal_variance
from singleindex.theory.tails import Tails, tails_of


def gradients(count, n, **settings):
    """Draws of ḡ for two neurons, in axes that include θ*, so that no error hides across axes."""
    cell = single_cell({"d": 6, "neurons": 2, "gamma": 0.9, **settings})
    simulator, rng = Simulator(cell.task, cell.learner, n, generator(1)), generator(2)
    frame = np.linalg.qr(np.vstack([simulator.teacher.signal, rng.normal(size=(5, 6))]).T)[0].T
    theta = normalize(np.array([[0.6, 0.8, 0, 0], [0.2, 0.5, 0.8, 0]])) @ frame[:4]
    return np.array([(simulator.gradient(theta) @ frame[:5].T).ravel() for _ in range(count)])


def assert_same_two_moments(first, second):
    assert_same_mean(first, second)
    centred = [draws - draws.mean(axis=0) for draws in (first, second)]
    assert_same_mean(*(draws[:, :, None] * draws[:, None, :] for draws in centred))


def shifted(y):
    return y + 0.7  # so that T² varies with x*, and p = 1 has a bias


@pytest.mark.filterwarnings("ignore:.*heavy tails")
@pytest.mark.parametrize("s", [1, 2, 3, 4, 5])
def test_both_fast_samplers_have_the_moments_of_literal_replicas(s):
    settings = {"n": 600, "s": s, "replicas": 2, "oracle": shifted}
    literal = gradients(2500, **settings, sampler="explicit")
    for sampler in ("projected", "scaled"):
        assert_same_two_moments(literal, gradients(1500, **settings, sampler=sampler))


@pytest.mark.parametrize(
    "settings", [{"s": 2}, {"s": 3}, {"s": 3, "perturb": False, "gamma": None}]
)
def test_a_scaled_batch_has_the_moments_of_a_whole_one(settings):
    draws = [
        gradients(1000, 5000, **settings, oracle=shifted, sampler=sampler)
        for sampler in ("projected", "scaled")
    ]
    assert_same_two_moments(*draws)


@pytest.mark.parametrize("p", range(MAX_DEGREE))
def test_one_replica_has_the_known_second_moments_at_every_degree(p):
    """E[h_p(⟨w,z⟩)² zzᵀ] = I + 2p wwᵀ. Debiasing takes one wwᵀ away at p = 1."""
    d, gamma, extra = 9, 0.6, 2 * p - (p == 1)
    a2 = replica_moment(d, gamma, 2)
    side = 1 + extra * (1 - a2) / (d - 1)
    found = one_replica_moments(p, d, gamma, np.array([0.3]))[:, 0, 0]
    assert found == pytest.approx([1 + extra * a2, 0, side, side], abs=1e-5)


@pytest.mark.parametrize("p", range(1, MAX_DEGREE))
def test_the_luck_has_its_variance_at_every_degree(p, rng):
    theta = np.array([0.8, 0.6, 0, 0, 0])
    powers = normalize(0.7 * theta + uniform_on_sphere((200_000, 5), rng))[:, 0] ** p
    expected = signal_variance(p, 5, 0.7)(np.array(0.8))
    assert (p + 1) * powers.var() == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("oracle", ["modified_loss", "agnostic", "random_loss"])
def test_runs_taken_together_are_the_runs_taken_alone(oracle):
    cell = single_cell(
        {"s": 3, "d": 20, "steps": 4, "replicas": 9, "sampler": "scaled", "oracle": oracle}
    )
    streams = generator(cell.stream(9000, 2)), generator(cell.stream(9000, 2, "method"))
    alone = run_once(
        cell.method, cell.task, cell.learner, cell.measurement.scoring, 9000, streams, lambda: None
    )
    together = [*train_runs(cell, 9000, range(3))][2]
    assert np.allclose(alone.alignment, together.alignment, atol=1e-4)
    assert alone.samples.tolist() == together.samples.tolist()


def test_a_scaled_step_draws_as_many_labels_at_any_n():
    def labels_drawn(n):
        def link(x):
            counts.append(x.size)
            return np.abs(x) > 0.7

        counts = []
        cell = single_cell({"link": link, "d": 20, "sampler": "scaled", "steps": 3})
        counts.clear()
        (run,) = train_runs(cell, n, [0])
        assert run.samples[-1] == 3 * n
        return sum(counts)

    assert labels_drawn(10**4) == labels_drawn(10**10) < 10**4


def test_few_replicas_cost_what_the_theory_says():
    settings = {"s": 4, "d": 32, "replicas": 8}
    expected = predict(**settings)
    assert expected > 1.5 * predict(s=4, d=32)
    result = measure(**settings, sampler="projected", progress=False).thresholds
    assert result["n_star"].item() == pytest.approx(expected, rel=0.3)


def test_a_fixed_number_of_replicas_loses_the_rate_at_large_d():
    def slope(replicas):
        low, high = (predict(s=4, d=d, replicas=replicas, steps=40) for d in (10**6, 10**7))
        return np.log10(high / low)

    declared = [
        expected_slope(single_cell({"s": 4, "d": 64, "replicas": n}), "d") for n in (None, 500)
    ]
    assert declared == [2, 3.5]
    assert [slope(None), slope(500)] == pytest.approx(declared, abs=0.1)


def test_replicas_are_literal_unless_a_sampler_is_named():
    assert single_cell({"s": 3, "d": 64, "replicas": 5}).learner.sampler == "explicit"


def test_heavy_tails_get_a_larger_small_batch_or_a_warning():
    def small_batch(**settings):
        cell = single_cell({"s": 4, "d": 64, "sampler": "scaled", **settings})
        return tails_of(cell.task, cell.learner).small_batch

    assert small_batch() == 400 < 2000 < small_batch(s=5, perturb=False)
    with pytest.warns(UserWarning, match="heavy tails"):
        small_batch(link="hermite4", s=None, oracle="square_loss")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sampler": "scaled", "oracle": "batch_reuse"}, "scaled sampler needs a theory"),
        ({"sampler": "scaled", "degree": 0}, "needs a theory.*first signal"),
        ({"sampler": "scaled", "k": 2}, "cannot represent k: 2"),
        ({"sampler": "scaled", "method": "online_sgd"}, "needs a batch"),
        ({"sampler": "scaled", "batches": "fixed"}, "batches: fixed"),
        ({"sampler": "projected", "replicas": 3, "degree": 4}, "with replicas needs a theory"),
        (
            {"sampler": "projected", "oracle": "hermite_reuse", "replicas": 3},
            "with replicas needs a theory",
        ),
    ],
)
def test_a_short_cut_with_no_theory_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        train(s=3, d=20, n=10, **settings)


def test_tails_are_the_kurtoses_of_the_labels_and_of_the_replicas_mean(rng):
    """At p = 2, that mean is E a²·(x² − 1) + E b²·(the mean square across θ, less 1)."""
    cell = single_cell({"s": 3, "d": 6, "gamma": 0.5})
    tails, z = tails_of(cell.task, cell.learner), rng.standard_normal((10**6, 6))
    along = replica_moment(6, 0.5, 2)
    activation = (z**2 - 1) @ [along, *[(1 - along) / 5] * 5]
    kurtosis = np.mean(activation**4) / np.mean(activation**2) ** 2
    assert tails.of_activation == pytest.approx(kurtosis, rel=0.04)

    cell = single_cell({"link": "x", "d": 20, "oracle": "square_loss"})
    tails = tails_of(cell.task, cell.learner)
    assert (tails.of_labels, tails.of_activation) == pytest.approx((3, 1), rel=0.01)
    assert Tails(3, 5).excess(30) == 0.5 and Tails(9, 15).small_batch == 600
