"""On the one-node cluster that scripts/with-slurm.sh starts."""

import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import ROOT, SMOKE, logs, run, snakemake, snakemake_command, tables, wait_until

from singleindex.analysis.tables import read_table
from singleindex.experiments.config import read_config
from singleindex.experiments.sweeps import MAX_CELLS
from singleindex.workflow.fingerprints import log_key
from singleindex.workflow.schedule import log_path

pytestmark = pytest.mark.slurm

PROFILE = ["--profile", ROOT / "profiles/slurm", "--seconds-between-status-checks", "2"]
TARGET = "results/thresholds.csv"

# At the end of a cell's work: what each of the job's Python processes has used.
PROBE = """
import json, os, pathlib, re, psutil

def used(process):
    status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\\s*(\\d+)", status)[1]) / 1024, sum(process.cpu_times()[:2])

def note():
    pythons = [
        used(process)
        for process in psutil.process_iter()
        if "python" in process.name() and "SLURM_JOB_ID" in process.environ()
    ]
    if not os.path.exists("noted"):
        pathlib.Path("noted").write_text(json.dumps(pythons))
"""


def queue(form, states="all"):
    return run(["squeue", "--states", states, "--noheader", "--format", form]).splitlines()


def meddling(folder, code):
    """An environment in which each training job first runs this code, with its `key`."""
    (folder / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "if 'singleindex.workflow' in sys.orig_argv and 'training' in sys.orig_argv:\n"
        "    key = sys.orig_argv[9]\n"
        f"    {code}\n"
    )
    return {"PYTHONPATH": os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])}


@contextmanager
def min_job_age(seconds):
    config = Path("/etc/slurm/slurm.conf")
    before = config.read_text()
    assert before.startswith("ClusterName=singleindex\n"), "only on the throwaway cluster"
    try:
        config.write_text(f"{before}MinJobAge={seconds}\n")
        run(["scontrol", "reconfigure"])
        yield
    finally:
        config.write_text(before)
        run(["scontrol", "reconfigure"])


def test_slurm_gives_the_tables_of_a_local_run(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    snakemake(local, "results/summary.md", "--configfile", SMOKE)
    output = snakemake(cluster, "results/summary.md", "--configfile", SMOKE, *PROFILE)
    assert tables(cluster) == tables(local)

    assert "rule part:" in output
    submitted = re.findall(r"submitted with SLURM jobid (\d+)", output)
    jobs = [job.split()[1:] for job in queue("%i %T %C %m") if job.split()[0] in submitted]
    assert 0 < len(jobs) == len(submitted) < len(logs(cluster)), "tiny cells share a job"
    assert {tuple(job[:2]) for job in jobs} <= {("COMPLETED", "1"), ("COMPLETING", "1")}
    assert len({job[2] for job in jobs}) > 1, "memory is asked for job by job"


def test_a_failed_batch_keeps_its_finished_cells(tmp_path):
    (tmp_path / "config.yaml").write_text("sweeps: [{name: a, s: 2, d: [8, 9, 99], runs: 2}]")
    # The dearest goes first, and fails. Each start notes whether the cell had a log by then.
    note = "print(key, os.path.exists(sys.orig_argv[10]), file=open('starts', 'a'), flush=True)"
    env = meddling(tmp_path, f"{note}; '-d99-' in key and os._exit(3)")
    output = snakemake(tmp_path, TARGET, *PROFILE, "--retries", "1", env=env, ok=False)
    assert read_table(tmp_path / TARGET).query("status == 'failed'")["d"].tolist() == [99]
    assert len(re.findall("^error: sweep 'a'.*d=99", output, re.MULTILINE)) == 1
    starts = (tmp_path / "starts").read_text()
    anew = re.findall(r"-d(\d+)-.* False", starts)
    assert sorted(anew) == ["8", "9", "99", "99"]
    texts = [path.read_text() for path in tmp_path.glob("logs/cell/*-d[89]-*.log")]
    assert texts == ["finished in an earlier attempt of its batch\n"] * 2


def test_sigterm_cancels_the_jobs(tmp_path):
    (tmp_path / "config.yaml").write_text("sweeps: [{name: a, s: 2, d: 8, runs: 2}]")
    env = os.environ | meddling(tmp_path, "open('hanging', 'w'); time.sleep(600)")
    with subprocess.Popen(snakemake_command(tmp_path, TARGET, *PROFILE), env=env) as process:
        wait_until((tmp_path / "hanging").exists)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=60) != 0
    wait_until(lambda: not queue("%i", "running,pending,completing"), seconds=60)


def test_a_short_min_job_age(tmp_path):
    """The pauses between checks stay within it, however long a job takes."""
    (tmp_path / "config.yaml").write_text("sweeps: [{name: a, s: 2, d: 8, runs: 2}]")
    env = meddling(tmp_path, "time.sleep(100)")
    (tmp_path / "squeue").write_text(
        f'#!/bin/sh\ndate +%s >> {tmp_path}/asked\nexec {run(["which", "squeue"]).strip()} "$@"\n'
    )
    (tmp_path / "squeue").chmod(0o755)
    env["PATH"] = os.pathsep.join([str(tmp_path), os.environ["PATH"]])
    with min_job_age(30):
        snakemake(tmp_path, TARGET, *PROFILE, env=env)
    asked = [int(line) for line in (tmp_path / "asked").read_text().split()]
    assert max(later - earlier for earlier, later in pairwise(asked)) < 30

    with min_job_age(5):
        output = snakemake(tmp_path, TARGET, *PROFILE, "--forceall", ok=False)
    assert "error: Slurm cannot tell when a job ends" in output


def test_a_job_has_headroom_at_the_largest_grid(tmp_path):
    """Its two Snakemake processes and ours, against the memory that it asked for."""
    sweep = {"name": "a", "s": 2, "d": [*range(20, 120)], "steps": [*range(10, 110)], "runs": 2}
    (tmp_path / "config.yaml").write_text(json.dumps({"sweeps": [sweep]}))
    entries = read_config([tmp_path / "config.yaml"]).entries
    assert len(entries) == MAX_CELLS
    (tmp_path / "probe.py").write_text(PROBE)
    key = log_key(entries[0].cell)
    env = meddling(tmp_path, "import atexit, probe; atexit.register(probe.note)")
    output = snakemake(tmp_path, log_path(key), *PROFILE, env=env)

    (submitted,) = re.findall(r"submitted with SLURM jobid (\d+)", output)
    asked = int(dict(map(str.split, queue("%i %m")))[submitted].removesuffix("M"))
    processes = json.loads((tmp_path / "noted").read_text())
    assert len(processes) == 4, "the work, its watcher, and two of Snakemake's"
    print(f"asked for {asked} MB; peak MB and CPU-seconds: {processes}")
    assert sum(megabytes for megabytes, _ in processes) < 2 / 3 * asked
