"""A fit's result as text for a terminal."""

from typing import Any

from singleindex.tabular.doubts import missing_intervals

_HEADINGS = {
    "coef": ("direction", ".4g"),
    "standardised": ("standardised", ".3f"),
    "stderr": ("stderr", ".3f"),
    "low": ("low", ".3f"),
    "high": ("high", ".3f"),
    "p_value": ("p-value", ".2g"),
    "effect": ("effect", ".4g"),
}
_WITHOUT_INTERVALS = ["coef", "standardised", "effect"]
_COURSES = {
    "falls": "falls, so a positive weight lowers the prediction",
    "turns": "turns, so a column raises some predictions and lowers others",
}
_TINY = 1e-16


def as_text(result: dict[str, Any], sparse: bool) -> str:
    """`result` is what --json prints. A sparse fit shows only the columns that it chose."""
    lines = _weights(result, sparse)
    lines += [
        f"There {gap}." for gap in missing_intervals(result["no_intervals"], result["withheld"])
    ]
    linear = f"{'lasso' if sparse else 'linear model'}: {_r2(result['r2_linear'])}"
    one_index = result["single_index_p_value"]
    lines += [
        "",
        f"rows          {result['rows']}",
        f"link          {_COURSES.get(result['link'], result['link'])}",
        f"degree        {result['degree']}",
        f"p-value       {_p_value(result['p_value'])}",
        f"one index     {'not tested' if one_index is None else f'p-value {_p_value(one_index)}'}",
        f"held-out R2   {_r2(result['r2'])} ({linear})",
    ]
    if "predictions" in result:
        rows = [[str(row), _cell(y, ".6g")] for row, y in enumerate(result["predictions"], 1)]
        lines += ["", *_aligned([["new row", "prediction"], *rows])]
    return "\n".join(lines)


def _weights(result: dict[str, Any], sparse: bool) -> list[str]:
    keys = _WITHOUT_INTERVALS if result["no_intervals"] else list(_HEADINGS)
    rows = [["column", *(_HEADINGS[key][0] for key in keys)]]
    for name, weight in result["summary"].items():
        if weight["coef"] or not sparse:
            cells = [_cell(weight[key], _HEADINGS[key][1]) for key in keys]
            if weight["p_value"] is not None:
                cells[keys.index("p_value")] = _p_value(weight["p_value"]).replace("under ", "<")
            rows.append([name if name.isprintable() else repr(name), *cells])
    return _aligned(rows)


def _aligned(rows: list[list[str]]) -> list[str]:
    """The first column to the left, and the others to the right."""
    first, *widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in rows
    ]


def _cell(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _p_value(value: float) -> str:
    return f"under {_TINY:g}" if value < _TINY else f"{value:.2g}"


def _r2(value: float | None) -> str:
    return "too few rows" if value is None else f"{value:.3f}"
