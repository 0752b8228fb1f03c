"""What a student's pages say, and that none of their forms can be sent again by a reload."""

import re
import sqlite3
from contextlib import closing
from html import unescape
from urllib.parse import quote

import pytest
from classroom_kit import COURSE, PRODUCT, SIDE_TOPICS, finish, solve

from engine.log import database, links


@pytest.fixture
def course(course):
    course.write_text(COURSE + SIDE_TOPICS, encoding="utf-8")
    return course


@pytest.fixture
def code(room, ada):
    return links.issue_link(room.log, ada)


@pytest.fixture
def home(code):
    return f"/s/{code}"


def words(page):
    return " ".join(unescape(re.sub("<.*?>", "", page.text, flags=re.DOTALL)).split())


def leading(page):
    cards = re.search('id="next">(.*?)</ol>', page.text, re.DOTALL)[1]
    found = re.findall('<span class="tag .*?">(.*?)<.*?<b>(.*?)</b>', cards, re.DOTALL)
    return [(tag, unescape(topic)) for tag, topic in found]


def assess(room, student, knows, questions=14, kind=None):
    room.begin_assessment(student, kind, seed=1, min_questions=questions, max_questions=questions)
    finish(room, student, knows)


def walk(room, student, topic, is_mastered):
    room.begin_walk(student, topic)
    return finish(room, student, [topic] * is_mastered).question.number


@pytest.mark.parametrize(
    "pasted",
    [
        "{code}",
        " {spaced} ",
        "Code: {code}.",
        "https://school.example/s/{code}/",
        "https://school.example/s/{code}/topics",
        "https://school.example/s/{code}/answers/12#verdict",
        "school.example:8000/s/{code}?from=mail&next=/s/",
        " <HTTP://SCHOOL.EXAMPLE/S/{upper}> ",
        "Here it is: http://school.example/s/{code} Have fun!",
        "http://school.example/s/{spaced}/topics",
        "https://mail.example/open?url=https%3A%2F%2Fschool.example%2Fs%2F{code}&data=1",
    ],
)
def test_the_front_page_takes_a_link_as_it_is_pasted(web, code, home, pasted):
    typed = pasted.format(code=code, upper=code.upper(), spaced=code.replace("-", " "))
    assert web.post("/", data={"code": typed}).url.path == home
    mistyped = re.sub(code[:4], "0000", typed, flags=re.IGNORECASE)
    assert "does not open anything" in web.post("/", data={"code": mistyped}).text


def test_a_link_opens_with_a_slash_or_a_full_stop_after_it(web, code, home):
    for path in f"{home}/", f"{home}.", f"{home}/topics/", f"/s/{quote(code.upper() + ' ')}":
        page = web.get(path)
        assert "Hello, Ada!" in page.text
        # Behind a proxy, the server does not know its own address.
        assert all(own.headers["location"].startswith("/s/") for own in page.history)


def test_every_form_ends_in_a_redirect_to_a_page_that_can_be_reloaded(web, room, ada, home):
    def post(path, expected, **form):
        reply = web.post(path, data=form, follow_redirects=False)
        assert reply.status_code == 303
        for _ in range(2):
            assert expected in web.get(reply.headers["location"]).text
        return reply.headers["location"]

    post("/", 'value="abc"', code="abc")
    post("/", "does not open anything")
    post(f"{home}/learn", "Start", topic="Add")
    room.begin_assessment(ada, items=["Add"])
    post(f"{home}/start", "Question 1")
    unreadable = post(f"{home}/answer", "could not be read", number=1, answer="1//")
    post(f"{home}/answer", 'value="2^"', number=1, answer="2", key="^")
    post(f"{home}/answer", "Question 2", number=1, dont_know=True)
    assert not re.search("1//|could not be read", web.get(unreadable).text)
    finish(room, ada)
    assess(room, ada, [], kind="initial")
    for topic in PRODUCT, "A topic that was removed", "":
        post(f"{home}/learn", "Pick your next topic", topic=topic)
    post("/s/abcd/answer", "does not open anything", number=1, answer="1")


def test_three_topics_lead_and_one_that_was_left_keeps_its_steps(web, room, ada, home):
    assess(room, ada, ["Add"])
    page = web.get(home)
    assert [tag for tag, _ in leading(page)] == ["New"] * 3
    assert "2 more topics" in page.text and 'id="change"' not in page.text
    for _ in range(2):
        page = web.post(f"{home}/learn", data={"topic": "Coins"})
        number = room.work(ada).question.number
        web.post(f"{home}/answer", data={"number": number, "answer": solve(page.text)[1]})
    before = words(web.get(home))
    web.post(f"{home}/learn", data={"topic": "Miles"})
    assert leading(web.get(f"{home}/topics"))[:2] == [
        ("Keep going", "Miles"),
        ("Keep going", "Coins"),
    ]
    assert words(web.post(f"{home}/learn", data={"topic": "Coins"})) == before
    assert "1 step to the star" in before


def test_a_failed_topic_is_explained_set_aside_and_not_praised(web, room, ada, home):
    assess(room, ada, ["Add", "Coins"])
    number = walk(room, ada, "Miles", False)
    for page in web.get(f"{home}/answers/{number}"), web.get(home):
        assert re.search("Miles is tricky, and that.s okay. We will come back", words(page))
        assert leading(page)[0] == ("Look back", "Add")
    assert "Miles (set aside for now)" in words(page) and "Votes ready to learn" in words(page)
    assert "Well done" not in page.text


def test_a_fall_after_a_failed_review_gives_both_totals(web, room, ada, home):
    assess(room, ada, room.course.area_of)
    page = web.get(home)
    assert "Tell your teacher" in page.text and {tag for tag, _ in leading(page)} == {"Learned"}
    assert "You still know it!" in web.get(f"{home}/answers/{walk(room, ada, 'Coins', True)}").text
    old = walk(room, ada, "Votes", False)
    assert "It needs another look, so your total went from 7 to 6." in words(web.get(home))
    walk(room, ada, "Votes", True)
    assert "Votes learned" in words(web.get(home))
    assert 'id="next"' not in web.get(f"{home}/answers/{old}").text


def test_a_fall_after_a_progress_check_names_the_topics(web, room, ada, home):
    assess(room, ada, ["Add", "Subtract", PRODUCT])
    assess(room, ada, ["Add", "Coins"], 25)
    page = web.get(home)
    assert (
        "1 more topic that you can do! 2 other topics need another look, "
        "so your total went from 3 to 2."
    ) in words(page)
    assert f"Which topics?Subtract{PRODUCT}" in words(page) and "Well done" not in page.text
    assert leading(page)[0] == ("Look back", "Subtract")


def test_the_api_says_the_same(web, room, ada, home):
    assess(room, ada, ["Add", "Coins"])
    walk(room, ada, "Miles", False)
    web.headers["Authorization"] = f"Bearer {web.secret}"
    result = web.get(f"/api/students/{ada}/result").json()
    assert [own["item"] for own in result["next"]] == [t for _, t in leading(web.get(home))]
    assert result["next"][0] == {"item": "Add", "kind": "go-back", "score": None, "goal": None}
    assert result["set_aside"] == ["Miles"]
    assert (result["change"]["cause"], result["change"]["go_back"]) == ("failed", "Add")


def test_a_form_that_cannot_be_saved_leads_to_a_page_that_says_so(
    web, room, ada, code, home, monkeypatch
):
    room.begin_assessment(ada)
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    answer = {"number": 1, "dont_know": True}
    with closing(sqlite3.connect(room.log.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "Question 1" in web.post("/", data={"code": code}).text
        assert web.post("/", data={"code": "unknown"}).request.method == "GET"
        refused = web.post(f"{home}/answer", data=answer)
    assert (refused.request.method, refused.status_code) == ("GET", 503)
    assert "That was not saved" in refused.text and f'href="{home}"' in refused.text
    assert "Question 2" in web.post(f"{home}/answer", data=answer).text
