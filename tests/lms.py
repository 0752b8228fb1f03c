"""A small LMS on loopback that can be made to misbehave. It signs and checks with PyJWT.

It has the habits that were seen in Moodle and read in Canvas's source. Tests against a platform
that others wrote are in engine/server/lti/test_open_edx.py.
"""

import html
import json
import re
import threading
import time
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
GRADEBOOK = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
ROLES = "http://purl.imsglobal.org/vocab/lis/v2/"
LEARNER, INSTRUCTOR = f"{ROLES}membership#Learner", f"{ROLES}membership#Instructor"


@cache
def private_key(name):
    made = rsa.generate_private_key(65537, 2048)
    return jwt.PyJWK(RSAAlgorithm.to_jwk(made, as_dict=True))


class Lms:
    def __init__(self, host="127.0.0.1"):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.url = f"http://{host}:{self._server.server_port}"
        self.client_id, self.key_name, self.title = "client-1", "first", "Maths 101"
        self.tool_keys = None  # the tool's key set
        self.members = None  # None while it has no roster service
        self.page_size = 2
        self.calls, self.tokens = [], {}
        self.scores = []  # all that were taken, in the order of their arrival
        self.gradebook = {}  # by link and user
        self.trouble = lambda call: None  # gives a status, a body and headers, or None to go on
        self.pages = {}  # HTML by path, or a function of the call that gives it
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def registration(self):
        """As an administrator would type it."""
        urls = {f"{name}_url": f"{self.url}/{name}" for name in ("login", "token", "keys")}
        own = {"issuer": self.url, "client_id": self.client_id, "deployments": "d1"}
        return {"name": "Test LMS", **own, **urls}

    def take_registrations(self, made, **changes):
        """Gives the query with which it opens the tool's address."""
        configuration = {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/login",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/keys",
            "registration_endpoint": f"{self.url}/register",
            "scopes_supported": ["openid", SCORE_SCOPE, ROSTER_SCOPE],
        }
        self.pages |= {"/about": json.dumps(configuration | changes), "/register": json.dumps(made)}
        return {"openid_configuration": f"{self.url}/about?a=1", "registration_token": "once"}

    def claims(self, sub="u1", roles=(LEARNER,), link="1", context="c1", activity=None, **more):
        claims = {
            "iss": self.url,
            "aud": self.client_id,
            "sub": sub,
            "name": f"User {sub}",
            "iat": int(time.time()),
            "exp": int(time.time()) + 300,
            f"{CLAIM}message_type": "LtiResourceLinkRequest",
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}deployment_id": "d1",
            f"{CLAIM}roles": list(roles),
            f"{CLAIM}context": {"id": context, "title": self.title},
            f"{CLAIM}resource_link": {"id": link, "title": None},
            f"{CLAIM}custom": {"kst_course": "1", "kst_activity": activity} if activity else [],
            GRADEBOOK: {"scope": [SCORE_SCOPE], "lineitem": f"{self.url}/items/{link}?type_id=2"},
        }
        if self.members is not None:
            claims[ROSTER] = {"context_memberships_url": f"{self.url}/members"}
        return {name: value for name, value in (claims | more).items() if value is not ...}

    def link_request(self, **settings):
        """Further claims, for deep linking."""
        usual = {"deep_link_return_url": f"{self.url}/linked", "accept_types": ["ltiResourceLink"]}
        return {
            f"{CLAIM}message_type": "LtiDeepLinkingRequest",
            f"{CLAIM}resource_link": ...,
            f"{LINKING}deep_linking_settings": usual | settings,
        }

    def sign(self, claims):
        return jwt.encode(claims, private_key(self.key_name), "RS256", {"kid": self.key_name})

    def from_tool(self, token, audience):
        key = jwt.PyJWKSet.from_dict(self.tool_keys)[jwt.get_unverified_header(token)["kid"]]
        options = {"require": ["exp", "iat"]}
        return jwt.decode(token, key, ["RS256"], options, audience=audience, issuer=self.client_id)

    def hints(self, **more):
        return {"iss": self.url, "client_id": self.client_id, "login_hint": "hint"} | more

    def begin(self, browser):
        """What the tool asks of the platform in the first step of a launch."""
        page = browser.post("/lti/login", data=self.hints(), follow_redirects=False)
        # httpx sends no Secure cookie over plain HTTP, not even on loopback as browsers do.
        for cookie in browser.cookies.jar:
            cookie.secure = False
        address = browser.get(page.headers["location"], follow_redirects=False).headers["location"]
        assert address.startswith(f"{self.url}/login?")
        return dict(parse_qsl(urlsplit(address).query))

    def launch(self, browser, *arguments, sign=None, **more):
        """A whole launch in an httpx client. Gives the page at which it ends."""
        asked = self.begin(browser)
        token = (sign or self.sign)({"nonce": asked["nonce"]} | self.claims(*arguments, **more))
        form = {"state": asked["state"], "id_token": token}
        return browser.post("/lti/launch", data=form, follow_redirects=True)

    def course_page(self, tool, claims, has_storage=False):
        """The address of a page that launches the tool in a frame."""
        target = {"lti_storage_target": "store"} if has_storage else {}

        def signed(call):
            token = self.sign(claims | {"nonce": call.query["nonce"]})
            fields = {"state": call.query["state"], "id_token": token} | target
            inputs = "".join(f'<input name="{n}" value="{v}">' for n, v in fields.items())
            form = f'<form method="post" action="{call.query["redirect_uri"]}">{inputs}</form>'
            return f"{form}<script>document.forms[0].submit()</script>"

        address = html.escape(f"{tool}/lti/login?{urlencode(self.hints(**target))}")
        self.pages["/login"], self.pages["/store"] = signed, _STORE
        self.pages["/course"] = (
            '<iframe name="store" src="/store" hidden onload="frames.tool.location = '
            f'\'{address}\'"></iframe><iframe name="tool" width="340" height="640"></iframe>'
        )
        return f"{self.url}/course"

    def answer(self, call):
        self.calls.append(call)
        if reply := self.trouble(call):
            return reply
        if page := self.pages.get(call.path):
            return 200, page(call) if callable(page) else page, {"Content-Type": "text/html"}
        if call.path == "/keys":
            public = RSAAlgorithm.to_jwk(private_key(self.key_name).key.public_key(), as_dict=True)
            return 200, {"keys": [public | {"kid": self.key_name}]}, {}
        if call.path == "/token":
            return self._token(dict(parse_qsl(call.body)))
        scope = self.tokens.get(call.headers.get("Authorization", "").removeprefix("Bearer "))
        if call.path == "/members" and scope == ROSTER_SCOPE:
            end = (start := int(call.query.get("from", 0))) + self.page_size
            url = f"{self.url}/members"
            link = {"Link": f'<{url}>; rel="first",<{url}?from={end}>; rel="next"'}
            page = {"id": "list", "members": self.members[start:end]}
            return 200, page, link if end < len(self.members) else {}
        if (found := re.fullmatch(r"/items/(\w+)/scores", call.path)) and scope == SCORE_SCOPE:
            assert call.query == {"type_id": "2"}
            assert call.headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
            return self._score(found[1], json.loads(call.body))
        return 401, "No", {}

    def _token(self, form):
        claims = self.from_tool(form["client_assertion"], f"{self.url}/token")
        assert claims["sub"] == self.client_id and claims["jti"] not in self.tokens
        assert form["grant_type"] == "client_credentials"
        self.tokens[claims["jti"]] = form["scope"]
        return 200, {"access_token": claims["jti"], "token_type": "Bearer", "expires_in": 3600}, {}

    def _score(self, link, score):
        def second(own):
            return int(datetime.fromisoformat(own["timestamp"]).timestamp())

        with self._lock:
            if (old := self.gradebook.get((link, score["userId"]))) and second(old) >= second(
                score
            ):
                return 409, "Refusing score with an earlier timestamp", {}
            self.gradebook[link, score["userId"]] = score
            self.scores.append(score | {"link": link})
        return 200, "", {}

    def grade(self, sub="u1", link="1"):
        score = self.gradebook.get((link, sub))
        return score and (score["scoreGiven"], score["scoreMaximum"])


_STORE = """<script>
const kept = {};
addEventListener("message", ({data, source, origin}) => {
  if (data.subject === "lti.put_data") kept[origin + data.key] = data.value;
  const reply = {...data, subject: data.subject + ".response", value: kept[origin + data.key]};
  source.postMessage(reply, origin);
});
</script>"""


def _handler(lms):
    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            parts, size = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
            query, body = dict(parse_qsl(parts.query)), self.rfile.read(size).decode()
            if len(body) < size:  # the caller was killed
                return
            call = SimpleNamespace(path=parts.path, query=query, headers=self.headers, body=body)
            status, content, headers = lms.answer(call)
            content = (content if isinstance(content, str) else json.dumps(content)).encode()
            code, _, phrase = str(status).partition(" ")  # such as 404, or "404 No such column"
            self.send_response(int(code), phrase or None)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = reply

        def handle(self):
            try:  # noqa: SIM105
                super().handle()
            except ConnectionError:
                pass

        def log_message(self, *_):
            pass

    return Handler


def eventually(condition, seconds=60):
    """The first true value of a function that is asked again and again."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not come to pass."
        time.sleep(0.02)
    return found
