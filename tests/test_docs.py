"""The docs and the committed results say what the code does."""

import re

import pytest
from helpers import ROOT

from singleindex.analysis import page
from singleindex.analysis.claims import claims
from singleindex.analysis.tables import cell_table, read_table
from singleindex.experiments.config import read_config
from singleindex.experiments.settings import READERS


def committed(name):
    return read_table(ROOT / f"results/{name}.csv")


def block(path, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / path).read_text(), re.DOTALL)[1]


def test_the_readmes_notebook_runs():
    names = {}
    exec(block("README.md", "python"), names)
    assert names["final"].abs().median() > 0.9


def test_the_config_page_has_a_working_example_and_every_key(tmp_path):
    (tmp_path / "config.yaml").write_text(block("docs/config.md", "yaml"))
    assert len(read_config([tmp_path / "config.yaml"]).entries) == 18
    text = (ROOT / "docs/config.md").read_text()
    assert [key for key in READERS if f"| `{key}` |" not in text] == []


def test_committed_tables_are_of_the_default_config():
    cells = cell_table(read_config([ROOT / "config.yaml"]).entries)
    assert committed("thresholds")["cell"].tolist() == cells["cell"].tolist()


def test_results_page_shows_the_verdicts_of_the_committed_tables():
    found = claims(*map(committed, ["thresholds", "slopes", "fixed_n", "snr"]))
    assert found["verdict"].tolist() == committed("claims")["verdict"].tolist()
    assert found["measured"].tolist() == pytest.approx(
        committed("claims")["measured"].tolist(), 1e-5
    )
    blocks = page.blocks(committed("claims"), committed("comparisons"), {})
    text = (ROOT / "docs/results.md").read_text()
    assert blocks["claims"] in text
    assert blocks["comparisons"] in text
