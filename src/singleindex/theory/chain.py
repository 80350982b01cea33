"""n* with no fitted constant [ours].

Replace ḡ by a Gaussian with its exact mean and covariance. One neuron's alignment m is then a
scalar Markov chain, whose step takes two normals and one χ²_{d−2}, at any d and n.
With finitely many replicas, the two errors of `replicas.py` join it as Gaussians too.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from singleindex.model.arrays import Array
from singleindex.model.draws import generator
from singleindex.model.scores import Score
from singleindex.theory import replicas as finite
from singleindex.theory.moments import Transform, mean_gradient, plane_factor, second_moments

_REACH = 60.0  # in log n, above the guess
_PRECISION = 0.006  # in log n


def crossing(margin: Callable[[float], float], guess: float) -> float | None:
    """The n ≥ 1 from which a rising margin(n) ≥ 0, or None if there is none near `guess`.

    Doubling strides in log n bracket it, and secant steps (the Illinois rule) close in.

    >>> round(crossing(lambda n: math.log(n / 500), guess=3))
    500
    """
    start = last = math.log(max(guess, 1))
    at_last = margin(math.exp(last))
    stride = 0.5 if at_last < 0 else -0.5
    while True:
        other, at_other = last, at_last
        last = max(last + stride, 0)
        at_last = margin(math.exp(last))
        if (at_last < 0) != (at_other < 0):
            break
        if last == 0:
            return 1.0
        if last > start + _REACH:
            return None
        stride *= 2

    while True:
        share = at_last / (at_last - at_other)
        step = share * (other - last)
        if abs(step) < _PRECISION and abs(other - last) < 0.3:
            return math.exp(last + step)
        if not 0.02 < share < 0.98 and abs(other - last) >= 0.3:  # one end is on a plateau
            step = (other - last) / 2
        at_next = margin(math.exp(last + step))
        if (at_next < 0) != (at_last < 0):
            other, at_other = last, at_last
        else:
            at_other /= 2
        last, at_last = last + step, at_next


_COPIES = 4096
_GRID = 129
_GOLDEN = (5**0.5 - 1) / 2
_SHARE = Score()


def predicted_batch(
    transforms: Sequence[Transform],
    dimension: int,
    gamma: float | None,
    steps: int,
    eta: float,
    level: float,
    fraction: float,
    replicas: int | None = None,
    score: Score = _SHARE,
    neurons: int = 1,
) -> float | None:
    """The n at which the mean score reaches its target, if there is one.

    The copies are spread evenly over the transforms, which share one degree. A score that picks
    among a run's neurons gets that many independent copies.
    """
    if not any(transform.signal for transform in transforms):
        return None
    chain = Chain(transforms, dimension, gamma, steps, eta, replicas)
    width = neurons if score.picks else 1
    runs = generator(3).permutation(_COPIES)[: _COPIES - _COPIES % width].reshape(-1, width)
    target = score.target(level, fraction)

    def margin(batch_size: float) -> float:
        success = np.mean(score(np.abs(chain.final_alignments(batch_size))[runs], level))
        # Success is nearly linear in log n on the probit scale.
        reached, wanted = special.ndtri(np.clip([success, target], 1e-4, 1 - 1e-4))
        return float(reached - wanted)

    return crossing(margin, chain.rough_batch)


class Chain:
    """Many copies of the chain. Their random numbers are fixed, so n* is smooth in the settings."""

    def __init__(
        self,
        transforms: Sequence[Transform],
        dimension: int,
        gamma: float | None,
        steps: int,
        eta: float,
        replicas: int | None = None,
    ) -> None:
        self._eta, self._scale = eta, math.sqrt(dimension)
        self._normals = _normals(steps)
        self._chi2 = 2 * generator(1).standard_gamma(dimension / 2 - 1, (steps, _COPIES))
        along = special.ndtri((np.arange(_COPIES) + 0.5) / _COPIES)
        self._start = along / np.sqrt(along**2 + generator(2).chisquare(dimension - 1, _COPIES))

        # A lattice pairs starts with transforms, so that each transform gets starts of all sizes.
        order = (np.arange(_COPIES) * _GOLDEN % 1).argsort().argsort()
        own = order * len(transforms) // _COPIES
        degree = transforms[0].degree
        signals = np.array([transform.signal for transform in transforms])
        self._signal, self._row = signals[own], own * _GRID
        self._mean = mean_gradient(degree, dimension, gamma)

        # The noise is tabulated evenly in asinh(m√d), which is fine near 0 and coarse near ±1.
        self._reach = math.asinh(self._scale)
        m = (np.sinh(np.linspace(-self._reach, self._reach, _GRID)) / self._scale).clip(-1, 1)
        squares = np.array([transform.square for transform in transforms])
        theta_theta, theta_e, e_e, other = squares @ second_moments(degree, dimension, gamma, m)
        self._luck = None
        if replicas and gamma:
            variance = finite.signal_variance(degree, dimension, gamma)
            self._luck = lambda m, step: (
                np.sqrt(variance(m) / replicas) * _normals(steps, 4)[step, 0]
            )
            terms = finite.Interaction.of(transforms, dimension, gamma).at(m[None]) / replicas
            theta_theta, theta_e, e_e, other = np.array([theta_theta, theta_e, e_e, other]) + terms
        mean = np.outer(signals, self._mean(m))
        mean_theta, mean_e = mean * m, mean * np.sqrt(1 - m**2)
        plane = plane_factor(
            theta_theta - mean_theta**2, theta_e - mean_theta * mean_e, e_e - mean_e**2
        )
        noise = np.array([*plane, other.clip(1e-300)]).reshape(4, -1)
        self._noise = np.vstack([noise, np.diff(noise, append=0)]).T.copy()  # values and slopes

        # A step must gain about m at every m on the way, so n is about the largest m²/SNR(m).
        on_the_way = m >= 1 / self._scale
        snr = (mean**2 / (dimension * other.clip(1e-300))).mean(axis=0)
        self.rough_batch = float(np.max(m[on_the_way] ** 2 / snr[on_the_way]))

    def final_alignments(self, batch_size: float) -> Array:
        """m after the last step, for each copy."""
        m, strength = self._start, math.sqrt(batch_size) * self._signal
        middle = self._row + (_GRID - 1) / 2
        stretch = (1 - 1e-9) * (_GRID - 1) / 2 / self._reach
        for step, ((first, second), chi2) in enumerate(zip(self._normals, self._chi2, strict=True)):
            place = np.arcsinh(m * self._scale) * stretch + middle
            index = place.astype(int)
            place -= index
            table = self._noise.take(index, axis=0).T
            e_e, theta_e, theta_theta, other = (table[i] + table[i + 4] * place for i in range(4))
            across = np.sqrt(np.abs(1 - m * m))
            signal = strength * (self._mean(m) + (self._luck(m, step) if self._luck else 0))
            g_e = signal * across + e_e * first
            g_theta = signal * m + theta_e * first + theta_theta * second
            sideways2 = g_e**2 + other * chi2
            g_theta += np.sqrt(g_theta**2 + sideways2) / self._eta  # θ + ηḡ/‖ḡ‖ ∝ ḡ + θ‖ḡ‖/η
            m = (g_theta * m + g_e * across) / np.sqrt(g_theta**2 + sideways2)
        return m


@lru_cache(maxsize=4)
def _normals(steps: int, seed: int = 0) -> Array:
    return generator(seed).standard_normal((steps, 2, _COPIES))
