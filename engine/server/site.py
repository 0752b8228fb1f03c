"""What all routes share: the courses, the templates, and where work is done.

The event loop only speaks HTTP. One thread uses the log, and whatever is slow goes to another
process.
"""

import asyncio
import re
import socket
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from importlib.util import find_spec
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, urlencode

from anyio import BrokenWorkerProcess, CapacityLimiter, to_process, to_thread
from fastapi import Form, Path, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined

from engine.classroom.room import Classroom
from engine.classroom.school import School
from engine.log import erasure
from engine.log.clerk import Clerk
from engine.log.errors import StorageError
from engine.log.roster import alphabetical
from engine.log.store import Log
from engine.server import jobs
from engine.server.charts import chart_of
from kst.errors import counted

T = TypeVar("T")

CONTENT_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
HAS_LTI = all(map(find_spec, ("httpx", "joserfc")))  # the extra `lti`
MOST_BYTES = 512 * 1024  # in a request's body
LARGEST_ID = 2**63 - 1
LOOPBACK = "127.0.0.1", "localhost", "::1"
EVERYWHERE = "0.0.0.0", "::"

_OTHER_PROCESSES = 2
_SHORT_BACKLOG = 1_000  # answers

TEMPLATES = Environment(
    loader=PackageLoader("engine.server"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["counted"] = counted
TEMPLATES.filters["by_name"] = lambda rows, key: sorted(rows, key=lambda r: alphabetical(r[key]))
TEMPLATES.globals["has_lti"] = HAS_LTI
TEMPLATES.globals["chart_of"] = chart_of


class Site:
    def __init__(
        self,
        *rooms: Classroom,
        url: str | None = None,  # where students reach the server, if that was stated
        is_everywhere: bool = False,  # whether it listens on all of the machine's addresses
        refits: bool = False,  # whether it fits the models anew as answers come in
    ) -> None:
        self.url, self.is_everywhere, self.refits = url, is_everywhere, refits
        self.school = School(rooms)
        self.log, self.rooms = self.school.log, self.school.rooms
        self.clerk = Clerk(self.log)
        self._other_processes = CapacityLimiter(_OTHER_PROCESSES)
        self._erasing = CapacityLimiter(1)
        self.erasure_is_owed = asyncio.Event()

    async def read(self, work: Callable[[], T]) -> T:
        """Run it on the log's thread."""
        return await self.clerk.submit(work, is_write=False)

    async def write(self, work: Callable[[], T]) -> T:
        """Run it on the log's thread, all or nothing. It is on disk when this returns."""
        return await self.clerk.submit(work, is_write=True)

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        courses = [room.course for room in self.rooms.values()]
        usual = {
            "course": max(courses, key=lambda own: bool(own.with_questions)),
            "brand": courses[0].title if len(courses) == 1 else "kst-engine",
        }
        return HTMLResponse(TEMPLATES.get_template(template).render(usual | context), status)

    def address(self, request: Request) -> str:
        """What students' links begin with."""
        base = request.base_url
        if self.is_everywhere and base.hostname in LOOPBACK:
            base = base.replace(hostname=socket.gethostname())
        return (self.url or str(base)).rstrip("/")

    async def in_other_process(self, room: Classroom, job: Callable[..., T], *arguments: Any) -> T:
        """Run job(room, *arguments) in another process, while answers go on being taken."""
        own = jobs.in_classroom, self.log.path, room.published, job
        try:
            return await to_process.run_sync(*own, *arguments, limiter=self._other_processes)
        except BrokenWorkerProcess:  # as with a full disk, callers try again later
            raise StorageError("The work was cut off, perhaps for lack of memory.") from None

    def is_far_behind(self, room: Classroom, students: list[int]) -> bool:
        """Whether rebuilding these students' traces here would hold others up."""
        return room.accounts.backlog(students) > _SHORT_BACKLOG

    async def catch_up(self, room: Classroom, students: list[int]) -> None:
        await self.in_other_process(room, jobs.catch_up, students)

    async def finish_erasures(self) -> bool:
        """False while the disk is too full, or another program is in the way."""

        def finish() -> bool:
            with suppress(StorageError), Log(self.log.path) as own:
                return erasure.finish(own)
            return False

        self.erasure_is_owed.clear()
        if not (is_finished := await to_thread.run_sync(finish, limiter=self._erasing)):
            self.erasure_is_owed.set()
        return is_finished


Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]
FormId = Annotated[int, Form(ge=1, le=LARGEST_ID)]
Text = Annotated[str, Form()]


def class_path(cohort: str, tab: str = "") -> str:
    return f"/teacher/class{tab}?{urlencode({'name': cohort})}"


def see(path: str) -> Response:
    return RedirectResponse(path, 303)


def set_cookie_for_frames(
    response: Response, name: str, value: str, path: str, seconds: int | None
) -> None:
    """One that a frame gets where third-party cookies are blocked. Starlette's need Python 3.14."""
    age = "" if seconds is None else f"; Max-Age={seconds}"
    flags = "Secure; HttpOnly; SameSite=None; Partitioned"
    response.headers.append("Set-Cookie", f"{name}={value}; Path={path}{age}; {flags}")


MEDIA_TYPES = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
    "json": "application/json",
}


def file_name(what: str, format: str, whose: str | None = None) -> str:
    """With today's date, and with nothing that a file system or a header could misread."""
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in whose or "")
    own = "-".join(kept[:50].split())  # a character may take four of a name's 255 bytes
    return f"{own}-{what}-{date.today()}.{format}".lstrip("-")


TEMPLATES.globals["file_name"] = file_name


def download(content: bytes | str, what: str, format: str, whose: str | None = None) -> Response:
    name = file_name(what, format, whose)
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^\w.]+", "-", plain).lstrip("-.")  # for programs that lack RFC 6266
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}"
    headers = {"Content-Disposition": disposition}
    return Response(content, headers=headers, media_type=MEDIA_TYPES[format])
