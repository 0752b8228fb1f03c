"""The application: its routes, the headers on every response, and what errors look like."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from engine.log import erasure
from engine.log.errors import (
    ForbiddenError,
    NotFoundError,
    OutOfTurnError,
    SharedNameError,
    StorageError,
)
from engine.server import api, health, reference, student_pages
from engine.server.api import classes, keys, students, teaching
from engine.server.api import evidence as evidence_api
from engine.server.background import keep_finishing_erasures, keep_refitting, keep_traces_current
from engine.server.guards import SignInError
from engine.server.site import CONTENT_POLICY, HAS_LTI, MOST_BYTES, Site, see
from engine.server.teacher import (
    evidence,
    lists,
    problems,
    rosters,
    school,
    signing_in,
    slips,
    today,
)
from engine.server.visits import SentBeforeError
from kst.errors import KstError

_HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_STATUS = {
    ForbiddenError: 403,
    NotFoundError: 404,
    OutOfTurnError: 409,
    SharedNameError: 409,
    StorageError: 503,
}
_API = [
    students,
    classes,
    teaching,
    evidence_api,
    keys,
    health,
]
_PAGES = [
    student_pages,
    signing_in,
    school,
    today,
    rosters,
    lists,
    slips,
    problems,
    evidence,
    reference,
]
if HAS_LTI:
    from engine.lti.chores import Chores
    from engine.server.lti import launching, managing

    _PAGES += [launching, managing]


class WithHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        state = scope.setdefault("state", {})

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if scope["path"].startswith("/static/"):
                    headers["Cache-Control"] = "max-age=600"
                if message["status"] == 413 and _is_teachers_form(Request(scope)):
                    message["status"] = 303  # the limit on bodies sends a reply of its own
                    headers["Location"] = f"{problems.PATH}?status=413"
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if sites := state.get("frame_ancestors"):
                    headers["Content-Security-Policy"] = headers["Content-Security-Policy"].replace(
                        "frame-ancestors 'none'", f"frame-ancestors {sites}"
                    )
            await send(message)

        await self._app(scope, receive, with_headers)


def create_app(site: Site) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if await site.read(lambda: erasure.is_unfinished(site.log)):
            site.erasure_is_owed.set()
        chores = [
            keep_finishing_erasures,
            keep_traces_current,
            *([keep_refitting] if site.refits else []),
        ]
        tasks = [asyncio.create_task(chore(site)) for chore in chores]
        if HAS_LTI:
            app.state.lms_chores = Chores(site)
            tasks.append(asyncio.create_task(app.state.lms_chores.run()))
        yield
        for task in tasks:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
        site.clerk.stop()
        with suppress(StorageError):
            site.log.gather()

    app = FastAPI(
        title="kst-engine",
        version=version("kst-engine"),
        description=api.DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load their scripts from the internet
        redoc_url=None,
        # Traces would carry students' links.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site = site
    for module in _API:
        app.include_router(module.router)
    for module in _PAGES:
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_BYTES)
    app.add_middleware(WithHeaders)
    for kind in KstError, HTTPException, RequestValidationError, SentBeforeError, SignInError:
        app.add_exception_handler(kind, _explain)
    return app


def _is_teachers_form(request: Request) -> bool:
    return request.method == "POST" and request.url.path.startswith("/teacher")


async def _explain(request: Request, error: Exception) -> Response:
    site, path, headers = request.app.state.site, request.url.path, None
    if isinstance(error, SentBeforeError):
        return error.reply
    if isinstance(error, SignInError):
        if _is_teachers_form(request):
            return see("/teacher/sign-in?why=expired")
        return signing_in.sign_in_page(site)
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status = 422
        message = " ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
    else:
        status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 400)
        message = str(error).removeprefix(f"{site.log.path}: ")
    if path.startswith(("/api", "/health")):
        return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, headers)
    if _is_teachers_form(request):
        return problems.see_problem(request, status, message)
    back = "/teacher" if path.startswith("/teacher") else "/"
    if path == "/" and request.method == "POST":  # else a reload would send the form again
        return see(path)
    if path.startswith("/s/"):
        home = "/".join(path.split("/")[:3])
        if request.method == "POST":
            return see(home if status < 500 else f"{home}/unsaved")
        back = back if status == 404 else home
    is_framed = hasattr(request.state, "frame_ancestors")
    if path.startswith("/lti/") or (is_framed and status in (403, 404)):
        back = ""  # the way back is in the LMS
    page: Response = site.page("problem.html", status, code=status, message=message, back=back)
    page.headers.update(headers or {})
    return page
