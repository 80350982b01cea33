"""The results page, and its summary for a terminal.

No text of the user's is in them: claims and comparisons name built-in parts only.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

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
        return "No claim of the poster is tested by these cells."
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
            _number(row.measured, row.low, row.high),
            row.verdict,
            row.basis,
        ]
        for row in claims.itertuples()
    )
    ratios = (
        [row.comparison, _number(row.ratio, row.low, row.high), row.basis]
        for row in tables["comparisons"].itertuples()
    )
    sections = [
        "# Results\n\nWritten by the workflow, from the tables beside this page. "
        '"Told" is what the learner knew beside its samples: the link (and so s\\*), s\\* alone, '
        "or neither.\n",
        _table(["The poster says", "Told", "Our verdicts"], [*_summary(claims), total]),
        '## Claims\n\nFor a limit, "Predicted" is the limit.\n',
        _table(["Claim", "Told", "Predicted", "Measured (95%)", "Verdict", "Basis"], long),
        "## Comparisons\n",
        _table(["Total samples", "Ratio (95%)", "Basis"], ratios),
        "## Figures\n",
        *(
            f"### {name}\n\n![{name}](../figures/{name}.png)\n\n{_escaped(caption.strip())}\n"
            for name, caption in captions.items()
        ),
    ]
    return "\n".join(sections)


def _number(value: float, low: float, high: float) -> str:
    if pd.isna(value):
        return "none"
    if pd.isna(low) or low == high:
        return f"{value:.3g}"
    places = 2 if value < 10 else 0
    return f"{value:.{places}f} ({low:.{places}f} to {high:.{places}f})"


def _escaped(text: str) -> str:
    return text.replace("*", r"\*")


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return _escaped("".join(f"| {' | '.join(line)} |\n" for line in lines))
