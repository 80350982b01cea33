"""The estimator's peers, as methods of your own. They need the package's `compare` extra.

Each sees one table of n samples, and is told neither the link nor s*. The settings are the best of
a few that were tried on wedge links, and do better there than the libraries' defaults. Libraries
are imported where they are used, so that a job loads only its own.
"""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]


def _sliced(problem: Any, model: Any, slices: int) -> Array:
    z, y = problem.sample(problem.n)
    if problem.n <= max(problem.d + 1, 2 * slices):  # too few rows to whiten: a guess
        return problem.rng.standard_normal(problem.d)
    return model(y, z.astype(float)).fit(slice_n=problem.n // slices).params[:, 0].real


def SIR(problem: Any, slices: int = 2) -> Array:
    """Sliced inverse regression. Two slices suit two-valued labels; take 5 or more for others."""
    from statsmodels.regression import dimred

    return _sliced(problem, dimred.SIR, slices)


def SAVE(problem: Any, slices: int = 2) -> Array:
    """Sliced average variance estimation."""
    from statsmodels.regression import dimred

    return _sliced(problem, dimred.SAVE, slices)


def PHD(problem: Any) -> Array:
    """Principal Hessian directions."""
    from statsmodels.regression import dimred

    z, y = problem.sample(problem.n)
    if problem.n <= problem.d + 1:
        return problem.rng.standard_normal(problem.d)
    return dimred.PHD(y, z.astype(float)).fit().params[:, 0].real


def projection_pursuit(problem: Any, degree: int = 5, starts: int = 8) -> Array:
    """One polynomial of one projection: the best fit from several random starts."""
    from skpp import ProjectionPursuitRegressor

    z, y = problem.sample(problem.n)
    z = z.astype(float)
    if problem.n <= degree + 1:
        return problem.rng.standard_normal(problem.d)
    settings = {"r": 1, "degree": degree, "opt_level": "low", "stage_maxiter": 30}
    with warnings.catch_warnings(action="ignore"):
        fits = [
            ProjectionPursuitRegressor(**settings, eps_stage=1e-4 * len(y), random_state=seed).fit(
                z, y
            )
            for seed in problem.rng.integers(2**31, size=starts)
        ]
    return max(fits, key=lambda fit: fit.score(z, y)).transform(np.eye(problem.d))[:, 0]


def MLP(problem: Any, width: int = 64, decay: float = 5.0, rate: float = 0.06) -> Array:
    """A ReLU network under Adam. Its direction is the one along which its output changes most.

    The weight decay matters most: with scikit-learn's default it needs far more samples. It is
    `decay`/n here, and at most 0.05.
    """
    from sklearn.neural_network import MLPRegressor

    z, y = problem.sample(problem.n)
    # Equal batches: alpha is divided by each one's size, so a small last one wipes the weights.
    batch = math.ceil(problem.n / min(8, math.ceil(problem.n / 200)))
    network = MLPRegressor(
        hidden_layer_sizes=width,
        alpha=min(0.05, decay / problem.n) * batch,
        batch_size=batch,
        learning_rate_init=rate,
        n_iter_no_change=30,
        random_state=problem.rng.integers(2**31),
    )
    with warnings.catch_warnings(action="ignore"):
        network.fit(z, y.astype(z.dtype))
    first, second = (weights.astype(float) for weights in network.coefs_)
    gradients = ((z @ first + network.intercepts_[0] > 0) * second.T) @ first.T
    return np.linalg.eigh(gradients.T @ gradients)[1][:, -1]
