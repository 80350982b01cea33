"""What `singleindex fit` does: read, fit, score, print, and write."""

import json
import sys
import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LassoCV, LinearRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from singleindex.errors import InputError
from singleindex.estimator import SingleIndexRegressor
from singleindex.fit import printing, writing
from singleindex.fit.request import Request
from singleindex.fit.sample import Rows, Sample, read_new_rows, read_sample
from singleindex.model.arrays import Array

_FOLDS = 5
_ENOUGH = 10_000  # held-out rows, after which no more folds are run


def fit_file(request: Request) -> None:
    sample = read_sample(request)
    rows = sample.rows
    if request.predict:
        rows = read_new_rows(request.predict, sample.data.design, request)
        sample.notes.extend(rows.table.notes)
        if gaps := len(rows.table.cells) - len(rows.usable):
            sample.notes.append(f"{gaps} row(s) of {request.predict} lack a value and a prediction")
    if request.out:
        writing.check_writable(request.out, rows.table)
    for note in sample.notes:
        print(f"note: {note}", file=sys.stderr)

    model = SingleIndexRegressor(
        max_degree=request.max_degree,
        sparsity=request.sparsity,
        weight_type=request.weight_type,
        random_state=request.seed,
    ).fit(sample.frame, sample.data.y, sample.data.weights)
    result = _result(model, sample, request.seed)
    if request.predict and not request.out:
        predicted = _predictions(model, rows)["prediction"]
        result["predictions"] = [_number(value) for value in predicted]
    print(json.dumps(result) if request.as_json else printing.as_text(result, bool(model.sparsity)))
    if request.plot:
        index, predicted = model.transform(sample.frame)[:, 0], model.predict(sample.frame)
        writing.draw(
            request.plot, index, sample.data.y, predicted, sample.target, sample.data.classes
        )
    if request.out:
        writing.write_rows(request.out, rows.table, _predictions(model, rows))


def _result(model: SingleIndexRegressor, sample: Sample, seed: int) -> dict[str, Any]:
    """What --json prints, and what the text is made from."""
    data = sample.data
    scored = (data.matrix, data.y, seed, data.weights)
    same_weights = clone(model).set_params(weight_type="frequency" if data.counts else "sampling")
    with warnings.catch_warnings(action="ignore"):  # the result itself says why
        summary = model.summary()
    return {
        "coef": summary["coef"].to_dict(),
        "degree": model.degree_,
        "p_value": model.p_value_,
        "r2": held_out_r2(same_weights, *scored),
        "r2_linear": held_out_r2(linear_model(bool(model.sparsity)), *scored),
        "rows": len(data.y),
        "dropped_rows": sample.dropped,
        "classes": data.classes or None,
        "single_index_p_value": _number(model.single_index_p_value_),
        "summary": {
            name: {key: _number(value) for key, value in weight.items()}
            for name, weight in summary.to_dict("index").items()
        },
        **summary.attrs,
    }


def _predictions(model: SingleIndexRegressor, rows: Rows) -> dict[str, Array]:
    """For every row. One that lacks only its target still gets an index and a prediction."""
    index, predicted = np.full((2, len(rows.table.cells)), np.nan)
    index[rows.usable.index] = model.transform(rows.usable)[:, 0]
    predicted[rows.usable.index] = model.predict(rows.usable)
    return {"index": index, "prediction": predicted}


def _number(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if np.isfinite(value) else None


def linear_model(sparse: bool) -> Any:
    """Least squares, or the lasso."""
    return make_pipeline(StandardScaler(), LassoCV() if sparse else LinearRegression())


def held_out_r2(
    model: Any, table: Array, y: Array, seed: int, weights: Array | None = None
) -> float | None:
    """Of the pooled predictions of 5-fold cross-validation. None if a fold cannot be fitted.

    A row is held out with all of its weight, so no copy of it is among the fitted rows.
    """
    if len(y) < _FOLDS:
        return None
    key = f"{model.steps[-1][0]}__sample_weight" if hasattr(model, "steps") else "sample_weight"
    predicted = np.full(len(y), np.nan)
    for fitted, held in KFold(_FOLDS, shuffle=True, random_state=seed).split(table):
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
