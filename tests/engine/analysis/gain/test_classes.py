"""The gain of classes that were assessed live."""

from datetime import datetime
from pathlib import Path

import pytest
from classroom_kit import PRODUCT, finish

import engine
from engine.classroom.comparison import class_gain
from engine.log import roster
from engine.log.practice import Practice
from kst.errors import KstError

ALL = ["Add", "Subtract", PRODUCT]


def sit(room, student, day, knows=("Add",), kind="initial"):
    room.log.clock = lambda: datetime(2026, 9, day, 12).timestamp()
    room.begin_assessment(student, kind, seed=day)
    finish(room, student, knows)
    return len(room.work(student).standing.state)


@pytest.fixture
def two_classes(room):
    for cohort, later in ("5B", ALL), ("6A", ["Add"]):
        for day, own in enumerate(roster.enrol(room.log, ["Ada", "Ben"], cohort), 1):
            sit(room, own.id, day)
            sit(room, own.id, 20, later)
    return room.log.path


def test_classes_are_pooled_only_when_that_is_asked(two_classes, cli):
    with pytest.raises(KstError, match=r"2 classes.*'5B'.*'6A'"):
        engine.mastery_change(two_classes)
    assert "Choose one with --class, or give --pool" in cli.error("gain", two_classes)
    for cohort, change in ("5B", 2), ("6A", 0):
        assert cli.json("gain", two_classes, "--class", cohort)["overall"]["change"] == change
    pooled = engine.mastery_change(two_classes, pool=True)
    assert (pooled.overall.change, pooled.classes.change.to_dict()) == (1, {"5B": 2, "6A": 0})
    assert "The pool of 2 classes" in cli("gain", two_classes, "--pool").stdout
    assert "By class" in pooled.report()


def test_the_text_and_the_report_name_class_course_and_dates(two_classes, cli):
    text = cli("gain", two_classes, "--class", "5B", "--report", "r.html").stdout
    page = Path("r.html").read_text(encoding="utf-8")
    for fact in "5B", "Sums ", "2026-09-01 to 2026-09-02", "2026-09-20":
        assert fact in text
        assert fact in page
    assert "Sums &lt;b&gt;" in page


def test_everybody_is_compared_or_left_out_for_the_true_reason(room):
    names = "twice", "never", "begun", "once", "again", "checked", "elsewhere"
    id = {own.name: own.id for own in roster.enrol(room.log, names, "5B")}
    shown = [sit(room, id["twice"], 1), sit(room, id["twice"], 2, ALL)]
    for name in "once", "again", "checked":
        sit(room, id[name], 1)
    sit(room, id["checked"], 2, kind="progress")
    room.begin_assessment(id["begun"])
    room.begin_assessment(id["again"], "initial")
    room.practice(id["elsewhere"], [Practice("Add", False)] * 4)
    (topic,) = room.work(id["elsewhere"]).standing.ready
    room.begin_walk(id["elsewhere"], topic)  # which logs an assessment without questions
    found = engine.mastery_change(room.log.path)
    assert [found.overall.before, found.overall.after] == shown
    assert found.left_out.set_index("name").reason.to_dict() == {
        "never": "no assessment begun",
        "begun": "the first assessment is not finished",
        "once": "only one finished assessment",
        "again": "the second full assessment is not finished",
        "checked": "only progress assessments follow the first",
        "elsewhere": "no assessment begun",
    }
    assert class_gain(room, "5B") == found.to_dict()


def test_results_of_two_models_are_scored_again_and_the_pages_figures_are_given(
    open_room, course, ada, room
):
    sit(room, ada, 1)
    course.write_text("careless = 0.3\n" + course.read_text(encoding="utf-8"), encoding="utf-8")
    sit(open_room(), ada, 2)
    found = engine.mastery_change(room.log.path)
    assert "their results averaged 1.0 and 1.0" in found.notes[0]
    assert abs(found.overall.change) < 0.3
