import re
import sqlite3
from contextlib import closing

import pytest
from classroom_kit import solve
from fastapi.testclient import TestClient

from engine.log import access, database, links
from engine.server.app import create_app
from engine.server.site import Site


@pytest.fixture
def api(web):
    web.headers["Authorization"] = f"Bearer {web.secret}"
    return web


def begin(api, **options):
    student = api.post("/api/students", json={"name": "Ada"}).json()
    home = f"/api/students/{student['id']}"
    return home, api.post(f"{home}/assessments", json=options).json()["question"]


def test_every_request_needs_the_secret(web, room, ada):
    paths = web.get("/openapi.json").json()["paths"]
    del paths["/health"]
    assert len(paths) > 10
    wrong = "", "Bearer x", f"Bearer {links.issue_link(room.log, ada)}"
    for header in *wrong, f"Bearer {access.new_session(room.log, None)}":
        for path, methods in paths.items():
            for method in methods:
                url = path.replace("{id}", str(ada))
                assert (
                    web.request(method, url, headers={"Authorization": header}).status_code == 401
                )


def test_a_bare_structure_is_assessed_and_learned_with_the_callers_questions(open_room, tmp_path):
    (tmp_path / "bare.csv").write_text("prerequisite,item\n007,NA\nNA,é/1\n", encoding="utf-8")
    room = open_room(tmp_path / "bare.csv")
    headers = {"Authorization": f"Bearer {access.new_secret(room.log)}"}
    api = TestClient(create_app(Site(room)), headers=headers)
    link = api.post("/api/students", json={"name": "Ada"}).json()["link"]
    assert "no questions of its own" in api.get("/").text
    assert "no questions of its own" in api.get(link).text
    home, question = begin(api)
    assert api.get(f"{home}/result").status_code == 409
    assert api.post(f"{home}/answers", json={"number": 1, "text": "5"}).status_code == 400
    api.post(f"{link}/answer", data={"number": 1, "dont_know": 1})  # not the student's to answer
    while question:
        assert question["prompt"] is None
        answer = {"number": question["number"], "correct": question["item"] == "007"}
        reply = api.post(f"{home}/answers", json=answer).json()
        assert api.post(f"{home}/answers", json=answer).json() == reply
        question = reply["next"]
    result = api.get(f"{home}/result").json()
    assert (result["state"], result["outer_fringe"]) == (["007"], ["NA"])
    number = api.post(f"{home}/walks", json={"item": "NA"}).json()["question"]["number"]
    for step in range(3):
        reply = api.post(f"{home}/answers", json={"number": number + step, "correct": True}).json()
    assert (reply["outcome"], api.get(f"{home}/result").json()["choices"]) == ("mastered", ["é/1"])
    assert "é/1" in api.get(link).text


def test_typed_answers_are_judged_and_explained_only_in_learning(api):
    home, question = begin(api)
    while question:
        sign, value = solve(question["prompt"]["text"])
        given = {"text": str(value)} if sign == "+" else {"dont_know": True}
        reply = api.post(f"{home}/answers", json={"number": question["number"], **given}).json()
        assert (reply["status"], reply["answer"], reply["explanation"]) == ("recorded", None, None)
        question = reply["next"]
    question = api.post(f"{home}/walks", json={"item": "Subtract"}).json()["question"]
    reply = api.post(f"{home}/answers", json={"number": question["number"], "text": "1"}).json()
    assert reply["status"] == "wrong"
    assert reply["answer"]["text"] == f"{solve(question['prompt']['text'])[1]:,}"
    assert reply["explanation"]["html"].startswith("<p>Count back")


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/1/answers", '{"number": 1}', 422),
        ("/1/answers", '{"number": 1, "correct": "no"}', 422),
        ("/1/answers", '{"number": 1, "correct": true, "dont_know": true}', 422),
        ("/1/answers", '{"number": 1, "correct": NaN}', 422),
        ("/1/answers", '{"number": 1, "\\ud800": 1}', 422),
        ("/1/answers", '{"number": 100000000000000000000, "correct": true}', 422),
        ("/1/answers", '{"number": 2, "correct": true}', 404),
        ("/1/answers", "{", 422),
        pytest.param("/1/answers", "[" * 100_000, 400, id="deep"),
        pytest.param("/1/answers", '{"number": 1, "text": "' + "7" * 2**20 + '"}', 413, id="long"),
        ("/2/answers", '{"number": 1, "correct": true}', 404),
        ("/100000000000000000000/link", "", 422),
        ("/1/walks", '{"item": "Add"}', 409),
        ("/1/assessments", '{"restart": true, "kind": "progress"}', 409),
        ("/1/assessments", '{"restart": true, "max_questions": -1}', 400),
        ("/1/assessments", '{"restart": true, "items": ["Ad"]}', 400),
        ("", '{"name": " "}', 400),
        ("", '{"name": "\\ud800"}', 400),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(api, room, path, body, status):
    begin(api)
    before = list(room.log.db.conn.iterdump())
    headers = {"Content-Type": "application/json"}
    assert api.post(f"/api/students{path}", content=body, headers=headers).status_code == status
    assert list(room.log.db.conn.iterdump()) == before


def test_typed_text_that_is_not_unicode_is_to_be_retyped(api):
    home, _ = begin(api, items=["Add"])
    body, headers = '{"number": 1, "text": "\\ud800"}', {"Content-Type": "application/json"}
    assert api.post(f"{home}/answers", content=body, headers=headers).json()["status"] == "retype"


def test_a_locked_log_gives_503_and_the_retry_counts(api, room, monkeypatch):
    home, _ = begin(api)
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.05)
    answer = {"number": 1, "correct": True}
    with closing(sqlite3.connect(room.log.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        refused = api.post(f"{home}/answers", json=answer)
    assert refused.status_code == 503
    assert "class.db" not in refused.text
    assert api.post(f"{home}/answers", json=answer).json()["next"]["number"] == 2


def test_links_are_given_once_replaced_and_erased(api):
    first, again = (api.post("/api/students", json={"name": "A", "class": "4b"}) for _ in range(2))
    assert again.json() == first.json() | {"link": None}
    assert api.get("/api/students?class=4b").json() == [
        {"id": 1, "external_id": None, "name": "A", "class": "4b"}
    ]
    old, new = first.json()["link"], api.post("/api/students/1/link").json()["link"]
    assert [api.get(link).status_code for link in (old, new)] == [404, 200]
    assert api.delete("/api/students/1").status_code == 204
    assert [api.get(path).status_code for path in (new, "/api/students/1")] == [404, 404]


def test_a_student_is_the_callers_id_whatever_the_name_or_class(api):
    def add(**body):
        return api.post("/api/students", json={"name": "Sam Lee", "class": "4b"} | body)

    unnamed, first, second = (add(**own).json() for own in ({}, {"id": "007"}, {"id": 7}))
    assert [own["external_id"] for own in (unnamed, first, second)] == [None, "007", "7"]
    assert len({own["id"] for own in (unnamed, first, second)}) == 3
    assert len({own["link"] for own in (unnamed, first, second)} - {None}) == 3
    moved = add(external_id="007", name="Samuel Lee", **{"class": "5a"})
    assert moved.json() == first | {"link": None, "class": "5a"}
    assert add().status_code == 409 and "3 students named 'Sam Lee'" in add().json()["detail"]
    assert [add(id=bad).status_code for bad in (" ", "a\0", "x" * 256, 1.5)] == [400, 400, 400, 422]
    assert add(id="1", external_id="2").status_code == 422
    listed = [(own["class"], own["id"]) for own in api.get("/api/students").json()]
    assert listed == [("4b", 1), ("4b", 2), ("4b", 3), ("5a", 2)]


def test_the_reference_describes_every_path_without_a_network(web):
    page = web.get("/docs").text
    assert all(path in page for path in web.get("/openapi.json").json()["paths"])
    assert not re.search(r"<script|https?://", page)
