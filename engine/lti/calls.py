"""Every call to a platform: to its own sites only, bounded in time and size, with no redirects."""

import asyncio
import json
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any, NamedTuple, TypeVar

import httpx
from joserfc.errors import JoseError
from joserfc.jwk import KeySet
from pydantic import BaseModel, Field, ValidationError

from engine.log.lms_platforms import Platform
from engine.lti.own_key import OwnKey
from engine.lti.sites import require_among, site_of
from kst.errors import KstError

Shape = TypeVar("Shape", bound=BaseModel)

CALL_SECONDS = 20.0  # for a whole call, however slowly the reply drips in
MOST_BYTES = 8 * 1024 * 1024  # in a reply

_KEYS_SECONDS = 3600  # for which a key set is kept
_KEYS_REST_SECONDS = 5  # between two fetches, which anybody can set off by naming an unknown key
_LONGEST_WAIT = 86_400  # that a platform can ask for
_NO_TOKEN = (
    "It does not let this server in. Its administrator can check the registration, "
    "and that the LMS can fetch this server's public key set."
)


class PlatformError(KstError):
    """A call failed. `status` is None where no reply came."""

    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait  # the seconds that the platform asked for

    def with_advice(self, advice: str) -> "PlatformError":
        return PlatformError(f"{str(self).rstrip('. ')}. {advice}", self.status, self.wait)


class Reply(NamedTuple):
    body: bytes
    next: str | None  # the address of the next page

    def read_as(self, shape: type[Shape], what: str) -> Shape:
        try:
            return shape.model_validate_json(self.body)
        except ValidationError as error:
            raise PlatformError(f"The LMS's {what} {fault_in(error)}.", 200) from None


def fault_in(error: ValidationError) -> str:
    place = ".".join(str(part).rpartition("/")[2] for part in error.errors()[0]["loc"])
    return f"lacks a valid {place!r}" if place else "cannot be read"


class _Token(BaseModel):
    access_token: str = Field(pattern="^[!-~]+$")
    expires_in: float = 3600


class Caller:
    """One for each process. It keeps the platforms' access tokens and keys in memory."""

    def __init__(self, key: OwnKey) -> None:
        self.key = key
        self._tokens: dict[tuple[Platform, str], tuple[str, float]] = {}
        self._keys: dict[str, tuple[KeySet, float]] = {}
        self._keys_asked: dict[str, float] = {}
        self._one_at_a_time: dict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    @cached_property
    def _client(self) -> httpx.AsyncClient:
        # Nothing is unpacked, so the limit on a reply's size is one on memory too.
        agent = f"kst-engine/{version('kst-engine')}"
        headers = {"User-Agent": agent, "Accept": "application/json", "Accept-Encoding": "identity"}
        return httpx.AsyncClient(headers=headers, timeout=None, follow_redirects=False)

    async def close(self) -> None:
        if client := vars(self).pop("_client", None):
            await client.aclose()

    async def call(self, sites: Collection[str], method: str, url: str, **request: Any) -> Reply:
        require_among(sites, url)
        body, site = bytearray(), site_of(url)
        try:
            async with (
                asyncio.timeout(CALL_SECONDS),
                self._client.stream(method, url, **request) as response,
            ):
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > MOST_BYTES:
                        raise PlatformError(f"The reply from {site} is too large.", 200)
        except TimeoutError:
            raise PlatformError(f"{site} did not answer in time.") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise PlatformError(f"{site} cannot be reached. {error}".strip()) from None
        if not response.is_success:
            raise _refusal(site, response, bytes(body))
        return Reply(bytes(body), response.links.get("next", {}).get("url"))

    async def service(
        self, platform: Platform, scope: str, method: str, url: str, **request: Any
    ) -> Reply:
        """A call with an access token."""
        require_among(platform.sites, url)
        token = await self.token(platform, scope)
        request["headers"] = request["headers"] | {"Authorization": f"Bearer {token}"}
        try:
            return await self.call(platform.sites, method, url, **request)
        except PlatformError as error:
            if error.status in (401, 403):  # the platform may have withdrawn it
                self._tokens.pop((platform, scope), None)
            raise

    async def token(self, platform: Platform, scope: str) -> str:
        async with self._one_at_a_time[platform, scope]:
            token, good_until = self._tokens.get((platform, scope), ("", 0))
            if time.monotonic() < good_until:
                return token
            client = platform.client_id
            claims = {"iss": client, "sub": client, "aud": platform.audience}
            form = {
                "grant_type": "client_credentials",
                "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
                "client_assertion": self.key.sign(claims | {"jti": secrets.token_hex(16)}),
                "scope": scope,
            }
            try:
                reply = await self.call(platform.sites, "POST", platform.token_url, data=form)
            except PlatformError as error:
                if error.status in (400, 401, 404):  # Moodle's is 404 if it cannot fetch our keys
                    raise error.with_advice(_NO_TOKEN) from None
                raise
            new = reply.read_as(_Token, "access token")
            self._tokens[platform, scope] = new.access_token, time.monotonic() + new.expires_in / 2
            return new.access_token

    async def keys(self, platform: Platform, key_id: str | None) -> KeySet:
        """The platform's public keys, fetched again if they are old or lack this one."""
        url = platform.keys_url
        if self._has_key(url, key_id):
            return self._keys[url][0]
        async with self._one_at_a_time[url]:
            if time.monotonic() >= self._keys_asked.get(url, 0) and not self._has_key(url, key_id):
                try:
                    reply = await self.call(platform.sites, "GET", url)
                finally:
                    self._keys_asked[url] = time.monotonic() + _KEYS_REST_SECONDS
                with suppress(ValueError, TypeError, LookupError, AttributeError, JoseError):
                    keys = KeySet.import_key_set(json.loads(reply.body))
                    self._keys[url] = keys, time.monotonic() + _KEYS_SECONDS
        if self._has_key(url, None):
            return self._keys[url][0]
        raise PlatformError("The LMS's public keys could not be fetched, or cannot be read.")

    def _has_key(self, url: str, key_id: str | None) -> bool:
        keys, good_until = self._keys.get(url, ((), 0))
        return time.monotonic() < good_until and any(key_id in (None, key.kid) for key in keys)


def _refusal(site: str, response: httpx.Response, body: bytes) -> PlatformError:
    status, said = response.status_code, " ".join(body[:1000].decode(errors="replace").split())
    wait = _seconds(response.headers.get("Retry-After", ""))
    if status == 429 or (status == 403 and "Rate Limit Exceeded" in said):  # the second is Canvas's
        return PlatformError(f"{site} asks for fewer calls.", 429, wait)
    if response.is_redirect:
        return PlatformError(f"{site} redirects elsewhere, which is not followed.", status)
    if message := re.search(r'"(?:message|error_description|detail|reason)": ?"(.+?)"[,}]', said):
        said = message[1]
    if said.startswith("<") or said in ("", "[]"):  # Moodle's is [], with the reason as the phrase
        said = response.reason_phrase.partition("{")[0]  # where it repeats what it was sent
    return PlatformError(f"{site} answered {status}: {said[:200]}", status, wait)


def _seconds(retry_after: str) -> float | None:
    """
    >>> _seconds("120"), _seconds("Fri, 31 Dec 1999 23:59:59 GMT"), _seconds("soon")
    (120, 0, None)
    """
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return min(int(retry_after), _LONGEST_WAIT)
        ahead = parsedate_to_datetime(retry_after).timestamp() - time.time()
        return min(max(ahead, 0), _LONGEST_WAIT)
    return None
