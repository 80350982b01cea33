import numpy as np
import pytest
from helpers import ROOT, analysed
from scipy import integrate, stats

from singleindex import InputError, exponents
from singleindex.model.expressions import Expression
from singleindex.model.hermite import hermite, hermite_series
from singleindex.model.wedges import wedge, wedge_knots


def test_hermite_polynomials_are_orthonormal():
    x, weight = np.polynomial.hermite_e.hermegauss(20)
    values = np.array([hermite(p, x) for p in range(11)])
    assert np.allclose(values * weight @ values.T / weight.sum(), np.eye(11))
    assert np.allclose(values, list(hermite_series(10, x)))


@pytest.mark.parametrize("s", range(1, 9))
def test_wedges_by_adaptive_quadrature(s):
    def correlation(j):
        def integrand(x):
            return (wedge(s, np.array(x)) * hermite(j, np.array(x))).item() * np.exp(-x * x / 2)

        return integrate.quad(integrand, -12, 12, points=wedge_knots(s))[0] / np.sqrt(2 * np.pi)

    assert np.allclose([correlation(j) for j in range(s)], 0, atol=1e-8)
    found = exponents("wedge", s=s)
    assert found["generative"] == found["information"] == s
    assert found["lambda2"][s - 1] == pytest.approx(correlation(s) ** 2, rel=1e-3)


@pytest.mark.parametrize(
    ("link", "generative", "information", "lambda2"),
    [
        ("x**2*exp(-x**2)", 4, 4, 0.2299),
        ("1e6 - 1000*x**2*exp(-x**2)", 4, 4, 0.2299),
        ("x**2", 2, 2, 1),
        ("abs(x)", 2, 2, 1),
        ("sign(x)", 1, 1, 2 / np.pi),
        ("relu(x)", 1, 1, 0.5 + 1 / np.pi),
        ("x > 3", 1, 1, stats.norm.pdf(3) ** 2 / stats.norm.sf(3) / stats.norm.cdf(3)),
        ("hermite3", 1, 3, None),
        ("hermite4", 2, 4, None),
        ("cos(2*x)", 2, 2, None),
    ],
)
def test_exponents(link, generative, information, lambda2):
    found = exponents(link)
    assert (found["generative"], found["information"]) == (generative, information)
    if lambda2:
        assert found["lambda2"][generative - 1] == pytest.approx(lambda2, rel=0.01)


def test_noise_weakens_the_signal_and_keeps_the_exponent(rng):
    assert exponents("x", noise=2)["lambda2"][0] == pytest.approx(1 / 5, rel=1e-3)
    assert exponents("poster", noise=0.3)["generative"] == 4
    link, _ = analysed("x", noise=2)
    assert link(np.zeros(10**5), rng).std() == pytest.approx(2, rel=0.02)


def test_sampling_noise_of_a_random_link_is_not_taken_for_signal(tmp_path):
    (tmp_path / "mine.py").write_text("def f(x, rng): return x**2 + rng.standard_normal(x.shape)")
    found = exponents(f"{tmp_path}/mine.py:f")
    assert found["generative"] == 2
    assert found["lambda2"][0] < 1e-5


def test_a_value_near_the_tolerance_is_called_out():
    with pytest.warns(UserWarning, match="too near to call"):
        exponents("x**3 - 2.97*x")


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("3", "constant"),
        ("x - x", "constant"),
        ("sin(x)**2 + cos(x)**2", "constant"),
        ("log(x)", "not finite"),
        ("1/x", "not finite"),
        ("tan(x)", "not finite"),
        ("exp(x**2)", "not finite"),
        ("x*9**9**9**9", "not finite"),
        ("wedg", "did you mean 'wedge'"),
        ("coss(x)", "did you mean 'cos'"),
        ("x + y", "unknown variable 'y'"),
        ("sin(x, x)", "takes 1 argument"),
        ("0 < x < 1", "write a < x < b"),
        ("x +", "cannot read"),
        ("x.real", "not plain arithmetic"),
        ("__import__('os').getcwd()", "not plain arithmetic"),
        ("missing.py:f", "cannot read"),
        (f"{ROOT}/examples/links.py:bumb", "did you mean 'bump'"),
    ],
)
def test_bad_links(link, message):
    with pytest.raises(InputError, match=message):
        exponents(link)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("-x^2", -9),
        ("2x²+1", 19),
        ("1e-1x", 0.3),
        ("log2(x+1)", 2),
        ("2^-1", 0.5),
        ("np.sqrt(3*x)", 3),
    ],
)
def test_formulas_as_people_write_them(typed, value):
    assert Expression(typed, ["x"])(x=3.0) == pytest.approx(value)
