import re
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from classroom_kit import PRODUCT, finish

import engine
from engine.log import links


@pytest.fixture
def api(web):
    web.headers["Authorization"] = f"Bearer {web.secret}"
    return web


@pytest.fixture
def send(api, ada):
    return lambda body: api.post(f"/api/students/{ada}/practice", json=body)


def test_practice_needs_no_assessment_and_gives_the_state_and_what_is_next(api, ada, send):
    assert api.get(f"/api/students/{ada}/result").status_code == 409
    send([{"item": "Add", "correct": True}] * 3)
    reply = send({"answers": [{"item": "Subtract", "dont_know": True}] * 2}).json()
    assert (reply["added"], reply["state"], reply["choices"]) == (2, ["Add"], ["Subtract"])
    assert (reply["assessment"], reply["ready"][0]["opens"]) == (None, 1)
    assert reply.items() >= api.get(f"/api/students/{ada}/result").json().items()
    assert (
        api.post(f"/api/students/{ada}/walks", json={"item": "Subtract"}).json()["stage"]
        == "learning"
    )


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ({"id": 7}, {"id": "7"}),
        ({"time": "2024-03-01T10:00:00"}, {"time": "2024-03-01T11:00:00+01:00"}),
        (
            {"time": 1_709_287_200.5, "question": 4},
            {"time": "2024-03-01T10:00:00.5Z", "question": "4"},
        ),
    ],
)
def test_an_answer_that_is_sent_again_counts_once(send, first, again):
    answer = {"item": "Add", "correct": True}
    reply = send(answer | first).json()
    assert send(answer | again).json() == reply | {"added": 0, "repeated": 1}
    assert send([answer, answer | again | {"correct": False}]).status_code == 409
    assert send([answer | again | {"id": "other"}] * 2).json()["added"] == 1


@pytest.mark.parametrize(
    ("faulty", "status", "said"),
    [
        ({"item": "add"}, 400, "'Add'"),
        ({"correct": None}, 422, "one of"),
        ({"dont_know": True}, 422, "one of"),
        ({"time": "2999-01-01T00:00:00"}, 400, "ahead"),
        ({"time": "0001-01-01T00:00:00+09:00"}, 400, "1970"),
        ({"time": "yesterday"}, 422, "time"),
        ({"question": "x" * 256}, 400, "255"),
        ({"id": ""}, 400, "255"),
    ],
)
def test_a_faulty_batch_is_refused_whole(room, send, faulty, status, said):
    answer = {"item": "Add", "correct": True}
    reply = send([answer, answer | faulty])
    assert (reply.status_code, room.log.db["practice"].count) == (status, 0)
    assert said in reply.json()["detail"]


def test_the_teacher_sees_practice_and_imported_students(api, room, ada, send):
    send({"item": PRODUCT, "correct": True, "id": "a1"})
    table = pd.DataFrame({"Add": [1], "Subtract": [0]}, ["bo"])
    engine.import_responses(table, room.log.path, cohort="Students", workers=1)
    bo = api.get("/api/students").json()[1]
    page = api.get(api.post(f"/api/students/{bo['id']}/link").json()["link"]).text
    assert 'name="topic" value="Subtract"' in page
    api.post("/teacher/sign-in", data={"secret": api.secret})
    page = api.get(f"/teacher/students/{ada}").text
    assert "Practice from elsewhere" in page and "1 of 1" in page and PRODUCT not in page
    assert "Imported" in api.get(f"/teacher/students/{bo['id']}").text
    assert "Answers elsewhere" in api.get("/teacher/class?name=Students").text
    assert api.get(f"/api/students/{ada}/export").json()["practice"][0]["id"] == "a1"
    assert "elsewhere" in api.get("/api/practice.csv").text


def test_the_pages_offer_a_way_back_and_a_review(web, room, ada, monkeypatch):
    def offered(path):
        return re.findall(r'name="topic" value="([^"]*)"', web.get(home + path).text)

    home = f"/s/{links.issue_link(room.log, ada)}"
    room.begin_assessment(ada, seed=1)
    finish(room, ada)
    room.begin_walk(ada, "Subtract")
    last = finish(room, ada).question.number
    assert offered(f"/answers/{last}") == offered("/topics") == ["Add", "Subtract"]
    web.post(f"{home}/learn", data={"topic": "Add"})
    assert finish(room, ada).outcome == "mastered" and offered("/topics") == ["Subtract"]
    later = datetime.now(UTC) + timedelta(days=200)
    monkeypatch.setattr(room.log, "clock", later.timestamp)
    assert offered("/topics") == ["Subtract", "Add"]
    web.post(f"{home}/learn", data={"topic": "Add"})
    assert room.work(ada).question.item == "Add"
