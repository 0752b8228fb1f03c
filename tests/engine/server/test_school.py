"""Several teachers and courses on one server."""

import os
import re
import sqlite3
import threading
import time
from contextlib import closing
from html import unescape

import pytest
from classroom_kit import COURSE, finish
from fastapi.testclient import TestClient

import engine
from engine.classroom.permit import Permit
from engine.cli.publishing import open_classrooms
from engine.log import access, clerk, roster, teachers, traces
from engine.log.store import Log
from engine.server import background, jobs
from engine.server.app import create_app
from engine.server.site import Site
from kst.errors import KstError
from kst.formats.structure_files import read_as_course


def served(log, *paths):
    return open_classrooms(log, [*map(read_as_course, paths)], {"max_questions": 3}, None, ())


@pytest.fixture
def letters(tmp_path):
    (path := tmp_path / "Letters.csv").write_text("prerequisite,item\nA,B\nB,C\n")
    return path


@pytest.fixture
def site(course, letters, tmp_path):
    with Log(tmp_path / "school.db", create=True) as log:
        yield Site(*served(log, course, letters), url="https://math.example.org")


class Person:
    """With a browser of their own, and their secret for the API."""

    def __init__(self, web, secret):
        self.web, self.secret = web, secret

    def __call__(self, method, path, **body):
        headers = {"Authorization": f"Bearer {self.secret}"}
        return self.web.request(method, f"/api{path}", json=body or None, headers=headers)

    def add(self, name, cohort, course="Sums <b>", **more):
        return self("POST", "/students", name=name, course=course, **{"class": cohort}, **more)

    def classes(self):
        return [own["name"] for own in self("GET", "/classes").json()]

    def send(self, path, **form):
        self.web.cookies.clear()
        page = self.web.post("/teacher/sign-in", data={"secret": self.secret})
        return self.web.post(path, data=form | {"form_key": shown(page, 'name="form_key"')})


def shown(page, attribute='id="to-copy"'):
    return unescape(re.search(f'{attribute} value="(.*?)"', page.text)[1])


@pytest.fixture
def head(site):
    with TestClient(create_app(site), "https://math.example.org") as web:
        yield Person(web, access.new_secret(site.log))


def invited(head, name):
    link = shown(head.send("/teacher/teachers", name=name))
    assert name in head.web.get(link).text
    person = Person(head.web, shown(head.web.post(link)))
    assert head.web.post(link).status_code == 404
    return person


def assess(person, id, knows, **options):
    begun = person("POST", f"/students/{id}/assessments", own_questions=True, **options)
    question = begun.json()["question"]
    while question:
        answer = {"number": question["number"], "correct": question["item"] in knows}
        question = person("POST", f"/students/{id}/answers", **answer).json()["next"]
    return person("GET", f"/students/{id}/result").json()


def test_a_teacher_is_invited_sees_their_own_classes_and_shares_one(head):
    one, two = invited(head, "Teacher One"), invited(head, "Teacher Two")
    ada, ben = one.add("Ada", "Period 1").json(), two.add("Ben", "period 1").json()
    assert two.add("Cy", "Period 1").json()["class"] == ben["class"] == "period 1 (Teacher Two)"
    assert (one.classes(), two.classes()) == (["Period 1"], [ben["class"]])
    assert len(head.classes()) == 2
    assert [own["name"] for own in one("GET", "/students").json()] == ["Ada"]
    assert "Ben" not in one("GET", "/results.csv").text
    assert "which class" in head("GET", "/results.csv").text
    one.send("/teacher/class/share?name=Period 1", teacher=2)
    assert two("GET", f"/students/{ada['id']}").is_success
    two.send("/teacher/class/unshare?name=Period 1", teacher=2)
    assert two("GET", f"/students/{ada['id']}").status_code == 404
    key = Person(head.web, one("POST", "/keys", name="App").json()["key"])
    head.send("/teacher/teachers/1/remove")
    assert [own("GET", "/classes").status_code for own in (one, key)] == [401, 401]
    assert head("GET", f"/students/{ada['id']}").is_success


def test_an_invitation_runs_out_and_a_new_one_ends_the_old_secret(head, site):
    one = invited(head, "Teacher One")
    assert "There is a teacher named" in head.send("/teacher/teachers", name="Teacher One").text
    link = shown(head.send("/teacher/teachers/1/invite"))
    assert one("GET", "/classes").status_code == 401
    assert Person(head.web, link.rpartition("/")[2])("GET", "/classes").status_code == 401
    later = site.log.clock() + 8 * 86_400
    site.log.clock = lambda: later
    assert head.web.post(link).status_code == 404
    assert link.rpartition("/")[2] not in "\n".join(site.log.db.conn.iterdump())


def test_a_limited_key_stays_limited_and_can_be_revoked(head):
    one = invited(head, "Teacher One")
    ada, ben = one.add("Ada", "5B", id=1).json(), one.add("Ben", "6A", id=2).json()
    head.add("Cy", "7C")
    assert one("POST", "/keys", name="App", classes=["7C"]).status_code == 404
    assert one("POST", "/keys", name="App", classes=[]).status_code == 422
    assert "Tick either" in one.send("/teacher/keys", label="App").text
    key = Person(head.web, shown(one.send("/teacher/keys", label="App", cohort="5B")))
    assert key.classes() == ["5B"] and key.add("Dee", "New").status_code == 404
    assert key("POST", "/students", name="Ada", id=1).json()["id"] == ada["id"]
    assert key.add("Ben", "5B", id=2).json()["id"] != ben["id"]  # a guessed id opens nothing
    one.send("/teacher/class/erase?name=5B", sure="yes")
    one.add("Eve", "5B")
    assert key.classes() == []
    assert [own["owner"] for own in head("GET", "/keys").json()] == ["Teacher One"]
    assert one("DELETE", "/keys/1").status_code == 204
    assert key("GET", "/classes").status_code == 401


def test_a_student_has_one_record_in_each_course_whatever_the_classes(head):
    assert "Choose one of the courses" in head.add("Ada", "5B", None).text
    sums = head.add("Ada", "5B", id="a").json()["id"]
    assert head.add("Ada", "Support", id="a").json()["id"] == sums
    letters = head.add("Ada", "Reading", "Letters", id="a").json()["id"]
    assert "takes another course" in head.add("Ben", "5B", "Letters").text
    assert set(assess(head, sums, ["Add"])["probabilities"]) >= {"Add"}
    assert set(assess(head, letters, ["A"])["probabilities"]) == {"A", "B", "C"}
    for table in "results", "answers":
        assert "Add" in head("GET", f"/{table}.csv?class=Support").text
        assert "Add" not in head("GET", f"/{table}.csv?class=Reading").text
    assert head("GET", "/course?course=Letters").json()["items"][0]["name"] == "A"
    assert "keeps its course" in head.send("/teacher/class/course?name=5B", course=2).text
    head("POST", "/classes", name="Empty", course=1)
    head.send("/teacher/class/course?name=Empty", course=2)
    assert {own["name"]: own["course"] for own in head("GET", "/classes").json()}["Empty"] == 2


def test_erasing_takes_nothing_from_another_teachers_class(head, site):
    one = invited(head, "Teacher One")
    for id in "ab":
        one.add("Ada", "5B", id=id)
        head.add("Ada", "Support", id=id)
    assert one("DELETE", "/students/1").status_code == 204
    one.send("/teacher/class/erase?name=5B", sure="yes")
    listed = [(own["id"], own["class"]) for own in head("GET", "/students").json()]
    assert listed == [(1, "Support"), (2, "Support")]
    assert teachers.classes_of(site.log, 1) == frozenset()


def test_classes_keep_their_courses_however_the_server_is_started(head, site, course, letters):
    id = head.add("Ada", "5B").json()["id"]
    assess(head, id, ["Add"])
    swapped, alone = Site(*served(site.log, letters, course)), Site(*served(site.log, letters))
    assert swapped.school.room_of("5B").course.title == "Sums <b>"
    with pytest.raises(KstError, match="not being served"):
        alone.school.room_of("5B")
    with pytest.raises(KstError, match="takes 'Sums"):
        alone.school.room().begin_assessment(id)
    (third := course.with_name("third.csv")).write_text("prerequisite,item\nX,Y\n")
    with pytest.raises(KstError, match="Serve the two together"):
        served(site.log, third)
    assert len(Site(*served(site.log, third, course)).rooms) == 2


def test_courses_with_a_topic_in_common_stay_apart_and_only_copies_need_ids(site, course):
    (part := course.with_name("part.toml")).write_text('[[topic]]\nname = "Add"\n')
    for paths, ids in ([part, course], [3, 1]), ([course], [1]), ([part], [3]):
        assert [room.course_id for room in served(site.log, *paths)] == ids
    (twin := course.with_name("twin.toml")).write_text(COURSE.replace("Sums", "Twin"))
    runs = site.log.db["runs"].count
    with pytest.raises(KstError, match="count as one course"):
        served(site.log, course, twin)
    assert site.log.db["runs"].count == runs
    for path in course, twin:
        path.write_text(f'id = "{path.stem}"\n' + path.read_text())
    assert len({room.course_id for room in served(site.log, course, twin)}) == 2


def test_a_neighbouring_course_is_not_taken_for_an_edit(open_room, tmp_path):
    def chain(start):
        rows = "".join(f"T{n},T{n + 1}\n" for n in range(start, start + 20))
        (path := tmp_path / f"{start}.csv").write_text(f"prerequisite,item\n{rows}")
        return open_room(path)

    room = chain(0)
    room.begin_assessment(roster.enrol(room.log, ["Ada"])[0].id)
    with pytest.raises(KstError, match="few or no topics"):
        chain(20)


def test_after_an_edit_traces_are_rebuilt_before_their_students_come(
    open_room, room, ada, course, monkeypatch
):
    room.begin_assessment(ada)
    finish(room, ada)
    course.write_text(COURSE.replace("Count on", "Go on"))
    monkeypatch.setattr(background, "_LOOK_SECONDS", 0.05)
    run, deadline = (edited := open_room()).course.run, time.monotonic() + 120
    assert traces.outdated(room.log, run) == [ada]
    with TestClient(create_app(Site(edited))):
        while traces.outdated(room.log, run):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert traces.is_stored(room.log, traces.Key(ada, run, None))


def test_the_cookie_is_secure_behind_a_proxy_that_is_not_believed(head):
    form = {"data": {"secret": head.secret}, "follow_redirects": False}
    reply = head.web.post("http://10.0.0.2:8000/teacher/sign-in", **form)
    assert "Secure" in reply.headers["set-cookie"]


def test_under_a_lock_pages_are_served_and_health_says_why(head, site, monkeypatch):
    link = head.add("Ada", "5B").json()["link"]
    threads, replies = set(), []
    site.log.db.conn.set_trace_callback(lambda _: threads.add(threading.current_thread().name))
    assert head.web.get("/health").json() == {"status": "ok"}
    monkeypatch.setattr(clerk, "_HELD_UP_SECONDS", 0)
    with closing(sqlite3.connect(site.log.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        writer = threading.Thread(target=lambda: replies.append(head.web.post(f"{link}/start")))
        writer.start()
        while head.web.get("/health").status_code != 503:
            assert writer.is_alive()
        assert all(head.web.get(path).is_success for path in ("/static/site.css", link))
        assert not replies
    writer.join()
    assert "Question 1" in replies[0].text and threads == {"log"}


def test_a_class_is_added_once_by_requests_that_come_together_or_again(site):
    """The last teacher finds both the name and its variant taken."""
    for expected in "5B", "5B (Teacher)", "5B (Teacher) (2)":
        actor = access.Actor(teachers.add(site.log, "Teacher"), frozenset())
        admitted = [Permit(site.school, actor) for _ in range(3)]
        added = {own.enrol("Ada", "5B", "Letters", "7") for own in admitted[:2]}
        assert [own.cohort for own in added] == [expected] == [admitted[2].class_for("5b")]


def test_namesakes_stay_apart_in_a_download_that_names_no_other_class(head, site, tmp_path):
    ids = [head.add(name, "5B", "Letters").json()["id"] for name in ("Ada", "Ben")]
    head.add("Cy", "Club", "Letters")
    roster.rename(site.log, ids[1], "Ada")
    for id in ids:
        assess(head, id, "A")
        roster.join(site.log, id, "Club")
    (file := tmp_path / "club.csv").write_bytes(head("GET", "/answers.csv?class=Club").content)
    assert "5B" not in file.read_text()
    engine.import_responses(file, tmp_path / "other.db")
    assert len(set(engine.read_log(tmp_path / "other.db").students)) == 2


def test_an_import_finds_a_student_in_any_of_their_classes(head, site, tmp_path):
    ada = head.add("Ada", "5B", "Letters").json()["id"]
    head.add("Ben", "Club", "Letters")
    roster.join(site.log, ada, "Club")
    (file := tmp_path / "quiz.csv").write_text("student,A,B\nAda,1,0\nBen,1,1\n")
    engine.import_responses(file, site.log.path, cohort="Club")
    assert [own.name for own in roster.students(site.log, "Club")] == ["Ada", "Ben"]


def test_a_class_or_a_course_file_says_which_course_is_meant(head, site, course, letters, cli):
    for cohort, title in ("5B", "Sums <b>"), ("7A", "Letters"):
        id = head.add("Ada", cohort, title).json()["id"]
        for _ in range(2):
            assess(head, id, ["Add", "A"], kind="initial")
    db = site.log.path
    assert "Add" in engine.read_log(db, course=read_as_course(course)).items
    assert "Add" in engine.read_log(db, cohort="5B").items
    assert len(engine.mastery_change(db, cohort="5B").to_dict()["students"]) == 1
    assert engine.analyze(db, cohort="5B", model="logged", bootstrap=0).scope.students == 1
    assert '"Add"' in cli("export", db, "--cohort", "5B").stdout
    refused = cli.error("assess", letters, "--db", db, "--student", "Ada", "--class", "5B")
    assert "'5B' takes 'Sums <b>'" in refused
    with Log(db) as log, pytest.raises(KstError, match="which class"):
        Permit(Site(*served(log, letters)).school, access.Actor()).cohort_or_all(None)


def test_half_a_character_in_a_keys_class_is_refused(head):
    body = {"content": r'{"name": "App", "classes": ["\ud800"]}'}
    headers = {"Authorization": f"Bearer {head.secret}", "Content-Type": "application/json"}
    assert head.web.post("/api/keys", **body, headers=headers).status_code == 422


def test_students_for_whom_the_administrator_names_no_class_go_to_no_teacher(head):
    one = invited(head, "Teacher One")
    for cohort in None, None, "Imported":
        one.add("Ada", cohort)
    assert one.classes() == ["Imported (Teacher One)", "Students (Teacher One)"]
    assert head.add("Ben", None).json()["class"] == "Students"


def test_the_gain_report_sorts_accented_names_by_their_letters(head):
    for name in "Zoe", "Émile", "Adam", "Zack", "Édith":
        id = head.add(name, "5B", "Letters").json()["id"]
        for _ in range(2 * (name in ("Zack", "Édith"))):
            assess(head, id, "A", kind="initial")
    head.web.post("/teacher/sign-in", data={"secret": head.secret})
    page = head.web.get("/teacher/class/gain?name=5B").text
    assert "Adam; Émile; Zoe" in page and page.index("Édith") < page.index("Zack")


class Fatal:
    """Ends the process that receives it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_process_that_dies_at_its_job_gives_503(head, monkeypatch):
    head.add("Ada", "5B")
    monkeypatch.setattr(jobs, "gain", Fatal())
    assert head("GET", "/classes/5B/gain").status_code == 503


def test_a_mistyped_class_is_not_exported_as_an_empty_table(cli, room, ada):
    assert "no class 'Studnets'" in cli.error("export", room.log.path, "--cohort", "Studnets")
