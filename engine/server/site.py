"""What all routes share: the classroom, the templates, and work done away from the answers.

Routes are coroutines that call the library directly. So one thread uses the log, a request at a
time, and whatever is slow goes to another process.
"""

import asyncio
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_process
from fastapi import Depends, Path, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Environment, PackageLoader, StrictUndefined

from engine.classroom.room import Classroom
from engine.log import erasure
from engine.server.jobs import catch_up, in_classroom
from kst.errors import KstError, counted

T = TypeVar("T")

CONTENT_POLICY = (
    "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
LARGEST_ID = 2**63 - 1
LOOPBACK = "127.0.0.1", "localhost", "::1"
EVERYWHERE = "0.0.0.0", "::"

_WIPE_SECONDS = 1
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


@dataclass
class Site:
    room: Classroom
    url: str | None = None  # where students reach the server, if that was stated
    is_everywhere: bool = False  # whether it listens on all of the machine's addresses
    refits: bool = False  # whether it fits the model anew as answers come in

    def __post_init__(self) -> None:
        self.log = self.room.log
        self._one_at_a_time = CapacityLimiter(1)

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        text = TEMPLATES.get_template(template).render(course=self.room.course, **context)
        return HTMLResponse(text, status)

    def address(self, request: Request) -> str:
        """What students' links begin with."""
        base = request.base_url
        if self.is_everywhere and base.hostname in LOOPBACK:
            base = base.replace(hostname=socket.gethostname())
        return (self.url or str(base)).rstrip("/")

    async def in_other_process(self, job: Callable[..., T], *arguments: Any) -> T:
        """Run job(room, *arguments) in another process, while answers go on being taken."""
        own = in_classroom, self.log.path, self.room.published, job
        return await to_process.run_sync(*own, *arguments, limiter=self._one_at_a_time)

    async def catch_up(self, students: Iterable[int]) -> None:
        """Rebuild these students' traces in another process, if that would hold others up."""
        if self.room.accounts.backlog(students := list(students)) > _SHORT_BACKLOG:
            await self.in_other_process(catch_up, students)

    def erase(self, students: Iterable[int]) -> None:
        if not erasure.erase(self.log, students):
            self.wipe_old_pages()

    def wipe_old_pages(self) -> None:
        """Keep trying until no program that reads the log holds on to erased pages."""
        with suppress(KstError):
            if erasure.wipe_old_pages(self.log):
                return
        asyncio.get_running_loop().call_later(_WIPE_SECONDS, self.wipe_old_pages)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    site.room.take_up_refit()
    return site


CurrentSite = Annotated[Site, Depends(_site)]
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]


def see(path: str) -> Response:
    return RedirectResponse(path, 303)


MEDIA_TYPES = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
    "json": "application/json",
}


def download(content: bytes | str, name: str, format: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return Response(content, headers=headers, media_type=MEDIA_TYPES[format])
