"""The LMS's list of members fills the class, and takes it from former teachers."""

import time

from classroom_kit import finish
from lms import INSTRUCTOR, LEARNER, eventually

from engine.log import access, roster, teachers
from engine.lti import calls, rosters

FETCH = "/teacher/class/lms/roster?name=Maths+101"


def member(sub, role=LEARNER, **more):
    return {"user_id": sub, "roles": [role], "name": f"User {sub}"} | more


def names(room):
    return [own.name for own in roster.students(room.log)]


def teaching(room):
    return [own.name for own in teachers.teachers(room.log, "Maths 101")]


def test_the_roster_fills_the_class(room, web, lms, post):
    lms.members = [member("t", INSTRUCTOR), member("a"), member(7, "Learner"), member("b")]
    lms.members += [member("c", status="Inactive"), member("d", "Mentor"), member("e", INSTRUCTOR)]
    lms.launch(web, "7")
    eventually(lambda: names(room) == ["User 7", "User a", "User b"])
    roster.rename(room.log, 2, "Ada")
    lms.launch(web, "t", [INSTRUCTOR])
    assert teaching(room) == ["User t"]  # a roster alone makes nobody a teacher
    lms.members[2:4] = [member(7, name="Seven")]
    page = post(FETCH)
    assert names(room) == ["Ada", "Seven", "User b"]
    assert '">User b</a>. Their work stays' in page.text


def test_a_teacher_who_is_no_longer_listed_loses_the_class(room, web, lms, post):
    # Moodle lists a non-editing teacher as a learner, and a manager not at all.
    lms.members = [
        member("t", INSTRUCTOR),
        member("gone", INSTRUCTOR),
        member("demoted", INSTRUCTOR),
    ]
    for sub in "gone", "demoted", "manager", "non-editing", "t":
        lms.members += [member(sub)] * (sub == "non-editing")
        lms.launch(web, sub, [INSTRUCTOR])
    post(FETCH)
    assert len(teaching(room)) == 5 and not names(room)
    lms.members[1:3] = [member("demoted")]
    post(FETCH)
    assert teaching(room) == ["User manager", "User non-editing", "User t"]
    assert names(room) == ["User demoted"]


def test_without_word_from_the_lms_a_teacher_loses_the_class(room, web, lms):
    lms.launch(web, "t", [INSTRUCTOR])
    _, key = access.add_key(room.log, access.Actor(1), "App", None)
    web.log.clock = lambda: time.time() + access.SESSION_SECONDS + 1
    eventually(lambda: not teaching(room))
    assert web.get("/api/classes", headers={"Authorization": f"Bearer {key}"}).json() == []
    web.log.clock = time.time
    assert lms.launch(web, "t", [INSTRUCTOR]).status_code == 200


def test_a_bad_roster_changes_nothing(room, web, lms, foreign, post, monkeypatch):
    lms.members = [member("t", INSTRUCTOR), member("a")]
    lms.launch(web, "t", [INSTRUCTOR])
    post(FETCH)
    monkeypatch.setattr(calls, "MOST_BYTES", 10_000)
    monkeypatch.setattr(rosters, "MOST_MEMBERS", 50)
    page = {"members": [member("new")]}
    for message, reply in [
        ("not among its registered", (200, page, {"Link": f'<{foreign.url}/members>; rel="next"'})),
        ("is not an address", (200, page, {"Link": f'<{lms.url}@{foreign.url[7:]}>; rel="next"'})),
        ("is not an address", (200, page, {"Link": '<http://[/members>; rel="next"'})),
        ("has no end", (200, page, {"Link": '</members>; rel="next"'})),
        ("more than 50", (200, {"members": [member(n) for n in range(51)]}, {})),
        ("not followed", (302, "", {"Location": f"{foreign.url}/members"})),
        ("too large", (200, " " * 10_001, {})),
        ("cannot be read", (200, "<html>Sign in</html>", {})),
        ("lacks a valid", (200, {"error": "none"}, {})),
        ("answered 500", (500, "<html>", {})),
    ]:
        lms.trouble = lambda call, reply=reply: call.path == "/members" and reply
        shown = post(FETCH).text
        assert message in shown and "Not among its students" not in shown, message
    assert (names(room), teaching(room), foreign.calls) == (["User a"], ["User t"], [])


def test_a_teacher_who_was_taken_for_a_student_is_none_unless_they_worked(room, web, lms):
    lms.members = [member("tutor"), member("former"), member("elsewhere")]
    lms.launch(web, "t", [INSTRUCTOR])
    lms.members = None
    lms.launch(web, "former")
    lms.launch(web, "looking")  # as after Moodle's "Switch role to"
    lms.launch(web, "elsewhere", context="c2")
    for student in 2, 3:
        room.begin_assessment(student, seed=1)
        finish(room, student)
    for sub in "tutor", "former", "looking", "elsewhere":
        lms.launch(web, sub, [INSTRUCTOR])
    assert [own.name for own in roster.students(room.log, "Maths 101")] == ["User former"]
    assert names(room) == ["User former", "User elsewhere"] and room.work(3).standing


def test_a_name_written_in_another_way_is_no_new_name(room, web, lms, post):
    lms.members = [member("a", name="Ann Lee &amp; Co")]
    lms.launch(web, "t", [INSTRUCTOR])
    assert names(room) == ["Ann Lee & Co"]
    roster.rename(room.log, 1, "Annie")
    lms.launch(web, "a", name="Lee & Co, Ann")
    lms.launch(web, "t", [INSTRUCTOR])
    assert names(room) == ["Annie"]
