"""Registering a platform: from what an administrator types, or by dynamic registration."""

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from pydantic import Field

from engine.log.lms_platforms import Platform
from engine.log.roster import LONGEST_ID, check_text, tidy_name
from engine.lti.calls import Caller
from engine.lti.messages import ROSTER_SCOPE, SCORE_SCOPE, Id, Message
from engine.lti.sites import site_of
from kst.errors import KstError

INVITATION_DAYS = 7
TOOL_NAME = "kst-engine"

_TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
_PLATFORM = "https://purl.imsglobal.org/spec/lti-platform-configuration"


class Tool(NamedTuple):
    """This server's addresses, as a platform is told them."""

    base: str

    @property
    def login(self) -> str:
        return f"{self.base}/lti/login"

    @property
    def launch(self) -> str:
        return f"{self.base}/lti/launch"

    @property
    def keys(self) -> str:
        return f"{self.base}/lti/keys"


def described(
    name: str,
    issuer: str,
    client_id: str,
    login_url: str,
    token_url: str,
    keys_url: str,
    sites: Iterable[str] = (),
    audience: str = "",
) -> Platform:
    """A registration, checked. The sites of its three addresses are among its `sites`."""
    check_text(issuer, "The issuer", LONGEST_ID)
    check_text(client_id, "The client id", LONGEST_ID)
    urls = login_url, token_url, keys_url
    all_sites = tuple(dict.fromkeys([*sites, *map(site_of, urls)]))
    # Two schools' own Canvas servers may have one issuer. Who holds the keys tells them apart.
    realm = f"{issuer} {site_of(keys_url)}"
    name = tidy_name(name, "The name of the LMS")
    return Platform(name, issuer, client_id, *urls, audience or token_url, all_sites, realm)


def typed_deployments(text: str) -> list[str]:
    found: list[str] = re.findall(r"[^\s,]+", text)
    for deployment in found:
        check_text(deployment, "A deployment id", LONGEST_ID)
    return found


class _Offer(Message):
    type: str
    placements: tuple[str, ...] = ()


class _Abilities(Message):
    messages_supported: tuple[_Offer | str, ...] = ()


class _Configuration(Message):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    registration_endpoint: str
    authorization_server: str = ""
    scopes_supported: tuple[str, ...] = SCORE_SCOPE, ROSTER_SCOPE
    abilities: _Abilities = Field(_Abilities(), validation_alias=_PLATFORM)


class _Deployment(Message):
    deployment_id: Id | None = None


class _Registered(_Deployment):
    client_id: Id
    tool: _Deployment = Field(_Deployment(), validation_alias=_TOOL)


async def register(
    caller: Caller, tool: Tool, name: str, sites: Collection[str], address: str, token: str
) -> tuple[Platform, list[str]]:
    """Register with the platform whose configuration is at `address`, in one of these `sites`.

    Gives the registration, and its deployment if the platform has made one.
    """
    if not re.fullmatch("[!-~]*", token):
        raise KstError("The LMS's registration token cannot be read.")
    if site_of(address) not in sites:
        raise KstError(
            f"The LMS keeps its configuration at {site_of(address)}. Ask the administrator of "
            "this server for a registration address that includes that site."
        )
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    reply = await caller.call(sites, "GET", address, headers=headers)
    said = reply.read_as(_Configuration, "configuration")
    if site_of(said.issuer) != site_of(address):  # else one LMS could speak for another
        raise KstError(f"The configuration at {site_of(address)} is that of {said.issuer[:100]}.")
    urls = said.authorization_endpoint, said.token_endpoint, said.jwks_uri
    # Canvas gives a bare host here, and yet expects its token address.
    audience = said.authorization_server if "://" in said.authorization_server else ""
    platform = described(name, said.issuer, "?", *urls, sites, audience)
    reply = await caller.call(
        platform.sites,
        "POST",
        said.registration_endpoint,
        headers=headers,
        json=_application(tool, said),
    )
    made = reply.read_as(_Registered, "registration")
    deployment = made.tool.deployment_id or made.deployment_id
    return platform._replace(client_id=made.client_id), [deployment] if deployment else []


def _application(tool: Tool, said: _Configuration) -> dict[str, Any]:
    choosing = {"type": "LtiDeepLinkingRequest", "target_link_uri": tool.launch, "label": TOOL_NAME}
    placements = [
        placement
        for offer in said.abilities.messages_supported
        if isinstance(offer, _Offer) and offer.type == choosing["type"]
        for placement in offer.placements
        if placement.endswith(("assignment_selection", "link_selection", "ContentArea"))
    ]
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": TOOL_NAME,
        "initiate_login_uri": tool.login,
        "redirect_uris": [tool.launch],
        "jwks_uri": tool.keys,
        "logo_uri": f"{tool.base}/static/logo.svg",
        "scope": " ".join(s for s in (SCORE_SCOPE, ROSTER_SCOPE) if s in said.scopes_supported),
        _TOOL: {
            "domain": site_of(tool.base).partition("://")[2],
            "target_link_uri": tool.launch,
            "description": "Finds what each student can do, and teaches what comes next.",
            "claims": ["iss", "sub", "name", "given_name", "family_name"],
            "messages": [choosing | ({"placements": placements} if placements else {})],
            "https://canvas.instructure.com/lti/privacy_level": "name_only",
        },
    }
