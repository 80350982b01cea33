"""The generated parts of the results page, between `<!-- name -->` and `<!-- /name -->`."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd


def fill(page: str, blocks: Mapping[str, str]) -> str:
    """The page with each marked block replaced."""
    marked = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- /\2 -->)", re.DOTALL)
    return marked.sub(lambda m: f"{m[1]}{blocks[m[2]]}{m[3]}" if m[2] in blocks else m[0], page)


def blocks(
    claims: pd.DataFrame, comparisons: pd.DataFrame, captions: Mapping[str, str]
) -> dict[str, str]:
    """The blocks. No text of the user's is in them: claims name built-in links only."""
    return {
        "claims": _table(
            ["Claim", "Predicted", "Measured (95%)", "Verdict"],
            (
                [
                    row.claim,
                    f"{row.predicted:g}",
                    _number(row.measured, row.low, row.high),
                    row.verdict,
                ]
                for row in claims.itertuples()
            ),
        ),
        "comparisons": _table(
            ["Total samples", "Ratio"],
            (
                [row.comparison, _number(row.ratio, row.low, row.high)]
                for row in comparisons.itertuples()
            ),
        ),
        "figures": "".join(
            f"### {name}\n\n![{name}](../figures/{name}.png)\n\n{caption.strip()}\n\n"
            for name, caption in captions.items()
        ),
    }


def _number(value: float, low: float, high: float) -> str:
    if pd.isna(value):
        return "none"
    if pd.isna(low) or low == high:
        return f"{value:.3g}"
    places = 2 if value < 10 else 0
    return f"{value:.{places}f} ({low:.{places}f} to {high:.{places}f})"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines).replace("*", r"\*")
