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
from singleindex.model.arrays import Array

_ENOUGH = 10_000  # held-out rows, after which no more folds are run


def linear_model(sparse: bool) -> Any:
    """Least squares, or the lasso."""
    return make_pipeline(StandardScaler(), LassoCV() if sparse else LinearRegression())


def held_out_r2(model: Any, table: Array, y: Array, seed: int) -> float | None:
    """Of the pooled predictions of 5-fold cross-validation. None if a fold cannot be fitted."""
    y = (y - y.mean()) / y.std()
    predicted = np.full(len(y), np.nan)
    for fitted, held in KFold(5, shuffle=True, random_state=seed).split(table):
        with warnings.catch_warnings(action="ignore"):
            try:
                predicted[held] = clone(model).fit(table[fitted], y[fitted]).predict(table[held])
            except InputError:
                return None
        if (done := ~np.isnan(predicted)).sum() >= _ENOUGH:
            break
    return float(1 - np.mean((y - predicted)[done] ** 2) / np.mean(y[done] ** 2))
