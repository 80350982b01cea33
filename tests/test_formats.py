"""Files that a release stored open in every later one. Never rewrite those in tests/formats."""

import json

import pyarrow.parquet as pq
import pytest
from helpers import ROOT

from singleindex import InputError, read_log
from singleindex.analysis import selection
from singleindex.analysis.tables import read_table
from singleindex.plots.draw import draw

FORMAT_1 = ROOT / "tests/formats/1"


@pytest.mark.parametrize(("name", "rows", "columns"), [("dense", 2 * 3 * 4, 5), ("sparse", 72, 7)])
def test_format_1_logs(name, rows, columns):
    log = read_log(FORMAT_1 / f"{name}.parquet")
    assert log.shape == (rows, columns)
    assert log["alignment"].tolist() == pq.read_table(FORMAT_1 / f"{name}.parquet")[4].to_pylist()
    assert (log.attrs["format_version"], log.attrs["settings"]["d"]) == (1, 9)


def test_format_1_tables_open_whole_and_draw(tmp_path):
    for path in FORMAT_1.glob("*.csv"):
        header, *rows = path.read_text().splitlines()
        table = read_table(path)
        assert len(table) == len(rows)
        assert set(header.split(",")) <= set(table)
    for name in selection.fillable(read_table(FORMAT_1 / "thresholds.csv")):
        draw(name, FORMAT_1, tmp_path)
    assert len(list(tmp_path.glob("*.pdf"))) == 10


def test_a_later_format_is_refused(tmp_path):
    table = pq.read_table(FORMAT_1 / "dense.parquet")
    later = table.replace_schema_metadata({"singleindex": json.dumps({"format_version": 99})})
    pq.write_table(later, tmp_path / "log.parquet")
    with pytest.raises(InputError, match="upgrade"):
        read_log(tmp_path / "log.parquet")


def test_a_changed_byte_is_noticed(tmp_path):
    content = bytearray((FORMAT_1 / "dense.parquet").read_bytes())
    column = pq.read_metadata(FORMAT_1 / "dense.parquet").row_group(0).column(4)
    content[column.dictionary_page_offset + 60] ^= 1
    (tmp_path / "log.parquet").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_log(tmp_path / "log.parquet")
