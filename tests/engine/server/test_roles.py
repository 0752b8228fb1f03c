"""Every route, with every role. A route that the table lacks fails the test."""

import sqlite3

import pytest
from classroom_kit import finish
from fastapi import Response
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from engine.log import access, links, lms_platforms, roster, teachers
from engine.log.store import digest_of
from engine.lti.registration import described
from engine.server.app import create_app
from engine.server.routes import Routes
from engine.server.site import Site

# The routes are aimed at Ada, in the class 5B, which "teacher" teaches.
STUDENTS = {"student", "another student"}
KEYS = {"limited key", "another class's key"}
STAFF = {"teacher", "another teacher", "administrator"}
EVERYONE = {"nobody"} | STUDENTS | KEYS | STAFF
ADMINISTRATOR = {"administrator"}
OURS = {"teacher", "administrator"}
OURS_OR_KEY = OURS | {"limited key"}
# Another student's link opens these too, but to that student's own work.
DESK = STUDENTS

ALLOWED = {
    "GET /": EVERYONE,
    "POST /": EVERYONE,
    "GET /docs": EVERYONE,
    "GET /openapi.json": EVERYONE,
    "GET /health": EVERYONE,
    # A student's pages
    "GET /s/{code}": DESK,
    "GET /s/{code}/unsaved": DESK,
    "GET /s/{code}/{rest:path}": DESK,
    "GET /s/{code}/answers/{number}": DESK,
    "GET /s/{code}/topics": DESK,
    "POST /s/{code}/answer": DESK,
    "POST /s/{code}/start": DESK,
    "POST /s/{code}/learn": DESK,
    # Signing in. Nobody here holds an invitation.
    "GET /teacher/sign-in": EVERYONE,
    "POST /teacher/sign-in": EVERYONE,
    "GET /teacher/problem": EVERYONE,
    "POST /teacher/sign-out": STAFF,
    "GET /teacher/join/{code}": set(),
    "POST /teacher/join/{code}": set(),
    # The school
    "GET /teacher": STAFF,
    "GET /teacher/class/settings": OURS,
    "POST /teacher/class/grade": OURS,
    "POST /teacher/class/course": OURS,
    "POST /teacher/class/share": OURS,
    "POST /teacher/class/unshare": OURS,
    "GET /teacher/keys": STAFF,
    "POST /teacher/keys": STAFF,
    "POST /teacher/keys/{id}/revoke": OURS,
    "GET /teacher/teachers": ADMINISTRATOR,
    "POST /teacher/teachers": ADMINISTRATOR,
    "POST /teacher/teachers/{id}/invite": ADMINISTRATOR,
    "POST /teacher/teachers/{id}/remove": ADMINISTRATOR,
    # An LMS. Nobody here is launched by one, or holds a ticket: that is in lti/test_launching.py.
    "GET /lti/keys": EVERYONE,
    "GET /lti/login": set(),
    "POST /lti/login": set(),
    "GET /lti/login/next": set(),
    "GET /lti/launch": set(),
    "POST /lti/launch": set(),
    "GET /lti/entry/{code}": set(),
    "POST /lti/entry/{code}": set(),
    "GET /lti/choice/{code}": set(),
    "POST /lti/choice/{code}": set(),
    "GET /lti/choice/{code}/reply": set(),
    "GET /lti/register/{code}": set(),
    "GET /teacher/lms": ADMINISTRATOR,
    "POST /teacher/lms/invitations": ADMINISTRATOR,
    "GET /teacher/lms/new": ADMINISTRATOR,
    "POST /teacher/lms/new": ADMINISTRATOR,
    "GET /teacher/lms/{id}": ADMINISTRATOR,
    "POST /teacher/lms/{id}": ADMINISTRATOR,
    "POST /teacher/lms/{id}/deployments": ADMINISTRATOR,
    "POST /teacher/lms/{id}/remove": ADMINISTRATOR,
    "POST /teacher/class/lms/roster": OURS,
    "POST /teacher/class/lms/retry": OURS,
    "POST /teacher/class/lms/stop": OURS,
    # Today
    "GET /teacher/class": OURS,
    "GET /teacher/class/plan": OURS,
    "GET /teacher/class/plan/practice": OURS,
    "GET /teacher/class/topics": OURS,
    "POST /teacher/class/assign": OURS,
    "GET /teacher/students/{id}": OURS,
    "POST /teacher/students/{id}/assign": OURS,
    # Rosters
    "GET /teacher/class/students": OURS,
    "POST /teacher/students": STAFF,
    "GET /teacher/list": STAFF,
    "POST /teacher/list": STAFF,
    "GET /teacher/class/slips": OURS,
    "POST /teacher/class/members": OURS,
    "POST /teacher/students/{id}/classes": OURS,
    "POST /teacher/class/links": OURS,
    "POST /teacher/class/erase": OURS,
    "POST /teacher/students/{id}/link": OURS,
    "POST /teacher/students/{id}/rename": OURS,
    "POST /teacher/students/{id}/erase": OURS,
    # Evidence
    "GET /teacher/class/results.{format}": OURS,
    "GET /teacher/class/answers.{format}": OURS,
    "GET /teacher/class/practice.{format}": OURS,
    "GET /teacher/class/growth.{format}": OURS,
    "GET /teacher/class/growth": OURS,
    "GET /teacher/class/gain": OURS,
    "GET /teacher/class/trust": OURS,
    "GET /teacher/students/{id}/map": OURS,
    "GET /api/classes/{name:path}/growth": OURS_OR_KEY,
    "GET /api/classes/{name:path}/gain": OURS_OR_KEY,
    "GET /api/classes/{name:path}/trust": OURS_OR_KEY,
    "GET /api/students/{id}/growth": OURS_OR_KEY,
    "GET /teacher/students/{id}/map.svg": OURS,
    "GET /teacher/students/{id}/records.json": OURS,
    # The API
    "POST /api/students": STAFF | {"limited key"},  # another teacher gets a class of their own
    "GET /api/students": OURS_OR_KEY,
    "GET /api/students/{id}": OURS_OR_KEY,
    "DELETE /api/students/{id}": OURS_OR_KEY,
    "GET /api/students/{id}/result": OURS_OR_KEY,
    "GET /api/students/{id}/export": OURS_OR_KEY,
    "POST /api/students/{id}/assessments": OURS_OR_KEY,
    "POST /api/students/{id}/answers": OURS_OR_KEY,
    "POST /api/students/{id}/reading": OURS_OR_KEY,
    "POST /api/students/{id}/practice": OURS_OR_KEY,
    "POST /api/students/{id}/walks": OURS_OR_KEY,
    "POST /api/students/{id}/link": OURS_OR_KEY,
    "GET /api/courses": STAFF | KEYS,
    "GET /api/course": STAFF | KEYS,
    "GET /api/classes": STAFF | KEYS,
    "POST /api/classes": STAFF | {"limited key"},
    "PATCH /api/classes/{name:path}": OURS_OR_KEY,
    "GET /api/classes/{name:path}/help": OURS_OR_KEY,
    "GET /api/classes/{name:path}/plan": OURS_OR_KEY,
    "GET /api/classes/{name:path}/topics": OURS_OR_KEY,
    "GET /api/classes/{name:path}/worksheet": OURS_OR_KEY,
    "GET /api/results.{format}": OURS_OR_KEY,
    "GET /api/answers.{format}": OURS_OR_KEY,
    "GET /api/practice.{format}": OURS_OR_KEY,
    "GET /api/keys": STAFF,
    "POST /api/keys": STAFF,
    "DELETE /api/keys/{id}": OURS,
}
BODIES = {
    "POST /api/students": {"name": "New", "class": "5B", "id": "ada-1"},
    "POST /api/classes": {"name": "5B"},
}
FORM = {"sure": "yes", "kind": "progress", "once": "x", "cohort": "5B", "names": "New", "name": "A"}
FORM |= {"change": "join", "student": 1, "to": "6A"}
REFUSED = 401, 403, 404


@pytest.fixture
def credentials(room):
    """By role: the code in a link, a session, and a key or secret."""
    log, found = room.log, {"nobody": ("x", "", "")}
    secret = access.new_secret(log)
    found["administrator"] = "x", access.new_session(log, None), secret
    lms_platforms.save(log, described("LMS", "issuer", "client", *["https://lms.example"] * 3), [])
    for name, cohort, roles in (
        ("Ada", "5B", ("student", "teacher", "limited key")),
        ("Ben", "6A", ("another student", "another teacher", "another class's key")),
    ):
        student = roster.enrol_by_id(log, f"{name.lower()}-1", name, cohort).id
        room.begin_assessment(student, seed=1)
        finish(room, student)
        teachers.share(log, cohort, teacher := teachers.add(log, f"Teacher of {cohort}"))
        secret = access.accept(log, access.invite(log, teacher))
        _, key = access.add_key(log, access.with_secret(log, secret), "App", [cohort])
        code = links.issue_link(log, student)
        found[roles[0]] = code, code, code  # a student tries their code for everything
        found[roles[1]] = "x", access.new_session(log, teacher), secret
        found[roles[2]] = key, key, key
    return found


def ask(web, route, code, session, key, form_key=None):
    method, path = route.split()
    names = {"code": code, "id": 1, "number": 1, "format": "csv", "name": "5B", "rest": ""}
    url = path.replace(":path", "").format(**names) + "?name=5B&class=5B"
    headers = {"Cookie": f"kst-teacher-0={session}", "Authorization": f"Bearer {key}"}
    form = FORM | {"form_key": form_key or digest_of(f"forms/{session}")}
    body = {"json": BODIES.get(route, {})} if path.startswith("/api") else {"data": form}
    options = {} if method == "GET" else body
    reply = web.request(method, url, headers=headers, follow_redirects=False, **options)
    if method == "POST" and not path.startswith(("/api", "/lti")):  # those follow protocols
        assert reply.status_code == 303, f"A reload would repeat {route}."
    # A refused form leads to the page that says so.
    leads_to = reply.headers.get("Location", "")
    if leads_to.startswith(("/s/", "/teacher/problem", "/teacher/sign-in")):
        cookie = reply.headers.get("Set-Cookie", "").partition(";")[0]
        return web.get(leads_to, headers={"Cookie": cookie})
    return reply


def test_every_route_with_every_role(room, credentials):
    log, app = room.log, create_app(Site(room))
    routes = [
        f"{method} {route.path}"
        for route in iter_route_contexts(app.routes)
        for method in (route.methods or set()) - {"HEAD"}
    ]
    assert sorted(routes) == sorted(ALLOWED)
    assert set(credentials) == EVERYONE
    start, wrong = sqlite3.connect(":memory:"), []
    log.db.conn.backup(start)
    with TestClient(app) as web:
        for route, allowed in ALLOWED.items():
            for role, own in credentials.items():
                changes = log.db.conn.total_changes
                reply = ask(web, route, *own)
                is_changed = changes != log.db.conn.total_changes
                if (reply.status_code not in REFUSED) != (role in allowed) and allowed != EVERYONE:
                    wrong.append((route, role, reply.status_code))
                if role not in allowed and is_changed:
                    wrong.append((route, role, "changed the log"))
                if role not in OURS_OR_KEY | {"student"} and b"Ada" in reply.content:
                    wrong += [] if route in ("GET /docs", "GET /openapi.json") else [(route, role)]
                if is_changed:
                    start.backup(log.db.conn)
            is_form = route.startswith("POST /teacher") and "administrator" in allowed
            if is_form and allowed != EVERYONE:
                reply = ask(web, route, *credentials["administrator"], form_key="é")
                wrong += [] if reply.status_code == 403 else [(route, "without the form's key")]
    assert wrong == []


def test_a_route_without_a_guard_is_refused():
    with pytest.raises(TypeError, match="guard"):

        @Routes().get("/open")
        def unguarded() -> Response: ...
