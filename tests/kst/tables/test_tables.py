"""Every form in which people save a table gives the clean file's result."""

import csv
import io

import openpyxl
import pytest

import kst
from kst.files import write_text
from kst.tables.writing import write_table

NAMES = ["x^2 (a+b)", "a,b", "NA", "007", "3.10", "é", "<b>", "=1+1"]
EDGES = [["prerequisite", "item"], *zip(["", *NAMES[:-1]], NAMES, strict=True)]
STATES = [NAMES, *([int(q < size) for q in range(8)] for size in range(9))]
IDS = ["007", "NA", "1.10", "Zoë", "=2"]
WIDE = [["student", *NAMES], *([s, *([1, 0, ""] * 5)[n : n + 8]] for n, s in enumerate(IDS))]
LONG = [
    ["student", "item", "correct"],
    *([row[0], q, a] for row in WIDE[1:] for q, a in zip(NAMES, row[1:], strict=True) if a != ""),
]


def text(rows, delimiter=",", ending="\n"):
    csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator=ending).writerows(rows)
    return file.getvalue()


def respelled(rows, one, zero):
    return [[{1: one, 0: zero}.get(cell, cell) for cell in row] for row in rows]


def spreadsheet(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
        for cell in book.active[book.active.max_row]:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book.save(file := io.BytesIO())
    return file.getvalue()


KNOWN = {"prerequisite", "item", "student", "correct"}
FORMS = {
    "clean": lambda rows: text(rows).encode(),
    "semicolons": lambda rows: text(rows, ";", "\r\n").encode(),
    "tabs": lambda rows: text(rows, "\t").encode(),
    "byte-order mark": lambda rows: text(rows).encode("utf-8-sig"),
    "UTF-16": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "Windows-1252": lambda rows: text(rows, ";").encode("cp1252"),
    "title": lambda rows: text([["Autumn term"], [], *rows]).encode(),
    "blank rows": lambda rows: text([rows[0], [], *rows[1:], [""] * len(rows[0]), []]).encode(),
    "spaces": lambda rows: text([[f" {cell} " for cell in row] for row in rows]).encode(),
    "TRUE": lambda rows: text(respelled(rows, "TRUE", "FALSE")).encode(),
    "yes": lambda rows: text(respelled(rows, "yes", "No")).encode(),
    "1.0": lambda rows: text(respelled(rows, "1.0", "0.0")).encode(),
    "1,0": lambda rows: text(respelled(rows, "1,0", "0,0"), ";").encode(),
    "capitals": lambda rows: text(
        [[c.upper() if c in KNOWN else c for c in rows[0]], *rows[1:]]
    ).encode(),
    "columns reversed": lambda rows: text([row[::-1] for row in rows]).encode(),
    "xlsx": spreadsheet,
}


def saved(folder, rows, form):
    (path := folder / ("table.xlsx" if form == "xlsx" else "table.csv")).write_bytes(
        FORMS[form](rows)
    )
    return path


def answers(responses):
    return {(name, *pair) for n, name in enumerate(responses.people) for pair in responses.pairs(n)}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", [EDGES, STATES], ids=["edges", "states"])
def test_structures(tmp_path, rows, form):
    structure = kst.read_structure(saved(tmp_path, rows, form))
    assert set(structure.states()) == {frozenset(NAMES[:size]) for size in range(9)}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("rows", [WIDE, LONG], ids=["wide", "long"])
def test_responses(tmp_path, rows, form):
    assert answers(kst.read_responses(saved(tmp_path, rows, form))) == set(map(tuple, LONG[1:]))


def test_what_we_write_runs_no_formula_and_reads_back(tmp_path):
    rows = [*LONG[1:], ["-x", "'=1", 1], ["@me", "+1;=2", 0], ["-3", "'plain", 1]]
    write_table(path := tmp_path / "out.csv", LONG[0], rows)
    cells = [cell for row in csv.reader(io.StringIO(path.read_text("utf-8-sig"))) for cell in row]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-3"]
    assert answers(kst.read_responses(path)) == set(map(tuple, rows))


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_text(path := tmp_path / "out.csv", "old")
    with pytest.raises(ZeroDivisionError):
        write_table(path, ["n"], ([1 / n] for n in (1, 0)))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
