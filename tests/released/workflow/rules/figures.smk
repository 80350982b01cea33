# One rule for each figure that the config can fill.


def tables_of(name):
    computed = [table for need in schedule.figures[name].needs for table in COMPUTED[need]]
    return lambda wildcards: csv(session.tables_for(name), MEASURED + computed)


for name, figure in schedule.figures.items():

    rule:
        name:
            f"plot_{name}"
        input:
            tables=tables_of(name),
        output:
            pdf=f"figures/{name}.pdf",
            svg=f"figures/{name}.svg",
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
            note=figure.note,
            code=schedule.plot_code,
            requests=[schedule.entries, schedule.failed],
        shell:
            "{JOB} reporting figure {params.figure} {input.tables[0]} {params.note:q} > {log} 2>&1"
