"""Verdicts in words, counted for each statement. Two bases are never added up."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from singleindex.analysis.verdicts import (
    AGREES,
    EXTRAPOLATED,
    MEASURED,
    NOT_CONTRADICTED,
    RATE,
    SLOPE_TOLERANCE,
    VERDICTS,
)

_WORDS = {
    (AGREES, MEASURED): "measured to meet our limit",
    (AGREES, EXTRAPOLATED): "consistent with a theory that has this rate",
    (NOT_CONTRADICTED, MEASURED): f"measured to obey this bound, to within {SLOPE_TOLERANCE}",
    (NOT_CONTRADICTED, EXTRAPOLATED): "consistent with a theory that obeys this bound",
}


def finding(claim: pd.Series) -> str:
    """A row of `claims.csv` in words, such as "measured to within 0.15"."""
    verdict, basis = claim["verdict"], claim["basis"]
    if (verdict, basis, claim["rule"]) == (AGREES, MEASURED, RATE.name):
        return f"measured to within {SLOPE_TOLERANCE}"
    return _WORDS.get((verdict, basis), f"{verdict} ({basis})" if basis else verdict)


def tally(claims: pd.DataFrame) -> str:
    """Such as "measured to within 0.15: 2; not reached at this size: 1"."""
    rows = [row for _, row in claims.iterrows()]
    rows.sort(key=lambda row: (VERDICTS.index(row["verdict"]), row["basis"] == EXTRAPOLATED))
    return "; ".join(f"{words}: {count}" for words, count in Counter(map(finding, rows)).items())


def by_statement(claims: pd.DataFrame) -> Iterator[tuple[str, str, str]]:
    """For each statement: what its learners were told, and its tally with any notes."""
    for statement, rows in claims.groupby("statement", sort=False):
        told = " or ".join(dict.fromkeys(filter(None, rows["told"])))
        notes = dict.fromkeys(note for notes in rows["note"] for note in notes.split("; ") if note)
        yield str(statement), told, tally(rows) + (f" ({'; '.join(notes)})" if notes else "")


def summary_text(claims: pd.DataFrame) -> str:
    """For a terminal."""
    lines = [
        f"{statement}{f' [told: {told}]' if told else ''}\n    {verdicts}"
        for statement, told, verdicts in by_statement(claims)
    ]
    return "\n".join(lines) or "No claim of the paper is tested by these cells."
