"""Who is let in by a launch, as whom, and who may frame the pages."""

import html
import re
import time

import jwt
import pytest
from classroom_kit import finish
from cryptography.hazmat.primitives import serialization
from lms import CLAIM, INSTRUCTOR, LEARNER, LINKING, ROLES, Lms, private_key

from engine.log import access, erasure, links, lms_platforms, lms_sessions, roster, teachers
from engine.lti import calls, login
from engine.lti.activities import Choice
from engine.lti.messages import role_of

CLASS = "/teacher/class?name=Maths+101"


def framers(page):
    return re.search("frame-ancestors ([^;]*)", page.headers["Content-Security-Policy"])[1]


def names(room):
    return [(own.cohort, own.name) for own in roster.students(room.log)]


def test_a_student_gets_a_session_and_keeps_a_printed_link(room, web, lms):
    page = lms.launch(web, name="Ada <b>")
    assert page.url.path.startswith("/s/") and "Ada &lt;b&gt;" in page.text
    printed = links.issue_link(room.log, roster.students(room.log)[0].id)
    again = lms.launch(web, name="Ada Byron")
    assert names(room) == [("Maths 101", "Ada Byron")]
    assert again.url != page.url and web.get(page.url).status_code == 200
    assert framers(page) == framers(web.post(f"{page.url}/start")) == lms.url
    own = web.get(f"/s/{printed}")
    assert (own.status_code, framers(own)) == (200, "'none'")
    assert framers(web.get("/")) == framers(web.get("/teacher")) == "'none'"
    web.log.clock = lambda: time.time() + access.SESSION_SECONDS + 1
    ended = web.get(page.url)
    assert (ended.status_code, framers(ended)) == (404, lms.url) and "has ended" in ended.text


def _signed(claims, key="first", key_id="first"):
    return jwt.encode(claims, private_key(key), "RS256", {"kid": key_id})


def _with_public_key_as_secret(claims):
    public = private_key("first").key.public_key()
    der = public.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.PKCS1)
    return jwt.encode(
        claims,
        jwt.PyJWK(jwt.algorithms.HMACAlgorithm.to_jwk(der.hex(), as_dict=True)),
        "HS256",
        {"kid": "first"},
    )


def _altered(claims):
    signature = _signed(claims).rpartition(".")[2]
    return f"{_signed(claims | {f'{CLAIM}roles': [INSTRUCTOR]}).rpartition('.')[0]}.{signature}"


REFUSED = [
    ("has expired", {"exp": time.time() - 120}),
    ("valid 'exp'", {"exp": ...}),
    ("valid 'exp'", {"exp": "never"}),
    ("valid 'iat'", {"iat": time.time() + 86_400}),
    ("signature", {"sign": lambda claims: jwt.encode(claims, None, "none")}),
    ("signature", {"sign": lambda claims: _signed(claims, "other")}),
    ("signature", {"sign": lambda claims: _signed(claims, "other", "unknown")}),
    ("signature", {"sign": _with_public_key_as_secret}),
    ("signature", {"sign": _altered}),
    ("signature", {"sign": lambda claims: ""}),
    ("signature", {"sign": lambda claims: "W10.é.c"}),
    ("another client", {"aud": "client-2"}),
    ("another client", {"aud": ...}),
    ("another client", {"aud": ["client-1", "client-2"]}),
    ("another client", {"aud": ["client-1", "client-2"], "azp": "client-2"}),
    ("valid 'iss'", {"iss": "https://other.example"}),
    ("deployment 'd2'", {f"{CLAIM}deployment_id": "d2"}),
    ("valid 'deployment_id'", {f"{CLAIM}deployment_id": ...}),
    ("in this browser", {"nonce": "made up é"}),
    ("valid 'nonce'", {"sign": lambda claims: _signed(claims | {"nonce": None})}),
    ("valid 'sub'", {"sub": ""}),
    ("valid 'version'", {f"{CLAIM}version": "1.1"}),
    ("valid 'message_type'", {f"{CLAIM}message_type": "LtiStartProctoring"}),
    ("valid 'context'", {f"{CLAIM}context": ...}),
    ("cannot be read", {f"{CLAIM}resource_link": ...}),
    ("students and teachers", {"roles": []}),
    ("students and teachers", {"roles": [f"{ROLES}institution/person#Instructor"]}),
]


def test_bad_launches_are_refused(room, web, lms):
    for message, changes in REFUSED:
        page = lms.launch(web, **changes)
        assert (page.status_code, framers(page)) == (403, lms.url), changes
        assert message in html.unescape(page.text), changes
    assert not roster.classes(room.log) and not teachers.teachers(room.log)
    assert lms.launch(web, aud=["client-1", "x"], azp="client-1").status_code == 200
    assert [call.path for call in lms.calls] == ["/keys"]


def test_a_launch_opens_once_soon_and_only_in_its_browser(start, web, lms, monkeypatch):
    def signed():
        asked = lms.begin(web)
        return {"state": asked["state"], "id_token": lms.sign(lms.claims(nonce=asked["nonce"]))}

    form, other = signed(), start()
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in web.cookies.items())}
    assert "in this browser" in other.post("/lti/launch", data=form).text
    # A form on another site cannot stand in for the platform's storage, even with the right proof.
    with_proof = form | {"proof": cookie["Cookie"].partition("=")[2]}
    for origin in {}, {"Origin": "null"}, {"Origin": lms.url}:
        assert "in this browser" in other.post("/lti/launch", data=with_proof, headers=origin).text
    assert web.post("/lti/launch", data=form).status_code == 200
    for server in web, other:
        replayed = server.post("/lti/launch", data=form, headers=cookie)
        assert replayed.status_code == 403 and "used already" in replayed.text
    swapped = signed() | {"state": signed()["state"]}
    assert "in this browser" in web.post("/lti/launch", data=swapped).text
    form = signed()
    monkeypatch.setattr(login, "LOGIN_SECONDS", -1)
    assert "has expired" in web.post("/lti/launch", data=form).text


def test_only_registered_platforms_begin_a_login(web, lms):
    wrong = {"iss": "https://other.example"}, {"client_id": "2"}, {"login_hint": "x" * 9_000}
    for hints in {}, *(lms.hints(**own) for own in wrong):
        page = web.get("/lti/login", params=hints)
        assert (page.status_code, framers(page)) == (403, "'none'")
    lms.client_id = ""  # it is optional
    assert lms.begin(web)["client_id"] == "client-1"


def test_a_new_key_of_the_platform_is_fetched(web, lms, monkeypatch):
    monkeypatch.setattr(calls, "_KEYS_REST_SECONDS", 0)
    assert lms.launch(web).status_code == 200
    lms.key_name = "other"
    assert lms.launch(web).status_code == 200


@pytest.mark.parametrize(
    ("roles", "role"),
    [
        (["membership#Learner", "institution/person#Instructor"], "student"),
        (["membership#Learner", "membership/Instructor#TeachingAssistant"], "student"),
        (["membership/Learner#Instructor"], "student"),
        (["membership#Learner", "membership#Instructor"], "student"),
        (["membership#Instructor", "institution/person#Student"], "teacher"),
        (["membership/Instructor#TeachingAssistant"], "teacher"),
        (["membership#ContentDeveloper"], "designer"),
        (["system/person#Administrator", "institution/person#Administrator"], None),
        (["membership#Mentor", "membership/Mentor#Instructor", "membership#InstructorX"], None),
    ],
)
def test_roles(roles, role):
    assert role_of(ROLES + own for own in roles) == role


def test_a_teacher_has_the_class_while_the_role_lasts(room, web, lms):
    roster.enrol(room.log, ["Somebody"], "Maths 101")  # another class of the same name
    page = lms.launch(web, "t", [INSTRUCTOR])
    assert (page.status_code, page.url.params["name"]) == (200, "Maths 101 (2)")
    assert framers(page) == lms.url
    assert web.get(CLASS).status_code == 404 and web.get("/teacher/lms").status_code == 403
    session = {"Cookie": f"kst-teacher-0-lms={web.cookies['kst-teacher-0-lms']}"}
    lms.launch(web, "pupil")  # on the same computer
    assert web.get(page.url).status_code == 401
    assert web.get(page.url, headers=session).status_code == 200
    lms.launch(web, "t", [f"{ROLES}membership#Mentor"])
    assert web.get(page.url, headers=session).status_code == 404
    assert lms.launch(web, "t", [INSTRUCTOR]).status_code == 200
    lms_platforms.remove(room.log, 1)
    gone = web.get(page.url)
    assert (gone.status_code, framers(gone)) == (401, "'none'")


def test_naming_a_platform_does_not_make_a_session_framable(room, web, lms):
    own = access.new_session(room.log, None)
    cookies = {"Cookie": f"kst-teacher-0={own}; kst-teacher-0-lms=1.{own}"}
    page = web.get("/teacher", headers=cookies)
    assert (page.status_code, framers(page)) == (200, "'none'")
    assert web.get("/teacher", headers=cookies | {"Sec-Fetch-Dest": "iframe"}).status_code == 403


def test_users_are_known_by_platform_and_sub_alone(room, web, lms, register):
    same = {"name": "Ada", "email": "ada@example.edu"}
    lms.launch(web, "1", **same)
    lms.launch(web, "2", **same)
    lms.launch(web, "1", context="c2", **same)
    with Lms() as other:  # with the same issuer, as two schools' own Canvas servers may have
        other.client_id = "client-2"
        register(other, issuer=lms.url)
        other.hints = lambda: lms.hints(client_id="client-2")
        assert framers(other.launch(web, "1", iss=lms.url, **same)) == other.url
    found = [(own.cohort, own.id) for own in roster.students(room.log)]
    assert found == [("Maths 101", 1), ("Maths 101", 2), ("Maths 101 (2)", 1), ("Maths 101 (3)", 3)]


def test_no_typed_name_or_id_stands_for_a_user(room, web, lms):
    lms.launch(web, "1")
    [first] = roster.students(room.log)
    erasure.delete(room.log, [first.id])
    typed = roster.add(room.log, first.name, first.cohort, first.outside_id)
    home = lms.launch(web, "1").url.path
    assert lms_sessions.of_student(room.log, home.removeprefix("/s/")).student == typed + 1


def test_no_name_keeps_anybody_out(room, web, lms):
    lms.launch(web, "1", name=..., given_name="Grace", family_name="Hopper")
    lms.launch(web, "2", name=None, **{f"{CLAIM}context": {"id": "c1"}})
    lms.launch(web, "3", name="\x00Z\n" + "z" * 500)
    lms.launch(web, "4", name="\u200b")
    grace, *nameless, long = (name for _, name in names(room))
    assert grace == "Grace Hopper" and long.startswith("Z zz")
    assert [bool(re.fullmatch("Student [0-9a-f]{6}", name)) for name in nameless] == [True, True]


def test_deep_linking(room, web, lms, foreign):
    assert lms.launch(web, "1", [LEARNER], **lms.link_request()).status_code == 403
    elsewhere = lms.link_request(deep_link_return_url=foreign.url)
    assert "not among its registered sites" in lms.launch(web, "t", [INSTRUCTOR], **elsewhere).text
    designer = [f"{ROLES}membership#ContentDeveloper"]
    choices = lms.launch(web, "d", designer, **lms.link_request(data="kept"))
    choice = {"course": 1, "kind": "learning", "area": "=Products"}
    for wrong in {"area": "Nowhere"}, {"kind": "exam"}, {"course": 9}:
        assert web.post(choices.url, data=choice | wrong).status_code == 400
    page = web.post(choices.url, data=choice)
    assert f'action="{lms.url}/linked"' in page.text
    claims = lms.from_tool(re.search('name="JWT" value="(.*?)"', page.text)[1], lms.url)
    assert (claims[f"{LINKING}data"], claims[f"{CLAIM}deployment_id"]) == ("kept", "d1")
    [link] = claims[f"{LINKING}content_items"]
    assert (link["title"], link["url"]) == (
        "Learning: =Products",
        "https://tool.example/lti/launch",
    )
    assert link["lineItem"]["scoreMaximum"] == 100
    assert web.get("/teacher").status_code == 401 and not teachers.teachers(room.log)
    lms.launch(web, "t", [INSTRUCTOR], **{f"{CLAIM}custom": link["custom"]})
    assert "Learning in =Products" in web.get("/teacher/class/settings?name=Maths+101").text


def test_with_several_courses_a_teacher_chooses_for_a_plain_link(start, open_room, course, lms):
    course.write_text('id = "other"\ntitle = "Other"\n[[topic]]\nname = "Count"\n')
    web = start(other := open_room(course))
    assert "Your teacher has yet" in lms.launch(web).text
    page = lms.launch(web, "t", [INSTRUCTOR])
    assert "Choose a course" in page.text and "Other (1 topic)" in page.text
    choice = {"course": other.course_id, "kind": "check"}
    assert web.post(page.url, data=choice).url.params["name"] == "Maths 101"
    assert web.post(page.url, data=choice).status_code == 404
    assert "· Other</title>" in lms.launch(web).text
    assert "· Sums" in lms.launch(web, link="2", activity="learning").text
    assert [(own.cohort, own.id) for own in roster.students(other.log)] == [
        ("Maths 101", 1),
        ("Maths 101 (2)", 2),
    ]


def test_topics_that_lead_to_the_activitys_area_come_first(start, open_room, course, lms):
    topics = [("A1", "A", []), ("A2", "A", []), ("A3", "A", []), ("A4", "A", ["A1"])]
    topics += [("Z1", "Z", []), ("Z2", "Y", ["Z1"]), ("Z3", "Z", [])]
    lines = [f'[[topic]]\nname = "{n}"\narea = "{a}"\nneeds = {needs}' for n, a, needs in topics]
    course.write_text("\n".join(['id = "wide"', 'title = "Wide"', *lines]))
    web = start(wide := open_room(course))
    for area, first in ("Y", "Z1"), ("A", "A"):
        custom = {f"{CLAIM}custom": Choice(wide.course_id, "learning", area).as_custom()}
        home = lms.launch(web, area, link=area, **custom).url
        wide.begin_assessment(student := max(own.id for own in roster.students(wide.log)), seed=1)
        finish(wide, student, knows=())
        page = web.get(home).text
        assert f"about <b>{area}</b>. You can do 0 of" in page
        assert re.search(r'(?s)id="next".*?<b>(\w+)</b>', page)[1].startswith(first)
