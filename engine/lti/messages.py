"""What a platform says of a launch and of a person, as far as it is used here."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from engine.log.roster import LONGEST_NAME
from kst.files import clean

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
SCORE_SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"

Role = Literal["student", "teacher", "designer"]

# A role in the course, with any sub-role. Moodle's roster gives the bare word.
_CONTEXT_ROLE = re.compile(
    r"(?:http://purl\.imsglobal\.org/vocab/lis/v2/membership[#/])(\w+)(?:#\w+)?|(\w+)"
)


def role_of(roles: Iterable[str]) -> Role | None:
    """Only roles in the course count, and whoever is a learner there is nothing else.

    >>> role_of(["Instructor"]), role_of(["Instructor", "Learner"]), role_of(["Mentor"])
    ('teacher', 'student', None)
    """
    held = {found[1] or found[2] for role in roles if (found := _CONTEXT_ROLE.fullmatch(role))}
    if "Learner" in held:
        return "student"
    if "Instructor" in held:
        return "teacher"
    return "designer" if held & {"ContentDeveloper", "Administrator"} else None


def _tidy(text: object) -> str:
    """No name or title, however odd, keeps anybody out."""
    plain = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]", " ", str(text or ""))
    tidy = " ".join(clean(plain).split())[: LONGEST_NAME - 10].strip()
    return tidy if any(sign.isprintable() and sign != " " for sign in tidy) else ""


Id = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f]+$")]
Label = Annotated[str, BeforeValidator(_tidy)]


class Message(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Canvas writes null for what it leaves out, and PHP writes [] for an empty object."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in given.items() if value not in (None, [])}


class Person(Message):
    sub: Id
    roles: list[str] = []
    name: Label = ""
    given_name: Label = ""
    family_name: Label = ""

    @property
    def role(self) -> Role | None:
        return role_of(self.roles)

    @property
    def full_name(self) -> str:
        """Empty where the platform keeps it to itself."""
        return self.name or _tidy(f"{self.given_name} {self.family_name}")


class Place(Message):
    """The LMS's course, or a link in it."""

    id: Id
    title: Label = ""
    label: Label = ""


class Gradebook(Message):
    lineitem: str | None = None
    scope: list[str] = []


class RosterService(Message):
    context_memberships_url: str


class LinkRequest(Message):
    deep_link_return_url: str
    accept_types: list[str]
    accept_lineitem: bool = True
    data: Any = None


_CLAIMS = {
    "kind": f"{CLAIM}message_type",
    "version": f"{CLAIM}version",
    "deployment": f"{CLAIM}deployment_id",
    "roles": f"{CLAIM}roles",
    "context": f"{CLAIM}context",
    "link": f"{CLAIM}resource_link",
    "custom": f"{CLAIM}custom",
    "link_request": f"{DEEP_LINKING}deep_linking_settings",
    "gradebook": "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint",
    "roster": "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice",
}


class Launch(Person):
    model_config = ConfigDict(alias_generator=lambda field: _CLAIMS.get(field, field))

    nonce: Id
    kind: Literal["LtiResourceLinkRequest", "LtiDeepLinkingRequest"]
    version: Literal["1.3.0"]
    deployment: Id
    roles: list[str] = []
    context: Place
    link: Place | None = None
    custom: dict[str, Any] = {}
    link_request: LinkRequest | None = None
    gradebook: Gradebook = Gradebook()
    roster: RosterService | None = None

    @model_validator(mode="after")
    def _as_its_kind_says(self) -> Self:
        if self.kind == "LtiDeepLinkingRequest":
            self.link = None
        else:
            self.link_request = None
        if not (self.link or self.link_request):
            raise ValueError("It names no link, and asks for none.")
        return self

    @property
    def line_item(self) -> str | None:
        """The link's column in the gradebook, if it has one that we may write to."""
        return (self.gradebook.lineitem or None) if SCORE_SCOPE in self.gradebook.scope else None
