"""Numbers and tables for the results page."""

import math
import re
from collections.abc import Iterable, Sequence

import pandas as pd


def number(value: float, low: float, high: float) -> str:
    """With its interval or, if there is no value, its bound.

    >>> number(1.5, 1.25, 2), number(math.nan, 1200, math.inf), number(math.nan, math.nan, 1)
    ('1.50 (1.25 to 2.00)', 'over 1,200', 'under 1.00')
    """
    if pd.isna(value):
        ends = [(word, end) for word, end in [("over", low), ("under", high)] if math.isfinite(end)]
        return next((f"{word} {end:{_layout(end)}}" for word, end in ends if end), "none")
    if pd.isna(low) or low == high:
        return f"{value:.3g}"
    layout = _layout(value)
    return f"{value:{layout}} ({low:{layout}} to {high:{layout}})"


def _layout(value: float) -> str:
    return ".2f" if value < 10 else ",.0f"


def escaped(text: str) -> str:
    """Text that stays text, whoever wrote it.

    >>> print(escaped("s* | <b>_x_</b> [a](b)"))
    s\\* \\| \\<b\\>\\_x\\_\\</b\\> \\[a\\](b)
    """
    return re.sub(r"[\\`*_<>\[\]|&$~]", r"\\\g<0>", text)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(f"| {' | '.join(map(escaped, line))} |\n" for line in lines)
