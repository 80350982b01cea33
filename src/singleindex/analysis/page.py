"""The results page."""

from collections.abc import Iterator, Mapping

import pandas as pd

from singleindex.analysis import cells_page, paper_page
from singleindex.analysis.headers import ALL_SIZES
from singleindex.analysis.markdown import escaped, number, table
from singleindex.analysis.names import problem_words
from singleindex.analysis.ranking import rankings
from singleindex.analysis.series import Tables
from singleindex.analysis.tally import by_statement, finding

_STATEMENTS = """\
A claim tests one statement on one series, which is one learner on one link at growing sizes.
"Told" is what the learner knew beside its samples: the link (and so s\\*), s\\* alone, or neither.
"Consistent with a theory" is weaker than "measured": the measurements follow our finite-size
prediction, and it is the prediction that reaches the rate, at sizes that nobody can train.
"""
_CLAIMS = """\
n\\* is the batch size from which the learner succeeds. Unless a claim says otherwise, its number is
the slope of n\\* on log-log axes, over the sizes that it names. For a limit, "Predicted" is the
limit.
"""


def page(tables: Tables, captions: Mapping[str, str]) -> str:
    """`results/summary.md`, in Markdown."""
    claims = tables["claims"]
    long = (
        [
            row["claim"],
            row["told"],
            f"{row['predicted']:g}",
            number(*row[["measured", "low", "high"]]),
            number(*row[ALL_SIZES]).replace("none", ""),
            finding(row) + (f" ({row['note']})" if row["note"] else ""),
        ]
        for _, row in claims.iterrows()
    )
    ratios = (
        [row.comparison, number(row.ratio, row.low, row.high), row.basis]
        for row in tables["comparisons"].itertuples()
    )
    sections = [
        "# Results\n\nWritten by the workflow, from the tables beside this page.\n",
        *paper_page.sections(tables),
        "## The paper's statements\n",
        _STATEMENTS,
        table(["The paper says", "Told", "Our claims on it"], by_statement(claims)),
        "## Claims\n",
        _CLAIMS,
        table(["Claim", "Told", "Predicted", "Measured (95%)", "On all sizes", "Finding"], long),
        *cells_page.sections(tables),
        *_rankings(tables),
        "## Comparisons\n",
        table(["Total samples", "Ratio (95%)", "Basis"], ratios),
        *["## Figures\n"] * bool(captions),
        *(
            f"### {name}\n\n![{name}](../figures/{name}.png)\n\n{escaped(caption.strip())}\n"
            for name, caption in captions.items()
        ),
    ]
    return "\n".join(sections)


def _rankings(tables: Tables) -> Iterator[str]:
    head = ["Learner", "Told", "Total samples (95%)", "Its slope in d (95%)"]
    for place, rows in enumerate(rankings(tables)):
        if not place:
            yield "## Who needs the fewest samples\n"
        first = rows.iloc[0]
        about = f"On {problem_words(first)}, at d = {first['d']}."
        if pd.notna(limit := rows["limit_theory"].min()):
            about += f" The limit for any learner, which holds at large d, is {limit:,.0f}."
        yield f"{escaped(about)}\n"
        yield table(head, map(_ranked, rows.itertuples()))


def _ranked(row: pd.Series) -> list[str]:
    return [
        row.learner,
        row.told,
        number(row.total_samples, row.total_low, row.total_high),
        number(row.slope_total, row.slope_total_low, row.slope_total_high),
    ]
