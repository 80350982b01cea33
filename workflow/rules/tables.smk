# Tables. A request is also a param, so going back to an earlier config reruns its rule.

CAPTIONS = Path(workflow.basedir, "workflow/captions")


def reported(name):
    return report(f"results/{name}.csv", caption=f"../captions/{name}.rst", category="Tables")


rule tables:
    input:
        logs=LOGS,
        request=plan.cell_request,
    output:
        thresholds=reported("thresholds"),
        slopes=reported("slopes"),
        curves="results/curves.csv",
        fixed_n="results/fixed_n.csv",
        trajectories="results/trajectories.csv",
    log:
        "logs/tables.log",
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=lambda wildcards, attempt: (10 + len(LOGS) // 50) * attempt,
    params:
        request=plan.cell_request,
    shell:
        "{PYTHON:q} reporting tables {input.request} > {log} 2>&1"


rule predictions:
    input:
        request=plan.theory_request,
    output:
        table="results/predictions.csv",
    log:
        "logs/predictions.log",
    params:
        request=plan.theory_request,
    shell:
        "{PYTHON:q} reporting predictions {input.request} > {log} 2>&1"


rule snr:
    input:
        request=plan.theory_request,
    output:
        table="results/snr.csv",
    log:
        "logs/snr.log",
    params:
        request=plan.theory_request,
    shell:
        "{PYTHON:q} reporting snr {input.request} > {log} 2>&1"


# This also rewrites the marked blocks of docs/results.md. That page is not an output, as
# Snakemake would delete it first.
rule verdicts:
    input:
        tables=rules.tables.output,
        snr=rules.snr.output.table,
        captions=[CAPTIONS / f"{name}.rst" for name in plan.figures],
    output:
        claims=reported("claims"),
        comparisons=reported("comparisons"),
    log:
        "logs/verdicts.log",
    localrule: True
    shell:
        "{PYTHON:q} reporting verdicts {CAPTIONS:q} > {log} 2>&1"
