"""The table of figures: which series each one shows, and how. Settings alone choose its cells."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from singleindex import methods
from singleindex.analysis import paper as experiment
from singleindex.analysis.evidence import POLYNOMIALS, departures
from singleindex.analysis.names import (
    PAPER,
    formula_words,
    is_built_in,
    link_words,
    method_words,
    problem_words,
    sampler_words,
)
from singleindex.analysis.series import (
    PROBLEM_BUT_D,
    Series,
    Tables,
    contests,
    first_step_series,
    rules_of,
    sweep_series,
)
from singleindex.analysis.slopes import BATCH, TOTAL
from singleindex.errors import InputError
from singleindex.model.task import GAUSSIAN
from singleindex.plots import paper, runs, sizes
from singleindex.plots.data import Data, cell_names, link_of, singly
from singleindex.plots.sizes import AgainstSize, limit, measured
from singleindex.plots.style import FLOOR
from singleindex.plots.words import described, dimension_words
from singleindex.simulation.runs import SAMPLERS

if TYPE_CHECKING:
    from singleindex.plots.canvas import Panel, Sheet

_RUNGS = {
    ("square_loss", False): "neither: vanilla SGD",
    ("square_loss", True): "perturbation alone",
    ("modified_loss", False): "label transform alone",
    ("modified_loss", True): "both: the paper's method",
}


@dataclass(frozen=True)
class OtherFigure:
    """It has a drawer of its own, where an `AgainstSize` has the shared one."""

    cells: Callable[[Data], set[str]]
    draw: Callable[[Sheet, Data], None]
    needs: tuple[str, ...] = ()


def _of_theorem(series: Series) -> bool:
    """Whether it is the paper's learner at the theorem's settings, on counted batches."""
    return SAMPLERS[series["sampler"]].counts and series.matches(**PAPER) and not departures(series)


def _dense_rates(data: Data) -> list[Series]:
    """Gaps and polynomials are left out, as they have figures of their own."""
    own = [s for s in data.dense if pd.isna(s["information"]) and s["link"] not in POLYNOMIALS]
    return sorted(filter(_of_theorem, own), key=lambda s: (s["link"] != "wedge", link_of(s)))


def _sparse_rates(data: Data) -> list[Series]:
    apart = {series["first_series"] for series in data.across}
    own = [s for s in first_step_series(data.tables) if s.axis == "k" and s.id not in apart]
    return sorted(filter(_of_theorem, own), key=lambda series: (series["prior"], link_of(series)))


def _exponent_words(series: Series) -> tuple[str, str]:
    title = f"{series['prior']} prior, {dimension_words(series)}" if series.sparse else ""
    problem = link_words(series) if series.sparse else problem_words(series)
    is_wedge = series["link"] == "wedge" and not series["noise"]
    return title, f"s* = {series['s']}" + ("" if is_wedge else f", {problem}")


def _ladder(data: Data) -> list[Series]:
    """Choose the four learners on each link that has k* > s*, the most expensive first."""
    gaps = [s for s in data.dense if pd.notna(s["information"]) and not s.changed]
    wanted = [{"method": methods.DEFAULT, "oracle": o, "perturb": p} for o, p in _RUNGS]
    return sorted((s for rung in wanted for s in gaps if s.matches(**rung)), key=link_of)


def _ladder_words(series: Series) -> tuple[str, str]:
    title = f"{link_words(series)}: s* = {series['s']}, k* = {series['information']}"
    return title, series["label"] or _RUNGS[series["oracle"], series["perturb"]]


def _with_papers(data: Data, chosen: list[Series]) -> list[Series]:
    """Put the paper's learner, at its defaults, before these series on each of their links."""
    links = {link_of(series) for series in chosen}
    papers = [s for s in data.dense if link_of(s) in links and not s.changed and s.matches(**PAPER)]
    return sorted(papers + chosen, key=link_of)


def _replicas(data: Data) -> list[Series]:
    finite = [s for s in data.dense if s.changed == ["replicas"] and s.matches(**PAPER)]
    return _with_papers(data, finite)


def _oracles(data: Data) -> list[Series]:
    """Choose the learners that the theorem's figures and the ladder leave out."""
    shown = ("modified_loss", "square_loss")
    others = [s for s in data.dense if s["method"] != methods.DEFAULT or s["oracle"] not in shown]
    others += [s for s in data.dense if s["oracle"] == shown[1] and pd.isna(s["information"])]
    return _with_papers(data, others)


def _ablations(data: Data) -> list[Series]:
    """An L that follows a formula in d is left out, as it has a figure of its own."""
    growing = cell_names([s for s in data.dense if isinstance(s.rules.get("replicas"), str)])
    along = [series for series in data.series if series.axis not in ("d", "k")]
    along = [s for s in along if s.axis != "replicas" or not growing & cell_names([s])]
    return sorted(along, key=lambda series: series.sparse)


def _goal_words(series: Series) -> tuple[str, str]:
    title = f"score {series['score']} = {series['success_level']:.3g}, {sampler_words(series)}"
    return title, ", ".join(experiment.differences(series)) or "as published, replicas = 500"


def _sweeps(data: Data) -> list[Series]:
    """Choose all sweeps or, in the paper's config, those that the user named or wrote."""
    rows = data["thresholds"].iterrows()
    own = {row["sweep"] for _, row in rows if row["label"] or not is_built_in(row)}
    return sweep_series(data.tables, own if data.grids else None)


def _mapped(data: Data) -> list[Series]:
    """Choose the dense links where several methods meet and a sweep asks for whole batches.

    A user's method is counted in, as only its runs show whether it takes a sampler's gradient.
    """
    cells, names = data.cells, set()
    whole = cells["sampler"].isin([name for name, kind in SAMPLERS.items() if kind.whole])
    timed = cells[cells["prior"].eq("") & (whole | ~cells["method"].isin(methods.names()))]
    for _, own in timed.groupby(PROBLEM_BUT_D, dropna=False):
        asked = any("sampler" in rules_of(cell) for _, cell in own[whole[own.index]].iterrows())
        names |= set(own["cell"]) if asked and list(contests(own)) else set()
    along = data.along("d") if names else []
    return sorted((series for series in along if cell_names([series]) <= names), key=link_of)


def _several_directions(data: Data) -> list[Series]:
    return [series for series in data.dense if series["directions"] > 1 and series["s"] > 1]


def _other_inputs(data: Data) -> list[Series]:
    links = {link_of(series) for series in data.dense if series["inputs"] != GAUSSIAN}
    return [series for series in data.dense if link_of(series) in links]


def _unequal_directions(data: Data) -> pd.DataFrame:
    """Choose the links on which a direction shows at degree 1, at their largest d."""
    own = data.cells[(data.cells["directions"] > 1) & data.cells["s"].eq(1)]
    return own[own["eta"].notna() & own["d"].eq(own["d"].max())]


def _past_theorem(data: Data) -> list[Series]:
    return list(dict.fromkeys(_several_directions(data) + _other_inputs(data)))


def _past_theorem_words(series: Series) -> tuple[str, str]:
    learner = "network" if series["method"] == methods.DEFAULT else method_words(series)
    title = "Several directions" if series["directions"] > 1 else "Other inputs"
    return title, f"{problem_words(series)}, {series['label'] or learner}"


def _totals_and_weak_recovery(panel: Panel, lines: Sequence[sizes.Line], data: Data) -> None:
    for line in (line for line in lines if line.series["directions"] > 1):
        cells = line.series.cells
        own, kind = cells[cells["steps"] > 1], "total samples, over all steps"
        panel.line(own["d"], own["total_samples"], kind, line.look.colour, linestyle="-.", lw=0.8)
        kind = "total samples from which weak recovery starts, at large d"
        panel.line(cells["d"], cells["weak_theory"].where(lambda n: n > 0), kind, **FLOOR)


_BEYOND = AgainstSize(
    _past_theorem,
    [(1.9, [measured(BATCH), _totals_and_weak_recovery])],
    group=lambda series: series["directions"] > 1,
    most=99,
    words=_past_theorem_words,
    fitted=True,
)


def _draw_beyond(sheet: Sheet, data: Data) -> None:
    groups, unequal = _BEYOND.arranged(data)[1], _unequal_directions(data)
    sheet.heading = "Past the theorem: our experiment, not the paper's"
    panels = sheet.panels(len(groups) + (not unequal.empty), 1.9, 3)
    for panel, (title, lines) in zip(panels, groups, strict=False):
        _BEYOND.draw_group([panel], title, lines, data)
    if not unequal.empty:
        panels[-1].title = f"Unequal directions, d = {unequal['d'].iloc[0]}"
        taken, cells = [line for _, lines in groups for line in lines], singly(unequal)
        labels = [
            f"{link_words(c)}, {c['label'] or c['oracle']}, degree {c['degree']}" for c in cells
        ]
        every = [[line.series for line in taken], cells], [[line.label for line in taken], labels]
        runs.draw_largest(panels[-1], sizes.lines_of(*every)[1], data["trajectories"])
        panels[-1].label("step", "median cosine")


_RATES: sizes.Stack = [
    (2.5, [measured(BATCH), sizes.predicted, sizes.rate_slopes]),
    (1.25, [sizes.local_slopes]),
]
_TOTALS: sizes.Stack = [(1.9, [measured(TOTAL), limit])]

FIGURES: dict[str, AgainstSize | OtherFigure] = {
    "dense_rates": AgainstSize(
        _dense_rates,
        _RATES,
        "Dense signal: Theorem 4.2 has n = d^(s*/2)",
        "Algorithm 1, told the link. A link is a wedge unless it is named.",
        group=lambda series: None,
        most=12,
        words=_exponent_words,
        pooled=True,
        by_exponent=True,
    ),
    "sparse_rates": AgainstSize(
        _sparse_rates,
        [_RATES[0], (1.25, [sizes.local_slopes, sizes.slopes_without_logarithms])],
        "Sparse signal: Theorem 5.1 has n = k^s*, times logarithms",
        "Algorithm 2's first step, told the link. Real samples are at a smaller d, where n* is "
        "lower, each with a counted point of the same d.",
        group=lambda series: (series["prior"], series.d_rule),
        words=_exponent_words,
        pooled=True,
        by_exponent=True,
    ),
    "ladder": AgainstSize(
        _ladder,
        _RATES,
        "Each ingredient buys a power of d",
        "Every learner is told the link.",
        words=_ladder_words,
        pooled=True,
    ),
    "replicas": AgainstSize(
        _replicas,
        _RATES,
        "The number of replicas L must grow with d",
        "Told the link. The cause is the paper's term d/L, before its (C.4).",
        words=lambda s: (link_words(s), f"L = {formula_words(s.rules.get('replicas', '∞'))}"),
        pooled=True,
    ),
    "oracles": AgainstSize(_oracles, _TOTALS, "Total samples, for each learner", pooled=True),
    "ablations": AgainstSize(
        _ablations, [(1.35, [sizes.against_setting])], group=lambda s: (s.axis, s.sparse)
    ),
    "paper_beyond": AgainstSize(
        lambda data: experiment.beyond(data.tables),
        [(2.2, [measured(BATCH), paper.extended]), (1.25, [sizes.local_slopes])],
        "The experiment of Appendix A",
        group=lambda series: (series["score"], series["success_level"], series["sampler"]),
        words=_goal_words,
        needs=("theory",),
    ),
    "tradeoff": AgainstSize(
        _mapped,
        [(1.7, [sizes.against_time]), (1.7, [measured(TOTAL), limit])],
        "What each learner pays, in samples and in time",
        "Times are at n*, on explicit batches and one thread, without drawing the samples.",
        group=lambda series: tuple(str(series[key]) for key in PROBLEM_BUT_D),
        most=99,
        columns=3,
        unsaid=["sweep", "sampler"],
    ),
    "sweeps": AgainstSize(_sweeps, _TOTALS, group=lambda s: (s["sweep"], s.axis), unsaid=[]),
    "estimators": AgainstSize(
        lambda data: sorted(data.dense, key=link_of),
        [(1.9, [measured(TOTAL, spread=1.025), limit])],
        note="Each method sees one table. Marks are spread in d.",
    ),
    "beyond": OtherFigure(
        lambda data: _BEYOND.cells(data) | set(_unequal_directions(data)["cell"]), _draw_beyond
    ),
    # The smaller grids count too, as the paper's tables are made from this figure's.
    "paper_contours": OtherFigure(lambda data: cell_names(data.grids), paper.draw_contours),
    "paradigm": OtherFigure(paper.paradigm_cells, paper.draw_paradigm),
    "snr": OtherFigure(paper.snr_cells, paper.draw_snr, needs=("snr",)),
    "theory_check": OtherFigure(paper.predictable_cells, paper.draw_theory_check),
    "trajectories": OtherFigure(runs.followed, runs.draw_followed),
}


def _on_one_panel(panel: Panel, data: Data, series: list[Series], *layers: sizes.Layer) -> str:
    heading, _, labels = described([series])
    for layer in layers:
        layer(panel, sizes.lines_of([series], labels)[0], data)
    return heading


def _totals(panel: Panel, data: Data) -> str:
    along = {axis: cell_names(s for s in data.series if s.axis == axis) for axis in ("d", "k")}
    by_k = len(along["k"]) > len(along["d"]) and data.cells["k"].notna().all()
    return _on_one_panel(panel, data, data.along("k" if by_k else "d"), measured(TOTAL), limit)


def _tradeoff(panel: Panel, data: Data) -> str:
    if (count := len(data.cells.drop_duplicates(PROBLEM_BUT_D))) > 1:
        raise InputError(f"the trade-off is drawn for one link and signal, but there are {count}")
    if not data["timings"]["seconds"].notna().any():
        raise InputError("no cell has both a result and a time")
    return _on_one_panel(panel, data, data.along("d"), sizes.against_time)


PLOTS: dict[str, Callable[..., str]] = {
    "totals": _totals,
    "curves": runs.curves,
    "trajectories": runs.trajectories,
    "tradeoff": _tradeoff,
}
"""`Results.plot` draws these. Each fills one panel, and returns its heading."""

_recent: deque[Data] = deque(maxlen=2)


def names() -> tuple[str, ...]:
    """Name the figures that any config may fill. `estimators` is only for `make compare`."""
    return tuple(sorted(FIGURES.keys() - {"estimators"}))


def needs(name: str) -> tuple[str, ...]:
    """Name the computed tables that a figure reads beside the measured ones."""
    return FIGURES[name].needs


def cells_of(name: str, tables: Tables) -> set[str]:
    return FIGURES[name].cells(data_of(tables))


def fillable(tables: Tables) -> list[str]:
    return [name for name in names() if cells_of(name, tables)]


def data_of(tables: Tables) -> Data:
    """Finding the series is the slow part, so it is done once for all questions about them."""
    if not any(data.tables is tables for data in _recent):
        _recent.append(Data(tables))
    return next(data for data in _recent if data.tables is tables)
