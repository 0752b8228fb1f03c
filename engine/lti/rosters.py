"""The names and roles service: the LMS's list of a course's members."""

from collections.abc import Iterable
from functools import partial
from urllib.parse import urljoin

from pydantic import BaseModel, Field

from engine.log import lms_classes, lms_platforms
from engine.log.lms_classes import LinkedClass
from engine.log.lms_platforms import Platform
from engine.log.store import Log
from engine.lti.admission import teacher_id
from engine.lti.calls import Caller, PlatformError
from engine.lti.keeper import Keeper
from engine.lti.messages import ROSTER_SCOPE, Id, Person
from kst.errors import KstError

MOST_MEMBERS = 10_000
MOST_PAGES = 1_000

_AT_A_TIME = 100
_ACCEPT = {"Accept": "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"}


class Member(Person):
    sub: Id = Field(alias="user_id")
    status: str = "Active"

    @property
    def full_name(self) -> str:
        """Moodle's roster writes & as &amp;, though its launch does not."""
        return super().full_name.replace("&amp;", "&")


class _Page(BaseModel):
    members: list[Member]


async def fetch(caller: Caller, platform: Platform, url: str) -> list[Member]:
    """The active members, from all pages or from none."""
    members: list[Member] = []
    seen: set[str] = set()
    while url not in seen and len(seen) < MOST_PAGES and len(members) <= MOST_MEMBERS:
        seen.add(url)
        reply = await caller.service(platform, ROSTER_SCOPE, "GET", url, headers=_ACCEPT)
        members += reply.read_as(_Page, "list of members").members
        if not reply.next and len(members) <= MOST_MEMBERS:
            return [member for member in members if member.status == "Active"]
        url = urljoin(url, reply.next)
    raise PlatformError(f"The LMS's list has no end, or more than {MOST_MEMBERS:,} members.", 200)


async def refresh(keeper: Keeper, caller: Caller, cohort: str) -> None:
    """Bring a class into line with its roster. What goes wrong is noted for its teachers."""
    log = keeper.log
    try:
        linked, platform, url = await keeper.read(lambda: _source(log, cohort))
        members, present = await fetch(caller, platform, url), set()
        await keeper.write(partial(_review_teachers, log, platform, cohort, members))
        for start in range(0, len(members), _AT_A_TIME):  # answers are taken in between
            some = members[start : start + _AT_A_TIME]
            present |= await keeper.write(partial(_enrol, log, platform, linked, some))
    except KstError as error:
        await keeper.write(partial(lms_classes.note_roster, log, cohort, str(error)))
        return

    def finish() -> None:
        lms_classes.note_leavers(log, cohort, present)
        lms_classes.note_roster(log, cohort, None)

    await keeper.write(finish)


def _source(log: Log, cohort: str) -> tuple[LinkedClass, Platform, str]:
    linked = lms_classes.named(log, cohort)
    if not (linked and linked.platform and linked.roster_url):
        raise KstError("The LMS does not share its list of members with this server.")
    return linked, lms_platforms.platform(log, linked.platform), linked.roster_url


def _enrol(
    log: Log, platform: Platform, linked: LinkedClass, members: Iterable[Member]
) -> set[int]:
    """The students among these members. Those who are new are added."""
    lms_classes.require(log, linked.cohort)  # it may have been erased meanwhile
    teaching = lms_classes.teachers_of(log, linked.cohort)
    return {
        lms_classes.enrol(log, linked, platform.realm, member.sub, member.full_name)
        for member in members
        if member.role == "student" and teacher_id(platform, member) not in teaching
    }


def _review_teachers(log: Log, platform: Platform, cohort: str, members: Iterable[Member]) -> None:
    """A roster takes the class from those whom it once listed as teachers, and no longer does.

    It says nothing of the others: Moodle launches a non-editing teacher as a teacher and lists
    them as a learner, and a manager need not be listed at all.
    """
    lms_classes.require(log, cohort)
    listed = {teacher_id(platform, member) for member in members if member.role == "teacher"}
    for outside_id, (id, was_listed) in lms_classes.teachers_of(log, cohort).items():
        if outside_id in listed:
            lms_classes.confirm_teacher(log, cohort, id, is_listed=True)
        elif was_listed:
            lms_classes.dismiss_teacher(log, cohort, id)
