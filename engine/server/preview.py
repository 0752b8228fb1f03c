"""An author's view of a course. Each request reads the file again, and nothing is written."""

import json
import socket
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, Query, Request
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.middleware.trustedhost import TrustedHostMiddleware

from engine.server.app import WithHeaders
from engine.server.site import LOOPBACK, TEMPLATES
from items.bank import Bank, Instance
from items.check import TopicCheck, check_topic
from kst.errors import KstError, suggestion
from kst.formats.course import Course
from kst.formats.structure_files import read_as_course

SHOWN = 3  # instances of each question on a page


def preview_app(path: Path) -> FastAPI:
    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    # The pages hold the answers, so a web site must not reach them under a name of its own.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=LOOPBACK)
    app.add_middleware(WithHeaders)

    @app.get("/")
    def topics() -> Response:
        course = read_as_course(path)
        checks = {topic: _checked(course, topic) for topic in course.structure.items}
        return _page("preview_course.html", course=course, checks=checks)

    @app.get("/topic")
    def topic(
        name: str,
        page: Annotated[int, Query(ge=0, le=10**9)] = 0,
        tried: str = "",
        answer: str = "",
    ) -> Response:
        course = read_as_course(path)
        if name not in course.structure.items:
            raise KstError(f"There is no topic {name!r}.{suggestion(name, course.structure.items)}")
        bank = Bank({name: course.about(name)})
        hint = lesson = None
        with suppress(KstError):  # the check names the fault
            hint = bank.hint(name)
            lesson = bank.lesson(name)
        return _page(
            "preview_topic.html",
            course=course,
            name=name,
            check=_checked(course, name),
            hint=hint,
            lesson=lesson,
            instances=_instances(bank, name, range(page * SHOWN, (page + 1) * SHOWN)),
            page=page,
            tried=tried,
            answer=answer,
        )

    @app.exception_handler(KstError)
    @app.exception_handler(OSError)
    def explain(request: Request, error: Exception) -> Response:
        return _page("preview_problem.html", 422, course={"title": path.name}, message=error)

    return app


def serve_preview(path: Path, listener: socket.socket) -> None:
    """Until interrupted."""
    config = uvicorn.Config(preview_app(path), log_level="warning", ws="none")
    uvicorn.Server(config).run([listener])


def _page(template: str, status: int = 200, **context: Any) -> Response:
    return HTMLResponse(TEMPLATES.get_template(template).render(context), status)


def _checked(course: Course, topic: str) -> TopicCheck:
    return _checked_once(topic, json.dumps(course.about(topic), default=str))


@lru_cache(1024)
def _checked_once(topic: str, table: str) -> TopicCheck:
    """After an edit, only the topics that changed are checked again."""
    return check_topic(topic, json.loads(table))


def _instances(bank: Bank, topic: str, seeds: range) -> dict[tuple[int, int], Instance | KstError]:
    """By question, counted from 1, and seed."""
    made: dict[tuple[int, int], Instance | KstError] = {}
    for position in range(bank.pool_size(topic) if bank.items else 0):
        for seed in seeds:
            try:
                made[position + 1, seed] = bank.instance(topic, seed, position)
            except KstError as error:
                made[position + 1, seed] = error
                break
            if bank.is_fixed(topic, position):
                break
    return made
