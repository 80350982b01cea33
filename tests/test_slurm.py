import re

import pytest
from helpers import ROOT, SMOKE, logs, run, snakemake, tables


@pytest.mark.slurm
def test_slurm_gives_the_tables_of_a_local_run(tmp_path):
    local, cluster = tmp_path / "local", tmp_path / "cluster"
    snakemake(local, "--configfile", SMOKE)
    profile = ["--profile", ROOT / "profiles/slurm", "--seconds-between-status-checks", "2"]
    output = snakemake(cluster, "--configfile", SMOKE, *profile)
    assert tables(cluster) == tables(local)

    assert "rule part:" in output
    jobs = run(["squeue", "--states", "all", "--noheader", "--format", "%T %C %m"]).splitlines()
    assert len(jobs) == len(re.findall("submitted with SLURM jobid", output))
    assert 0 < len(jobs) < len(logs(cluster)), "tiny cells share a job"
    assert {tuple(job.split()[:2]) for job in jobs} <= {("COMPLETED", "1"), ("COMPLETING", "1")}
    assert len({job.split()[2] for job in jobs}) > 1, "memory is asked for job by job"
