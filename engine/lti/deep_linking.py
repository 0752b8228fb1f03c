"""The signed reply that puts a teacher's choice into the LMS's course."""

import secrets
from typing import Any

from engine.log.lms_platforms import Platform
from engine.lti.activities import KINDS, Choice
from engine.lti.messages import CLAIM, DEEP_LINKING, Launch
from engine.lti.own_key import OwnKey
from engine.lti.registration import Tool


def reply(
    key: OwnKey, tool: Tool, platform: Platform, launch: Launch, choice: Choice, title: str
) -> str:
    assert launch.link_request
    kind = KINDS[choice.kind]
    link: dict[str, Any] = {
        "type": "ltiResourceLink",
        "title": title,
        "text": f"{kind.task} Grade: {kind.grade}.",
        "url": tool.launch,
        "custom": choice.as_custom(),
    }
    if launch.link_request.accept_lineitem:
        link["lineItem"] = {"scoreMaximum": 100, "label": title}
    claims = {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_hex(16),
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}version": "1.3.0",
        f"{CLAIM}deployment_id": launch.deployment,
        f"{DEEP_LINKING}content_items": [link],
    }
    if launch.link_request.data is not None:
        claims[f"{DEEP_LINKING}data"] = launch.link_request.data
    return key.sign(claims)
