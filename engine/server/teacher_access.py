"""Signing the teacher's browser in, and refusing forms that another site has sent."""

import secrets
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response

from engine.log import access
from engine.log.store import digest_of
from engine.server.site import CurrentSite, Site, see

router = APIRouter(prefix="/teacher")


class SignInError(Exception):
    """The browser is not signed in."""


@dataclass(frozen=True)
class Visit:
    site: Site
    request: Request
    session: str

    @property
    def form_key(self) -> str:
        return digest_of(f"forms/{self.session}")

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        keys = {"form_key": self.form_key, "once": secrets.token_hex(16)}
        return self.site.page(template, status, **keys, **context)


def _cookie(request: Request) -> str:
    """Browsers send a host's cookies to all of its ports, so each server names its own."""
    return f"kst-teacher-{request.url.port or 0}"


async def _visit(site: CurrentSite, request: Request) -> Visit:
    visit = Visit(site, request, request.cookies.get(_cookie(request), ""))
    if not access.is_signed_in(site.log, visit.session):
        raise SignInError
    if request.method == "POST":
        sent = str((await request.form()).get("form_key"))
        if not secrets.compare_digest(sent.encode(), visit.form_key.encode()):
            raise HTTPException(403, "This form is out of date. Open its page again, and repeat.")
    return visit


Teacher = Annotated[Visit, Depends(_visit)]


def sign_in_page(site: Site, problem: str = "") -> Response:
    page = site.page("sign_in.html", 401, problem=problem)
    page.headers["WWW-Authenticate"] = "Cookie"
    return page


@router.post("/sign-in")
async def sign_in(
    site: CurrentSite, request: Request, secret: Annotated[str, Form()] = ""
) -> Response:
    if (session := access.sign_in(site.log, secret)) is None:
        return sign_in_page(site, "That is not the teacher's secret.")
    response = see("/teacher")
    response.set_cookie(
        _cookie(request),
        session,
        path="/teacher",
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return response


@router.get("/sign-in")
async def reloaded() -> Response:
    return see("/teacher")


@router.post("/sign-out")
async def sign_out(visit: Teacher) -> Response:
    access.sign_out(visit.site.log, visit.session)
    response = see("/teacher")
    response.delete_cookie(_cookie(visit.request), path="/teacher")
    return response
