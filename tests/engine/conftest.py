import pytest
from classroom_kit import COURSE
from fastapi.testclient import TestClient

from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import access, roster
from engine.log.store import Log
from engine.server.app import create_app
from engine.server.site import Site
from kst.formats.structure_files import read_as_course


@pytest.fixture
def course(tmp_path):
    path = tmp_path / "course.toml"
    path.write_text(COURSE, encoding="utf-8")
    return path


@pytest.fixture
def open_room(course, tmp_path):
    """Each call is like starting another server on the same log."""
    logs = []

    def opened(path=course, **settings):
        logs.append(log := Log(tmp_path / "class.db", create=True))
        settings = {"min_questions": 6, "max_questions": 8} | settings
        return Classroom(log, publish(log, read_as_course(path), settings).id)

    yield opened
    for log in logs:
        log.close()


@pytest.fixture
def room(open_room):
    return open_room()


@pytest.fixture
def ada(room):
    return roster.enrol(room.log, ["Ada"])[0].id


@pytest.fixture
def web(room):
    """A browser that has no secret. The `secret` is kept on it for the test's use."""
    with TestClient(create_app(Site(room))) as client:
        client.secret = access.new_secret(room.log)
        yield client
