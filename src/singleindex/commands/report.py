"""What `singleindex fit` does: read, fit, print, and write."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from singleindex.errors import InputError
from singleindex.commands import cells, files, picture
from singleindex.estimation import checks
from singleindex.commands.scoring import held_out_r2, linear_model
from singleindex.estimator import SingleIndexRegressor


def fit_file(
    data: Path,
    target: str,
    max_degree: int,
    seed: int,
    columns: Sequence[str] | None = None,
    sparsity: int | None = None,
    as_json: bool = False,
    plot: Path | None = None,
    out: Path | None = None,
) -> None:
    checks.check_settings(max_degree, sparsity)
    if seed not in range(2**32):
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {seed}")
    _check_outputs(data, plot, out)
    rows = files.read_rows(data, target)
    *names, target = cells.select(list(rows.columns), target, columns)
    checks.check_size(len(rows), len(names), sparsity)
    numbers, classes = cells.to_numbers(rows[[*names, target]])
    if columns is None and "" in rows and rows[[""]].notna().any(axis=None):
        _note("left out a column that has no name")
    complete = _complete_rows(numbers)
    table, y = complete[names], complete[target].to_numpy()
    checks.check_size(len(y), len(names), sparsity)
    checks.check_variation(table.to_numpy(), y, f"the target {target!r}")

    model = SingleIndexRegressor(max_degree=max_degree, sparsity=sparsity, random_state=seed)
    model.fit(table, y)
    result = {
        "coef": dict(zip(names, model.coef_.tolist(), strict=True)),
        "degree": model.degree_,
        "p_value": model.p_value_,
        "r2": held_out_r2(model, table.to_numpy(), y, seed),
        "r2_linear": held_out_r2(linear_model(bool(sparsity)), table.to_numpy(), y, seed),
        "rows": len(y),
        "dropped_rows": len(rows) - len(y),
    }
    if classes:
        _note(f"{classes[0]!r} counts as 0, and {classes[1]!r} as 1")
    print(json.dumps(result) if as_json else _summary(result, table, sparsity))
    if plot:
        picture.draw(plot, model.transform(table)[:, 0], y, model.predict(table), target)
    if out:
        files.write_rows(out, _with_predictions(rows, numbers[names], model))


def _check_outputs(data: Path, plot: Path | None, out: Path | None) -> None:
    if plot and plot.suffix.lower() not in picture.FORMATS:
        raise InputError(f"--plot {plot} must end in one of {', '.join(picture.FORMATS)}")
    if out and out.suffix.lower() not in (".csv", *files.PARQUET):
        raise InputError(f"--out {out} must end in .csv or .parquet")
    for flag, path in [("--plot", plot), ("--out", out)]:
        if path is None:
            continue
        if path.exists() and data.exists() and path.samefile(data):
            raise InputError(f"{flag} {path} would overwrite the data; give another name")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{flag} {path} cannot be written; give a file in a folder of yours")


def _complete_rows(numbers: pd.DataFrame) -> pd.DataFrame:
    complete, missing = numbers.dropna(), numbers.isna().sum()
    if dropped := len(numbers) - len(complete):
        where = f"missing or infinite values (most in column {missing.idxmax()!r})"
        if len(complete) < checks.MIN_ROWS:
            raise InputError(
                f"too few rows: {dropped} of {len(numbers)} have {where}; "
                "fill them in, or choose other --columns"
            )
        _note(f"dropped {dropped} of {len(numbers)} rows with {where}")
    return complete


def _note(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def _summary(result: dict[str, Any], table: pd.DataFrame, sparsity: int | None) -> str:
    weights = pd.Series(result["coef"])
    scaled = weights * table.std() / (table @ weights).std()
    shown = weights.index[weights != 0] if sparsity else weights.index
    labels = [name if name.isprintable() else repr(name) for name in shown]
    width = max(map(len, ["column", *labels]))
    lines = [f"{'column':<{width}}  {'direction':>10}  standardised"]
    for name, label in zip(shown, labels, strict=True):
        lines.append(f"{label:<{width}}  {weights[name]:>10.4g}  {scaled[name]:>12.3f}")
    linear = f"{'lasso' if sparsity else 'linear model'}: {result['r2_linear']:.3f}"
    r2 = "too few rows" if result["r2"] is None else f"{result['r2']:.3f}"
    p_value = "under 1e-16" if result["p_value"] < 1e-16 else f"{result['p_value']:.2g}"
    lines += ["", f"rows          {result['rows']}", f"degree        {result['degree']}"]
    return "\n".join([*lines, f"p-value       {p_value}", f"held-out R2   {r2} ({linear})"])


def _with_predictions(
    rows: pd.DataFrame, numbers: pd.DataFrame, model: SingleIndexRegressor
) -> pd.DataFrame:
    """Every row. One that lacks only its target still gets an index and a prediction."""
    usable = numbers.notna().all(axis=1).to_numpy()
    rows = rows.copy()
    for name, compute in [("index", model.transform), ("prediction", model.predict)]:
        while name in rows:
            name += "_"
        values = np.full(len(rows), np.nan)
        values[usable] = compute(numbers[usable]).ravel()
        rows[name] = values
    return rows
