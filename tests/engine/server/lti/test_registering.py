"""Registration by hand and by the platform itself, and the tool's key."""

import html
import json
import re
import stat
import subprocess
import sys

import pytest
from lms import CLAIM, ROSTER_SCOPE, SCORE_SCOPE, TOOL, Lms

from engine.log import lms_platforms
from engine.lti.sites import site_of
from kst.errors import KstError


def test_by_hand(room, web, administer, post, foreign):
    administer()
    typed = foreign.registration() | {"client_id": " client-1\t", "sites": "School.example.edu/a,"}
    refused = post("/teacher/lms/new", **typed | {"token_url": "http://lms.example/token"})
    assert "must begin with https://" in refused.text and 'value="client-1"' in refused.text
    assert "Test LMS" in post("/teacher/lms/new", **typed).text
    assert "already" in post("/teacher/lms/new", **typed).text
    assert lms_platforms.platform(room.log, 1).sites == ("https://school.example.edu", foreign.url)
    second = {f"{CLAIM}deployment_id": "d2"}
    assert foreign.launch(web, **second).status_code == 403
    assert "<code>d2</code> was refused" in web.get("/teacher/lms").text
    assert foreign.launch(web, **second).status_code == 403
    post("/teacher/lms/1/deployments", deployment="d2")
    home = foreign.launch(web, **second)
    assert home.status_code == 200
    assert 'value="d1 d2"' in web.get("/teacher/lms/1").text
    post("/teacher/lms/1", **typed)
    assert foreign.launch(web, **second).status_code == 403
    post("/teacher/lms/1/remove")
    assert web.get(home.url).status_code == 404


@pytest.fixture
def invite(administer, post):
    def invited(sites):
        administer()
        page = post("/teacher/lms/invitations", name="School", sites=sites)
        return re.search('id="to-copy" value="(.*?)"', page.text)[1]

    return invited


def test_as_moodle_registers(room, web, invite, foreign):
    address = invite(foreign.url)
    assert "Paste this" in web.get(address).text
    query = foreign.take_registrations({"client_id": "client-1", TOOL: {"deployment_id": "d1"}})
    page = web.get(address, params=query)
    assert "School is registered" in page.text
    assert f"frame-ancestors {foreign.url};" in page.headers["Content-Security-Policy"]
    assert [call.headers["Authorization"] for call in foreign.calls] == ["Bearer once"] * 2
    sent = json.loads(foreign.calls[1].body)
    assert sent["redirect_uris"] == [sent[TOOL]["target_link_uri"]]
    assert (sent[TOOL]["domain"], sent["scope"]) == (
        "tool.example",
        f"{SCORE_SCOPE} {ROSTER_SCOPE}",
    )
    assert "email" not in sent[TOOL]["claims"]
    assert web.get(address, params=query).status_code == 404 and len(foreign.calls) == 2
    assert foreign.launch(web).status_code == 200


def test_as_canvas_registers(room, web, invite, foreign):
    placements = [f"https://canvas.instructure.com/lti/{p}" for p in ("assignment_selection", "x")]
    messages = [{"type": "LtiDeepLinkingRequest", "placements": placements}]
    abilities = {TOOL.replace("tool", "platform"): {"messages_supported": messages}}
    query = foreign.take_registrations(
        {"client_id": 100}, authorization_server="127.0.0.1", **abilities
    )
    assert "no deployment yet" in web.get(invite(foreign.url), params=query).text
    assert json.loads(foreign.calls[1].body)[TOOL]["messages"][0]["placements"] == placements[:1]
    own = lms_platforms.platform(room.log, 1)
    assert (own.client_id, own.audience) == ("100", own.token_url)


def test_a_registration_calls_only_what_was_invited(room, web, invite, foreign):
    with Lms() as lms:
        address, made = invite(lms.url), {"client_id": "c"}
        for message, query in [
            ("keeps its configuration at", lambda: foreign.take_registrations(made)),
            ("is that of", lambda: lms.take_registrations(made, issuer=foreign.url)),
            ("not among", lambda: lms.take_registrations(made, registration_endpoint=foreign.url)),
            ("valid 'jwks_uri'", lambda: lms.take_registrations(made, jwks_uri=None)),
            ("valid 'client_id'", lambda: lms.take_registrations({})),
        ]:
            assert message in html.unescape(web.get(address, params=query()).text)
        assert not foreign.calls and not lms_platforms.platforms(room.log)
        assert web.get(address, params=lms.take_registrations(made)).status_code == 200


@pytest.mark.parametrize(
    "address",
    [
        "https://lms.example@other.example/",
        "https://lms.example\\@other.example/",
        "https://lms.example; script-src *",
        "https://*.example",
        "https://lms.example:99999",
        "https://lms.example/a\n",
        "http://localhost.example",
        "javascript://lms.example/",
    ],
)
def test_doubtful_addresses_are_refused(address):
    with pytest.raises(KstError):
        site_of(address)


def test_the_private_key_is_in_one_private_file(room, start, web):
    [public] = web.get("/lti/keys").json()["keys"]
    assert set(public) == {"kty", "n", "e", "kid", "alg", "use"}
    [file] = room.log.path.parent.glob("*.lti-key")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert file.read_text().splitlines()[1] not in "".join(room.log.db.conn.iterdump())
    file.chmod(0o644)
    assert start().get("/lti/keys").json()["keys"] == [public]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    file.write_text("damaged")
    assert "delete it to get a new one" in start().get("/lti/keys").text


def test_the_server_needs_no_extra():
    program = (
        "import sys; sys.modules['joserfc'] = sys.modules['httpx'] = None\n"
        "from engine.server import app\n"
        "assert not app.HAS_LTI and 'engine.server.lti' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_moodle_updates_its_registration(room, web, invite, register, foreign):
    register(foreign, deployments="d1 d2", sites=["https://further.example"])
    home = foreign.launch(web)
    made = {"client_id": "client-1", TOOL: {"deployment_id": "d1"}}
    query = foreign.take_registrations(made, jwks_uri="https://other.example/keys")
    assert "already" in web.get(invite(foreign.url), params=query).text  # it is another's keys
    query = foreign.take_registrations(made, token_endpoint=f"{foreign.url}/new")
    assert "School is registered" in web.get(invite(foreign.url), params=query).text
    [own] = lms_platforms.platforms(room.log)
    assert own.token_url == f"{foreign.url}/new" and "https://further.example" in own.sites
    assert lms_platforms.deployments(room.log, own.id) == ["d1", "d2"]
    assert web.get(home.url).status_code == 200
