"""No lost work, no stale result, and no job that outlives its run."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from helpers import logs, on_a_terminal, run, snakemake, snakemake_command, tables, wait_until

from singleindex.analysis.tables import read_table

TARGET = "results/thresholds.csv"
MINE = '{name: mine, link: "mine.py:link", d: 9, runs: 2}'
FINE = "{name: fine, s: 2, d: 8, runs: 2}"

# When told to, this link's job hangs halfway through writing its log, or fails while training.
LINK = """
import os, pathlib, sys, time
import pyarrow.parquet

TROUBLE = os.environ.get("TROUBLE") if "training" in sys.argv else None

def hang(table, file, **options):
    file.write(b"PAR1 half a log")
    file.flush()
    pathlib.Path("pid").write_text(str(os.getpid()))
    pathlib.Path("pid").rename("hanging")
    time.sleep(300)

if TROUBLE == "hang":
    pyarrow.parquet.write_table = hang

def link(x):
    if TROUBLE == "fail":
        if "-d10-" in str(sys.argv):
            os.kill(os.getpid(), 9)
        if "-d11-" in str(sys.argv):
            os._exit(0)
        raise RuntimeError("out of photons")
    return abs(x)
"""


def project(folder, *sweeps):
    (folder / "config.yaml").write_text(f"sweeps: [{', '.join(sweeps)}]")
    (folder / "mine.py").write_text(LINK)


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def hanging_run(folder):
    """Snakemake's process, and the id of the process that is stuck in a cell."""
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(
            snakemake_command(folder, TARGET, "--cores", "2"),
            env=os.environ | {"TROUBLE": "hang"},
            stderr=output,
            start_new_session=True,
        )
    try:
        wait_until((folder / "hanging").exists)
        yield process, int((folder / "hanging").read_text())
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_killed_run_then_truncated_log(tmp_path):
    project(tmp_path, FINE, MINE)
    with hanging_run(tmp_path) as (process, job):
        wait_until(lambda: "1 of 3 steps" in (tmp_path / "output").read_text())
        refusal = snakemake(tmp_path, TARGET, ok=False).splitlines()[-1]
        assert refusal.startswith("error: another run is still alive")
        assert f"{TARGET}\t" in snakemake(tmp_path, TARGET, "--summary")
        assert "digraph" in snakemake(tmp_path, TARGET, "--dag")
        assert is_alive(job)
        process.kill()
        wait_until(lambda: not is_alive(job), seconds=20)
    finished = logs(tmp_path)
    assert len(finished) == 1

    snakemake(tmp_path, TARGET, "--cores", "2")
    assert finished.items() < logs(tmp_path).items()
    resumed = tables(tmp_path)

    (path,) = logs(tmp_path).keys() - finished.keys()
    path.write_bytes(path.read_bytes()[:-50])
    error = snakemake(tmp_path, TARGET, ok=False).splitlines()[-1]
    assert f"{path.name} is truncated" in error
    assert "Delete it" in error
    assert not (tmp_path / TARGET).exists()

    path.unlink()
    snakemake(tmp_path, TARGET)  # that cell anew, with no interruption
    assert tables(tmp_path) == resumed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_snakemake_alone_ends_its_jobs(tmp_path, number):
    project(tmp_path, MINE)
    with hanging_run(tmp_path) as (process, job):
        process.send_signal(number)
        assert process.wait(timeout=20) != 0
        assert not is_alive(job)
    assert "Stopped." in (tmp_path / "output").read_text()
    assert not (tmp_path / TARGET).exists(), "a stopped cell has not failed"


def test_failed_cells_are_marked_explained_and_tried_again(tmp_path):
    project(tmp_path, MINE.replace("d: 9", "d: [9, 10, 11]"), FINE)
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/sparse_scaling.pdf").write_text("from another config")
    (tmp_path / "figures/estimators.pdf").write_text("from make compare")

    status, screen = on_a_terminal(snakemake_command(tmp_path), {"TROUBLE": "fail"})
    assert status != 0
    errors = sorted(line for line in screen if line.startswith("error: sweep 'mine'"))
    causes = ["d=10.*ended by signal 9", "d=11.*exited with status 0", "d=9.*out of photons"]
    assert all(re.search(cause, line) for cause, line in zip(causes, errors, strict=True))
    assert all(Path(re.search(r"\(see (.*)\)", line)[1]).exists() for line in errors)
    (bar,) = [line for line in screen if "% |" in line]
    assert "3 failed" in bar
    assert not [line for line in screen if re.search("rule |Exception|Traceback", line)]
    assert any(line.endswith("results/summary.md") for line in screen)
    assert (read_table(tmp_path / TARGET)["status"] == "failed").tolist() == [1, 1, 1, 0]
    assert (tmp_path / "figures/trajectories.png").exists()
    assert (tmp_path / "results/summary.md").exists()

    (moved,) = tmp_path.glob("figures/earlier/*/*")
    assert (moved.name, moved.read_text()) == ("sparse_scaling.pdf", "from another config")
    assert not (tmp_path / "figures/sparse_scaling.pdf").exists()

    finished = logs(tmp_path)
    status, screen = on_a_terminal(snakemake_command(tmp_path, TARGET), {})
    assert status == 0
    assert any(re.match(r"100% \|.*\| 4 of 4 jobs, .* left", line) for line in screen)
    assert "failed" not in set(read_table(tmp_path / TARGET)["status"])
    assert finished.items() < logs(tmp_path).items()
    assert "localrule cell:" in max(tmp_path.glob(".snakemake/log/*")).read_text()


def test_a_job_of_an_earlier_run_does_not_train(tmp_path):
    """As when a cluster starts it after its Snakemake was killed and started again."""
    begin = "from singleindex.workflow.lifetime import begin_run; begin_run(); begin_run()"
    run([sys.executable, "-c", begin], cwd=tmp_path)
    job = [sys.executable, "-m", "singleindex.workflow", str(os.getpid()), "schedule", "log_path"]
    run([*job, "key"], cwd=tmp_path, env={"SINGLEINDEX_RUN": "2"})
    output = run([*job, "key"], cwd=tmp_path, env={"SINGLEINDEX_RUN": "1"}, ok=False)
    assert output == "error: its run had ended\n"


def test_a_file_system_without_locks_gets_a_warning(tmp_path):
    project(tmp_path, FINE)
    (tmp_path / "sitecustomize.py").write_text(
        "import errno, fcntl, os\n"
        "def flock(*arguments): raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))\n"
        "fcntl.flock = flock\n"
    )
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    output = snakemake(tmp_path, TARGET, env={"PYTHONPATH": path})
    assert "warning: this file system has no locks" in output
    assert (tmp_path / TARGET).exists()


def test_a_read_only_folder_gets_one_line(tmp_path):
    project(tmp_path, FINE)
    tmp_path.chmod(0o555)
    not_above_permissions = ["setpriv", "--bounding-set=-dac_override"] if not os.geteuid() else []
    output = run([*not_above_permissions, *snakemake_command(tmp_path)], ok=False)
    assert output.splitlines()[-1].startswith(f"error: cannot write in {tmp_path}: Permission")
    assert "Traceback" not in output
