"""The preview, and a topic's lesson, hint and feedback as students get them."""

import pytest
from classroom_kit import COURSE, finish, solve
from fastapi.testclient import TestClient

from engine.log import links
from engine.server.preview import preview_app

TAUGHT = COURSE.replace(
    'needs = ["Add"]',
    'needs = ["Add"]\nstandards = ["4.NBT.B.4"]\n'
    'hint = "Line <them> up."\nlesson = "Trade {5 + 5}."',
).replace(
    'explanation = "Count back',
    'feedback = [{answer = "{a + b}", say = "You added."}]\nexplanation = "Count back',
)


@pytest.fixture
def course(tmp_path):
    path = tmp_path / "course.toml"
    path.write_text(TAUGHT, encoding="utf-8")
    return path


def the_sum(prompt):
    return str(solve(prompt.replace(" - ", " + "))[1])


def test_help_is_given_in_learning_and_never_in_an_assessment(room, ada, web):
    home, api = f"/s/{links.issue_link(room.log, ada)}", f"/api/students/{ada}"
    web.headers["Authorization"] = f"Bearer {web.secret}"
    question, asked = web.post(f"{api}/assessments").json()["question"], set()
    while question:
        asked.add(question["item"])
        assert (question["topic_hint"], question["lesson"]) == (None, None)
        assert "Trade" not in web.get(home).text
        typed = {"text": the_sum(question["prompt"]["text"])}
        given = {"dont_know": True} if question["choices"] else typed
        reply = web.post(f"{api}/answers", json={"number": question["number"], **given}).json()
        assert reply["feedback"] is None
        question = reply["next"]
    assert "Subtract" in asked

    question = web.post(f"{api}/walks", json={"item": "Subtract"}).json()["question"]
    assert question["lesson"] == {"html": "<p>Trade 10.</p>", "text": "Trade 10."}
    assert "Line &lt;them&gt; up." in web.get(home).text
    typed = {"number": question["number"], "text": the_sum(question["prompt"]["text"])}
    assert web.post(f"{api}/answers", json=typed).json()["feedback"]["text"] == "You added."
    assert "You added." in web.get(f"{home}/answers/{question['number']}").text
    assert finish(room, ada, ["Subtract"]).feedback is None
    item = web.get("/api/course").json()["items"][1]
    assert (item["standards"], item["hint"]["text"]) == (["4.NBT.B.4"], "Line <them> up.")


def test_the_preview_marks_answers_and_follows_edits(course, tmp_path):
    web = TestClient(preview_app(course), base_url="http://127.0.0.1")
    assert "3 topics, none with problems" in web.get("/").text
    page = web.get("/topic", params={"name": "Subtract"}).text
    assert all(part in page for part in ("Count back from", "Trade 10.", "4.NBT.B.4", "seed 2"))
    tried = {"name": "Subtract", "tried": "q1-0"}
    assert "Right." in web.get("/topic", params=tried | {"answer": solve(page)[1]}).text
    assert "You added." in web.get("/topic", params=tried | {"answer": the_sum(page)}).text
    assert "<script>" not in web.get("/topic", params=tried | {"answer": '"><script>'}).text

    course.write_text(TAUGHT.replace('"{a - b}"', '"{a - c}"'), encoding="utf-8")
    for path in "/", "/topic?name=Subtract":
        assert "There is no variable" in web.get(path).text
    course.write_text("[[topic", encoding="utf-8")
    assert "not valid TOML" in web.get("/").text
    assert web.get("/", headers={"Host": "example.org"}).status_code == 400
    assert list(tmp_path.iterdir()) == [course]
