"""n* with no fitted constant [ours].

Replace ḡ by a Gaussian with its exact mean and covariance. One neuron's alignment m is then a
scalar Markov chain, whose step takes two normals and one χ²_{d−2}, at any d and n.
"""

import math

import numpy as np
from scipy import special

from singleindex.model.arrays import Array
from singleindex.model.draws import generator
from singleindex.theory.moments import Transform, moments

_CHAINS = 4096
_GRID = 129
_LARGEST_LOG_N = 150.0


class Chain:
    """Many copies of the chain. Their random numbers are fixed, so n* is smooth in the settings."""

    def __init__(
        self, transform: Transform, dimension: int, gamma: float | None, steps: int, eta: float
    ) -> None:
        self._eta, self._scale = eta, math.sqrt(dimension)
        half = (dimension - 1) / 2
        self._start = 2 * special.betaincinv(half, half, (np.arange(_CHAINS) + 0.5) / _CHAINS) - 1
        self._normals = generator(0).standard_normal((steps, 2, _CHAINS))
        self._chi2 = generator(1).chisquare(dimension - 2, (steps, _CHAINS))

        # The noise is tabulated evenly in asinh(m√d), which is fine near 0 and coarse near ±1.
        self._reach = math.asinh(self._scale)
        m = (np.sinh(np.linspace(-self._reach, self._reach, _GRID)) / self._scale).clip(-1, 1)
        at = moments(transform, dimension, gamma, m)
        mean_theta, mean_e = at.mean * m, at.mean * np.sqrt(1 - m**2)
        e_e = np.sqrt(at.e_e - mean_e**2)  # a Cholesky factor of the covariance in the plane
        theta_e = (at.theta_e - mean_theta * mean_e) / e_e
        theta_theta = np.sqrt((at.theta_theta - mean_theta**2 - theta_e**2).clip(0))
        self._noise = np.array([e_e, theta_e, theta_theta, at.other])
        self._mean = transform.mean_gradient(dimension, gamma)

    def final_alignments(self, batch_size: float) -> Array:
        """m after the last step, for each copy."""
        m = self._start
        slope = np.diff(self._noise, append=self._noise[:, -1:])
        for (first, second), chi2 in zip(self._normals, self._chi2, strict=True):
            place = (np.arcsinh(m * self._scale) / self._reach + 1) * (_GRID - 1) / 2
            index = place.astype(int)
            noise = self._noise.take(index, axis=1) + slope.take(index, axis=1) * (place - index)
            e_e, theta_e, theta_theta, other = noise
            across = np.sqrt((1 - m * m).clip(0))
            signal = math.sqrt(batch_size) * self._mean(m)
            g_e = signal * across + e_e * first
            g_theta = signal * m + theta_e * first + theta_theta * second
            sideways2 = g_e**2 + other * chi2
            g_theta += np.sqrt(g_theta**2 + sideways2) / self._eta  # θ + ηḡ/‖ḡ‖ ∝ ḡ + θ‖ḡ‖/η
            m = (g_theta * m + g_e * across) / np.sqrt(g_theta**2 + sideways2)
        return m

    def threshold(self, level: float, fraction: float) -> float | None:
        """The n at which that fraction of the copies ends with |m| ≥ level, if there is one."""
        low, high = 0.0, _LARGEST_LOG_N
        while high - low > 0.002:
            middle = (low + high) / 2
            success = np.mean(np.abs(self.final_alignments(math.exp(middle))) >= level)
            low, high = (low, middle) if success >= fraction else (middle, high)
        return math.exp((low + high) / 2) if high < _LARGEST_LOG_N else None
