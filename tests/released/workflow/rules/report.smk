# Snakemake's report shows figures and run times by itself, but no config, versions or CSV.


def page(name, title):
    return report(
        f"results/report/{name}.html",
        caption=f"../captions/{name}.rst",
        category="Summary",
        labels={"page": title},
    )


rule report_pages:
    input:
        claims=rules.verdicts.output.claims,
        request=schedule.about,
    output:
        claims=page("claims", "claims and verdicts"),
        config=page("config", "config and versions"),
    log:
        "logs/report_pages.log",
    localrule: True
    params:
        request=schedule.about,
    shell:
        "{JOB} reporting report_pages {input.request} > {log} 2>&1"
