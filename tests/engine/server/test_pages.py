import csv
import io
import re
from html import unescape
from urllib.parse import unquote, unquote_to_bytes

import openpyxl
import pytest
from classroom_kit import finish, solve

from engine.log import access, roster
from engine.log import links as links_

NAMES = ["<script>alert(1)</script>", "=1+1", "007", 'Zoë, "Z"']
COHORT = "4/b & <i>?#"


def field(page, name):
    return unescape(re.search(f'name="{name}" value="(.*?)"', page.text)[1])


def links(page):
    return re.findall(r'href="(http://testserver/s/.*?)"', page.text)


def sheet(content):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(content)).active.values]


def rows(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))


@pytest.fixture
def keys(web):
    """Signs in, and gives what the teacher's forms carry."""
    page = web.post("/teacher/sign-in", data={"secret": web.secret})
    return {name: field(page, name) for name in ("form_key", "once")}


@pytest.fixture
def home(room, ada):
    return f"/s/{links_.issue_link(room.log, ada)}"


def test_no_page_tells_an_answer_a_seed_or_the_extra_problem(web, room, ada, home):
    room.begin_assessment(ada, seed=987654321, items=["Subtract"])
    shapes, extras = set(), 0
    while question := room.work(ada).question:
        page = web.get(home)
        value = solve(page.text)[1]
        for secret in f"{value:,}", str(value), "Count back", "987654321", str(question.seed):
            assert secret not in page.text
        shapes.add(re.sub(r"[\d,]+", "", page.text))
        extras += question.extra
        web.post(f"{home}/answer", data={"number": field(page, "number"), "answer": 1})
        assert web.get(f"{home}/answers/{question.number}").url.path == home
    assert (len(shapes), extras) == (1, 1)
    question = room.begin_walk(ada, min(room.work(ada).standing.choices)).question
    assert web.get(f"{home}/answers/{question.number}").url.path == home


def test_a_form_sent_twice_or_from_an_old_tab_counts_once(web, room, ada, home):
    first, again = web.post(f"{home}/start"), web.post(f"{home}/start")
    assert first.text == again.text == web.get(home).text
    for data in {"dont_know": "true"}, {"dont_know": "true"}, {"answer": "5"}:
        assert "Question 2" in web.post(f"{home}/answer", data={"number": 1, **data}).text
    assert room.log.value("SELECT count(*) FROM answers") == 1
    finish(room, ada)
    assert "Well done" in web.post(f"{home}/start").text


def test_an_unreadable_answer_or_a_slip_brings_the_question_back(web, room, ada, home):
    room.begin_assessment(ada, items=["Add"])
    page = web.post(f"{home}/answer", data={"number": 1, "answer": '"><b>'})
    assert "could not be read" in page.text
    assert 'value="&#34;&gt;&lt;b&gt;"' in page.text
    slip = solve(page.text)[1] + 1
    page = web.post(f"{home}/answer", data={"number": 1, "answer": slip})
    assert all(part in page.text for part in ("Question 1", "check your answer", f'"{slip}"'))


def test_a_code_may_be_typed_loosely_and_its_pages_are_not_passed_on(web, home):
    page = web.post("/", data={"code": home[3:].upper().replace("-", " ")})
    assert page.url.path == home
    assert page.headers["Cache-Control"] == "no-store"
    assert page.headers["Referrer-Policy"] == "no-referrer"
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert web.get(home[:-1]).status_code == 404


def test_a_session_ends(web, room, ada, keys, monkeypatch):
    stolen = dict(web.cookies)
    web.post("/teacher/sign-out", data=keys)
    web.cookies.update(stolen)
    assert web.get("/teacher").status_code == 401
    web.cookies.clear()
    assert web.post("/teacher/sign-in", data={"secret": "x"}).status_code == 401
    assert web.post("/teacher/sign-in", data={"secret": web.secret}).status_code == 200
    access.new_secret(room.log)
    assert web.get("/teacher").status_code == 401
    monkeypatch.setattr(access, "SESSION_SECONDS", -1)
    assert not access.with_session(room.log, access.new_session(room.log, None))


def test_a_class_gets_its_links_once_and_the_log_holds_no_secret(web, room, keys):
    data = keys | {"cohort": COHORT, "names": "\r\n\r\n".join(NAMES)}
    preview = web.post("/teacher/students", data=data)
    page = web.post(preview.url, data=keys | {"seen": field(preview, "seen")})
    assert len(set(links(page))) == len(NAMES)
    assert not re.search("<script|<i>", preview.text + page.text)
    table = rows(unquote(re.search(r'href="data:text/csv;charset=utf-8,(.*?)"', page.text)[1]))
    assert table[2] == [COHORT, "'=1+1", links(page)[1]]
    first = unquote_to_bytes(re.search(r'href="data:.*?,(.*?)"', page.text)[1])
    assert sheet(first)[1:] == [[COHORT, *own] for own in zip(NAMES, links(page), strict=True)]
    assert "Hello, 007" in web.get(links(page)[2]).text
    dump = "\n".join(room.log.db.conn.iterdump())
    codes = [link.rpartition("/")[2] for link in links(page)]
    for secret in web.secret, *web.cookies.values(), *codes, *(c.replace("-", "") for c in codes):
        assert secret not in dump


def test_the_teacher_sees_results_as_text_and_downloads_them(web, room, keys):
    students = roster.enrol(room.log, NAMES, COHORT)
    roster.enrol(room.log, ["Other"], "5a")
    for student, knows in zip(students, [("Add",), ("Add",), ()], strict=False):
        room.begin_assessment(student.id, seed=1)
        finish(room, student.id, knows)
    where = {"params": {"name": COHORT}}
    plan = web.get("/teacher/class/plan", **where).text
    assert re.search(r"<h3>Add.*?007.*?<h3>Subtract.*?alert.*?=1\+1", plan, re.S)
    page = web.get("/teacher/class", **where).text
    own = [web.get(f"/teacher/students/1{tail}") for tail in ("", "/map.svg")]
    for shown in page, own[0].text, own[1].text, web.get("/teacher").text:
        assert not re.search("<script|<i>|Sums <b>|, <b>", shown)
    assert "Subtract" in own[1].text
    results = rows(web.get("/teacher/class/results.csv", **where).text)
    assert [row[1] for row in results[1:]] == [NAMES[0], "'=1+1", "007", NAMES[3]]
    assert results[2][2:] == ["Assessed", "1", "", "1", "1", "0", "can do", "ready", "not yet"]
    answers = rows(web.get("/teacher/class/answers.csv", **where).text)
    assert len(answers) - 1 == room.log.value("SELECT count(*) FROM answers")
    assert page.index("results.xlsx") < page.index("answers.xlsx") < page.index(".csv")
    cells = sheet(web.get("/teacher/class/results.xlsx", **where).content)
    assert cells[3][1] == "007" and cells[2][1:8] == ["=1+1", "Assessed", 1, None, 1, 1, 0]
    secret = {"Authorization": f"Bearer {web.secret}"}
    assert len(sheet(web.get("/api/answers.xlsx", headers=secret).content)) == len(answers)
    assert web.get("/api/answers.ods", headers=secret).is_client_error
    assert web.get("/teacher/students/2/records.json").json()["student"]["name"] == "=1+1"
    assert "<h1>" in web.get("/teacher/class/trust", **where).text
    assert web.get("/teacher/students/4/map.svg").status_code == 404


def test_the_teacher_sets_a_check_renames_relinks_and_erases(web, room, ada, home, keys):
    (ben,) = roster.enrol(room.log, ["Ben"])
    for student in ada, ben.id:
        room.begin_assessment(student)
    finish(room, ada)
    web.post("/teacher/class/assign?name=Students", data=keys | {"kind": "progress"})
    assert [room.work(id).stage for id in (ada, ben.id)] == ["waiting", "assessment"]
    assert "Welcome back" in web.get(home).text
    web.post(f"/teacher/students/{ada}/assign", data=keys | {"kind": "none"})
    web.post(f"/teacher/students/{ada}/rename", data=keys | {"name": "Ada L"})
    (new,) = links(web.post(f"/teacher/students/{ada}/link", data=keys))
    assert (web.get(home).status_code, "Well done, Ada L" in web.get(new).text) == (404, True)
    assert web.post(f"/teacher/students/{ada}/erase", data=keys).status_code == 400
    assert web.post(f"/teacher/students/{ada}/erase", data=keys | {"sure": "yes"}).is_success
    assert [student.name for student in roster.students(room.log)] == ["Ben"]
    assert web.post("/teacher/class/erase?name=Students", data=keys | {"sure": "yes"}).is_success
    assert room.log.value("SELECT count(*) FROM questions") == 0
