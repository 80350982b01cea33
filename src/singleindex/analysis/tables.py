"""The CSV tables in `results/`. See docs/formats.md."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from singleindex.errors import InputError
from singleindex.experiments.config import Entry
from singleindex.experiments.files import write_text
from singleindex.model.spectrum import spectrum

_TEXT = ("sweep", "link", "oracle", "prior", "variant", "d_rule", "cell", "claim", "comparison")
_WHOLE = ("d", "k", "n", "replicas", "degree", "information_exponent", "fit_min", "fit_max")

# A spreadsheet would run text that starts with = + - or @. An apostrophe in front stops it.
_NEEDS_APOSTROPHE = r"^(?=[=+\-@'])"


def _typed(table: pd.DataFrame) -> pd.DataFrame:
    text = {name: table[name].fillna("").astype(str) for name in _TEXT if name in table}
    return table.assign(**text).astype({name: "Int64" for name in _WHOLE if name in table})


def write_table(path: Path, table: pd.DataFrame) -> None:
    table = _typed(table)
    for name in table.columns.intersection(_TEXT):
        table[name] = table[name].str.replace(_NEEDS_APOSTROPHE, "'", regex=True)
    write_text(path, table.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def read_table(path: Path) -> pd.DataFrame:
    """A table as it was before `write_table`."""
    if not path.is_file():
        raise InputError(f"there is no table at {path}; run the workflow to make it")
    types = dict.fromkeys(_TEXT, str)
    table = _typed(pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""]))
    for name in table.columns.intersection(_TEXT):
        table[name] = table[name].str.removeprefix("'")
    return table


def cell_table(entries: Iterable[Entry]) -> pd.DataFrame:
    """The columns of `thresholds.csv` that are known before training."""
    rows = [
        {"sweep": entry.sweep}
        | {key: value for key, value in entry.cell.settings.items() if key != "n"}
        | {
            "information_exponent": spectrum(entry.cell.make_link()).information,
            "variant": entry.variant,
            "d_rule": entry.d_rule,
            "cell": entry.cell.name,
        }
        for entry in entries
    ]
    return _typed(pd.DataFrame(rows)).astype({"eta": float, "gamma": float})
