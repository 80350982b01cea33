import weakref

import numpy as np
import pandas as pd
import pytest

from singleindex.analysis import aggregate, selection, verdicts
from singleindex.analysis.claims import claims
from singleindex.analysis.comparisons import comparisons
from singleindex.analysis.snr import SNR_COLUMNS
from singleindex.analysis.tables import read_table, write_table
from singleindex.experiments import search
from singleindex.experiments.config import read_config
from singleindex.experiments.logs import write_log
from singleindex.experiments.runs import Run
from singleindex.plots.draw import draw


@pytest.fixture
def results(tmp_path, monkeypatch):
    """The tables of a config whose cells succeed exactly from a given n, read back from disk."""

    def results(sweeps, n_star):
        def fake(cell, n, numbers):
            scores = np.full((cell.steps + 1, cell.neurons), 0.9 * (n >= n_star(cell)), np.float32)
            return [Run(scores, scores, 2.0) if cell.k else Run(scores) for _ in numbers]

        monkeypatch.setattr(search, "simulate", fake)
        monkeypatch.setattr(aggregate, "has_held", lambda _: False)
        (tmp_path / "config.yaml").write_text(f"sweeps: {sweeps}", encoding="utf-8")
        entries = read_config([tmp_path / "config.yaml"]).entries
        logs = {entry.cell: tmp_path / entry.cell.name for entry in entries}
        for cell, path in logs.items():
            write_log(path, cell, search.Search(cell).finish())
        made = aggregate.aggregate(entries, logs)
        for name, table in made.items():
            write_table(tmp_path / f"{name}.csv", table)
        found = {name: read_table(tmp_path / f"{name}.csv") for name in made}
        inputs = (found["thresholds"], found["slopes"], found["fixed_n"])
        found["claims"] = claims(*inputs, pd.DataFrame(columns=SNR_COLUMNS))
        found["comparisons"] = comparisons(found["thresholds"])
        return found

    return results


def test_slopes_along_each_axis(results):
    sweeps = """[{name: grid, s: 2, k: [2, 4], d: [16, 64], runs: 2},
                 {name: tied, s: 2, k: [2, 4], d: 8k^2, runs: 2}]"""
    slopes = results(sweeps, lambda cell: 10 * cell.k**2 * cell.d**0.5)["slopes"]
    found = slopes.groupby(["sweep", "axis"])[["slope", "slope_theory"]].mean()
    assert len(slopes) == 5
    assert np.allclose(found, [[0.5, 0], [2, 2], [3, 2]], atol=0.07)


@pytest.mark.parametrize(
    ("power", "verdict"), [(2, "agrees"), (2.6, "disagrees"), (1.4, "not reached at this size")]
)
def test_verdicts_follow_the_measurements(results, power, verdict):
    found = results("[{name: a, s: 4, d: [20, 80], runs: 2}]", lambda cell: cell.d**power)["claims"]
    (row,) = found[found["claim"].str.startswith("Dense theorem")].itertuples()
    assert (row.predicted, row.verdict) == (2, verdict)
    assert row.low <= power <= row.high
    assert not found[found["claim"].str.contains("need")]["verdict"].str.contains("agrees").any()


def test_an_uncertain_measurement_decides_nothing():
    assert verdicts.rate("", 2, (2.0, 1.0, 3.0)).verdict == verdicts.NOT_REACHED
    assert verdicts.rate("", 2, (np.nan,) * 3).verdict == verdicts.NOT_REACHED
    assert verdicts.at_most("", 2, (1.9, 1.5, 2.5)).verdict == verdicts.NOT_REACHED
    assert verdicts.at_least("", 2, (1.0, 0.5, 1.5)).verdict == verdicts.DISAGREES


def test_figures_are_drawn_when_every_cell_is_out_of_budget(results, tmp_path):
    sweeps = """[{name: a, link: poster, d: [20, 40], eta: [1, 2], runs: 1, budget: 1e4},
                 {name: b, s: 2, k: [2, 3], d: [16, 32], runs: 2, budget: 1e4}]"""
    found = results(sweeps, lambda _: 1e9)
    assert set(found["thresholds"]["status"]) == {"out_of_budget"}
    assert found["slopes"]["slope"].isna().all()
    for name in selection.fillable(found["thresholds"]):
        draw(name, tmp_path, tmp_path / "figures")
    assert len(list(tmp_path.glob("figures/*.png"))) == 8


def test_only_one_log_is_held_at_a_time(results, monkeypatch):
    read, held, counts = aggregate.read_runs, [], []

    def watched(path, cell):
        counts.append(sum(log() is not None for log in held))
        runs = read(path, cell)
        held.append(weakref.ref(next(iter(runs.values())).alignment.base))
        return runs

    monkeypatch.setattr(aggregate, "read_runs", watched)
    results("[{name: a, s: 2, d: [20, 21, 22, 23, 24], runs: 2}]", lambda _: 50)
    assert len(counts) == 5
    assert max(counts) <= 1


def test_text_in_tables_stays_text(tmp_path):
    names = ["=1+1", "-x**2", "@a", "'quoted", "NA", "007", 'a,"b"', "é"]
    write_table(tmp_path / "t.csv", pd.DataFrame({"sweep": names, "slope": -1.5}))
    assert read_table(tmp_path / "t.csv")["sweep"].tolist() == names
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "'=1+1,-1.5"
