"""Which cells each figure shows. A figure is drawn if its selection is not empty.

Selections look at settings only, never at results or sweep names.
"""

from collections.abc import Callable

import pandas as pd

from singleindex.analysis.series import ABLATED, Series, ablations, all_series, leading
from singleindex.experiments.settings import BASELINES
from singleindex.model.links import POSTER

PAPER = {"link": "wedge", "oracle": "modified_loss"}


def dense(cells: pd.DataFrame) -> list[Series]:
    return leading(all_series(cells[cells["prior"] == ""]))


def dense_scaling(cells: pd.DataFrame) -> list[Series]:
    """The paper's method on wedges or, failing that, whatever dense series there are."""
    series = dense(cells)
    return [one for one in series if one.matches(**PAPER)] or series


def sparse_scaling(cells: pd.DataFrame) -> list[Series]:
    return leading(one for one in all_series(cells[cells["prior"] != ""]) if one.axis == "k")


def sparse_vs_dense(cells: pd.DataFrame) -> list[Series]:
    return [one for one in all_series(cells[cells["prior"] != ""]) if one.axis == "d"]


def exponents(cells: pd.DataFrame) -> list[Series]:
    return dense_scaling(cells) + sparse_scaling(cells)


def phase_diagram(cells: pd.DataFrame) -> list[Series]:
    """One series on the poster's link: the paper's method if it was run."""
    series = [
        one for one in dense(cells[cells["link"] == POSTER]) if one["oracle"] not in BASELINES
    ]
    series.sort(key=lambda one: not one.matches(oracle="modified_loss", perturb=True, variant=""))
    return series[:1]


def oracles(cells: pd.DataFrame) -> list[Series]:
    """Every dense series on each link where something other than `PAPER` was run."""
    series = dense(cells)
    links = {(one["link"], one["s"]) for one in series if not one.matches(**PAPER)}
    return sorted((one for one in series if (one["link"], one["s"]) in links), key=lambda o: o["s"])


def ablation(cells: pd.DataFrame) -> list[Series]:
    """Dense ablations or, failing those, sparse ones."""
    series = [one for setting in ABLATED for one in ablations(cells, setting)]
    return [one for one in series if not one.sparse] or series


def trajectories(cells: pd.DataFrame) -> list[str]:
    """One cell: as near as there is to the paper's method at s* = 4 and d = 256."""
    network = cells[~cells["oracle"].isin(BASELINES)].to_dict("records")
    network.sort(
        key=lambda row: (
            row["prior"] != "",
            row["oracle"] != "modified_loss",
            not row["perturb"],
            abs(row["s"] - 4),
            row["variant"] != "",
            abs(row["d"] - 256),
        )
    )
    return [row["cell"] for row in network[:1]]


def wedges(cells: pd.DataFrame) -> list[tuple[int, bool]]:
    """(s*, perturb) of the wedge series that get theory curves."""
    series = [one for one in dense(cells) if one.matches(**PAPER, variant="")]
    return sorted((int(one["s"]), bool(one["perturb"])) for one in series)


FIGURES: dict[str, Callable[[pd.DataFrame], object]] = {
    "exponents": exponents,
    "dense_scaling": dense_scaling,
    "phase_diagram": phase_diagram,
    "trajectories": trajectories,
    "local_slope": wedges,
    "snr": wedges,
    "sparse_scaling": sparse_scaling,
    "sparse_vs_dense": sparse_vs_dense,
    "oracles": oracles,
    "ablations": ablation,
}


def fillable(cells: pd.DataFrame) -> list[str]:
    """The figures that these cells can fill."""
    return [name for name, select in FIGURES.items() if select(cells)]
