"""Growth, the gain report, trust, the map and the downloads, as a teacher meets them."""

import csv
import io
import re
from datetime import date
from email.message import Message
from email.utils import collapse_rfc2231_value
from html import unescape
from urllib.parse import quote, urlencode

import pytest
from accessibility import assert_accessible
from classroom_kit import PRODUCT, finish, solve
from growth_checks import taught_class

import kst
from engine.classroom import downloads
from engine.classroom.growth import measure
from engine.log import access, roster
from engine.server.site import download

COHORT = '5/B "Zoë" <i>'
QUERY = urlencode({"name": COHORT})
JARGON = r"(?i)fringe|(?<![\w-])--[a-z]|\bfig(ure|\.) ?\d|\bkst [a-z]+|`|assess more|AUROC|\bnan\b"


def text_of(html):
    """With what a tooltip or a screen reader would say."""
    labels = " ".join(re.findall(r'(?:aria-label|alt|title)="(.*?)"', html))
    return " ".join(unescape(re.sub("<.*?>", " ", html) + labels).split())


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.fixture
def taught(room):
    """Six who have worked and were assessed in full again, one who never began, and a stranger."""
    own, _ = taught_class(room, 6, cohort=COHORT, checks=1, days=2, population="model", spread=1)
    own.assess("initial")
    roster.enrol(room.log, ["<b>Late"], COHORT)
    taught_class(room, 1, cohort="Other", checks=1, days=0)
    return own


def test_pages_downloads_and_api_agree_and_speak_a_teachers_words(web, room, taught):
    web.post("/teacher/sign-in", data={"secret": web.secret})
    web.headers["Authorization"] = f"Bearer {web.secret}"
    web.post("/api/classes", json={"name": "Empty"})
    paths = [f"/teacher/students/1{tail}" for tail in ("", "/map", "/map.svg", "/map?area=Numbers")]
    for name in COHORT, "Other", "Empty":
        tabs = "", "/plan", "/topics", "/growth", "/gain", "/trust", "/students", "/settings"
        paths += [f"/teacher/class{tab}?{urlencode({'name': name})}" for tab in tabs]
    pages = {}
    for path in *paths, "/teacher", "/teacher/keys", "/teacher/teachers":
        reply = web.get(path)
        assert reply.status_code == 200, path
        assert not re.search("<i>|<b>Late|, <b>|Sums <b>", reply.text), path
        pages[path] = text_of(reply.text)
        assert not re.findall(JARGON, pages[path]), path
    growth, gain, trust = (
        web.get(f"/api/classes/{quote(COHORT)}/{name}").json()
        for name in ("growth", "gain", "trust")
    )

    first = next(own for own in growth["students"] if own["id"] == 1)
    assert web.get("/api/students/1/growth").json() == first
    assert first["now"] == len(web.get("/api/students/1/result").json()["state"])
    assert f"{first['first']} first result" in pages[paths[0]]
    assert f"{growth['now']:.1f} can do now" in pages[f"/teacher/class/growth?{QUERY}"]
    assert "<b>Late has not started" in pages[f"/teacher/class/growth?{QUERY}"]
    assert "student, from Sep 7, 2026 to Sep" in pages[f"/teacher/class/growth?{QUERY}"]

    for name in "results", "growth":
        reply = web.get(f"/teacher/class/{name}.csv?{QUERY}")
        assert f'"5-B-Zoe-i-{name}-{date.today()}.csv"' in reply.headers["Content-Disposition"]
        row = next(row for row in table(reply.content) if row["student"] == first["name"])
        figures = [float(row[column]) for column in ("first result", "growth", "can do")]
        assert figures == [first["first"], first["change"], first["now"]]
    assert float(row[first["points"][-1]["date"]]) == first["change"]

    assert (gain["overall"]["classes"], gain["overall"]["students"]) == ([COHORT], 6)
    assert gain["overall"]["before"] == pytest.approx(growth["first"], abs=0.01)
    assert gain["overall"]["after"] == pytest.approx(growth["now"], abs=0.01)
    report = pages[f"/teacher/class/gain?{QUERY}"]
    for fact in "Course Sums <b>", "First assessment 2026-09-0", "6 of 7", "begun <b>Late":
        assert fact in report
    assert "nobody in this class has finished two" in pages["/teacher/class/gain?name=Other"]

    sql = "SELECT count(*) FROM responses WHERE NOT extra AND student_id <= 6"
    assert (trust["students"], trust["answers"]) == (6, room.log.value(sql))
    assert "A different measure" in pages[f"/teacher/class/trust?{QUERY}"]
    for name in "results", "growth", "answers", "practice":
        assert table(web.get(f"/teacher/class/{name}.csv?name=Empty").content) == []
    assert web.get("/teacher/students/1/map?area=None").status_code == 404


def test_growth_within_one_day_names_it_once(web, room):
    [ada] = roster.enrol(room.log, ["Ada"], "Day")
    for kind in "initial", "progress":
        room.begin_assessment(ada.id, kind)
        finish(room, ada.id)
    web.post("/teacher/sign-in", data={"secret": web.secret})
    assert "a student, on " in text_of(web.get("/teacher/class/growth?name=Day").text)


def test_a_students_page_waits_for_a_fit_only_after_new_assessments(room, taught):
    assert measure.student_growth_if_quick(room, 1, COHORT) is None
    fitted = measure.student_growth(room, 1)
    assert measure.student_growth_if_quick(room, 1, COHORT) == fitted
    room.begin_assessment(2, "progress")
    finish(room, 2)
    assert measure.student_growth_if_quick(room, 1, COHORT) is None


@pytest.mark.parametrize(
    ("whose", "start"),
    [
        ("5B Room 12", "5B-Room-12-"),
        ('a"; x=\r\nSet-Cookie: b', "a-x-Set-Cookie-b-"),
        ("../..\\\u202eexe", "exe-"),
        ("五年级 Ünal", "五年级-Ünal-"),
        ("हिंदी", "हिंदी-"),
        ("\U00020000" * 100, "\U00020000" * 50 + "-"),
        ("?", ""),
        (None, ""),
    ],
)
def test_any_class_name_gives_a_safe_file_name(whose, start):
    header = Message()
    header["Content-Disposition"] = download("", "results", "csv", whose).headers[
        "Content-Disposition"
    ]
    _, (_, plain), (_, whole) = header.get_params(header="Content-Disposition")
    assert re.fullmatch(r"\w[\w.-]+", plain, re.ASCII)
    assert collapse_rfc2231_value(whole) == f"{start}results-{date.today()}.csv"


def test_answers_have_the_question_as_it_was_shown_though_it_was_edited(
    room, ada, course, open_room, tmp_path
):
    room.begin_assessment(ada, seed=1)
    finish(room, ada, ["Add", "Subtract"])
    course.write_text(course.read_text("utf-8").replace("What", "Say: What"), "utf-8")
    room = open_room()
    room.begin_walk(ada, PRODUCT)
    finish(room, ada, [PRODUCT])
    (tmp_path / "a.csv").write_bytes(answers := downloads.answers_table(room, None, "csv"))
    steps = table(downloads.answers_table(room, None, "csv", "practice"))
    for rows, start in (table(answers), "What is"), (steps, "Say: What is"):
        assert len(rows) >= 3
        for row in rows:
            assert row["prompt"].startswith(start)
            assert int(row["right_answer"].replace(",", "")) == solve(row["prompt"])[1]
            assert (row["right_answer"] in row["choices"].split(" | ")) == (row["item"] == PRODUCT)
    read = kst.read_responses(tmp_path / "a.csv").to_frame()
    assert read["score"].tolist() == [float(row["correct"]) for row in table(answers)]


def test_the_pages_fit_a_phone_and_the_map_leads_back(page, room, taught, address):
    page.goto(f"{address}/teacher")
    page.get_by_label("secret").fill(access.new_secret(room.log))
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Sign out").wait_for()
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    tabs = [f"class/{tab}?{QUERY}" for tab in ("growth", "gain", "trust")]
    for path in *tabs, "students/1", "students/1/map":
        page.goto(f"{address}/teacher/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
        assert page.locator(".chart polyline").count() == (path in (tabs[0], "students/1"))
        assert not complaints
        assert_accessible(page)
    assert page.locator("h1").inner_text().startswith("Student 1")
    drawing = page.locator(".drawing svg")
    assert drawing.bounding_box()["width"] < 360
    page.get_by_label("Zoom in").check()
    assert drawing.bounding_box()["width"] == int(drawing.get_attribute("width")) > 360
    page.get_by_role("link", name="Back to Student 1").click()
    page.wait_for_url("**/students/1")
