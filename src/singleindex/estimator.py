"""The paper's method as a scikit-learn regressor. The maths is in `estimation/`."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from singleindex.errors import InputError
from singleindex.estimation import checks
from singleindex.estimation.columns import blocks
from singleindex.estimation.procedure import estimate
from singleindex.estimation.significance import LEVEL
from singleindex.model.arrays import Array


class SingleIndexRegressor(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    RegressorMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
):
    """Finds the one direction of X on which y depends, told neither the link nor s*.

    Parameters
    ----------
    max_degree : int, default=4
        The highest Hermite degree to search at: up to 6, or 4 with `sparsity`.
    sparsity : int or None, default=None
        Use at most this many columns. There may then be more columns than rows.
    random_state : int, RandomState or None, default=None
        Seeds the choice of held-out rows and the neurons' starts.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features_in_,)
        The direction, of length 1, in X's own units. The column with the largest weight per
        standard deviation has a positive weight.
    degree_ : int
        The lowest Hermite degree that sees the direction: an estimate of s* when X is Gaussian.
    p_value_ : float
        Of "y does not depend on this index", from rows that the search did not see. At 0.05 or
        more, `fit` warns that it found nothing.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((500, 4))
    >>> y = np.abs(0.6 * X[:, 0] + 0.8 * X[:, 1])
    >>> model = SingleIndexRegressor(random_state=0).fit(X, y)
    >>> model.coef_[:2].round(2), model.degree_
    (array([0.6, 0.8]), 2)
    """

    def __init__(
        self,
        *,
        max_degree: int = checks.DEFAULT_DEGREE,
        sparsity: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.max_degree = max_degree
        self.sparsity = sparsity
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Find the direction and the link, from X (n, d) and y (n,)."""
        checks.check_settings(self.max_degree, self.sparsity)
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if len(shape) == 2 and all(shape) and not sparse.issparse(X):
            checks.check_size(shape[0], shape[1], self.sparsity)  # before anything is copied
        table, y = self._table(X, reset=True), _labels(y)
        if len(y) != len(table):
            raise InputError(f"X has {len(table)} rows, but y has {len(y)}; give one label a row")
        checks.check_size(len(table), table.shape[1], self.sparsity)
        checks.check_variation(table, y, "y")

        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        result = estimate(table, y, self.max_degree, self.sparsity, rng)
        self.coef_, self.degree_, self.p_value_ = result.direction, result.degree, result.p_value
        self._link, self._n_features_out = result.link, 1
        two_valued = np.isin(y, [y.min(), y.max()]).all()
        self._range = (y.min(), y.max()) if two_valued else (-np.inf, np.inf)
        if self.p_value_ >= LEVEL:
            warnings.warn(
                f"found nothing: the held-out rows show no dependence of y on an index "
                f"(p = {self.p_value_:.2g}), so the direction is only a guess",
                stacklevel=2,
            )
        return self

    def transform(self, X: Any) -> Array:
        """The index X @ coef_, as one column."""
        return self._index(X)[:, None]

    def predict(self, X: Any) -> Array:
        """The fitted link at each row's index. For 0/1 labels, the probability of a 1."""
        index = self._index(X)
        return self._link(index)[:, 0].clip(*self._range)

    def _index(self, X: Any) -> Array:
        check_is_fitted(self, "coef_")
        table = self._table(X, reset=False)
        return np.concatenate([table[rows] @ self.coef_ for rows in blocks(*table.shape)])

    def _table(self, X: Any, reset: bool) -> Array:
        """X as a finite array. Numbers keep their type, so that a large table is not copied."""
        if isinstance(X, list | tuple):
            X = np.asarray(X, dtype=object)
            if X.ndim == 1 and any(map(np.ndim, X)):
                raise InputError("the rows of X differ in length; give each the same columns")
        if getattr(X, "ndim", 2) == 1:
            raise InputError(
                "X must be 2D, one row a sample. Reshape your data with reshape(-1, 1) "
                "if it is one column, or reshape(1, -1) if it is one row"
            )
        is_frame = isinstance(X, pd.DataFrame)
        if is_frame:
            X = _without_text(X)
        elif isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "OSU":
            X = _without_text(pd.DataFrame(X)).to_numpy()
        try:
            table = validate_data(self, X, reset=reset, ensure_all_finite=False)
        except ValueError as error:
            raise InputError(str(error)) from None
        names = X.columns if is_frame else range(table.shape[1])
        checks.check_finite(table, [f"column {name!r}" for name in names])
        return table


def _without_text(frame: Any) -> Any:
    """The frame, with every column in one of NumPy's types for numbers."""
    plain = [isinstance(dtype, np.dtype) and dtype.kind in "biufc" for dtype in frame.dtypes]
    if all(plain):
        return frame
    way_out = "drop it, or encode it as numbers (pandas.get_dummies does so for categories)"
    columns = [_numbers(column, f"column {name!r}", way_out) for name, column in frame.items()]
    return pd.DataFrame(np.column_stack(columns), index=frame.index, columns=frame.columns)


def _numbers(column: Any, name: str, way_out: str) -> Array:
    if column.dtype.kind in "mM":
        raise InputError(f"{name} holds dates or durations; {way_out}")
    try:
        return column.astype(object).where(column.notna(), np.nan).to_numpy(dtype=float)
    except ValueError:
        text = column[pd.to_numeric(column.astype(object), errors="coerce").isna()].dropna()
        raise InputError(f"{name} holds text, such as {text.iloc[0]!r:.40}; {way_out}") from None


def _labels(y: Any) -> Array:
    """y as finite numbers. Two text values count as 0 and 1, in alphabetical order."""
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None")
    try:
        y = column_or_1d(np.asarray(y), warn=True)
    except ValueError as error:
        raise InputError(str(error)) from None
    if y.dtype.kind not in "biuf":
        column = pd.Series(y)
        values = column.dropna().unique()
        if len(values) == 2 and all(isinstance(value, str) for value in values):
            column = column.map({min(values): 0, max(values): 1})
        y = _numbers(column, "y", "give numbers, or exactly two text values")
    y = y.astype(float)
    if len(y):
        checks.check_finite(y[:, None], ["y"])
    return y
