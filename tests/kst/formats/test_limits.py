"""Input past a limit, or damaged, gets a message and no traceback."""

import zipfile

import pytest

import kst
from kst import files

TOPIC = '[[topic]]\nname = "a"\n[[topic.question]]\n'
GRAPH = '<graph edgedefault="directed">{}</graph>'
QUESTIONS = '<key id="q" for="node" attr.name="questions" attr.type="string"/>'


def graphml(content):
    return f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{content}</graphml>'


REFUSED = {
    "lists.toml": ("a = " + "[" * 10_000, "nested deeper"),
    "keys.toml": ("a." * 60_000 + "a = 1", "nested deeper"),
    "header.toml": ("[" + '"a" . ' * 60_000 + "a]", "nested deeper"),
    "question.toml": (TOPIC + "a = " + "[" * 40 + "]" * 40, "nested deeper"),
    "number.toml": ("format = " + "9" * 10_000, "not valid TOML"),
    "topics.toml": ("".join(f'[[topic]]\nname = "{n}"\n' for n in range(5_001)), "limit is 5,000"),
    "lists.json": ('{"kind": "kst-engine model", "model": ' + "[" * 100_000, "damaged"),
    "two.graphml": (graphml(GRAPH.format('<node id="a"/>') * 2), "several graphs"),
    "nested.graphml": (
        graphml(GRAPH.format('<node id="g">' + GRAPH.format('<node id="a"/>') + "</node>")),
        "groups of nodes",
    ),
    "group.graphml": (graphml(GRAPH.format('<node id="g" yfiles.foldertype="group"/>')), "valid"),
    "questions.graphml": (
        graphml(
            QUESTIONS + GRAPH.format(f'<node id="a"><data key="q">{"[" * 10**5}</data></node>')
        ),
        "not valid GraphML",
    ),
    "ragged.csv": ("a,b\n" + "0,1\n" * 20_000 + "," * 50_000 + "1\n", "under no header"),
    "cells.csv": ("item,prerequisite" + ",a" * 50_000 + "\na" * 6_000, "Rows times columns"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(tmp_path, name):
    text, message = REFUSED[name]
    (tmp_path / name).write_text(text)
    with pytest.raises(kst.KstError, match=message):
        kst.read_structure(tmp_path / name)


def test_the_size_limit_holds_for_what_a_spreadsheet_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "small.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * (2 << 20))
    (tmp_path / "large.csv").write_text(" " * (2 << 20))
    for path in tmp_path.iterdir():
        with pytest.raises(kst.KstError, match="limit of 1 MiB"):
            kst.read_structure(path)


def test_a_course_reads_back_whatever_python_takes_for_a_line_end(tmp_path):
    structure = kst.Structure.from_prerequisites([("a\u2028b", "c\x85d")])
    kst.write_structure(structure, tmp_path / "course.toml")
    assert kst.read_structure(tmp_path / "course.toml") == structure
