"""`paper_checks.csv`: the paper's experiment near its contours, with fewer short cuts.

1. A grid whose sampler takes nothing from the theory must put each contour within 1.25 times of
   the published line.
2. Literal replicas on explicit batches must score within 0.1 of each faster sampler at the same
   d and n.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from singleindex.analysis import paper
from singleindex.analysis.series import Tables
from singleindex.methods.learner import SAMPLERS

SCORE_TOLERANCE = 0.1

CHECK_COLUMNS = [
    *("check", "sampler", "against", "metric", "d", "level", "n", "runs"),
    *("measured", "low", "high", "reference", "ratio", "difference", "holds"),
]


def paper_checks(tables: Tables) -> pd.DataFrame:
    return pd.DataFrame([*_contours(tables), *_scores(tables)], columns=CHECK_COLUMNS)


def _contours(tables: Tables) -> Iterator[dict[str, Any]]:
    """A contour that its sizes do not enclose does not hold."""
    for series in paper.grids(tables):
        if SAMPLERS[series["sampler"]].from_theory:
            continue
        for metric, level in paper.TABLE_1:
            at = paper.points(tables, series, metric, level).drop(columns=["d", "metric", "level"])
            for row in series.cells.merge(at, how="left", on="cell").itertuples():
                reference = float(paper.published(metric, level, row.d))
                yield {
                    **{"check": "contour", "sampler": row.sampler, "against": "Table 1"},
                    **{"metric": metric, "d": row.d, "level": level, "runs": row.runs},
                    **{"measured": row.n_contour, "reference": reference},
                    **{"low": row.n_contour_low, "high": row.n_contour_high},
                    "ratio": row.n_contour / reference,
                    "holds": bool(paper.near(row.n_contour / reference)),
                }


def _scores(tables: Tables) -> Iterator[dict[str, Any]]:
    cells = tables["thresholds"]
    cells = cells.loc[paper.on_grid(cells), ["cell", "d"]].drop_duplicates()
    rows = cells.merge(tables["curves"], on="cell")
    whole = rows["sampler"].map(lambda name: SAMPLERS[name].whole).astype(bool)
    pairs = rows[whole].merge(rows[~whole], on=["d", "n"], suffixes=("", "_fast"))
    for pair in pairs.to_dict("records"):
        for metric, column in paper.METRICS.items():
            measured, reference = pair[column], pair[f"{column}_fast"]
            yield {
                **{key: pair[key] for key in ("sampler", "d", "n", "runs")},
                **{"check": "score", "against": pair["sampler_fast"], "metric": metric},
                **{"measured": measured, "reference": reference},
                "difference": measured - reference,
                "holds": abs(measured - reference) <= SCORE_TOLERANCE,
            }
