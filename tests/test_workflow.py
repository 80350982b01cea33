"""The workflow, through Snakemake."""

import shutil

import pandas as pd
import pytest
from helpers import ROOT, SMOKE, logs, run, snakemake, tables

from singleindex import read_log
from singleindex.analysis.selection import FIGURES
from singleindex.analysis.tables import read_table

THRESHOLDS = "results/thresholds.csv"


def test_smoke_config_runs_every_rule_and_the_report(tmp_path):
    output = snakemake(tmp_path, "--configfile", SMOKE)
    assert "rule part:" in output
    drawn = {path.name for path in tmp_path.glob("figures/*")}
    assert drawn == {f"{name}.{kind}" for name in FIGURES for kind in ("pdf", "png")}
    thresholds = read_table(tmp_path / THRESHOLDS)
    assert set(thresholds["status"]) == {"ok"}
    for row in thresholds.query("oracle == 'modified_loss'").itertuples():
        (path,) = tmp_path.glob(f"results/logs/{row.cell}-*.parquet")
        final = read_log(path).query(f"step == {row.steps}")
        success = (final["alignment"].abs() >= 0.5**0.5).groupby(final["n"]).mean()
        assert success[success.index < row.n_star].mean() < 0.5 < success.iloc[-1]
    assert "Nothing to be done" in snakemake(tmp_path, "--configfile", SMOKE, "--dry-run")

    snakemake(tmp_path, "--configfile", SMOKE, "--report", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert all(name in report for name in ["claims.html", "config.html", "sparse_scaling.png"])
    about = (tmp_path / "results/report/config.html").read_text()
    assert "job_minutes: 0.04" in about
    assert f"pandas {pd.__version__}" in about


def test_only_what_changed_is_trained(tmp_path):
    shutil.copytree(ROOT / "src/singleindex", tmp_path / "code/singleindex")
    env = {"PYTHONPATH": str(tmp_path / "code")}
    (tmp_path / "mine.py").write_text("def link(x):\n    return abs(x)\n")
    config = """sweeps:
      - {name: dense, s: 2, d: %s, runs: 2, oracle: square_loss}
      - {name: sparse, s: 2, d: 9, k: 2, runs: 2}
      - {name: mine, link: 'mine.py:link', d: 9, runs: 2}"""

    def planned(d="[8, 9]"):
        (tmp_path / "config.yaml").write_text(config % d)
        output = snakemake(tmp_path, "--dry-run", "figures/exponents.pdf", env=env)
        return output.count("rule cell:"), "rule plot_exponents:" in output

    def edit(path):
        with (tmp_path / path).open("a") as file:
            file.write("# edited\n")

    assert planned() == (4, True)
    snakemake(tmp_path, "figures/exponents.pdf", env=env)
    assert planned("[8, 9, 10]") == (1, True)
    edit("code/singleindex/plots/style.py")
    assert planned() == (0, True)
    edit("mine.py")
    assert planned() == (1, True)
    edit("code/singleindex/methods/parts/sparse.py")
    assert planned() == (2, True)
    edit("code/singleindex/model/links.py")
    assert planned() == (4, True)


def test_numbers_depend_on_the_cell_alone(tmp_path):
    """Not on cores, BLAS threads, order, the rest of the grid, or how runs are split."""
    cells = ["{name: a, s: 3, d: 300, k: 3, runs: 4}", "{name: b, s: 3, d: 200, runs: 8}"]
    extra = "{name: c, s: 1, d: 8, runs: 2}"
    ways = [
        ("1", "1", f"sweeps: [{cells[0]}, {cells[1]}]"),
        ("2", "8", f"job_minutes: 0.025\nsweeps: [{extra}, {cells[1]}, {cells[0]}]"),
    ]
    rows = []
    for cores, threads, config in ways:
        (folder := tmp_path / cores).mkdir()
        (folder / "config.yaml").write_text(config)
        output = snakemake(
            folder, THRESHOLDS, "--cores", cores, env={"OPENBLAS_NUM_THREADS": threads}
        )
        assert ("rule part:" in output) == (cores == "2")
        rows.append(set(tables(folder)["thresholds.csv"].splitlines()))
    assert rows[0] < rows[1]
    for path in logs(tmp_path / "1"):
        assert read_log(path).equals(read_log(tmp_path / "2/results/logs" / path.name))


def test_a_fresh_clone_does_not_take_committed_tables_as_current(tmp_path):
    shutil.copy(ROOT / "config.yaml", tmp_path)
    for folder in ("results", "figures"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("logs"))
    cells = pd.read_csv(ROOT / THRESHOLDS)["cell"].nunique()
    assert snakemake(tmp_path, "--dry-run").count("rule cell:") == cells


def test_examples_with_awkward_names(tmp_path):
    """Users' own links and oracles run, and their text is never taken for code."""
    name, file = """=é <b> $(touch hacked) "a" 'b' {c}/../d""", r"é {x} $\bad{$ `touch hacked`.py"
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "links.py").rename(tmp_path / file)
    config = (tmp_path / "config.yaml").read_text()
    config = config.replace("own link, own oracles", "'{}'".format(name.replace("'", "''")))
    config = config.replace("links.py:noisy_phase", f"'{file}:noisy_phase'")
    (tmp_path / "config.yaml").write_text(config, encoding="utf-8")
    snakemake(tmp_path)
    found = read_table(tmp_path / THRESHOLDS)
    assert set(found["sweep"]) == {name}
    assert found["status"].tolist() == ["ok"] * 6
    drawn = {path.stem for path in tmp_path.glob("figures/*.pdf")}
    assert drawn == {"dense_scaling", "exponents", "oracles", "trajectories"}
    assert not list(tmp_path.rglob("hacked"))
    assert "é &lt;b&gt;" in (tmp_path / "results/report/config.html").read_text()


@pytest.mark.parametrize("where", ["config.yaml", "other.yaml"])
def test_bad_config_gets_one_line_before_any_job(tmp_path, where):
    (tmp_path / where).write_text("sweeps:\n  - name: a\n    d: 8\n    d: 9\n")
    flags = [] if where == "config.yaml" else ["--configfile", tmp_path / where]
    lines = snakemake(tmp_path, *flags, ok=False).splitlines()
    (error,) = [line for line in lines if not line.startswith("Using")]
    assert 'line 4: found duplicate key "d"' in error
    assert not (tmp_path / "results").exists()


def test_slurm_script_leaves_another_set_up_alone(tmp_path):
    (config := tmp_path / "slurm.conf").write_text("ClusterName=theirs\n")
    command = [ROOT / "scripts/with-slurm.sh", "touch", tmp_path / "ran"]
    assert "did not make" in run(command, ok=False, env={"SLURM_CONF": str(config)})
    assert list(tmp_path.iterdir()) == [config]
