"""Odd names survive from the input files, through every command, to what comes out."""

import csv
import html
import io
import re
from pathlib import Path

import numpy as np
import pytest

import kst
from kst.tables.writing import unguarded

ITEMS = ["x^2 (a+b)", "a,b", "NA", "007", "3.10", "é", "<b>", "=1+1", "[/red]", "$x_$", "{{7}}"]
STUDENTS = [*ITEMS, "7", "3.1", 'Bo "B" O\'Neil', *(f"s{n}" for n in range(16))]


def write(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def answers(path):
    found = kst.read_responses(path)
    return {(name, *pair) for n, name in enumerate(found.people) for pair in found.pairs(n)}


@pytest.fixture
def marks(cli):
    write("course.csv", [["prerequisite", "item"], *zip(["", *ITEMS], ITEMS, strict=False)])
    random = np.random.default_rng(0)
    for name in ("post.csv", "pre.csv"):
        known = np.arange(len(ITEMS)) < random.integers(0, len(ITEMS) + 1, (len(STUDENTS), 1))
        cells = (known ^ (random.random(known.shape) < 0.1)).astype(int).tolist()
        rows = [[student, *row] for student, row in zip(STUDENTS, cells, strict=True)]
        write(name, [["student", *ITEMS], *rows])
    return {(row[0], *pair) for row in rows for pair in zip(ITEMS, row[1:], strict=True)}


def assert_is_text(report, names):
    page = Path(report).read_text(encoding="utf-8")
    texts = {html.unescape(text).strip() for text in re.split("<[^>]*>", page)}
    assert set(names) <= texts  # so <b> was no tag


def test_from_import_to_export_and_report(cli, marks):
    cli("import", "pre.csv", "--db", "class.db", "--structure", "course.csv")
    Path("out.csv").write_text(text := cli("export", "class.db").stdout, encoding="utf-8")
    assert answers("out.csv") == marks
    assert not kst.read_responses("out.csv").ordered  # nor was the wide table
    assert not [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell[:1] == "="]
    with Path("excel.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(csv.reader(io.StringIO(text)))
    assert answers("excel.csv") == marks
    cli("analyze", "class.db", "--report", "report.html", "--workers", 1)
    assert_is_text("report.html", ITEMS)


def test_from_fit_to_simulation_and_export(cli, marks):
    cli("fit", "course.csv", "pre.csv", "-o", "model.json")
    cli("simulate", "model.json", "--students", 2, "--db", "study.db", "--workers", 1)
    rows = csv.DictReader(io.StringIO(cli("export", "study.db", "--table", "states").stdout))
    assert [unguarded(row["item"]) for row in rows] == ITEMS * 2


def test_through_the_gain_report(cli, marks):
    found = cli.json("gain", "pre.csv", "post.csv", "--options", 4, "--report", "gain.html")
    assert found["overall"]["students"] == len(STUDENTS)
    assert_is_text("gain.html", ITEMS + STUDENTS)
