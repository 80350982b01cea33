"""The results page, and its summary for a terminal."""

from collections.abc import Iterator, Mapping

import pandas as pd

from singleindex.analysis import paper_page
from singleindex.analysis.markdown import escaped, number, table
from singleindex.analysis.names import problem_words
from singleindex.analysis.ranking import rankings
from singleindex.analysis.series import Tables
from singleindex.analysis.verdicts import VERDICTS


def tally(claims: pd.DataFrame) -> str:
    """Such as "agrees: 5 (3 extrapolated, 2 measured); disagrees: 1 (1 measured)"."""
    parts = []
    for verdict in VERDICTS:
        bases = claims.loc[claims["verdict"] == verdict, "basis"]
        detail = ", ".join(f"{n} {basis}" for basis, n in bases.value_counts().items() if basis)
        if len(bases):
            parts.append(f"{verdict}: {len(bases)}" + (f" ({detail})" if detail else ""))
    return "; ".join(parts)


def _summary(claims: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """For each statement: what its learners were told, and its tally with any reasons."""
    for statement, rows in claims.groupby("statement", sort=False):
        told = " or ".join(dict.fromkeys(filter(None, rows["told"])))
        notes = "".join(f": {note}" for note in dict.fromkeys(filter(None, rows["note"])))
        yield str(statement), told, tally(rows) + notes


def summary_text(claims: pd.DataFrame) -> str:
    if claims.empty:
        return "No claim of the paper is tested by these cells."
    lines = [
        f"{statement}{f' [told: {told}]' if told else ''}\n    {verdicts}"
        for statement, told, verdicts in _summary(claims)
    ]
    return "\n".join([*lines, f"All {len(claims)} claims\n    {tally(claims)}"])


def page(tables: Tables, captions: Mapping[str, str]) -> str:
    """`results/summary.md`, in Markdown."""
    claims = tables["claims"]
    total = (f"All {len(claims)} claims", "", tally(claims))
    long = (
        [
            row.claim,
            row.told,
            f"{row.predicted:g}",
            number(row.measured, row.low, row.high),
            row.verdict,
            row.basis,
        ]
        for row in claims.itertuples()
    )
    ratios = (
        [row.comparison, number(row.ratio, row.low, row.high), row.basis]
        for row in tables["comparisons"].itertuples()
    )
    sections = [
        "# Results\n\nWritten by the workflow, from the tables beside this page.\n",
        *paper_page.sections(tables),
        "## The paper's statements\n\n"
        '"Told" is what the learner knew beside its samples: the link (and so s\\*), s\\* alone, '
        "or neither.\n",
        table(["The paper says", "Told", "Our verdicts"], [*_summary(claims), total]),
        '## Claims\n\nFor a limit, "Predicted" is the limit.\n',
        table(["Claim", "Told", "Predicted", "Measured (95%)", "Verdict", "Basis"], long),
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
    total = number(row.total_samples, row.total_low, row.total_high)
    if pd.isna(row.total_samples) and pd.notna(row.total_low):
        total = f"over {row.total_low:,.0f}"
    return [
        row.learner,
        row.told,
        total,
        number(row.slope_total, row.slope_total_low, row.slope_total_high),
    ]
