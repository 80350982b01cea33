# The tables of a folder: results/, a study's, or the one that a figure asked for alone is drawn from.
# A request is also a param, so going back to an earlier config runs its rule again. Snakemake
# would not notice that in a param that is computed from `input`.

MEASURED = ["thresholds", "slopes", "series", "curves", "fixed_n", "trajectories"]
MEASURED += ["contours", "timings", "message_passing"]
COMPUTED = {"theory": ["theory", "predictions"], "snr": ["snr"]}
FIRST = 10**12  # the priority of tables that need no training, so that none is left for the end


wildcard_constraints:
    folder="|".join(["results", *STUDIES, STATE + r"/tables/[\w-]+"]),


localrules:
    tables,
    predictions,
    snr,
    verdicts,
    paper_table,
    rates,
    paper_checks,
    statements_second_seed,
    report_pages,


def csv(folder, names):
    return [f"{folder}/{name}.csv" for name in names]


def reported(name):
    return report(f"{{folder}}/{name}.csv", caption=f"../captions/{name}.rst", category="Tables")


def page(name, title):
    return report(
        f"results/report/{name}.html",
        caption=f"../captions/{name}.rst",
        category="Summary",
        labels={"page": title},
    )


rule tables:
    input:
        request=lambda wildcards: session.request(wildcards.folder),
        logs=lambda wildcards: session.logs(wildcards.folder),
    output:
        reported("thresholds"),
        reported("slopes"),
        report("{folder}/timings.csv", category="Tables"),
        csv("{folder}", sorted(set(MEASURED) - {"thresholds", "slopes", "timings"})),
        made_from=STATE + "/made/{folder}.txt",
    log:
        "logs/tables/{folder}.log",
    params:
        request=lambda wildcards: session.request(wildcards.folder),
    shell:
        "{REPORTING} {session.scratch} {log} tables {input.request} {wildcards.folder} > {log} 2>&1"
        " && echo {input.request} > {output.made_from}"


# The theory waits for the cells that run a user's code, whose logs tell when its data has changed.
for job, need in [("predictions", "theory"), ("snr", "snr")]:

    rule:
        name:
            job
        input:
            request=lambda wildcards: session.request(wildcards.folder),
            logs=lambda wildcards: session.logs(wildcards.folder, only_users=True),
        output:
            csv("{folder}", COMPUTED[need]),
        log:
            f"logs/{job}/{{folder}}.log",
        priority: FIRST
        params:
            request=lambda wildcards: session.request(wildcards.folder),
        shell:
            "{REPORTING} {session.scratch} {log} {rule} {input.request} {wildcards.folder} > {log} 2>&1"


rule verdicts:
    input:
        measured=csv("{folder}", MEASURED),
        theory=branch(
            lambda wildcards: wildcards.folder == "results",
            then=csv("results", COMPUTED["theory"]),
        ),
        snr=branch(
            lambda wildcards: wildcards.folder in ("results", SECOND_SEED),
            then=csv("{folder}", COMPUTED["snr"]),
        ),
        request=lambda wildcards: session.captions(wildcards.folder),
    output:
        [reported(name) for name in ("statements", "claims", "anchors", "comparisons")],
        "{folder}/summary.md",
    log:
        "logs/verdicts/{folder}.log",
    priority: 1
    params:
        request=lambda wildcards: session.captions(wildcards.folder),
    shell:
        "{REPORTING} {session.scratch} {log} verdicts {input.request} {wildcards.folder} > {log} 2>&1"


for job, names in [("paper_table", ["paper_table", "paper_variants"]), ("rates", ["rates"])]:

    rule:
        name:
            job
        input:
            lambda wildcards, job=job: [csv(folder, MEASURED)[0] for folder in session.sources(job)],
        output:
            csv("results", names),
        log:
            f"logs/{job}.log",
        params:
            folders=lambda wildcards, job=job: session.sources(job),
        shell:
            "{REPORTING} {session.scratch} {log} {rule} {params.folders} > {log} 2>&1"


rule paper_checks:
    input:
        csv(CHECKS, MEASURED),
    output:
        "results/paper_checks.csv",
    log:
        "logs/paper_checks.log",
    shell:
        "{REPORTING} {session.scratch} {log} checks {CHECKS} > {log} 2>&1"


rule statements_second_seed:
    input:
        f"{SECOND_SEED}/statements.csv",
    output:
        "results/statements_second_seed.csv",
    log:
        "logs/statements_second_seed.log",
    shell:
        "cp {input} {output} 2> {log}"


# Snakemake's report shows figures by itself, but no config, versions or claims.
rule report_pages:
    input:
        claims="results/claims.csv",
        request=lambda wildcards: session.about(),
    output:
        page("claims", "claims and verdicts"),
        page("config", "config and versions"),
    log:
        "logs/report_pages.log",
    params:
        request=lambda wildcards: session.about(),
    shell:
        "{REPORTING} {session.scratch} {log} report_pages {input.request} > {log} 2>&1"
