# A job trains one slow cell, one stage of a split cell, or several cheap cells. Slow ones go first.
# Its output only marks that it ran. The cells' logs are a cache in results/logs/, which Snakemake
# must not delete when a job is killed or one of its cells fails.

import json
from pathlib import Path

JOB = STATE + "/{run}/{job}"


def asked(wildcards, what):
    return json.loads(Path(f"{JOB}.json".format(**wildcards)).read_text())[what]


rule train:
    input:
        request=f"{JOB}.json",
        after=lambda wildcards: asked(wildcards, "after"),
    output:
        f"{JOB}.done",
    log:
        "logs/train/{run}/{job}.log",
    priority: lambda wildcards: round(asked(wildcards, "seconds"))
    resources:
        mem_mb=lambda wildcards, attempt: asked(wildcards, "megabytes") * 2 ** (attempt - 1),
        runtime=lambda wildcards, attempt: asked(wildcards, "minutes") * 3 ** (attempt - 1),
    params:
        retries_left=lambda wildcards, resources: resources.get("retries_left", 0),
    shell:
        "{PYTHON} singleindex.workflow.training {input.request} {log} {params.retries_left}"
        " > {log} 2>&1 && touch {output}"
