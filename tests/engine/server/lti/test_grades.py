"""Grades reach the gradebook, whatever the platform does meanwhile."""

import json
import threading
import time

import pytest
from classroom_kit import PRODUCT, finish
from lms import CLAIM, GRADEBOOK, INSTRUCTOR, SCORE_SCOPE, eventually

from engine.log import erasure, lms_grades, lms_platforms, roster
from engine.log.practice import Practice
from engine.lti import calls, grades

SETTINGS = "/teacher/class/settings?name=Maths+101"
ALL = "Add", "Subtract", PRODUCT


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(grades, "_FIRST_WAIT", 0.02)


def assess(room, student=1, knows=("Add",)):
    assert room.work(student).stage == "waiting"
    room.begin_assessment(student, seed=1)
    finish(room, student, knows)


def learn(room, item, student=1):
    room.begin_walk(student, item)
    finish(room, student, ALL)


def is_settled(room):
    return not room.log.value("SELECT 1 FROM lms_grades WHERE due IS NOT NULL")


def score_calls(lms):
    return [call for call in lms.calls if call.path.endswith("/scores")]


def test_what_each_activity_grades(room, web, lms):
    area = {"kst_course": "1", "kst_activity": "learning", "kst_area": b"Numbers".hex()}
    lms.launch(web, link="area", **{f"{CLAIM}custom": area})
    for kind in "learning", "assessment", "graded-assessment":
        lms.launch(web, link=kind.replace("-", "_"), activity=kind)
    lms.launch(web, link="ungraded", **{GRADEBOOK: ...})
    eventually(lambda: is_settled(room))
    assert not lms.scores

    def gradebook():
        eventually(lambda: is_settled(room))
        return {link: lms.grade(link=link) for link, _ in lms.gradebook}

    assess(room)
    once = {"assessment": (1, 1), "graded_assessment": (1, 3)}
    assert gradebook() == once | {"area": (1, 2), "learning": (1, 3)}
    learn(room, "Subtract")
    assert gradebook() == once | {"area": (2, 2), "learning": (2, 3)}
    lms.launch(web, link="assessment", activity="assessment")
    assert room.work(1).stage == "choosing"  # it is not set again
    lms.launch(web, link="check", activity="graded-check")
    assert room.work(1).student.due == "progress" and "check" not in gradebook()
    assess(room, knows=ALL)
    found = len(room.work(1).standing.state), 3
    assert gradebook() == once | {"area": (2, 2), "learning": found, "check": found}
    assert [score["link"] for score in lms.scores].count("assessment") == 1
    assert lms.gradebook["check", "u1"]["submission"]["submittedAt"].endswith("+00:00")


def test_practice_from_elsewhere_moves_the_grade(room, web, lms):
    lms.launch(web)
    room.practice(1, [Practice(item, True) for item in ALL * 8])
    eventually(lambda: lms.grade() == (3, 3))


def test_the_debt_is_part_of_the_work(room, web, lms):
    lms.launch(web)
    eventually(lambda: is_settled(room))
    with pytest.raises(ZeroDivisionError), room.log.writing():
        assess(room)
        assert not is_settled(room)
        raise ZeroDivisionError
    assert is_settled(room)


@pytest.mark.parametrize(
    ("path", "status", "shown"),
    [("/token", 503, "answered 503"), ("/items/1/scores", 422, "422: It is still unpublished")],
)
def test_the_teacher_sees_failures_and_retries(
    room, web, lms, post, monkeypatch, path, status, shown
):
    monkeypatch.setattr(grades, "_FIRST_WAIT", 0.02 if path == "/token" else 3600)
    said = {"errors": {"type": "unprocessable_entity", "message": "It is still unpublished <b>"}}
    lms.trouble = lambda call: call.path == path and (status, said, {})
    lms.launch(web, name="Ada")
    assess(room)
    today = lms.launch(web, "t", [INSTRUCTOR]).url
    eventually(lambda: "1 grade could not be sent" in web.get(today).text)
    page = eventually(lambda: shown in (text := web.get(SETTINGS).text) and text)
    assert "</b> Ada" in page and "unpublished <b>" not in page
    learn(room, "Subtract")
    lms.trouble = lambda call: None
    post("/teacher/class/lms/retry?name=Maths+101")
    eventually(lambda: lms.grade() == (2, 3) and is_settled(room))
    assert "could not be sent" not in web.get(today).text
    assert "1 grade in the gradebook" in web.get(SETTINGS).text


@pytest.mark.parametrize(
    "refusal",
    [(429, "", {"Retry-After": "600"}), (403, "(Rate Limit Exceeded)", {"Retry-After": "600"})],
)
def test_retry_after_holds_for_all_grades_and_workers(room, start, web, lms, refusal):
    lms.trouble = lambda call: call.path.endswith("/scores") and refusal
    lms.launch(web, "u1")
    lms.launch(web, "u2")
    assess(room, 1)
    eventually(lambda: lms_grades.failures(room.log, "Maths 101"))
    lms.trouble = lambda call: None
    assess(room, 2)
    lms_grades.retry(room.log, "Maths 101")
    other = start()
    other.log.clock = lambda: time.time() + 400
    time.sleep(0.3)
    assert len(score_calls(lms)) == 1
    other.log.clock = lambda: time.time() + 601
    eventually(lambda: lms.grade("u1") == lms.grade("u2") == (1, 3))


@pytest.mark.parametrize("is_late_call_first", [False, True])
def test_a_slow_call_never_puts_an_older_grade_back(
    room, web, lms, monkeypatch, is_late_call_first
):
    lms.launch(web)
    go_on, taken = threading.Event(), []

    def stall(call):
        if call.path.endswith("/scores") and json.loads(call.body)["scoreGiven"] == 1:
            go_on.wait(60)
            taken.append(reply := lms._score("1", json.loads(call.body)))
            return reply
        return None

    lms.trouble = stall
    monkeypatch.setattr(calls, "CALL_SECONDS", 20 if is_late_call_first else 0.5)
    assess(room)
    eventually(lambda: score_calls(lms))
    learn(room, "Subtract")  # while the older grade is on its way
    if not is_late_call_first:
        eventually(lambda: lms.grade() == (2, 3))
    go_on.set()
    eventually(lambda: taken and is_settled(room))
    assert lms.grade() == (2, 3)
    assert taken[0][0] == (200 if is_late_call_first else 409)


def test_several_workers_send_each_grade_once(room, start, web, lms):
    start(), start()
    for number in range(1, 13):
        lms.launch(web, f"u{number}")
    with room.log.writing():
        for number in range(1, 13):
            assess(room, number)
    eventually(lambda: is_settled(room))
    assert len(lms.gradebook) == len(score_calls(lms)) == 12


def test_a_withdrawn_token_is_replaced(room, web, lms):
    lms.launch(web)
    assess(room)
    eventually(lambda: is_settled(room))
    lms.tokens.clear()
    learn(room, "Subtract")
    eventually(lambda: lms.grade() == (2, 3))


def test_grades_go_only_to_the_registrations_sites(room, web, lms, foreign, post):
    lms.launch(web, **{GRADEBOOK: {"scope": [SCORE_SCOPE], "lineitem": f"{foreign.url}/items/1"}})
    lms.launch(web, link="2")
    lms.trouble = lambda call: "items" in call.path and (307, "", {"Location": foreign.url})
    assess(room)
    eventually(lambda: len(lms_grades.failures(room.log, "Maths 101")) == 2)
    first, second = (own.problem for own in lms_grades.failures(room.log, "Maths 101"))
    assert "not among its registered sites" in first and "not followed" in second
    assert not foreign.calls
    lms.launch(web, "t", [INSTRUCTOR], link="3")
    post("/teacher/class/lms/stop?name=Maths+101", activity=2)
    assert [own.activity for own in lms_grades.failures(room.log, "Maths 101")] == [1]
    lms.trouble = lambda call: None
    lms.launch(web, "t", [INSTRUCTOR], link="2")
    eventually(lambda: lms.grade(link="2") == (1, 3))


def test_grades_wait_for_a_new_registration(room, web, lms, register):
    lms.launch(web)
    lms_platforms.remove(room.log, 1)
    assess(room)
    assert "no longer registered" in lms_grades.failures(room.log, "Maths 101")[0].problem
    register(lms)
    lms.launch(web, "t", [INSTRUCTOR])
    eventually(lambda: lms.grade() == (1, 3))


def test_leaving_a_class_ends_its_grades(room, web, lms):
    lms.launch(web, link="1", context="c1")
    lms.launch(web, link="2", context="c2")
    roster.leave(room.log, 1, "Maths 101")
    assess(room)
    eventually(lambda: is_settled(room))
    assert list(lms.gradebook) == [("2", "u1")]


def test_erasing_a_student_leaves_nothing(room, web, lms):
    lms.trouble = lambda call: "items" in call.path and (422, "No user sub-4711", {})
    home = lms.launch(web, "sub-4711").url
    assess(room)
    eventually(lambda: lms_grades.failures(room.log, "Maths 101"))
    assert "sub-4711" in "\n".join(room.log.db.conn.iterdump())
    erasure.delete(room.log, [1])
    eventually(lambda: erasure.finish(room.log))
    assert web.get(home).status_code == 404
    assert "sub-4711" not in "\n".join(room.log.db.conn.iterdump())
    for table in "lms_students", "lms_grades", "lms_sessions":
        assert room.log.db[table].count == 0


@pytest.mark.parametrize(
    ("path", "status", "body", "shown"),
    [
        ("/scores", '400 Bad score{"userId": "u1"}', "[]", "400: Bad score. This user may not be"),
        ("/scores", 404, {"status": 404, "reason": "No item 6"}, "404: No item 6. The activity or"),
        ("/scores", 500, "[]", "500: Internal Server Error. The grade may be locked"),
        ("/token", 404, "<html>", "404: Not Found. It does not let this server in."),
    ],
)
def test_moodles_refusals_are_explained(room, web, lms, path, status, body, shown):
    lms.trouble = lambda call: call.path.endswith(path) and (status, body, {})
    lms.launch(web)
    assess(room)
    assert shown in eventually(lambda: lms_grades.failures(room.log, "Maths 101"))[0].problem


def test_a_locked_grade_holds_up_no_other(room, web, lms, monkeypatch):
    monkeypatch.setattr(grades, "_FIRST_WAIT", 3600)
    lms.trouble = lambda call: '"locked"' in call.body and (500, "[]", {})
    lms.launch(web, "locked")
    assess(room)
    eventually(lambda: lms_grades.failures(room.log, "Maths 101"))
    assert room.log.value("SELECT paused_until FROM lms_platforms") == 0
    lms.launch(web)
    assess(room, 2)
    eventually(lambda: lms.grade() == (1, 3))


def test_grades_that_the_lms_has_lost_are_sent_again(room, web, lms, post):
    for student, sub in enumerate(("u1", "u2"), 1):
        lms.launch(web, sub, activity="graded-assessment")
        assess(room, student)
    eventually(lambda: len(lms.gradebook) == 2 and is_settled(room))
    lms.gradebook.clear()
    for subs in ["u2"], ["u1", "u2"]:  # one is unenrolled, and enrolled again
        lms.members = [{"user_id": sub, "roles": ["Learner"]} for sub in subs]
        lms.launch(web, "t", [INSTRUCTOR], activity="graded-assessment")
    eventually(lambda: is_settled(room))
    assert (lms.grade("u1"), lms.grade("u2")) == ((1, 3), None)
    resend = "/teacher/class/lms/retry?name=Maths+101"
    assert "Send all its grades again" in web.get(SETTINGS).text
    assert post(resend, activity=99).status_code == 404
    assert "being sent again" in post(resend, activity=1).text
    eventually(lambda: lms.grade("u2") == (1, 3))
