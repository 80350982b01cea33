# Train one job a cell, aggregate the logs into tables, and draw the figures from the tables.

import sys
from pathlib import Path

from singleindex.workflow import session

plan = session.start(workflow)

# The rules run the package with Snakemake's own Python, so no environment need be active.
PYTHON = [sys.executable, "-P", "-m", "singleindex.workflow"]

LOGS = expand("results/logs/{key}.parquet", key=plan.cells)
FIGURES = expand("figures/{name}.{kind}", name=plan.figures, kind=["pdf", "png"])


report: "workflow/captions/workflow.rst"


rule all:
    input:
        # Git ignores the logs. Asking for them makes a fresh clone train.
        logs=LOGS,
        tables=["results/claims.csv", "results/predictions.csv"],
        figures=FIGURES,
        report_pages="results/report/claims.html",


include: "workflow/rules/training.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"


onsuccess:
    session.report_leftovers(plan)


onerror:
    session.report_failures()
