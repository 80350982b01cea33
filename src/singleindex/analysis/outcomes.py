"""What the theorems promise once n is large enough: how many neurons align, how well, how soon.

These claims use series that list an `n` which grows as the theorem's does.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from singleindex.analysis.comparisons import link_in_words
from singleindex.analysis.series import Series, all_series
from singleindex.analysis.slopes import UNKNOWN, Estimate, slope
from singleindex.analysis.verdicts import Claim, at_least, at_most, rate
from singleindex.experiments.threshold import interval, resampled_means
from singleindex.model.arrays import Array
from singleindex.model.draws import generator


def claims(cells: pd.DataFrame, fixed_n: pd.DataFrame) -> Iterator[Claim]:
    """For cells of the paper's method, all dense or all sparse."""
    cells = cells.merge(fixed_n[["cell", "n"]].drop_duplicates())
    for one in all_series(cells[cells["variant"] == ""]):
        power = one["s"] if one.sparse else max(1, one["s"] / 2)
        growth = slope(one.cells[one.axis].tolist(), np.log(one.cells["n"].tolist()))
        if abs(growth - power) < 0.05 and one.cells["d"].is_unique:
            yield from _along_d(one, fixed_n)
    widths = cells[cells["variant"].str.fullmatch(r"(neurons=\d+)?")]
    for _, group in widths.groupby(["sweep", "link", "s", "d", "n"], sort=False):
        if group["neurons"].nunique() > 1:
            one = Series("neurons", group)
            sizes = group["neurons"].tolist()
            aligned = _means(one, fixed_n, "share") * np.array(sizes)[:, None]
            text = f"Dense theorem, Ω(M) neurons align: slope of their number in M, {_name(one)}"
            yield rate(text, 1, _slope(sizes, aligned))


def _along_d(one: Series, fixed_n: pd.DataFrame) -> Iterator[Claim]:
    theorem, name = "Sparse theorem" if one.sparse else "Dense theorem", _name(one)
    d = one.cells["d"].tolist()
    if not one.sparse:
        text = f"{theorem}, T = Θ(log d) is enough: power of log d in the steps needed, {name}"
        yield at_most(text, 1, _slope(np.log(d).tolist(), _means(one, fixed_n, "steps_needed")))
    text = f"{theorem}, Ω(M) neurons align: smallest share over d, {name}"
    yield at_least(text, 0.25, _estimate(_means(one, fixed_n, "share").min(axis=0)))
    text = f"{theorem}, alignment 1 − O(d^(−ε)): slope of the error in d, {name}"
    yield at_most(text, 0, _slope(d, _means(one, fixed_n, "error")))


def _name(one: Series) -> str:
    link = link_in_words(one)
    return f"{link}, {one['prior']} prior" if one.sparse else link


def _means(one: Series, fixed_n: pd.DataFrame, column: str) -> Array:
    """A row for each cell: the column's mean over runs, then the means of resampled runs."""
    rng, rows = generator(0), []
    for name in one.cells["cell"]:
        values = fixed_n.loc[fixed_n["cell"] == name, column].dropna().to_numpy()
        values = values if len(values) > 1 else np.array([np.nan])
        rows.append([values.mean(), *resampled_means(values, rng)])
    return np.array(rows)


def _slope(sizes: list[float], means: Array) -> Estimate:
    return _estimate(slope(sizes, np.log(means))) if (means > 0).all() else UNKNOWN


def _estimate(values: Array) -> Estimate:
    return float(values[0]), *interval(values[1:])
