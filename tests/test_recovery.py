"""No lost work, and no stale result."""

import os
import signal
import subprocess
import time

from helpers import logs, snakemake, snakemake_command, tables

TARGET = "results/thresholds.csv"
CONFIG = """sweeps:
  - {name: fine, s: 2, d: 8, runs: 2}
  - {name: mine, link: "mine.py:link", d: 9, runs: 2}
"""

# When told to, this link's job hangs halfway through writing its log, or fails while training.
LINK = """
import os, pathlib, sys, time
import pyarrow.parquet

def hang(table, file, **options):
    file.write(b"PAR1 half a log")
    file.flush()
    pathlib.Path("hanging").touch()
    time.sleep(120)

if os.environ.get("TROUBLE") == "hang":
    pyarrow.parquet.write_table = hang

def link(x):
    if os.environ.get("TROUBLE") == "fail" and len(x) < 1000:
        raise RuntimeError("out of photons")
    return abs(x)
"""


def project(folder):
    (folder / "config.yaml").write_text(CONFIG)
    (folder / "mine.py").write_text(LINK)


def test_killed_run_then_truncated_log(tmp_path):
    project(tmp_path)
    process = subprocess.Popen(
        snakemake_command(tmp_path, TARGET, "--cores", "2"),
        env=os.environ | {"TROUBLE": "hang"},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        assert any("1 of 3 steps" in line for line in process.stderr)
        deadline = time.monotonic() + 100
        while not (tmp_path / "hanging").exists():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert "another run is still alive" in snakemake(tmp_path, TARGET, ok=False)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    finished = logs(tmp_path)
    assert len(finished) == 1

    snakemake(tmp_path, TARGET, "--cores", "2")
    assert finished.items() < logs(tmp_path).items()
    resumed = tables(tmp_path)

    for path in logs(tmp_path):
        path.write_bytes(path.read_bytes()[:-50])
    output = snakemake(tmp_path, TARGET, ok=False)
    assert f"{next(iter(finished)).name} is truncated" in output
    assert "Delete it" in output
    assert not (tmp_path / TARGET).exists()

    for path in logs(tmp_path):
        path.unlink()
    snakemake(tmp_path, TARGET)  # every cell anew, with no interruption
    assert tables(tmp_path) == resumed


def test_a_failing_cell_is_named_and_stops_no_other(tmp_path):
    project(tmp_path)
    (tmp_path / "config.yaml").write_text(CONFIG + "  - {name: later, s: 2, d: 10, runs: 2}\n")
    output = snakemake(tmp_path, TARGET, "--cores", "1", ok=False, env={"TROUBLE": "fail"})
    (error,) = [line for line in output.splitlines() if line.startswith("error: ")]
    assert "sweep 'mine'" in error
    assert "d=9" in error
    assert "RuntimeError: out of photons" in error
    assert len(logs(tmp_path)) == 2
