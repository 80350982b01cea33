"""The R² on held-out rows, of the estimator and of a linear model."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from singleindex.errors import InputError
from singleindex.estimation.checks import are_counts
from singleindex.model.arrays import Array

_ENOUGH = 10_000  # held-out rows, after which no more folds are run


def linear_model(sparse: bool) -> Any:
    """Least squares, or the lasso."""
    return make_pipeline(StandardScaler(), LassoCV() if sparse else LinearRegression())


def held_out_r2(
    model: Any, table: Array, y: Array, seed: int, weights: Array | None = None
) -> float | None:
    """Of the pooled predictions of 5-fold cross-validation. None if a fold cannot be fitted."""
    if weights is not None and are_counts(weights):
        rows = np.repeat(np.arange(len(y)), weights.astype(int))
        table, y, weights = table[rows], y[rows], None
    key = f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"
    predicted = np.full(len(y), np.nan)
    for fitted, held in KFold(5, shuffle=True, random_state=seed).split(table):
        options = {} if weights is None else {key: weights[fitted]}
        with warnings.catch_warnings(action="ignore"):
            try:
                fold = clone(model).fit(table[fitted], y[fitted], **options)
            except InputError:
                return None
        predicted[held] = fold.predict(table[held])
        if (done := ~np.isnan(predicted)).sum() >= _ENOUGH:
            break
    shares = np.ones(done.sum()) if weights is None else weights[done]
    errors, deviations = y - predicted, y - np.average(y, weights=weights)
    return float(1 - shares @ errors[done] ** 2 / (shares @ deviations[done] ** 2))
