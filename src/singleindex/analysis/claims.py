"""The poster's statements in its own order, each beside the measurement that tests it.

A claim is listed if the tables hold cells that test it, with a built-in link and default settings.
"""

from collections.abc import Iterator
from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from singleindex.analysis import outcomes
from singleindex.analysis.comparisons import LINK_NAMES, link_in_words, ratio
from singleindex.analysis.series import Series, ablations, all_series, leading
from singleindex.analysis.slopes import Estimate, slope
from singleindex.analysis.verdicts import Claim, at_most, exactly, lower_bound, rate
from singleindex.experiments.settings import BASELINES, NETWORK_ORACLES
from singleindex.model.links import POSTER


def claims(
    thresholds: pd.DataFrame, slopes: pd.DataFrame, fixed_n: pd.DataFrame, snr: pd.DataFrame
) -> pd.DataFrame:
    """`claims.csv`, from the other tables."""
    known_link = thresholds["link"].isin(["wedge", *LINK_NAMES]) & (thresholds["noise"] == 0)
    cells = thresholds[known_link & thresholds["oracle"].isin(NETWORK_ORACLES + BASELINES)]
    fits = _Fits(cells[cells["variant"] == ""], slopes)
    paper = cells[(cells["oracle"] == "modified_loss") & cells["perturb"]]
    rows = [
        *_background(fits, cells),
        *_vanilla(fits, snr),
        *_dense_theorem(fits),
        *outcomes.claims(paper[paper["prior"] == ""], fixed_n),
        *_constants(paper[(paper["prior"] == "") & (paper["link"] == "wedge")]),
        *_sparse_theorem(fits),
        *outcomes.claims(paper[paper["prior"] != ""], fixed_n),
    ]
    return pd.DataFrame(map(asdict, rows), columns=[field.name for field in fields(Claim)])


class _Fits:
    """The fitted slopes of the leading series."""

    def __init__(self, cells: pd.DataFrame, slopes: pd.DataFrame) -> None:
        self._fits = [(one, one.fit(slopes)) for one in leading(all_series(cells))]

    def where(
        self, axis: str = "d", sparse: bool = False, column: str = "slope", **wanted: object
    ) -> list[tuple[Series, Estimate]]:
        return [
            (one, (fit[column], fit[f"{column}_low"], fit[f"{column}_high"]))
            for one, fit in self._fits
            if one.axis == axis and one.sparse == sparse and one.matches(**wanted)
        ]


def _sparse(one: Series) -> str:
    d = one["d_rule"].replace("**", "^").replace("*", "·") or one["d"]
    return f"{link_in_words(one)}, {one['prior']} prior, d = {d}"


def _smallest(fits: list[tuple[Series, Estimate]]) -> list[tuple[Series, Estimate]]:
    return sorted((fit for fit in fits if np.isfinite(fit[1][0])), key=lambda fit: fit[1][0])[:1]


def _background(fits: _Fits, cells: pd.DataFrame) -> Iterator[Claim]:
    for one, found in _smallest(fits.where()):
        text = f"Any method needs n = Ω(d): smallest slope ({one['oracle']}, {link_in_words(one)})"
        yield lower_bound(text, 1, found)
    for one, found in fits.where(oracle="online_sgd"):
        text = f"Online SGD takes d^(k*−1): {link_in_words(one)}"
        yield rate(text, max(1, one["information_exponent"] - 1), found)
    for one, found in fits.where(oracle="square_loss", perturb=True):
        half = max(1, one["information_exponent"] / 2)
        yield rate(f"Landscape smoothing takes d^(k*/2): {link_in_words(one)}", half, found)
        yield lower_bound(
            f"CSQ methods need d^(k*/2): smoothing, {link_in_words(one)}", half, found
        )
    for link in ("hermite3", "hermite4"):
        for oracle in ("batch_reuse", "modified_loss"):
            for _, found in fits.where(link=link, oracle=oracle)[:1]:
                yield rate(f"A polynomial link takes n = O(d): {oracle}, {link}", 1, found)
        for s in set(cells.loc[cells["link"] == link, "s"]):
            yield at_most(f"A polynomial link has s* ≤ 2: {link}", 2, (s, s, s))
    for s in range(3, 9):
        for one, found in _smallest(fits.where(s=s)):
            text = f"SQ methods need d^(s*/2): smallest slope at s* = {s} ({one['oracle']})"
            yield lower_bound(text, s / 2, found)
    for s in set(cells.loc[cells["link"] == POSTER, "s"]):
        yield exactly("The link x²·exp(−x²) has s* = 4", 4, s)


def _vanilla(fits: _Fits, snr: pd.DataFrame) -> Iterator[Claim]:
    for s, rows in snr[snr["perturb"].eq(False) & snr["snr"].notna()].groupby("s"):
        if len(rows) > 1:
            sizes = rows["d"].tolist()
            value = -float(slope(sizes, np.log(rows["snr"].to_numpy())))
            widths = np.log(rows["snr_high"] / rows["snr_low"]).to_numpy() / 2
            error = float(np.linalg.norm(slope(sizes, np.diag(widths))))
            text = f"The one-sample SNR falls as d^(−s*): wedge {s}"
            yield rate(text, s, (value, value - error, value + error))
    for one, found in fits.where(oracle="modified_loss", perturb=False):
        if one["s"] > 2:
            yield rate(
                f"Without perturbation n = d^(s*−1): {link_in_words(one)}", one["s"] - 1, found
            )
    for one, found in fits.where(oracle="square_loss", perturb=False):
        text = f"Batched SGD on the square loss takes d^(k*−1): {link_in_words(one)}"
        yield rate(text, max(1, one["information_exponent"] - 1), found)


def _dense_theorem(fits: _Fits) -> Iterator[Claim]:
    for one, found in fits.where(oracle="modified_loss", perturb=True):
        if one["link"] in ("wedge", POSTER):
            text = f"Dense theorem, n = d^(s*/2) and no less than d: {link_in_words(one)}"
            yield rate(text, max(1, one["s"] / 2), found)
    for one, found in fits.where(oracle="agnostic", perturb=True):
        text = f"Dense theorem, without knowing the link: agnostic, {link_in_words(one)}"
        yield rate(text, max(1, one["s"] / 2), found)
    for one, found in fits.where(oracle="batch_reuse", link=POSTER):
        how = "perturbed" if one["perturb"] else "unperturbed"
        yield rate(f"Batch reuse (our σ′, {how}) reaches d^(s*/2): {link_in_words(one)}", 2, found)


def _constants(cells: pd.DataFrame) -> Iterator[Claim]:
    """The poster's γ, L and η should cost at most twice the samples of the best alternative."""
    cells = cells[cells["status"] == "ok"]
    for one in ablations(cells, "gamma"):
        rows = one.cells
        for _, row in rows[np.isclose(rows["gamma"], one["d"] ** -0.25)].iterrows():
            text = f"γ = d^(−1/4) is near the best: n* over the smallest, {link_in_words(one)}"
            yield at_most(text, 2, ratio(row, rows.loc[rows["n_star"].idxmin()]))
    for one in ablations(cells, "replicas"):
        closed = one.cells.iloc[-1]
        enough = one.cells["replicas"].fillna(0) >= one["d"] ** ((one["s"] + 1) / 2)
        if pd.isna(closed["replicas"]) and enough.any():
            text = f"L = d^((s*+1)/2) is enough: n* over that of L = ∞, {link_in_words(one)}"
            yield at_most(text, 2, ratio(one.cells[enough].iloc[0], closed))
    for one in ablations(cells, "eta"):
        rows = one.cells[one.cells["eta"] >= 2]
        if len(rows) > 1 and not one["flip_sign"]:
            worst, best = (rows.loc[i] for i in (rows["n_star"].idxmax(), rows["n_star"].idxmin()))
            text = f"Any η ≥ 2 will do: largest n* over smallest, {link_in_words(one)}"
            yield at_most(text, 2, ratio(worst, best))


def _sparse_theorem(fits: _Fits) -> Iterator[Claim]:
    paper = {"oracle": "modified_loss", "perturb": True}
    for column, when in [("slope", "in 3 steps"), ("slope_first", "in 1 step")]:
        for one, found in fits.where("k", True, column, **paper):
            if column == "slope" or one["prior"] == "flat":
                text = f"Sparse theorem, n = k^s* {when}: {_sparse(one)}"
                yield rate(text, one["s"], found, "k")
    for one, found in fits.where("d", True, "slope", **paper):
        where = f"{link_in_words(one)}, k = {one['k']}, d from {one.cells['d'].min()}"
        text = f"Sparse theorem, d enters by a logarithm: slope in d, {where}"
        yield at_most(text, 0.4, found)
    for one, found in fits.where("k", True, "slope", prior="flat", **paper):
        yield lower_bound(f"SQ methods need k^s*: {_sparse(one)}", one["s"], found, "k")
