"""Children as teachers know them, on the served course with its default options."""

import io
import json

import pandas as pd
import pytest
from fastapi.testclient import TestClient

import engine
import items
import kst
from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import access
from engine.log.store import Log
from engine.server.app import create_app
from engine.server.site import Site

COURSE = kst.read_course(items.BUNDLED_COURSE)
FOURTH_GRADER = {q for q, t in COURSE.topics.items() if t["grade"] < 5 and t["area"] != "Decimals"}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    with Log(tmp_path_factory.mktemp("school") / "class.db", create=True) as log:
        yield Classroom(log, publish(log, COURSE).id)


@pytest.fixture(scope="module")
def api(room):
    with TestClient(create_app(Site(room))) as client:
        client.secret = access.new_secret(room.log)
        client.headers["Authorization"] = f"Bearer {client.secret}"
        yield client


def enrolled(api, name, cohort="Students"):
    return api.post("/api/students", json={"name": name, "class": cohort}).json()["id"]


def assessed(api, room, id, knows):
    """Types the right answer where `knows(item, number)`, and otherwise does not know."""
    question = room.begin_assessment(id, seed=id).question
    while question:
        given = {"dont_know": True}
        if knows(question.item, question.number):
            given = {"text": room.instance(question).answer.text}
        api.post(f"/api/students/{id}/answers", json={"number": question.number, **given})
        question = room.work(id).question
    return api.get(f"/api/students/{id}/result").json()


def largest_state(taught):
    needs = COURSE.structure.prerequisites()
    while (kept := {q for q in taught if any(taught >= set(c) for c in needs[q])}) != taught:
        taught = kept
    return taught


@pytest.mark.parametrize("name", ["Ada", "Bo"])
def test_a_fourth_grader_is_not_credited_with_later_grades(api, room, name):
    result = assessed(api, room, enrolled(api, name), lambda item, _: item in FOURTH_GRADER)
    assert len(set(result["state"]) - FOURTH_GRADER) <= 5
    assert len(FOURTH_GRADER - set(result["state"])) <= 8


@pytest.mark.parametrize("areas", [["Geometry"], ["Data"], ["Geometry", "Data", "Integers"]])
def test_a_missing_area_is_found(api, room, areas):
    missing = {q for q, topic in COURSE.topics.items() if topic["area"] in areas}
    known = largest_state(set(COURSE.topics) - missing)
    result = assessed(api, room, enrolled(api, str(areas)), lambda item, _: item in known)
    for area in areas:
        own = {q for q in missing if COURSE.topics[q]["area"] == area}
        assert len(own.intersection(result["state"])) <= len(own) / 4
    assert len(known.symmetric_difference(result["state"])) <= 6


def test_four_right_answers_are_not_the_whole_course(api, room):
    result = assessed(api, room, enrolled(api, "Cy"), lambda _, number: number < 5)
    assert result["questions"] > 15 and len(result["state"]) < 150


def test_what_was_shown_reaches_the_api_the_page_and_the_exports(api, room):
    id = enrolled(api, "Di", "Shown")
    result = assessed(api, room, id, lambda item, _: item in FOURTH_GRADER)
    assessment = engine.replay(room.log, result["assessment"])
    assert set(result["shown"]) == {trial.item for trial in assessment.trials if trial.answer}
    assert sorted(result["shown"] + result["presumed"]) == sorted(result["state"])
    assert 0 < result["expected_errors"] < 10

    api.post("/teacher/sign-in", data={"secret": api.secret})
    page = api.get(f"/teacher/students/{id}").text
    assert page.count("(presumed)") == len(result["presumed"]) and "to be misjudged" in page

    def exported(table):
        engine.export_table(room.log, text := io.StringIO(), table, cohort="Shown")
        return pd.read_csv(io.StringIO(text.getvalue()))

    logged, states = assessment.result(), exported("states")
    (row,) = exported("assessments").itertuples()
    assert row.expected_errors == pytest.approx(logged.expected_errors, abs=1e-3)
    assert (row.shown, row.presumed) == (len(logged.shown), len(logged.presumed))
    assert set(states.item[states.shown == 1]) == logged.shown
    assert set(states.item[states.presumed == 1]) == logged.presumed


def test_the_extra_problem_changes_what_is_seen_and_not_what_is_logged(api, room):
    changed = 0
    for name in "Ed", "Fay", "Gus":
        id = enrolled(api, name)
        result = assessed(api, room, id, lambda *_, id=id: not room.work(id).question.extra)
        assessment = engine.replay(room.log, result["assessment"])
        assert len(assessment.result().state) == 217
        assert room.work(id).standing.state == set(result["state"])
        changed += assessment.extra_item not in result["state"]
    assert changed


def test_a_stated_grade_is_used_stored_and_replayed(api, room):
    def first_topic(id):
        question = room.begin_assessment(id, seed=1, extra_problem=False).question
        assert engine.replay(room.log, question.assessment).next_item() == question.item
        return question

    young, old = enrolled(api, "Hal", "3/a"), enrolled(api, "Ivy", "6a")
    assert api.patch("/api/classes/3/a", json={"grade": 3}).json()["grade"] == "3"
    assert api.patch("/api/classes/6a", json={"grade": "top"}).status_code == 400
    assert api.patch("/api/classes/7a", json={"grade": 6}).status_code == 404
    page = api.post("/teacher/sign-in", data={"secret": api.secret}).text
    form = {"form_key": page.split('name="form_key" value="')[1].split('"')[0], "grade": "Grade 6"}
    assert 'value="Grade 6" list' in api.post("/teacher/class/grade?name=6a", data=form).text

    questions = first_topic(young), first_topic(old)
    assert COURSE.topics[questions[0].item]["grade"] < COURSE.topics[questions[1].item]["grade"]
    api.patch("/api/classes/3/a", json={"grade": None})
    assert engine.replay(room.log, questions[0].assessment).settings.grade == "3"
    grades = {own["name"]: own["grade"] for own in api.get("/api/classes").json()}
    assert (grades["3/a"], grades["6a"]) == (None, "Grade 6")
    api.post("/teacher/class/erase?name=6a", data=form | {"sure": "yes"})
    assert room.grade_of("6a") is None


def test_assess_keeps_the_grade_for_the_class(cli):
    options = "--db", "a.db", "--max-questions", 0, "--no-extra-problem"
    cli("assess", *options, "--class", "4b", "--grade", 4)
    with Log("a.db") as log:
        assert log.value("SELECT grade FROM cohorts WHERE name = '4b'") == "4"
        assert json.loads(log.value("SELECT settings FROM assessments"))["grade"] == "4"
    assert "'3', '4', '5'" in cli.error("assess", *options, "--grade", "senior")
