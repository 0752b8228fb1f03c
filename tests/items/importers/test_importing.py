import json
import random
import re
import zipfile

import pytest
from question_banks import (
    CANVAS,
    GIFT,
    MOODLE,
    PNG,
    QTI2_CHOICE,
    QTI2_TEMPLATE,
    answer,
    imported,
    question,
    quiz,
    reasons,
    zipped,
)

import items
import kst
from items.bank import Bank
from items.importers import package
from items.importers.recognizing import holds_questions
from kst.errors import KstError, TooLargeError

GOOD = question("shortanswer", "Good", "Say yes.", answer("yes"))


def test_the_command_writes_a_course_and_its_images(cli, tmp_path):
    (tmp_path / "bank.xml").write_text(MOODLE)
    (tmp_path / "out").mkdir()
    printed = cli("convert", "bank.xml", "out/course.toml").stdout
    assert "Read as Moodle XML. Imported 5 of 6 questions, into 2 topics." in printed
    assert "Maxima" in printed and "--structure" in printed
    assert [own.read_bytes() for own in tmp_path.glob("out/images/an-arrow-*.png")] == [PNG]
    assert "base64" not in (tmp_path / "out/course.toml").read_text()
    course = items.import_questions("bank.xml").course
    assert kst.read_course("out/course.toml").topics == course.topics
    data = cli.json("convert", "bank.xml", "again.toml")
    assert (len(data["imported"]), data["left_out"][0]["type"]) == (5, "stack")


def test_questions_go_onto_a_graph_by_name(cli, tmp_path):
    (tmp_path / "bank.xml").write_text(MOODLE)
    (tmp_path / "graph.csv").write_text("prerequisite,dependent\nspeed,Force\n")
    printed = cli("convert", "bank.xml", "course.toml", "--structure", "graph.csv").stdout
    assert "no such topic. Did you mean 'Force'?" in printed
    course = kst.read_course("course.toml")
    assert course.structure == kst.read_structure("graph.csv")
    assert len(course.topics["speed"]["question"]) == 2


def test_a_course_keeps_its_questions_and_gains_only_new_ones(tmp_path):
    course = imported(tmp_path, MOODLE).course
    more = MOODLE.replace("</quiz>", f"{GOOD}</quiz>")
    result = imported(tmp_path, more, structure=course)
    assert list(result.imported["name"]) == ["Good"]
    assert [len(own.topics["Forces"]["question"]) for own in (course, result.course)] == [3, 4]


@pytest.mark.parametrize(
    ("name", "content", "is_bank"),
    [
        ("a.txt", GIFT, True),
        ("export", MOODLE, True),
        ("a.xml", '<?xml version="1.0"?><graphml/>', False),
        ("a.txt", "3\n2\n000\n111\n", False),
        ("a.txt", "add\tmultiply\n", False),
    ],
    ids=range(5),
)
def test_a_bank_is_known_by_its_content(tmp_path, name, content, is_bank):
    (tmp_path / name).write_text(content)
    assert holds_questions(tmp_path / name) == is_bank


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (quiz(question("stack", "Q", "")), "No question could be imported.\n'Q': STACK's"),
        ("<quiz><question>", "not valid XML"),
        ("<html></html>", "holds no questions"),
        ("", "not valid XML"),
        ('<!DOCTYPE quiz [<!ENTITY a "b">]><quiz>&a;</quiz>', "entities"),
        ('<!DOCTYPE quiz [<!ENTITY a SYSTEM "bank.xml">]><quiz>&a;</quiz>', "entities"),
        ("<quiz>" + "<a>" * 200, "nested over 100"),
        ("PK\x03\x04", "damaged"),
    ],
    ids=range(8),
)
def test_files_that_give_no_course(tmp_path, source, message):
    with pytest.raises(KstError, match=message):
        imported(tmp_path, source)


def test_only_a_course_file_is_written(tmp_path):
    with pytest.raises(KstError, match=r"End its name in \.toml"):
        imported(tmp_path, MOODLE).write(tmp_path / "course.csv")
    assert [own.name for own in tmp_path.iterdir()] == ["bank.xml"]


@pytest.mark.parametrize("address", ["../a.png", "%2e%2e/a.png", "link.png", "{}/a.png"])
def test_no_path_leads_outside(tmp_path, address):
    (tmp_path / "a.png").write_bytes(PNG)
    (folder := tmp_path / "bank").mkdir()
    (folder / "link.png").symlink_to(tmp_path / "a.png")
    image = f'<img src="{address.format(tmp_path)}">'
    source = quiz(GOOD, question("shortanswer", "Q", image, answer("a")))
    assert "is missing" in reasons(imported(folder, source))["Q"]
    packed = items.import_questions(zipped(folder / "bank.zip", {"bank.xml": source}))
    assert "is missing" in reasons(packed)["Q"]


def test_a_zip_has_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(package, "MOST_BYTES", 10_000)
    source = quiz(GOOD, question("shortanswer", "Q", '<img src="a.png">', answer("a")))
    for files in ({"a.xml": source + " " * 10_000}, {"a.xml": source, "a.png": PNG * 200}):
        with pytest.raises(TooLargeError, match="larger than the limit"):
            items.import_questions(zipped(tmp_path / "bank.zip", files))
    with zipfile.ZipFile(tmp_path / "other.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.xml", source)
    with pytest.raises(KstError, match="unusual way"):
        items.import_questions(tmp_path / "other.zip")


_ODD = ["", "0", "-1", "1e999", "1e-299", "nan", "*", "{", "}", "\\(", "{a}", "{={h}}", "'", "&#0;"]
_ODD += ["\U000f0005", "9" * 400, "&lt;img&gt;", "~", "=", "#", "%", "²", "\n\n", "SCORE", "R"]


def mutated(source, rng):
    """Mostly still well formed, so that the change reaches the readers."""
    for _ in range(rng.randint(1, 3)):
        pattern = rng.choice(
            [
                r"(?<=>)[^<>]+(?=<)",
                r'(?<==")[^"]*',
                r"<(\w+)[^<>]*?(?:/>|>.*?</\1>)",
                r"[\d.]+",
                ".",
            ]
        )
        start = rng.randrange(len(source))
        if match := re.compile(pattern).search(source, start):
            others = [own[0] for own in re.finditer(pattern, source)]
            new = rng.choice([rng.choice(_ODD), rng.choice(others), match[0] * 2, ""])
            source = source[: match.start()] + new + source[match.end() :]
    return source


def check_mutant(path):
    """It is refused with a reason, or gives a course that is written, read and marked."""
    try:
        result = items.import_questions(path)
    except KstError:
        return False
    str(result), json.dumps(result.to_dict())
    result.write(path.with_name("course.toml"))
    bank = Bank(kst.read_course(path.with_name("course.toml")).topics)
    for row in result.imported.itertuples():
        instance = bank.instance(row.topic, 1, row.position - 1)
        assert instance.check(instance.answer.text).kind == "right"
        instance.feedback("1")
    return True


@pytest.mark.parametrize("source", [MOODLE, GIFT, CANVAS, QTI2_CHOICE, QTI2_TEMPLATE], ids=range(5))
def test_mutated_files(tmp_path, source):
    rng, path, kept = random.Random(0), tmp_path / "bank", 0
    for _ in range(60):
        path.write_text(mutated(source, rng), encoding="utf-8")
        kept += check_mutant(path)
    assert kept > 5  # the changes reach the readers


@pytest.mark.filterwarnings("ignore::kst.KstWarning")
def test_mutated_zips(tmp_path):
    whole = zipped(tmp_path / "a.zip", {"a.xml": CANVAS, "b.gift": GIFT}).read_bytes()
    rng, kept = random.Random(0), 0
    for _ in range(60):
        content = bytearray(whole)
        content[rng.randrange(-150, 50)] = rng.randrange(256)  # the headers and the directory
        (tmp_path / "b.zip").write_bytes(content)
        kept += check_mutant(tmp_path / "b.zip")
    assert kept > 5  # the changes reach the readers
