# One job a cell. A costly cell first runs `bracket`, then its `part`s side by side.

# Not an input or a param: a cell must not rerun when the rest of the grid changes.
CELLS = plan.cell_request


wildcard_constraints:
    key=r"[a-z0-9_-]+",


def parts(wildcards):
    count = plan.parts(wildcards.key)
    indices = range(count) if count > 1 else []
    return [f"results/logs/parts/{wildcards.key}.{i}-of-{count}.parquet" for i in indices]


def megabytes(wildcards, attempt):
    return plan.megabytes(wildcards.key, attempt)


rule cell:
    input:
        parts=parts,
    output:
        log="results/logs/{key}.parquet",
    log:
        "logs/cell/{key}.log",
    group:
        lambda wildcards: plan.group(wildcards.key)
    resources:
        mem_mb=megabytes,
        runtime=lambda wildcards, attempt: plan.minutes(wildcards.key, attempt, "cell"),
    shell:
        "{PYTHON:q} training cell {CELLS} {wildcards.key} {output.log} {input.parts} > {log} 2>&1"


rule bracket:
    output:
        log=temp("results/logs/parts/{key}.bracket.parquet"),
    log:
        "logs/bracket/{key}.log",
    resources:
        mem_mb=megabytes,
        runtime=lambda wildcards, attempt: plan.minutes(wildcards.key, attempt, "bracket"),
    shell:
        "{PYTHON:q} training bracket {CELLS} {wildcards.key} {output.log} > {log} 2>&1"


rule part:
    input:
        bracket=rules.bracket.output.log,
    output:
        log=temp("results/logs/parts/{key}.{index}-of-{parts}.parquet"),
    log:
        "logs/part/{key}.{index}-of-{parts}.log",
    resources:
        mem_mb=megabytes,
        runtime=lambda wildcards, attempt: plan.minutes(wildcards.key, attempt, "part"),
    shell:
        "{PYTHON:q} training part {CELLS} {wildcards.key} {output.log} {input.bracket}"
        " {wildcards.index} {wildcards.parts} > {log} 2>&1"
