import numpy as np
import pytest
from helpers import analysed, assert_same_mean

from singleindex import predict, train
from singleindex.analysis.predictions import transform_of
from singleindex.analysis.snr import measure_snr
from singleindex.experiments.config import single_cell
from singleindex.experiments.runs import make_oracle, make_perturbation
from singleindex.simulation.teacher import Teacher
from singleindex.theory.moments import moments, snr


@pytest.mark.parametrize("link", ["poster", "abs(x)"])
@pytest.mark.parametrize("perturb", [True, False])
def test_moments_are_those_of_sampled_gradients(link, perturb, rng):
    cell, m = single_cell({"link": link, "d": 6, "perturb": perturb}), 0.6
    signal, theta = np.array([m, 0.8, 0, 0, 0, 0]), np.eye(6)[:1]
    z, y = Teacher(signal, analysed(link)[0], rng).sample(10**6)
    oracle = make_oracle(cell, rng)
    response, mean_replica = make_perturbation(cell, oracle).around(theta, rng)
    g = response(z, y).T * z - oracle.coefficient(1, y)[:, None] * mean_replica
    at = moments(transform_of(cell), 6, cell.gamma, np.array([m]))
    assert_same_mean(g, [at.mean * signal])
    products = np.column_stack([g[:, 0] ** 2, g[:, 0] * g[:, 1], g[:, 1] ** 2, g[:, 2] ** 2])
    assert_same_mean(products, [np.ravel([at.theta_theta, at.theta_e, at.e_e, at.other])])


@pytest.mark.parametrize("s", [1, 2, 3, 4, 5, 6])
@pytest.mark.parametrize("perturb", [True, False])
def test_snr_exponents(s, perturb):
    transform = transform_of(single_cell({"s": s, "d": 64}))
    small, large = (snr(transform, d, d**-0.25 if perturb else None) for d in (10**6, 10**7))
    assert np.log10(small / large) == pytest.approx(s // 2 + 1 if perturb else s, abs=0.02)


@pytest.mark.parametrize("perturb", [True, False])
def test_monte_carlo_snr(perturb):
    cell = single_cell({"s": 3, "d": 8, "perturb": perturb})
    exact = snr(transform_of(cell), 8, cell.gamma)
    assert measure_snr(cell, 4 * 10**6)["snr"] == pytest.approx(exact, rel=0.06)


@pytest.mark.parametrize(("s", "perturb"), [(1, True), (3, True), (4, True), (4, False)])
def test_predicted_slope_is_the_declared_exponent(s, perturb):
    small, large = (predict(s=s, d=d, perturb=perturb) for d in (10**5, 10**7))
    expected = max(1, s / 2 if perturb else s - 1)
    assert np.log10(large / small) / 2 == pytest.approx(expected, abs=0.1)


def test_half_of_the_neurons_succeed_at_the_predicted_size():
    log = train(s=4, d=64, n=round(predict(s=4, d=64)), runs=48).query("step == 12")
    assert np.mean(log["alignment"].abs() >= 0.5**0.5) == pytest.approx(0.5, abs=0.08)
