import math

import numpy as np
import pytest
from helpers import analysed, assert_same_mean

from singleindex.model.arrays import uniform_on_sphere
from singleindex.model.smoothing import SmoothedHermite, replica_moment
from singleindex.theory.chain import Chain, crossing, predicted_batch
from singleindex.theory.moments import Transform, mean_gradient, moments

LEVEL = 0.5**0.5


def wedge_transform(s, sign=1):
    _, spectrum = analysed("wedge", s)
    return Transform.of(sign * spectrum.y, s - 1, spectrum)


def predicted(transforms, dimension, perturb=True, fraction=0.5):
    gamma, steps = dimension**-0.25 if perturb else None, math.ceil(2 * math.log2(dimension))
    return predicted_batch(transforms, dimension, gamma, steps, 2.5, LEVEL, fraction)


def cosine_features(spectrum):
    _, place = np.unique(spectrum.y, return_inverse=True)
    mass = np.bincount(place, spectrum.weight)
    features = np.cos(np.pi * np.outer([1, 2, 3, 4], (np.cumsum(mass) - mass / 2)[place]))
    return features - (features @ spectrum.weight)[:, None]


@pytest.mark.parametrize(("name", "p"), [("tanh(x)", 0), ("abs(x)", 1), ("poster", 3)])
@pytest.mark.parametrize("gamma", [None, 0.6])
def test_moments_of_an_uncentred_transform_are_those_of_sampled_gradients(name, p, gamma, rng):
    link, spectrum = analysed(name)
    signal = np.array([0.6, 0.8, 0, 0, 0, 0])
    z = rng.standard_normal((300_000, 6))
    labels = 1 + spectrum.standardize(link(z @ signal, rng))
    response = SmoothedHermite(p, 6, gamma)(z[:, 0], np.vecdot(z, z) - 6)
    debias = (p == 1) * replica_moment(6, gamma, 1) * np.eye(6)[0]
    g = labels[:, None] * (response[:, None] * z - debias)

    transform = Transform.of(1 + spectrum.standardize(spectrum.y), p, spectrum)
    at = moments(transform, 6, gamma, signal[:1])
    assert transform.high_pass
    assert_same_mean(g, [at.mean * signal])
    products = np.column_stack([g[:, 0] ** 2, g[:, 0] * g[:, 1], g[:, 1] ** 2, g[:, 2] ** 2])
    assert_same_mean(products, [np.ravel([at.theta_theta, at.theta_e, at.e_e, at.other])])


@pytest.mark.parametrize(
    ("name", "function", "degree", "high_pass"),
    [
        ("hermite4", lambda y: y, 3, True),
        ("hermite4", lambda y: y, 1, False),
        ("hermite4", np.tanh, 1, True),
        ("hermite4", np.tanh, 3, False),
        ("poster", lambda y: y > 0.2, 3, True),
        ("poster", lambda y: y > 0.2, 2, False),
        ("x", lambda y: y**2 + 5, 1, True),
        ("x", lambda y: y**2 + y / 10, 1, False),
        ("x", np.ones_like, 0, False),
    ],
)
def test_high_pass_transforms(name, function, degree, high_pass):
    _, spectrum = analysed(name)
    assert Transform.of(function(spectrum.y), degree, spectrum).high_pass is high_pass


def test_the_chain_is_a_gaussian_gradient_in_d_dimensions(rng):
    dimension, steps, batch_size, transform = 12, 4, 60, wedge_transform(3)
    signal, theta = np.eye(dimension)[0], uniform_on_sphere((2000, dimension), rng)
    for _ in range(steps):
        m = theta[:, 0]
        at = moments(transform, dimension, 0.5, m)
        e = (signal - m[:, None] * theta) / np.sqrt(1 - m**2)[:, None]
        plane = np.stack([theta, e], axis=-1)
        inside = np.array(
            [[at.theta_theta - at.other, at.theta_e], [at.theta_e, at.e_e - at.other]]
        )
        covariance = np.einsum("nia,abn,njb->nij", plane, inside, plane)
        covariance += at.other[:, None, None] * np.eye(dimension)
        covariance[:, 0, 0] -= at.mean**2
        noise = (np.linalg.cholesky(covariance) @ rng.standard_normal((*theta.shape, 1)))[..., 0]
        g = at.mean[:, None] * signal + noise / math.sqrt(batch_size)
        theta = theta + 2.5 * g / np.linalg.norm(g, axis=1, keepdims=True)
        theta /= np.linalg.norm(theta, axis=1, keepdims=True)
    chain = Chain([transform], dimension, 0.5, steps, 2.5).final_alignments(batch_size)
    assert_same_mean(*(np.column_stack([m, m**2, abs(m) > LEVEL]) for m in (theta[:, 0], chain)))


@pytest.mark.parametrize(("s", "gamma"), [(1, None), (4, None), (5, 0.35)])
def test_the_asked_fraction_succeeds_at_the_predicted_batch(s, gamma):
    settings = [wedge_transform(s)], 64, gamma, 12, 2.5
    for fraction in (0.25, 0.5, 0.9):
        ends = Chain(*settings).final_alignments(predicted_batch(*settings, LEVEL, fraction))
        assert np.mean(np.abs(ends) >= LEVEL) == pytest.approx(fraction, abs=0.015)


def test_a_mixture_succeeds_as_its_parts_do():
    def success(*transforms):
        return np.mean(np.abs(Chain(transforms, 64, 0.35, 12, 2.5).final_alignments(4000)) > LEVEL)

    good, bad = wedge_transform(4), wedge_transform(4, -1)
    assert success(good) > success(bad) + 0.4
    expected = (3 * success(good) + success(bad)) / 4
    assert success(good, good, good, bad) == pytest.approx(expected, abs=0.025)


def test_the_lattice_stands_for_normal_coefficients(rng):
    _, spectrum = analysed("poster")
    features = cosine_features(spectrum)
    lattice = Transform.mixture(features, True, 3, spectrum)
    drawn = [Transform.of(c @ features, 3, spectrum) for c in rng.standard_normal((1024, 4))]
    assert all(transform.high_pass for transform in lattice)
    assert sum(transform.signal for transform in lattice) == 0
    assert predicted(lattice, 64) == pytest.approx(predicted(drawn, 64), rel=0.15)
    assert not Transform.mixture(features, True, 2, spectrum)[0].high_pass


@pytest.mark.parametrize(
    ("s", "perturb"), [(1, True), (3, True), (8, True), (4, False), (8, False)]
)
def test_the_slope_at_huge_d_is_the_rate(s, perturb):
    small, large = (predicted([wedge_transform(s)], 2**power, perturb) for power in (28, 32))
    expected = max(1, s / 2 if perturb else s - 1)
    assert math.log2(large / small) / 4 == pytest.approx(expected, abs=0.02 if perturb else 0.1)


def test_no_batch_is_enough_for_a_tiny_step_or_no_signal():
    assert predicted_batch([wedge_transform(2)], 64, None, 3, 0.01, LEVEL, 0.5) is None
    _, spectrum = analysed("wedge", 4)
    assert predicted([Transform.of(spectrum.y, 1, spectrum)], 64) is None


@pytest.mark.parametrize("guess", [1, 700, 1e9])
def test_crossing_of_a_jump(guess):
    assert crossing(lambda n: 1 if n >= 777 else -1, guess) == pytest.approx(777, rel=0.02)
    assert crossing(lambda n: 1, guess) == 1


def test_the_noise_is_that_of_the_centred_gradient():
    """g = x* z has the variance 2 along θ* and 1 along each other axis, whatever θ is."""
    _, spectrum = analysed("x")
    chain = Chain([Transform.of(spectrum.y, 0, spectrum)], 3, None, 1, math.inf)
    a, b, c, other = chain._noise[:, :4].T
    assert np.allclose([a**2 + b**2 + c**2, (a * c) ** 2, other], [[3], [2], [1]], rtol=0.01)
    assert 10**6 * np.mean(1 - chain.final_alignments(10**6) ** 2) == pytest.approx(2, rel=0.07)


def test_each_transform_of_a_mixture_gets_starts_of_all_sizes():
    """With ±T at p = 0, an infinite step ends at ±θ*, which shows each copy's transform."""
    settings = [wedge_transform(1), wedge_transform(1, -1)], 20, None
    starts = Chain(*settings, 0, math.inf).final_alignments(1)
    ends = Chain(*settings, 1, math.inf).final_alignments(10**9)
    by_start = (ends[starts.argsort()] > 0).reshape(8, -1)
    assert by_start.mean(axis=1) == pytest.approx([0.5] * 8, abs=0.08)


def test_the_lattice_stands_for_uniform_coefficients():
    _, spectrum = analysed("poster")
    features = cosine_features(spectrum)
    each = np.array([Transform.of(feature, 3, spectrum).signal for feature in features])
    signals = [transform.signal for transform in Transform.mixture(features, False, 3, spectrum)]
    assert np.mean(signals) == pytest.approx(each.sum() / 2, rel=0.03)
    assert np.var(signals) == pytest.approx(each @ each / 12, rel=0.1)


@pytest.mark.parametrize("s", [2, 3, 4])
def test_the_first_guess_is_of_the_order_of_the_prediction(s):
    """It decides how many times the chain is run, and how far a crossing is looked for."""
    guess = Chain([wedge_transform(s)], 4096, 4096**-0.25, 1, 2.5).rough_batch
    assert 0.1 < guess / predicted([wedge_transform(s)], 4096) < 10


def test_the_mean_gradient_is_that_of_literal_replicas(rng):
    """Degree 4 is the first with a fourth moment of the sphere in it."""
    d, gamma, m = 6, 0.4, 0.2
    xi = rng.standard_normal((400_000, d))
    w = gamma * np.eye(d)[0] + xi / np.linalg.norm(xi, axis=1, keepdims=True)
    cosines = (m * w[:, 0] + (1 - m * m) ** 0.5 * w[:, 1]) / np.linalg.norm(w, axis=1)
    predicted = mean_gradient(4, d, gamma)(np.array(m))
    assert predicted == pytest.approx(5**0.5 * np.mean(cosines**4), rel=0.02)
