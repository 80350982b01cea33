"""The flags of `singleindex fit`. Nothing heavy is imported until it runs."""

import argparse
from pathlib import Path
from typing import Any

from singleindex.estimation.checks import DEFAULT_DEGREE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, help="a CSV or Parquet file, with a name for each column")
    add("--target", required=True, help="the column to explain: numbers, or two text values")
    add("--columns", nargs="+", metavar="NAME", help="the columns to use (default: all others)")
    add("--sparsity", type=int, metavar="K", help="use at most K columns (default: all)")
    add(
        "--max-degree",
        type=int,
        default=DEFAULT_DEGREE,
        metavar="S",
        help="highest Hermite degree to try (default: %(default)s)",
    )
    add("--seed", type=int, default=0, help="seeds the search and the folds (default: 0)")
    add("--json", dest="as_json", action="store_true", help="print JSON")
    add("--plot", type=Path, metavar="FILE", help="draw y against the index: .png, .pdf or .svg")
    add("--out", type=Path, metavar="FILE", help="write the rows with their index and prediction")


def fit(**parsed: Any) -> None:
    """Find the direction in a table's columns on which a target depends."""
    from singleindex.commands.report import fit_file

    fit_file(**parsed)
