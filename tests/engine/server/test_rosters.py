"""Adding students, their links and their classes, as a teacher's browser does it."""

import io
import re
from html import unescape

import pytest
import zxingcpp
from accessibility import assert_accessible
from classroom_kit import finish
from PIL import Image

from engine.log import access, links, roster, teachers
from engine.server.site import MOST_BYTES

STUDENTS = "/teacher/class/students?name=5B"


def form(page, action):
    """The address and the hidden fields of the first form whose address has this in it."""
    pattern = f'<form method="post" action="([^"]*{re.escape(action)}[^"]*)"(.*?)</form>'
    url, inside = re.search(pattern, page.text, re.S).groups()
    fields = re.findall(r'type="hidden" name="(.*?)" value="(.*?)"', inside)
    return unescape(url), {name: unescape(value) for name, value in fields}


def send(web, page, action, files=None, **values):
    url, fields = form(page, action)
    return web.post(url, data=fields | values, files=files)


def codes(page):
    return re.findall(r'class="code">(.*?)<', page.text)


def names(room, cohort="5B"):
    return [own.name for own in roster.students(room.log, cohort)]


@pytest.fixture
def web(web):
    web.post("/teacher/sign-in", data={"secret": web.secret})
    return web


@pytest.fixture
def tab(page, address, room):
    """Signed in, with Ann and Sam in the class 5B."""
    roster.enrol(room.log, ["Lee, Ann", "Sam"], "5B")
    page.goto(f"{address}/teacher")
    assert_accessible(page)
    page.get_by_label("secret").fill(access.new_secret(room.log))
    click(page, "Sign in")
    return page


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_a_list_is_previewed_put_right_and_gives_slips_that_scan(tab, room, address):
    assert_accessible(tab)
    tab.get_by_label("Name of the class").fill("5 b")
    content = "Register\nNachname;Rufname;Schülernr\nRoy;Émile;4417\n;Sam;4418".encode("cp1252")
    tab.get_by_label("Or a file").set_input_files(
        {"name": "list.csv", "mimeType": "text/csv", "buffer": content}
    )
    click(tab, "Check the list")
    assert "You have a class 5B" in tab.inner_text("main")
    tab.get_by_text("Change the class or how").click()
    tab.get_by_label("Whole name, or first name").select_option(label="Rufname")
    tab.get_by_label("Last name", exact=True).select_option(label="Nachname")
    click(tab, "Read it again")
    assert tab.get_by_label("Another student").is_checked()
    assert_accessible(tab)
    assert names(room) == ["Lee, Ann", "Sam"]
    click(tab, "Add and make links")
    assert_accessible(tab)
    assert tab.locator(".slips h2").all_inner_texts() == ["Émile Roy", "Sam (#4)"]
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 720, "height": 1000})
    scanned = zxingcpp.read_barcodes(Image.open(io.BytesIO(tab.screenshot())))
    shown = tab.locator(".code").all_inner_texts()
    assert {own.text for own in scanned} == {f"{address}/s/{code}" for code in shown}
    assert [links.student_of(room.log, code) for code in shown] == [3, 4]
    tab.go_back()
    assert tab.inner_text("h1") == "No list is waiting"
    assert_accessible(tab)


def test_a_reload_or_back_brings_no_link_back_and_sends_nothing(tab, room, address):
    other, posts = tab.context.new_page(), []
    for own in tab, other:
        own.goto(f"{address}/teacher/students/1")
    made = []
    for own in tab, other:
        own.get_by_text("Make a new link").first.click()
        click(own, "Make a new link")
        made.append(own.inner_text(".code"))
    tab.on("request", lambda request: posts.append(request.method == "POST"))
    for move in tab.reload, tab.go_back, tab.go_forward:
        assert move().ok
    assert "no longer works" in tab.inner_text("main")
    assert made[0] not in tab.content()
    assert [links.student_of(room.log, code) for code in made] == [None, 1]
    assert not any(posts)

    tab.goto(f"{address}/teacher/students/1")
    tab.get_by_text("Change the name").click()
    tab.get_by_label("Name", exact=True).fill("A" * 101)
    click(tab, "Save")
    tab.reload()
    assert tab.get_by_label("Name", exact=True).input_value() == "A" * 101
    assert tab.get_by_role("alert").is_visible()
    assert_accessible(tab)

    access.new_secret(room.log)
    click(tab, "Save")
    tab.reload()
    assert "You were signed out" in tab.inner_text("main")
    assert sum(posts) == 2


def test_the_schools_pages_are_accessible(tab, room, address):
    teachers.share(room.log, "5B", roy := teachers.add(room.log, "Roy"))
    access.add_key(room.log, access.Actor(), "App", ["5B"])
    roster.enrol(room.log, ["Cy"], "6A")
    invitation = f"/teacher/join/{access.invite(room.log, roy)}"
    settings = "/teacher/class/settings?name=5B"
    for path in STUDENTS, settings, "/teacher/keys", "/teacher/teachers", invitation:
        assert tab.goto(address + path).ok
        assert_accessible(tab)


def test_an_old_form_sent_again_leaves_the_newer_link(web, room):
    roster.enrol(room.log, ["Ann"], "5B")
    for where, action, values in (
        ("/teacher/students/1", "/link", {}),
        (STUDENTS, "/members", {"change": "links", "student": 1}),
    ):
        old_page = web.get(where)
        (old,) = codes(send(web, old_page, action, **values))
        assert codes(send(web, old_page, action, **values)) == [old]  # a double click
        (new,) = codes(send(web, web.get(STUDENTS), "/class/links"))
        assert "no longer works" in send(web, old_page, action, **values).text
        assert [links.student_of(room.log, code) for code in (old, new)] == [None, 1]


def test_other_forms_sent_twice_act_once(web, room):
    roster.enrol(room.log, ["Ann"], "5B")
    for where, action, values in (
        ("/teacher/keys", "/keys", {"label": "App", "every_class": "yes"}),
        ("/teacher/students/1", "/erase", {"sure": "yes"}),
        ("/teacher/teachers", "/teachers", {"name": "Roy"}),
    ):
        page = web.get(where)
        first, again = (send(web, page, action, **values) for _ in range(2))
        assert (again.status_code, again.url) == (200, first.url)
    assert len(access.keys(room.log, access.Actor())) == 1
    invitation = web.get(re.search(r'value="(http.*?)"', again.text)[1])
    for _ in range(2):
        web.cookies.clear()  # the browser drops the first reply
        secret = re.search(r'id="to-copy" value="(.*?)"', send(web, invitation, "/join").text)[1]
        assert access.with_secret(room.log, secret).teacher == 1


def test_an_old_tab_shows_no_key_or_invitation_that_has_ended(web):
    key = send(web, web.get("/teacher/keys"), "/keys", label="App", every_class="yes")
    invitation = send(web, web.get("/teacher/teachers"), "/teachers", name="Roy")
    for page, ending in (key, "/revoke"), (invitation, "/invite"):
        assert "to-copy" in web.get(page.url).text
        send(web, page, ending)
        text = web.get(page.url).text
        assert ("to-copy" in text, "no longer works" in text) == (False, True)


def test_a_confirmation_adds_nobody_twice(web, room):
    roster.enrol(room.log, ["Ann", "Sam"], "5B")
    one, other = (send(web, web.get(STUDENTS), "/students", names="Sam") for _ in range(2))
    assert codes(send(web, one, "/list")) == codes(send(web, one, "/list")) != []
    assert "No list is waiting" in send(web, one, "/list", skip=0).text
    assert "The class has changed" in send(web, other, "/list").text
    assert names(room) == ["Ann", "Sam", "Sam"]


def test_a_refused_list_says_why_and_keeps_what_was_typed(web, room):
    page = send(web, web.get("/teacher"), "/students", cohort="B" * 101, names="Ann <b>")
    assert all(part in page.text for part in ("1 to 100", "B" * 101, "Ann &lt;b&gt;"))
    for content, why in (b"PK\x03\x04", "cannot be read"), (b"A" * MOST_BYTES, "larger than"):
        refused = send(web, page, "/students", {"file": ("a.xlsx", content)}, cohort="5B")
        assert (why in refused.text, refused.request.method) == (True, "GET")
    preview = send(web, page, "/students", cohort="5B", names="Ann\n" * 2001)
    assert "at most 2,000" in preview.text
    assert roster.classes(room.log) == {}


def test_every_tab_of_an_empty_class_opens(web):
    page = send(web, web.get("/teacher"), "/students", cohort="5B")
    assert "no students yet" in page.text
    assert "already" in send(web, web.get("/teacher"), "/students", cohort="5b").text
    for tab in re.findall(r'href="(/teacher/class[^"]*)"', page.text):
        assert web.get(tab).is_success, tab


def test_students_change_classes_and_get_the_links_that_they_lack(web, room):
    roster.enrol(room.log, ["Ann", "Ben"], "5B"), roster.enrol(room.log, ["Cy"], "6A")
    code = links.issue_link(room.log, 1)
    (new,) = codes(send(web, web.get(STUDENTS), "/class/links", only_missing="yes"))
    assert [links.student_of(room.log, own) for own in (code, new)] == [1, 2]

    def change(kind, *students):
        page = send(web, web.get(STUDENTS), "/members", change=kind, student=students, to="6A")
        return page.text, names(room), names(room, "6A")

    assert change("join", 1)[1:] == (["Ann", "Ben"], ["Ann", "Cy"])
    text, *classes = change("leave", 1, 2)
    assert ("only class of Ben" in text, classes) == (True, [["Ann", "Ben"], ["Ann", "Cy"]])
    assert change("move", 1, 2, 3)[1:] == ([], ["Ann", "Ben", "Cy"])
    send(web, web.get("/teacher/students/1"), "/classes", change="move", to="5B")
    assert (names(room), links.student_of(room.log, code)) == (["Ann"], 1)


def test_a_student_of_two_teachers_is_only_taken_out(web, room):
    log = room.log
    roster.enrol(log, ["Ann"], "5B"), roster.join(log, 1, "Club of Kim")
    teachers.share(log, "5B", roy := teachers.add(log, "Roy"))
    web.post("/teacher/sign-in", data={"secret": access.accept(log, access.invite(log, roy))})
    page = web.get("/teacher/students/1")
    assert "you can only take them out" in page.text
    assert "Kim" not in page.text + web.get(STUDENTS).text
    assert "no class" in send(web, page, "/classes", change="join", to="Club of Kim").text
    assert send(web, page, "/erase", sure="yes").is_success
    assert roster.classes_of(log, 1) == ["Club of Kim"]


def test_no_page_joins_names_with_commas(web, room):
    listed = "Lee, Ann\nRoy, Ben\nOrr, Cy\nIto, Di"
    for own in roster.enrol(room.log, listed.splitlines(), "5B")[:2]:
        room.begin_assessment(own.id, seed=1)
        finish(room, own.id)
    send(web, web.get(STUDENTS), "/class/links")
    page = send(web, send(web, web.get(STUDENTS), "/students", names=listed), "/list")
    tabs = re.findall(r'href="(/teacher/class[^"]*)"', web.get(STUDENTS).text)
    assert "Roy, Ben" in page.text
    for text in page.text, *(web.get(tab).text for tab in tabs):
        assert not re.search(r"(Ann|Ben|Cy|Di)\s*,\s*(Lee|Roy|Orr|Ito)", re.sub("<.*?>", "", text))
