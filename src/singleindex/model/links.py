"""Links: the law of the label y given x* = ⟨θ*, z⟩."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np
from scipy import special

from singleindex.errors import InputError, unknown
from singleindex.model import userfiles
from singleindex.model.arrays import Array
from singleindex.model.expressions import Expression
from singleindex.model.hermite import hermite, hermite_series

POSTER = "x**2*exp(-x**2)"
MAX_WEDGE = 8
_NAMES = ("wedge", "poster", "hermite3", "hermite4")


@dataclass(frozen=True)
class Link:
    """y = function(x*) + noise·N(0, 1). A `random` function also takes a generator."""

    name: str
    function: Callable[..., Array]
    noise: float = 0.0
    random: bool = False

    def before_noise(self, x: Array, rng: np.random.Generator) -> Array:
        """The labels without the Gaussian noise, in float64 whatever their scale."""
        x = x.astype(float)
        return np.asarray(self.function(x, rng) if self.random else self.function(x), dtype=float)

    def __call__(self, x: Array, rng: np.random.Generator) -> Array:
        y = self.before_noise(x, rng)
        return y + self.noise * rng.standard_normal(y.shape) if self.noise else y


def link_name(typed: str) -> str:
    """The one spelling of a link's name.

    >>> link_name("Hermite-3"), link_name("x^2 * exp(-x^2)") == link_name("poster")
    ('hermite3', True)
    """
    if userfiles.is_reference(typed):
        return typed
    word = "".join(c for c in typed.lower() if c not in " -_")
    if word in _NAMES:
        return POSTER if word == "poster" else word
    try:
        return Expression(typed, ["x"]).text
    except InputError:
        if word.isalnum() and "x" not in word:
            raise InputError(f"{unknown('link', typed, _NAMES)}; or give a formula in x") from None
        raise


def make_link(name: str, s: int | None = None, noise: float = 0.0, folder: Path = Path()) -> Link:
    """The link with this `link_name`. Only wedges use `s`; only users' files use `folder`."""
    if userfiles.is_reference(name):
        function, arguments = userfiles.load(name, folder)
        return Link(name, function, noise, random=arguments == 2)
    if name == "wedge" and s not in range(1, MAX_WEDGE + 1):
        raise InputError(f"the wedge link needs s, from 1 to {MAX_WEDGE}")
    return Link(name, _function(name, s if name == "wedge" else None), noise)


@lru_cache
def _function(name: str, s: int | None) -> Callable[[Array], Array]:
    if s is not None:
        return partial(wedge, s)
    if name in ("hermite3", "hermite4"):
        return partial(hermite, int(name[-1]))
    expression = Expression(name, ["x"])
    return lambda x: expression(x=x)


def wedge(s: int, x: Array) -> Array:
    """y = Π_j sign(x − t_j), a ±1 link whose exponents both equal s [ours]."""
    negative = np.zeros(x.shape, dtype=bool)
    for knot in wedge_knots(s):
        negative ^= x < knot
    return 1.0 - 2.0 * negative


@cache
def wedge_knots(s: int) -> Array:
    """The s knots that solve E[y h_j] = 0 for j = 0..s−1.

    y jumps by ±2 at each knot t, and ∫_t^∞ h_j φ = h_{j−1}(t) φ(t)/√j.

    >>> wedge_knots(2).round(4)
    array([-0.6745,  0.6745])
    """
    from scipy.optimize import fsolve  # slow to import, and only wedges need it

    jumps = 2.0 * (-1.0) ** np.arange(s)[::-1]

    def correlations(knots: Array) -> list[float]:
        mean = (-1) ** s + jumps @ special.ndtr(-knots)
        return [
            mean,
            *(jumps @ (h * np.exp(-(knots**2) / 2)) for h in hermite_series(s - 2, knots)),
        ]

    knots = fsolve(correlations, 0.7 * np.polynomial.hermite_e.hermegauss(s)[0], xtol=1e-11)
    return (knots - knots[::-1]) / 2
