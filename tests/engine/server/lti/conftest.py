import re
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient
from lms import Lms

from engine.classroom.room import Classroom
from engine.log import access, lms_platforms
from engine.log.store import Log
from engine.lti import chores, own_key
from engine.lti.registration import described
from engine.server.app import create_app
from engine.server.lti import launching
from engine.server.site import Site

collect_ignore = ["open_edx.py"]  # a program

_KEY = own_key.RSAKey.generate_key(2048)


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(chores, "LOOK_SECONDS", 0.03)
    monkeypatch.setattr(launching, "_ROSTER_PATIENCE", 60)
    monkeypatch.setattr(own_key.RSAKey, "generate_key", lambda bits: _KEY)


@pytest.fixture
def start(room):
    """Each call starts a server on the log of `room`, with a connection of its own."""
    with ExitStack() as stack:

        def started(*others):
            log = stack.enter_context(Log(room.log.path))
            site = Site(*(Classroom(log, own.published) for own in (room, *others)))
            client = TestClient(create_app(site), "https://tool.example")
            client.log = log
            return stack.enter_context(client)

        yield started


@pytest.fixture
def web(start):
    return start()


@pytest.fixture
def register(room):
    def registered(lms, **more):
        fields = lms.registration() | more
        deployments = fields.pop("deployments").split()
        lms.tool_keys = own_key.OwnKey(room.log.path).key_set()
        return lms_platforms.save(room.log, described(**fields), deployments)

    return registered


@pytest.fixture
def lms(register):
    with Lms() as own:
        register(own)
        yield own


@pytest.fixture
def foreign():
    """A second server on loopback, which is not registered."""
    with Lms() as own:
        yield own


@pytest.fixture
def post(web):
    """Send a teacher's form, as whoever is signed in."""

    def posted(path, **fields):
        key = re.search('name="form_key" value="(.*?)"', web.get("/teacher").text)[1]
        return web.post(path, data=fields | {"form_key": key})

    return posted


@pytest.fixture
def administer(room, web):
    """Sign the browser in as the administrator."""

    def signed_in():
        web.cookies.clear()
        web.post("/teacher/sign-in", data={"secret": access.new_secret(room.log)})

    return signed_in


@pytest.fixture
def strict_page(page):
    """A browser that is seen to block third-party cookies."""
    controls = {"enableThirdPartyCookieRestriction": True}
    controls |= {"disableThirdPartyCookieMetadata": True, "disableThirdPartyCookieHeuristics": True}
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.send("Network.setCookieControls", controls)
    with Lms("localhost") as top, Lms() as framed:
        top.pages["/"] = f'<iframe src="{framed.url}/set"></iframe>'
        cookie = {"Set-Cookie": "a=1; Secure; SameSite=None", "Location": "/get"}
        framed.trouble = lambda call: (302, "", cookie) if call.path == "/set" else (200, "", {})
        page.goto(top.url)
        assert [(call.path, call.headers["Cookie"]) for call in framed.calls][1] == ("/get", None)
    return page
