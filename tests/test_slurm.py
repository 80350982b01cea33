"""The Slurm profile, against mock commands and on the cluster that scripts/with-slurm.sh starts."""

import os
import re
import signal
import subprocess

import pytest
from helpers import ROOT, SMOKE, logs, run, snakemake, snakemake_command, tables, wait_until

from singleindex.analysis.tables import read_table

PROFILE = ["--profile", ROOT / "profiles/slurm", "--seconds-between-status-checks", "1"]
PROFILE += ["--max-jobs-per-timespan", "100/1s", "--latency-wait", "1"]
TARGET = "results/thresholds.csv"
METHOD = "def f(problem):\n    %s\n    return problem.rng.normal(size=problem.d)"
OWN = "sweeps: [{name: a, s: 2, d: 8, runs: 2, n: 10, search: false, method: 'mine.py:f'}]"

# Job N has the Nth line of the file `states`. Only a job that is to complete is really run.
SBATCH = """echo "$@" >> submitted
number=$(wc -l < submitted)
for script; do :; done
[ "$(sed -n "${number}p" states)" != COMPLETED ] || sh "$script" >&2
echo "$number;cluster"
"""
SQUEUE = """for word; do number=${word#--jobs=}; done
state=$(sed -n "${number}p" states)
[ "$state" != unknown ] || { echo "slurm_load_jobs error: Invalid job id specified" >&2; exit 1; }
echo "$state"
"""


def mock_slurm(folder, states):
    (folder / "bin").mkdir()
    for name, text in {"sbatch": SBATCH, "squeue": SQUEUE, "scancel": ""}.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{text}")
        (folder / "bin" / name).chmod(0o755)
    (folder / "states").write_text("\n".join(states))
    return {"PATH": f"{folder}/bin{os.pathsep}{os.environ['PATH']}"}


def test_a_lost_job_is_tried_again_within_the_longest_time(tmp_path):
    """It is preempted, cancelled by an administrator, never listed, and then forgotten."""
    env = mock_slurm(tmp_path, ["PREEMPTED", "CANCELLED by 0", "", "unknown", "COMPLETED"])
    (tmp_path / "mine.py").write_text(METHOD % "pass")
    (tmp_path / "config.yaml").write_text(f"max_cell_seconds: 6000\n{OWN}")
    snakemake(tmp_path, TARGET, *PROFILE, "--retries", "4", env=env)
    assert len(logs(tmp_path)) == 1
    submitted = (tmp_path / "submitted").read_text()
    assert re.findall(r"--time=(\d+)", submitted) == ["102", "306", "918", "1440", "1440"]
    first, second, *_ = map(int, re.findall(r"--mem=(\d+)", submitted))
    assert second == 2 * first


def test_a_run_whose_job_is_always_lost_ends_and_names_the_cell(tmp_path):
    env = mock_slurm(tmp_path, ["PREEMPTED", "CANCELLED by 0", "unknown"])
    (tmp_path / "config.yaml").write_text("sweeps: [{name: a, s: 2, d: 8, runs: 2}]")
    output = snakemake(tmp_path, TARGET, *PROFILE, env=env, ok=False)
    assert re.search("^error: sweep 'a'.*d=8.*its job did not finish", output, re.MULTILINE)


def test_a_job_is_waited_for_while_it_is_queued_or_the_controller_is_down(tmp_path):
    env = mock_slurm(tmp_path, ["PENDING", "RUNNING", "COMPLETING"])
    status = ROOT / "profiles/slurm/status.sh"
    assert {run([status, number], env=env, cwd=tmp_path) for number in "123"} == {"running\n"}
    (tmp_path / "bin/squeue").write_text("#!/bin/sh\necho Unable to contact slurm >&2; exit 1")
    assert run([status, "1"], env=env) == "running\n"


def queue(form, states="all"):
    return run(["squeue", "--states", states, "--noheader", "--format", form]).splitlines()


@pytest.mark.slurm
def test_slurm_gives_the_tables_of_a_local_run(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    snakemake(local, TARGET, "--configfile", SMOKE)
    output = snakemake(cluster, TARGET, "--configfile", SMOKE, *PROFILE)
    assert tables(cluster) == tables(local)

    submitted = re.findall(r"external jobid '(\d+)'", output)
    jobs = [job.split()[1:] for job in queue("%i %T %C %m") if job.split()[0] in submitted]
    assert 0 < len(submitted) < len(logs(cluster)), "cheap cells share a job"
    assert {tuple(job[:2]) for job in jobs} == {("COMPLETED", "1")}
    assert len({job[2] for job in jobs}) > 1, "memory is asked for job by job"


@pytest.mark.slurm
def test_a_failing_cell_is_tried_three_times_and_then_marked(tmp_path):
    fails = "print(1, file=open('.starts', 'a'), flush=True); raise OSError('no photons')"
    (tmp_path / "mine.py").write_text(METHOD % fails)
    (tmp_path / "config.yaml").write_text(OWN)
    output = snakemake(tmp_path, TARGET, *PROFILE, ok=False)
    assert len((tmp_path / ".starts").read_text().split()) == 3
    assert read_table(tmp_path / TARGET)["status"].tolist() == ["failed"]
    assert len(re.findall("^error: sweep 'a'.*no photons", output, re.MULTILINE)) == 1


@pytest.mark.slurm
def test_ctrl_c_cancels_the_jobs(tmp_path):
    (tmp_path / "mine.py").write_text(
        METHOD % "open('hanging', 'w'); __import__('time').sleep(600)"
    )
    (tmp_path / "config.yaml").write_text(OWN)
    with subprocess.Popen(snakemake_command(tmp_path, TARGET, *PROFILE)) as process:
        wait_until((tmp_path / "hanging").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) != 0
    wait_until(lambda: not queue("%i", "running,pending,completing"), seconds=60)
