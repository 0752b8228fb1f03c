"""A school's log, a model and a course, in format 2. Never regenerate these files."""

import json
import shutil
from pathlib import Path

import pytest
from classroom_kit import solve
from fastapi.testclient import TestClient

import engine
import kst
from engine.cli.publishing import open_classrooms
from engine.server.app import create_app
from engine.server.site import Site
from kst.formats.structure_files import read_as_course

STORED = Path(__file__).parent / "format2"
EXPECTED = json.loads((STORED / "expected.json").read_text())


def test_the_course_and_the_model():
    course = kst.read_course(STORED / "course.toml")
    assert (course.id, course.topics["Add"]["formerly"]) == ("sums", ["Plus"])
    trace = kst.read_model(STORED / "model.json").trace()
    trace.observe("a", True, question="q1")
    assert trace.predict("b", "q2") == pytest.approx(EXPECTED["prediction"], abs=1e-5)


def test_a_change_to_the_schema_comes_with_a_migration(tmp_path):
    sql = "SELECT name, sql FROM sqlite_schema ORDER BY 1"
    old = engine.Log(shutil.copy(STORED / "log.db", tmp_path))
    with old, engine.Log(tmp_path / "new.db", create=True) as new:
        assert list(old.db.execute(sql)) == list(new.db.execute(sql))


@pytest.mark.parametrize("has_traces", [True, False])
def test_the_school_goes_on_with_its_secrets_keys_and_links(tmp_path, has_traces):
    def get(path, who="secret"):
        return web.get(f"/api{path}", headers={"Authorization": f"Bearer {EXPECTED[who]}"}).json()

    courses = [read_as_course(STORED / name) for name in ("course.toml", "model.json")]
    with engine.Log(shutil.copy(STORED / "log.db", tmp_path)) as log:
        with log.writing():
            log.db.execute("DELETE FROM traces WHERE NOT ?", [has_traces])
        rooms = open_classrooms(log, courses, {"min_questions": 4, "max_questions": 6}, None, ())
        with TestClient(create_app(Site(*rooms))) as web:
            seen = {who: get("/classes", who) for who in ("secret", "teacher", "key")}
            assert [len(classes) for classes in seen.values()] == [3, 2, 1]
            for own in EXPECTED["students"].values():
                home, page = f"/students/{own['id']}", web.get(f"/s/{own['link']}")
                assert page.is_success
                assert (get(home)["question"] or {}).get("number") == own["number"]
                assert sorted(get(f"{home}/result").get("state", ())) == (own["state"] or [])
                if own["prompt"]:
                    answer = {"number": own["number"], "answer": f"{solve(own['prompt'])[1]:,}"}
                    assert solve(page.text) == solve(own["prompt"])
                    web.post(f"/s/{own['link']}/answer", data=answer)
                    assert get(home)["question"]["number"] == own["number"] + 1
