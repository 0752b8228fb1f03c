"""What a guard hands to a route: who is asking, what about, and ways to reply."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlencode, urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from engine.classroom.permit import Permit
from engine.classroom.room import Classroom
from engine.log import (
    access,
    carried,
    lms_platforms,
    sent_forms,
    teachers,
)
from engine.log.lms_platforms import Platform
from engine.log.roster import Student
from engine.log.store import Log, digest_of
from engine.lti.overview import undelivered
from engine.server.site import Site, see

T = TypeVar("T")

CARRIED = "note"  # the query parameter with the key to what a form has handed on


class SentBeforeError(Exception):
    """The form has been acted on, and has its reply."""

    def __init__(self, headers: dict[str, str]) -> None:
        self.reply = Response(None, 303, headers)


async def as_sent(request: Request) -> str | None:
    """All that a form with a token holds. Sent again, by a double click say, it is the same."""
    if request.method != "POST" or "once" not in (form := await request.form()):
        return None
    return ascii([request.url.path, request.url.query, form.multi_items()])


def refuse_repeat(log: Log, form: str | None) -> None:
    if form and (headers := sent_forms.reply_to(log, form)):
        raise SentBeforeError(headers)


@dataclass
class Visit:
    request: Request

    @property
    def site(self) -> Site:
        site: Site = self.request.app.state.site
        return site

    @property
    def log(self) -> Log:
        return self.site.log

    @property
    def carried(self) -> dict[str, Any]:
        """What `see` handed to this page."""
        key = self.request.query_params.get(CARRIED)
        return carried.get(self.log, self.request.url.path, key) if key else {}

    def see(self, path: str, **values: Any) -> Response:
        """End a POST, so that no reload repeats it. Its page finds the values `carried`."""
        if values:
            parts = urlsplit(path)
            key = urlencode({CARRIED: carried.put(self.log, parts.path, values)})
            path = parts._replace(query=f"{parts.query}&{key}".lstrip("&")).geturl()
        return see(path)

    def may_be_framed_by(self, sites: Iterable[str]) -> None:
        """That holds for the response to this request, even if it is an error."""
        self.request.state.frame_ancestors = " ".join(sites)

    async def write_once(self, act: Callable[[], T]) -> T:
        """As `Site.write`. A form that was sent before only gets its first reply again."""
        form = await as_sent(self.request)

        def unless_repeated() -> T:
            refuse_repeat(self.log, form)
            reply = act()
            if form and isinstance(reply, RedirectResponse):
                sent_forms.record(self.log, form, dict(reply.headers))
            return reply

        return await self.site.write(unless_repeated)

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        return self.site.page(template, status, **self._context() | context)

    def _context(self) -> dict[str, Any]:
        return {"carried": self.carried}


@dataclass
class RoomVisit(Visit):
    room: Classroom

    async def elsewhere(self, job: Callable[..., T], *arguments: Any) -> T:
        """Run job(room, *arguments) in another process, while answers go on being taken."""
        return await self.site.in_other_process(self.room, job, *arguments)

    def _context(self) -> dict[str, Any]:
        course = self.room.course
        return super()._context() | {"course": course, "brand": course.title}


@dataclass
class Desk(RoomVisit):
    """One student's view of the site."""

    student: int
    home: str
    area: str | None = None  # that an activity in an LMS is about


@dataclass
class Staff(Visit):
    permit: Permit
    session: str = field(default="", kw_only=True)  # of a browser

    @property
    def actor(self) -> access.Actor:
        return self.permit.actor

    @property
    def form_key(self) -> str:
        return digest_of(f"forms/{self.session}")

    def _context(self) -> dict[str, Any]:
        id = self.actor.teacher
        return super()._context() | {
            "form_key": self.form_key,
            "once": secrets.token_hex(16),
            "teacher": id and teachers.teacher(self.log, id),
        }


@dataclass
class ClassVisit(Staff, RoomVisit):
    cohort: str

    def _context(self) -> dict[str, Any]:
        own = {"cohort": self.cohort, "query": urlencode({"name": self.cohort})}
        unsent = {"unsent_grades": undelivered(self.log, self.cohort)}
        return super()._context() | own | unsent | {"path": self.request.url.path}


@dataclass
class ListVisit(Staff, RoomVisit):
    cohort: str | None  # None for the whole log


@dataclass
class StudentVisit(Staff, RoomVisit):
    student: Student

    def _context(self) -> dict[str, Any]:
        return super()._context() | {"placement": self.permit.placement(self.student.id)}


@dataclass
class TicketVisit(Visit):
    """At a secret address that leads to one step with an LMS."""

    code: str
    content: dict[str, Any]

    def use_up(self) -> None:
        lms_platforms.use_ticket(self.log, self.code)


@dataclass
class LaunchedVisit(TicketVisit):
    platform: Platform
