"""The two steps of a launch: sending the browser to the platform, and checking what it brings.

The first step stores nothing on the server. The browser keeps a random proof, and the nonce is the
digest of that proof and the state. So a signed launch opens only in the browser that began it.
"""

import re
import secrets
import time
from collections.abc import Mapping
from typing import NamedTuple, Self

import httpx
from joserfc import jws, jwt
from joserfc.errors import ClaimError, ExpiredTokenError, JoseError
from pydantic import ValidationError

from engine.log import lms_platforms
from engine.log.errors import ForbiddenError
from engine.log.lms_platforms import Platform
from engine.log.store import Log, digest_of
from engine.lti.calls import Caller, fault_in
from engine.lti.keeper import Keeper
from engine.lti.messages import Launch

LOGIN_SECONDS = 600  # from the first step to the second
AGAIN = "Open the activity again from your course."

_LEEWAY_SECONDS = 60  # by which the platform's clock may differ
_LONGEST_REQUEST = 5_000  # characters, which go on in an address
_SIGNATURES = jws.JWSRegistry(algorithms=["RS256", "RS384", "RS512"], strict_check_header=False)


class RefusedError(ForbiddenError):
    """A launch is not let in."""


class State(NamedTuple):
    """What the platform hands back unchanged."""

    platform: int
    began: int
    name: str  # under which the browser keeps the proof

    @classmethod
    def new(cls, platform: Platform) -> Self:
        return cls(platform.id, int(time.time()), secrets.token_hex(12))

    @classmethod
    def read(cls, text: str) -> Self:
        if not (found := re.fullmatch(r"([0-9]{1,12})-([0-9]{1,12})-([0-9a-f]{24})", text)):
            raise RefusedError(f"This launch did not begin here. {AGAIN}")
        return cls(int(found[1]), int(found[2]), found[3])

    def __str__(self) -> str:
        return f"{self.platform}-{self.began}-{self.name}"

    def nonce(self, proof: str) -> str:
        return digest_of(f"{self}/{proof}")


def platform_for(log: Log, request: Mapping[str, str]) -> Platform:
    """The registration that the first step names."""
    if sum(map(len, request.values())) > _LONGEST_REQUEST:
        raise RefusedError("The LMS's request is too long.")
    issuer, client = request.get("iss", ""), request.get("client_id")
    found = [p for p in lms_platforms.platforms(log, issuer) if client in (None, "", p.client_id)]
    if len(found) > 1 and (deployment := request.get("lti_deployment_id")):
        found = [p for p in found if deployment in lms_platforms.deployments(log, p.id)]
    if len(found) != 1:
        raise RefusedError(
            f"No one registration here has the issuer {issuer[:200]!r} and the client id "
            f"{(client or '')[:200]!r}. The administrator of this server can add it."
        )
    return found[0]


def login_address(
    platform: Platform, request: Mapping[str, str], launch_url: str, state: State, proof: str
) -> str:
    """Where the browser asks the platform for a signed launch."""
    if not request.get("login_hint"):
        raise RefusedError("The LMS sent no 'login_hint'.")
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": str(state),
        "nonce": state.nonce(proof),
    }
    hints = {name: request[name] for name in ("login_hint", "lti_message_hint") if name in request}
    return str(httpx.URL(platform.login_url).copy_merge_params(query | hints))


async def verified(caller: Caller, platform: Platform, state: State, token: str) -> Launch:
    """What the platform signed for us just now. `claim` must follow."""
    if not -_LEEWAY_SECONDS <= time.time() - state.began <= LOGIN_SECONDS:
        raise RefusedError(f"This launch has expired. {AGAIN}")
    unsigned = RefusedError("This launch does not bear the LMS's signature.")
    try:
        key_id = jws.extract_compact(token.encode(), registry=_SIGNATURES).headers().get("kid")
    except (JoseError, ValueError, TypeError, AttributeError):
        raise unsigned from None
    keys = await caller.keys(platform, key_id)
    try:
        claims = jwt.decode(token, keys, registry=_SIGNATURES).claims
    except (JoseError, ValueError, TypeError):
        raise unsigned from None
    audience, client = claims.get("aud"), platform.client_id
    named = audience if isinstance(audience, list) else [audience]
    if client not in named or claims.get("azp", client if len(named) == 1 else None) != client:
        raise RefusedError("This launch is meant for another client.")
    try:
        jwt.JWTClaimsRegistry(
            leeway=_LEEWAY_SECONDS,
            iss={"essential": True, "value": platform.issuer},
            exp={"essential": True},
            iat={"essential": True},
        ).validate({name: claims[name] for name in ("iss", "exp", "iat", "nbf") if name in claims})
        return Launch.model_validate(claims)
    except ExpiredTokenError:
        raise RefusedError(f"This launch has expired. {AGAIN}") from None
    except ClaimError as error:
        raise RefusedError(f"This launch lacks a valid {error.claim!r}.") from None
    except ValidationError as error:
        raise RefusedError(f"This launch {fault_in(error)}.") from None


async def check_deployment(keeper: Keeper, platform: Platform, launch: Launch) -> None:
    log, deployment = keeper.log, launch.deployment
    if deployment not in await keeper.read(lambda: lms_platforms.deployments(log, platform.id)):
        await keeper.write(lambda: lms_platforms.note_refused(log, platform.id, deployment))
        raise RefusedError(
            f"This launch comes from the deployment {deployment!r}, which is not registered. "
            "The administrator of this server can accept it."
        )


def refuse_if_used(log: Log, launch: Launch) -> None:
    if lms_platforms.is_used(log, launch.nonce):
        raise RefusedError(f"This launch was used already. {AGAIN}")


def claim(log: Log, state: State, proof: str, launch: Launch) -> None:
    """Use up a launch, in the browser that began it."""
    if not secrets.compare_digest(state.nonce(proof).encode(), launch.nonce.encode()):
        raise RefusedError(f"This launch did not begin in this browser. {AGAIN}")
    with log.writing():
        refuse_if_used(log, launch)
        lms_platforms.use_nonce(log, launch.nonce, state.began + 2 * LOGIN_SECONDS)
