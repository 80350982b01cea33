"""What the theorems promise once n is large enough: how many neurons align, how well, how soon.

These claims use series that list an `n` which grows as the theorem's does.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from singleindex.analysis import statements
from singleindex.analysis.fits import is_standard
from singleindex.analysis.names import PAPER, link_words
from singleindex.analysis.series import Series, Tables, all_series
from singleindex.analysis.slopes import UNKNOWN, Estimate, slope
from singleindex.analysis.statements import Claim
from singleindex.analysis.verdicts import Evidence, Verdict, at_least, at_most, rate
from singleindex.experiments.threshold import interval, resampled_means
from singleindex.model import rates
from singleindex.model.arrays import Array
from singleindex.model.draws import generator


def claims(tables: Tables) -> Iterator[Claim]:
    fixed_n = tables["fixed_n"]
    listed = tables["thresholds"].merge(fixed_n[["cell", "n"]].drop_duplicates())
    members = tables["series"]
    for sweep, cells in listed.groupby("sweep", sort=False):
        own = {"thresholds": cells, "series": members[members["sweep"] == sweep]}
        for series in all_series(own, "d", "k", "neurons"):
            if is_standard(series) and series.matches(**PAPER):
                yield from _claims(series, fixed_n)


def _claims(series: Series, fixed_n: pd.DataFrame) -> Iterator[Claim]:
    theorem = "Sparse theorem" if series.sparse else "Dense theorem"
    where = link_words(series) + (f", {series['prior']} prior" if series.sparse else "")
    sizes, d = series.cells[series.axis].tolist(), series.cells["d"].tolist()
    growth = slope(sizes, np.log(series.cells["n"].tolist()))

    def claim(text: str, verdict: Verdict) -> Claim:
        statement = statements.SPARSE if series.sparse else statements.TERMS
        return Claim(statement, f"{theorem}, {text}, {where}", verdict, series["told"])

    def means(column: str) -> Array:
        return _means(series, fixed_n, column)

    if series.axis == "neurons":
        aligned = _slope(sizes, means("share") * np.array(sizes)[:, None])
        yield claim("Ω(M) neurons align: slope of their number in M", rate(1, Evidence(aligned)))
        return
    power = series["s"] if series.sparse else rates.rate(series["s"])
    if abs(growth - power) > 0.05 or len(set(d)) < len(d) or series.sparse != (series.axis == "k"):
        return
    if not series.sparse:
        steps = _slope(np.log(d).tolist(), means("steps_needed"))
        yield claim("T = Θ(log d) is enough: power of log d in the steps needed", at_most(1, steps))
    share = _estimate(means("share").min(axis=0))
    yield claim("Ω(M) neurons align: smallest share over d", at_least(0.25, share))
    error = _slope(d, means("error"))
    yield claim("alignment 1 − O(d^(−ε)): slope of the error in d", at_most(0, error))


def _means(series: Series, fixed_n: pd.DataFrame, column: str) -> Array:
    """A row for each cell: the column's mean over runs, then the means of resampled runs."""
    rng, rows = generator(0), []
    for name in series.cells["cell"]:
        values = fixed_n.loc[fixed_n["cell"] == name, column].dropna().to_numpy()
        values = values if len(values) > 1 else np.array([np.nan])
        rows.append([values.mean(), *resampled_means(values, rng)])
    return np.array(rows)


def _slope(sizes: list[float], means: Array) -> Estimate:
    return _estimate(slope(sizes, np.log(means))) if (means > 0).all() else UNKNOWN


def _estimate(values: Array) -> Estimate:
    return float(values[0]), *interval(values[1:])
