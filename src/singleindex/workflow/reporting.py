"""The jobs that make tables and figures. Paths are relative to the project's folder."""

import html
import io
import json
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

from singleindex.analysis import page, selection
from singleindex.analysis.aggregate import aggregate
from singleindex.analysis.claims import claims
from singleindex.analysis.comparisons import comparisons
from singleindex.analysis.predictions import CURVE_COLUMNS, wedge_curve
from singleindex.analysis.snr import SNR_COLUMNS, snr_rows
from singleindex.analysis.tables import read_table, write_table
from singleindex.experiments.config import Entry
from singleindex.experiments.files import write_text
from singleindex.workflow.training import requested_cell

_RESULTS = Path("results")
_PAGE = Path("docs/results.md")
_HTML_HEAD = """<!doctype html><meta charset="utf-8"><style>
body { font: 14px sans-serif; margin: 1em }
td, th { padding: 3px 10px; text-align: left; border-bottom: 1px solid #ddd }
</style>"""


def _read(name: str) -> pd.DataFrame:
    return read_table(_RESULTS / f"{name}.csv")


def _write(name: str, table: pd.DataFrame) -> None:
    write_table(_RESULTS / f"{name}.csv", table)


def tables(request: str) -> None:
    items = json.loads(Path(request).read_text())
    entries = [Entry(cell=requested_cell(item), **item["labels"]) for item in items]
    logs = {requested_cell(item): _RESULTS / "logs" / f"{item['key']}.parquet" for item in items}
    for name, table in aggregate(entries, logs).items():
        _write(name, table)


def predictions(request: str) -> None:
    wedges = json.loads(Path(request).read_text())["wedges"]
    rows = [row for s, perturb in wedges for row in wedge_curve(s, perturb)]
    _write("predictions", pd.DataFrame(rows, columns=CURVE_COLUMNS))


def snr(request: str) -> None:
    asked = json.loads(Path(request).read_text())
    rows = [row for s, perturb in asked["wedges"] for row in snr_rows(s, perturb, asked["seed"])]
    _write("snr", pd.DataFrame(rows, columns=SNR_COLUMNS))


def verdicts(captions: str) -> None:
    """The claims and the comparisons, and the results page if the project has one."""
    thresholds = _read("thresholds")
    _write("claims", claims(thresholds, _read("slopes"), _read("fixed_n"), _read("snr")))
    _write("comparisons", comparisons(thresholds))
    if _PAGE.exists():
        texts = {
            name: Path(captions, f"{name}.rst").read_text(encoding="utf-8")
            for name in selection.fillable(thresholds)
        }
        blocks = page.blocks(_read("claims"), _read("comparisons"), texts)
        write_text(_PAGE, page.fill(_PAGE.read_text(encoding="utf-8"), blocks))


def report_pages(request: str) -> None:
    """The claims, the config and the versions, as pages that Snakemake's report can show."""
    about, config = json.loads(Path(request).read_text()), io.StringIO()
    yaml = YAML()
    yaml.default_flow_style = None  # a list of numbers on one line
    yaml.dump(about["config"], config)
    versions = ", ".join(f"{name} {number}" for name, number in about["versions"].items())
    pages = {
        "claims": _read("claims").to_html(index=False, border=0, na_rep="", float_format="%.2f"),
        "config": f"<p>{html.escape(versions)}</p><pre>{html.escape(config.getvalue())}</pre>",
    }
    for name, body in pages.items():
        write_text(_RESULTS / "report" / f"{name}.html", _HTML_HEAD + body)


def figures(*names: str) -> None:
    """These figures or, with no names, all that the tables can fill."""
    from singleindex.plots.draw import draw  # matplotlib is slow to import

    for name in names or selection.fillable(_read("thresholds")):
        draw(name, _RESULTS, Path("figures"))
