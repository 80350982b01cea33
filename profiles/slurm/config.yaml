# snakemake --profile profiles/slurm. See docs/cluster.md.
executor: slurm
jobs: 200
retries: 2 # a retry asks for twice the memory and three times the time
latency-wait: 60

# Add your site's slurm_account and slurm_partition here.
default-resources:
  cpus_per_task: 1
  mem_mb: 1000 * attempt
  runtime: 15 * attempt

# Tiny cells share a job. One CPU for the job makes them run in turn.
group-components:
  tiny: 20
resources:
  cpus_per_task: 1
set-resource-scopes:
  cpus_per_task: local

# squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
