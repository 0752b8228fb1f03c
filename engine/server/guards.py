"""Who is asking. Each route takes one of these guards, which alone hand out classes and students.

A student is known by a link, a teacher by a cookie, and a program by a key. What the last two may
reach is decided by their `Permit`. A launch from an LMS begins a session for a student or a
teacher, and only that LMS may then show its pages in a frame.
"""

import secrets
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from engine.classroom.permit import Permit
from engine.log import (
    access,
    links,
    lms_platforms,
    lms_sessions,
    roster,
)
from engine.log.errors import ForbiddenError, NotFoundError
from engine.log.lms_platforms import TicketKind
from engine.server.site import Id, Site
from engine.server.visits import (
    ClassVisit,
    Desk,
    LaunchedVisit,
    ListVisit,
    RoomVisit,
    Staff,
    StudentVisit,
    TicketVisit,
    Visit,
    as_sent,
    refuse_repeat,
)

T = TypeVar("T")

UNKNOWN_CODE = (
    "That code does not open anything. Check each letter, or ask your teacher for a new one."
)
_ENDED = "Your session has ended. Open the activity again from your course."


class SignInError(Exception):
    """The browser is not signed in."""


def cookie_name(request: Request) -> str:
    """Browsers send a host's cookies to all of its ports, so each server names its own."""
    return f"kst-teacher-{request.url.port or 0}"


def lms_cookie_name(request: Request) -> str:
    return f"{cookie_name(request)}-lms"


async def _anyone(request: Request) -> Visit:
    return Visit(request)


async def _admitted(request: Request, admit: Callable[[Site], tuple[T, list[int]]]) -> T:
    """`admit` gives the visit, and the students whose traces it may need."""
    site: Site = request.app.state.site

    def checked() -> tuple[Any, list[int]]:
        visit, students = admit(site)
        is_slow = isinstance(visit, RoomVisit) and site.is_far_behind(visit.room, students)
        return visit, students if is_slow else []

    visit, behind = await site.read(checked)
    if behind:
        await site.catch_up(visit.room, behind)
    admitted: T = visit
    return admitted


async def _desk(request: Request, code: str) -> Desk:
    def admit(site: Site) -> tuple[Desk, list[int]]:
        area = None
        if (id := links.student_of(site.log, code)) is None:
            if (launched := lms_sessions.of_student(site.log, code)) is None:
                raise NotFoundError(UNKNOWN_CODE)
            Visit(request).may_be_framed_by(launched.platform.sites)
            if launched.has_ended:
                raise NotFoundError(_ENDED)
            id, area = launched.student, launched.area
        home = f"/s/{links.tidy_code(code)}"
        return Desk(request, site.school.room_of_student(id), id, home, area), [id]

    return await _admitted(request, admit)


def _with_ticket(kind: TicketKind) -> Callable[[Request, str], Awaitable[TicketVisit]]:
    async def guard(request: Request, code: str) -> TicketVisit:
        def admit(site: Site) -> tuple[TicketVisit, list[int]]:
            if (ticket := lms_platforms.ticket(site.log, kind, code)) is None:
                raise NotFoundError("This address opens nothing.")
            platform, content, is_good = ticket
            Visit(request).may_be_framed_by(platform.sites if platform else content["sites"])
            if not is_good:
                raise NotFoundError(
                    _ENDED if platform else "This address was used, or has run out."
                )
            if platform:
                return LaunchedVisit(request, code, content, platform), []
            return TicketVisit(request, code, content), []

        return await _admitted(request, admit)

    return guard


_Identify = Callable[[Site], Staff]


async def _by_cookie(request: Request) -> _Identify:
    own, launched = (request.cookies.get(f(request), "") for f in (cookie_name, lms_cookie_name))
    sent = None if request.method in ("GET", "HEAD") else (await request.form()).get("form_key", "")
    form = await as_sent(request)

    def identify(site: Site) -> Staff:
        platform = lms_sessions.platform_named_in(site.log, launched)
        if platform and (actor := access.with_session(site.log, session := launched)):
            Visit(request).may_be_framed_by(platform.sites)
        elif platform and request.headers.get("Sec-Fetch-Dest") in ("frame", "iframe"):
            Visit(request).may_be_framed_by(platform.sites)
            raise ForbiddenError(_ENDED)
        elif (actor := access.with_session(site.log, session := own)) is None:
            raise SignInError
        staff = Staff(request, Permit(site.school, actor), session=session)
        if sent is not None and not secrets.compare_digest(
            str(sent).encode(), staff.form_key.encode()
        ):
            raise ForbiddenError("This form is out of date. Open its page again, and repeat.")
        refuse_repeat(site.log, form)  # before its student or class is missed, if it erased them
        return staff

    return identify


_BEARER = HTTPBearer(scheme_name="KeyOrSecret", auto_error=False)


async def _by_key(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
) -> _Identify:
    def identify(site: Site) -> Staff:
        text = given.credentials if given else ""
        if (actor := access.with_secret(site.log, text) or access.with_key(site.log, text)) is None:
            message = "Send an API key or your secret in the header 'Authorization: Bearer KEY'."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        return Staff(request, Permit(site.school, actor))

    return identify


_Cookie = Annotated[_Identify, Depends(_by_cookie)]
_Key = Annotated[_Identify, Depends(_by_key)]


async def _staff(
    request: Request, identify: _Identify, check: Callable[[Permit], None] = lambda _: None
) -> Staff:
    def admit(site: Site) -> tuple[Staff, list[int]]:
        check((staff := identify(site)).permit)
        return staff, []

    return await _admitted(request, admit)


async def _in_class(request: Request, identify: _Identify, name: str) -> ClassVisit:
    def admit(site: Site) -> tuple[ClassVisit, list[int]]:
        staff = identify(site)
        room = site.school.room_of(staff.permit.cohort(name))
        visit = ClassVisit(request, room, staff.permit, name, session=staff.session)
        return visit, [own.id for own in roster.students(site.log, name)]

    return await _admitted(request, admit)


async def _with_student(request: Request, identify: _Identify, id: int) -> StudentVisit:
    def admit(site: Site) -> tuple[StudentVisit, list[int]]:
        staff = identify(site)
        room = site.school.room_of((student := staff.permit.student(id)).cohort)
        return StudentVisit(request, room, staff.permit, student, session=staff.session), [id]

    return await _admitted(request, admit)


async def _teacher(request: Request, identify: _Cookie) -> Staff:
    return await _staff(request, identify)


async def _administrator(request: Request, identify: _Cookie) -> Staff:
    return await _staff(request, identify, Permit.require_administrator)


async def _teacher_in_class(
    request: Request, identify: _Cookie, name: Annotated[str, Query()]
) -> ClassVisit:
    return await _in_class(request, identify, name)


async def _teacher_with_student(request: Request, identify: _Cookie, id: Id) -> StudentVisit:
    return await _with_student(request, identify, id)


async def _caller(request: Request, identify: _Key) -> Staff:
    return await _staff(request, identify)


async def _caller_in_person(request: Request, identify: _Key) -> Staff:
    return await _staff(request, identify, Permit.require_person)


async def _caller_in_class(request: Request, identify: _Key, name: str) -> ClassVisit:
    return await _in_class(request, identify, name)


async def _caller_with_student(request: Request, identify: _Key, id: Id) -> StudentVisit:
    return await _with_student(request, identify, id)


async def _caller_listing(
    request: Request,
    identify: _Key,
    name: Annotated[str | None, Query(alias="class", description="Only this class.")] = None,
) -> ListVisit:
    def admit(site: Site) -> tuple[ListVisit, list[int]]:
        cohort = (permit := identify(site).permit).cohort_or_all(name)
        room = site.school.room() if cohort is None else site.school.room_of(cohort)
        return ListVisit(request, room, permit, cohort), []

    return await _admitted(request, admit)


Anyone = Annotated[Visit, Depends(_anyone)]
AtDesk = Annotated[Desk, Depends(_desk)]

Registering = Annotated[TicketVisit, Depends(_with_ticket("registration"))]
Choosing = Annotated[LaunchedVisit, Depends(_with_ticket("choice"))]
Entering = Annotated[LaunchedVisit, Depends(_with_ticket("entry"))]

Teacher = Annotated[Staff, Depends(_teacher)]
Administrator = Annotated[Staff, Depends(_administrator)]
InClass = Annotated[ClassVisit, Depends(_teacher_in_class)]
WithStudent = Annotated[StudentVisit, Depends(_teacher_with_student)]

Caller = Annotated[Staff, Depends(_caller)]
CallerInPerson = Annotated[Staff, Depends(_caller_in_person)]
CallerInClass = Annotated[ClassVisit, Depends(_caller_in_class)]
CallerListing = Annotated[ListVisit, Depends(_caller_listing)]
CallerWithStudent = Annotated[StudentVisit, Depends(_caller_with_student)]
