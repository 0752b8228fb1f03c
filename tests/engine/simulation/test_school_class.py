from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient

from engine.classroom import refitting
from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import roster, timeline
from engine.log.access import new_secret
from engine.log.links import issue_link
from engine.log.selection import select_runs
from engine.log.store import Log
from engine.server.app import create_app
from engine.server.site import Site
from engine.simulation.demo import demo_course
from engine.simulation.school_class import SimulatedClass
from kst.errors import KstError
from kst.formats.structure_files import read_as_course

WEDNESDAY = datetime(2026, 9, 9, tzinfo=UTC).timestamp()


@pytest.fixture(scope="module")
def part():
    return demo_course()


def simulated(path, course, **options):
    log = Log(path, create=True)
    room = Classroom(log, publish(log, course, simulated=True).id)
    own = SimulatedClass(room, 8, 1, start=WEDNESDAY, own_questions=True, **options)
    own.assess()
    own.work(6, check_every=6)
    return own


def test_a_class_works_on_school_days_and_its_truth_is_known_at_each_time(tmp_path, part):
    own = simulated(tmp_path / "a.db", part)
    with own.room.log as log:
        days = {}
        for member in own.members:
            events = timeline.events(log, member.id, timeline.real_runs(log, 1))
            days[member] = {datetime.fromtimestamp(event.time, UTC).day for event in events}
            assert all(state in part.structure for _, state in member.history)
            assert member.truth(0) <= member.truth(WEDNESDAY) <= member.truth()
            assert member.obstacle not in member.truth()
        assert set().union(*days.values()) == {7, 8, 9, 10, 11, 14, 15}
        assert [max(days[m]) <= 8 for m in own.members] == [m.role == "idle" for m in own.members]
        assert all(m.truth(0) < m.truth() for m in own.members if m.role == "ordinary")
        assert log.value("SELECT count(*) FROM assessments WHERE kind = 'progress'") == 7


def test_at_a_rate_of_zero_nobody_learns_and_a_seed_gives_the_same_answers(tmp_path, part):
    logged = []
    for name in "a.db", "b.db":
        own = simulated(tmp_path / name, part, learning=0)
        with own.room.log as log:
            assert all(member.truth(0) == member.truth() for member in own.members)
            logged.append(log.db.execute("SELECT * FROM steps").fetchall())
    assert logged[0] == logged[1] != []


def test_simulated_students_stay_so_when_their_log_is_served(tmp_path, part, monkeypatch):
    monkeypatch.setattr(refitting, "FIRST_AT", 1)
    own = simulated(tmp_path / "a.db", part)
    with own.room.log as log:
        room = Classroom(log, publish(log, part, {"max_questions": 20}).id)
        assert room.course.run.id != own.room.course.run.id and room.course.run.is_simulated
        assert all(room.work(student.id).standing for student in roster.students(log))
        assert all(run.is_simulated for run in select_runs(log))
        assert refitting.claim(log, room.published) is None


def test_no_class_is_simulated_among_real_students(room, course):
    with pytest.raises(KstError, match="has real students"):
        publish(room.log, read_as_course(course), simulated=True)


def test_the_demo_leaves_a_class_whose_pages_and_analysis_say_simulated(cli, monkeypatch, course):
    monkeypatch.setattr("engine.simulation.demo.BUNDLED_COURSE", course)
    left = cli.json("demo", "--classroom", "--weeks", 1)
    assert left["new"] and left["serve"] == "kst serve elementary-math --db kst-demo/classroom.db"
    assert not cli.json("demo", "--classroom")["new"]
    assert "simulated" in cli("analyze", left["db"], "--workers", 1).stdout.lower()
    assert "are simulated" in cli("fit", course, left["db"], "-o", "m.json", "--classes", 1).stderr
    with Log(left["db"]) as log:
        assert log.value("SELECT max(answered) FROM steps") < log.now()
        room, secret = Classroom(log, publish(log, read_as_course(course)).id), new_secret(log)
        home = f"/s/{issue_link(log, 1)}"
        with TestClient(create_app(Site(room))) as web:
            web.post("/teacher/sign-in", data={"secret": secret})
            for path in "/teacher/class?name=Simulated class", "/teacher/students/1", home:
                assert "<b>Simulated.</b>" in web.get(path).text
