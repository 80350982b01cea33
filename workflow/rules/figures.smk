# One rule for each figure that the config can fill.

THEORY = {"local_slope": rules.predictions.output.table, "snr": rules.snr.output.table}


for name in plan.figures:

    rule:
        name:
            f"plot_{name}"
        input:
            tables=rules.tables.output,
            theory=THEORY.get(name, []),
        output:
            pdf=f"figures/{name}.pdf",
            png=report(
                f"figures/{name}.png",
                caption=f"../captions/{name}.rst",
                category="Figures",
                labels={"figure": name},
            ),
        log:
            f"logs/plot_{name}.log",
        localrule: True
        params:
            figure=name,
            code=plan.plot_code,
        shell:
            "{PYTHON:q} reporting figures {params.figure} > {log} 2>&1"
