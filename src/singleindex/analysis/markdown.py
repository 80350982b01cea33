"""Numbers and tables for the results page."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd


def number(value: float, low: float, high: float) -> str:
    if pd.isna(value):
        return "none"
    if pd.isna(low) or low == high:
        return f"{value:.3g}"
    layout = ".2f" if value < 10 else ",.0f"
    return f"{value:{layout}} ({low:{layout}} to {high:{layout}})"


def escaped(text: str) -> str:
    """Text that stays text, whoever wrote it.

    >>> print(escaped("s* | <b>_x_</b> [a](b)"))
    s\\* \\| \\<b\\>\\_x\\_\\</b\\> \\[a\\](b)
    """
    return re.sub(r"[\\`*_<>\[\]|&$~]", r"\\\g<0>", text)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(map(escaped, line))} |\n" for line in lines)
