"""Our estimator for a user's table, as a scikit-learn regressor. The maths is in `estimation/`."""

import warnings
from collections.abc import Callable, Mapping
from types import MappingProxyType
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
from sklearn.metrics import r2_score
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from singleindex.errors import InputError
from singleindex.estimation import checks
from singleindex.estimation.data import blocks
from singleindex.estimation.inference import infer
from singleindex.estimation.intervals import separating
from singleindex.estimation.link import course, effects
from singleindex.estimation.procedure import estimate
from singleindex.model.arrays import Array
from singleindex.tabular import doubts
from singleindex.tabular.observations import Observations, check_shape, observe
from singleindex.tabular.predictors import as_table
from singleindex.tabular.targets import as_target, to_labels, to_weights

_INTERVAL = ["stderr", "low", "high", "p_value"]
_FAR = 0.25  # beyond the fitted range of the index, as a share of its width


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
    sparsity : int, "auto" or None, default=None
        Use at most this many columns, or with "auto" choose how many. There may then be more
        columns than rows. Each level of a category counts as a column.
    weight_type : "sampling", "frequency" or None, default=None
        What `sample_weight` means. Frequency weights count how often each row occurred. Sampling
        weights are relative, so each row is one observation. Undeclared weights are frequencies
        if all are whole numbers.
    random_state : int, RandomState or None, default=None
        Seeds the choice of held-out rows and the neurons' starts.

    Attributes
    ----------
    coef_ : ndarray of shape (n_weights,)
        The direction, of length 1, in X's own units. The column with the largest weight per
        standard deviation has a positive weight. A DataFrame's column of text or categories has
        a weight for each level but the first, and `summary()` names them.
    degree_ : int
        The lowest Hermite degree that sees the direction: an estimate of s* when X is Gaussian.
    p_value_ : float
        Of "y does not depend on this index", allowing for the search. At 0.05 or more, `fit`
        warns that it found nothing.
    single_index_p_value_ : float
        Of "one index is enough". Under 0.05, `fit` warns. It is NaN if there are too few rows or
        columns to tell.
    classes_ : ndarray of shape (2,)
        Only if y is text: the labels that count as 0 and 1, in alphabetical order.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((500, 4))
    >>> y = np.abs(0.6 * X[:, 0] + 0.8 * X[:, 1])
    >>> model = SingleIndexRegressor(random_state=0).fit(X, y)
    >>> model.coef_[:2].round(2), model.degree_
    (array([0.6, 0.8]), 2)
    """

    # What an estimator that an earlier release pickled has none of.
    weight_type: checks.WeightType = None
    _withheld: Mapping[str, str] = MappingProxyType({})
    _course: str | None = None
    _reach = (-np.inf, np.inf)

    def __init__(
        self,
        *,
        max_degree: int = checks.DEFAULT_DEGREE,
        sparsity: checks.Sparsity = None,
        weight_type: checks.WeightType = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.max_degree = max_degree
        self.sparsity = sparsity
        self.weight_type = weight_type
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Find the direction and the link, from X (n, d), y (n,) and the rows' weights (n,)."""
        for learned in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, learned)
        checks.check_settings(self.max_degree, self.sparsity, self.weight_type)
        shape: tuple[int, ...] = getattr(X, "shape", ())
        if len(shape) == 2 and all(shape) and not sparse.issparse(X):
            check_shape(shape[0], shape[1], self.sparsity, sample_weight is not None)
        table = self._table(X, reset=True)
        data = observe(table, y, sample_weight, self.sparsity, self.weight_type)
        messages = self._fit_constant(data) if data.is_flat else self._fit_index(data)
        self._design, self._n_features_out = data.design, 1
        if data.classes:
            self.classes_ = np.array(data.classes, dtype=object)
        for message in messages:
            warnings.warn(message, stacklevel=2)
        return self

    def _fit_index(self, data: Observations) -> list[str]:
        """Returns what to warn of."""
        data.check(self.sparsity)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        matrix, y, weights = data.repeated()
        fit = estimate(matrix, y, self.max_degree, self.sparsity, rng, weights)
        inference, names, switches = (
            infer(fit, rng),
            data.design.names,
            data.design.switches(matrix),
        )
        separates = separating(matrix, y, switches)
        intervals = inference.intervals.without(separates, "the column separates y")
        index = _index(matrix, fit.direction)

        self._link: Callable[[Array], Array] = fit.link
        self._statistics = {
            "standardised": fit.standardised,
            **{name: getattr(intervals, name) for name in _INTERVAL},
            "effect": effects(fit.link, fit.direction, matrix, index, weights, switches),
        }
        self._no_intervals = intervals.reason
        self._withheld = {names[column]: why for column, why in intervals.withheld.items()}
        self._course, margin = course(fit.link, index), _FAR * np.ptp(index)
        self._reach = (index.min() - margin, index.max() + margin)
        self.coef_, self.degree_, self.p_value_ = fit.direction, fit.degree, inference.p_value
        self.single_index_p_value_ = inference.single_index_p_value
        separators = [names[column] for column in np.flatnonzero(separates & (fit.direction != 0))]
        return [
            *doubts.of_data(data, self.weight_type, fit.pulled_in, separators),
            *doubts.of_model(inference),
        ]

    def _fit_constant(self, data: Observations) -> list[str]:
        """An imputer fits every column in turn, and must not stop at one that never varies."""
        self.coef_, self.degree_, self.p_value_ = np.zeros(data.matrix.shape[1]), 1, 1.0
        self.single_index_p_value_ = np.nan
        self._link, self._course, self._reach = np.poly1d(data.y[:1]), "is flat", (0, 0)
        self._statistics = {"standardised": self.coef_, "effect": self.coef_}
        self._no_intervals, self._withheld = "y is constant", {}
        return [f"found nothing: y is constant ({data.y[0]:g}), and so is every prediction"]

    def summary(self) -> pd.DataFrame:
        """A row for each weight: `coef`, `standardised` with its 95% interval, and `effect`.

        `standardised` is per standard deviation of the column and of the index. `effect` is the
        mean change in the prediction for one unit of the column, in y's units. Where `stderr`,
        `low`, `high` and `p_value` would not be valid they are NaN, and a warning says why.

        The result's `attrs` have that reason too: `no_intervals` for the whole table, or else
        None, and `withheld` for single weights. `link` says whether the link "rises", "falls",
        "turns" or "is flat". `baselines` has each category's first level, with which the others
        are compared.
        """
        check_is_fitted(self)
        table = pd.DataFrame(
            {"coef": self.coef_, **self._statistics}, pd.Index(self._design.names, name="column")
        ).reindex(columns=["coef", "standardised", *_INTERVAL, "effect"])
        table.attrs = {
            "no_intervals": self._no_intervals,
            "withheld": dict(self._withheld),
            "link": self._course,
            "baselines": self._design.baselines,
        }
        for gap in doubts.missing_intervals(self._no_intervals, self._withheld):
            warnings.warn(f"there {gap}", stacklevel=2)
        return table

    def transform(self, X: Any) -> Array:
        """The index X @ coef_, as one column. Categories enter as their 0/1 columns."""
        return self._index(X)[:, None]

    def predict(self, X: Any) -> Array:
        """The fitted link at each row's index. For two labels, the probability of the second."""
        index, (low, high) = self._index(X), self._reach
        if far := np.sum((index < low) | (index > high)):
            warnings.warn(
                f"{far:,} of {len(index):,} rows lie far outside the fitted range of the index, "
                "so their predictions only extend the link's ends",
                stacklevel=2,
            )
        return self._link(index)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictions. Text labels count as 0 and 1, as in `classes_`."""
        predicted = self.predict(X)
        labels = to_labels(as_target(y, len(predicted)), getattr(self, "classes_", []))
        weights = None if sample_weight is None else to_weights(sample_weight, len(labels))
        return float(r2_score(labels, predicted, sample_weight=weights))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _index(self, X: Any) -> Array:
        check_is_fitted(self)
        return _index(self._design.encode(self._table(X, reset=False)), self.coef_)

    def _table(self, X: Any, reset: bool) -> Any:
        """X as a DataFrame or an array. Its columns are recorded, or compared with the fit's."""
        table = as_table(X)
        try:
            validate_data(self, table, reset=reset, skip_check_array=True)
        except (ValueError, TypeError) as error:
            raise InputError(str(error)) from None
        return table


def _index(matrix: Array, direction: Array) -> Array:
    return np.concatenate([matrix[rows] @ direction for rows in blocks(*matrix.shape)])
