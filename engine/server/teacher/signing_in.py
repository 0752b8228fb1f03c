"""Signing a teacher's browser in and out, and joining by invitation."""

import secrets

from fastapi import Response

from engine.log import access
from engine.server.guards import Anyone, Teacher, cookie_name
from engine.server.routes import Routes
from engine.server.site import Site, Text, see
from engine.server.visits import Visit

router = Routes(prefix="/teacher")

_WHY = {
    "refused": "That is not a teacher's secret.",
    "expired": "You were signed out, so nothing was changed. Sign in, and do it again.",
}


def sign_in_page(site: Site, problem: str = "") -> Response:
    page = site.page("sign_in.html", 401, problem=problem)
    page.headers["WWW-Authenticate"] = "Cookie"
    return page


def _signed_in(visit: Visit, teacher: int | None, response: Response) -> Response:
    response.set_cookie(
        cookie_name(visit.request),
        access.new_session(visit.log, teacher),
        path="/teacher",
        # A proxy on another host is not believed when it says so, but the stated address is.
        secure=visit.request.url.scheme == "https" or (visit.site.url or "").startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    return response


@router.post("/sign-in")
def sign_in(visit: Anyone, secret: Text = "") -> Response:
    if (actor := access.with_secret(visit.log, secret)) is None:
        return see("/teacher/sign-in?why=refused")
    return _signed_in(visit, actor.teacher, see("/teacher"))


@router.get("/sign-in")
def show_sign_in(visit: Anyone, why: str = "") -> Response:
    return sign_in_page(visit.site, _WHY[why]) if why in _WHY else see("/teacher")


@router.post("/sign-out")
def sign_out(visit: Teacher) -> Response:
    access.sign_out(visit.log, visit.session)
    response = see("/teacher")
    response.delete_cookie(cookie_name(visit.request), path="/teacher")
    return response


@router.get("/join/{code}")
def show_invitation(visit: Anyone, code: str) -> Response:
    """Nothing is used up yet, since mail programs open links to check them."""
    invited = access.invited(visit.log, code)
    return visit.page("join.html", invited=invited, code=code, once=secrets.token_hex(16))


@router.post("/join/{code}")
async def join(visit: Anyone, code: str) -> Response:
    """A double click must not use the invitation up and lose the secret."""

    def accept() -> Response:
        teacher, secret = access.invited(visit.log, code).id, access.accept(visit.log, code)
        return _signed_in(visit, teacher, visit.see("/teacher", secret=secret))

    return await visit.write_once(accept)
