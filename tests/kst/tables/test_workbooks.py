"""Written .xlsx files, as our reader and two other programs see them."""

import csv
import shutil
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import kst
from kst.formats.response_output import write_responses
from kst.tables import workbook_output
from kst.tables.writing import write_table

NAMES = ["2/10", "007", "=1+1", "Zoë Čapek", "'plain", "3.10", "1e5", "TRUE", "-x", "<r>a</r>"]
NAMES += ["http://a.example", "{=A1}", "a,b;c", "分数"]
CHAIN = kst.Structure.from_prerequisites(list(pairwise(NAMES)))


def cells(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


def test_text_is_text_and_numbers_are_numbers(tmp_path):
    figures = [3, 0.25, np.int64(4), np.float64(0.5), True, None, np.nan, np.inf, 10**20]
    write_table(path := tmp_path / "out.XLSX", NAMES, [NAMES, figures])
    header, names, found = cells(path)
    assert header == names == NAMES
    assert found[:9] == [3, 0.25, 4, 0.5, True, None, None, "inf", str(10**20)]
    assert {cell.data_type for cell in openpyxl.load_workbook(path).active[2]} == {"s"}


@pytest.mark.skipif(not shutil.which("ssconvert"), reason="Gnumeric is not installed")
@pytest.mark.filterwarnings("ignore:Workbook contains no default style")
def test_gnumeric_changes_nothing(tmp_path):
    rows = [[name, name, n % 2] for n, name in enumerate(NAMES)]
    write_table(tmp_path / "ours.xlsx", header := ["student", "item", "correct"], rows)
    for name in "again.xlsx", "again.csv":
        subprocess.run(["ssconvert", "ours.xlsx", name], cwd=tmp_path, check=True)
    assert cells(tmp_path / "again.xlsx") == [header, *rows]
    shown = csv.reader((tmp_path / "again.csv").read_text("utf-8").splitlines())
    assert list(shown) == [header, *([*map(str, row)] for row in rows)]
    assert kst.read_responses(tmp_path / "again.xlsx").people == tuple(NAMES)


@pytest.mark.parametrize("format", ["edges", "states", "base", "relation", "surmise-function"])
def test_a_structure_reads_back(tmp_path, format):
    kst.write_structure(CHAIN, path := tmp_path / f"{format}.xlsx", format)
    assert kst.read_structure(path, "base" if "surmise" in format else None) == CHAIN


def test_responses_read_back(tmp_path):
    names = [*NAMES, "'=1"]
    frame = pd.DataFrame(np.tri(len(names)), names, names)
    write_responses(frame, tmp_path / "answers.xlsx")
    pd.testing.assert_frame_equal(kst.read_responses(tmp_path / "answers.xlsx").wide(), frame)


def test_a_table_past_a_sheets_limits_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_output, "MAX_ROWS", 4)
    write_table(path := tmp_path / "out.xlsx", ["n"], [[1], [2], ["x" * 32_767]])
    for header, rows in (["n"], [[1]] * 4), (["n"] * 16_385, []), (["n"], [["x" * 32_768]]):
        with pytest.raises(kst.KstError, match=r"Write a \.csv file"):
            write_table(path, header, rows)
    assert len(cells(path)) == 4 and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "command",
    [
        "export log.db",
        "convert graph.csv",
        "convert answers.csv --kind responses",
        "repair graph.csv -o",
        "build iita answers.csv -o",
        "learn answers.csv --from graph.csv --changes",
        "fit graph.csv answers.csv --kind blim --restarts 1 --residuals",
        "gain answers.csv later.csv --options 4 --csv",
    ],
)
def test_each_command_writes_a_workbook_and_nothing_under_other_spreadsheets_names(cli, command):
    Path("graph.csv").write_text("prerequisite,item\n007,2/10\n2/10,é\n", encoding="utf-8")
    for seed, name in enumerate(["answers.csv", "later.csv"]):
        right = np.random.default_rng(seed).integers(4, size=(40, 1)) > np.arange(3)
        pd.DataFrame(right * 1, columns=["007", "2/10", "é"]).to_csv(name, index_label="student")
    cli("import", "answers.csv", "--db", "log.db")
    for name in "out.csv", "out.xlsx":
        cli(*command.split(), name)
    text = list(csv.reader(Path("out.csv").read_text("utf-8").splitlines()))
    assert cells("out.xlsx")[0] == text[0] and len(cells("out.xlsx")) == len(text)
    for name in "out.xls", "out.ods":
        assert ".xlsx" in cli.error(*command.split(), name) and not Path(name).exists()
