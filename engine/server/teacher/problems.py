"""Where a teacher's form leads when it fails, so that no reload sends it again.

The message travels in a cookie, since the log may be what failed, and a link must not be able to
put words on the page.
"""

from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Query, Request, Response

from engine.log import lms_sessions
from engine.server.guards import Anyone, lms_cookie_name
from engine.server.routes import Routes
from engine.server.site import MOST_BYTES, see, set_cookie_for_frames

router = Routes()

PATH = "/teacher/problem"
_COOKIE = "kst-problem"
_SECONDS = 300
_TOO_LARGE = (
    f"That is larger than {MOST_BYTES // 1024} KB. Copy the columns of names and ids, and paste "
    "them instead."
)


def see_problem(request: Request, status: int, message: str) -> Response:
    response = see(f"{PATH}?status={status}")
    text = quote(message[:300], safe="", errors="replace")
    if hasattr(request.state, "frame_ancestors"):
        set_cookie_for_frames(response, _COOKIE, text, PATH, _SECONDS)
    else:
        response.set_cookie(_COOKIE, text, _SECONDS, path=PATH, httponly=True, samesite="strict")
    return response


@router.get(PATH)
def show_problem(visit: Anyone, status: Annotated[int, Query(ge=400, le=599)] = 400) -> Response:
    cookies = visit.request.cookies
    launched = cookies.get(lms_cookie_name(visit.request), "")
    if platform := lms_sessions.platform_named_in(visit.log, launched):
        visit.may_be_framed_by(platform.sites)
    message = unquote(cookies.get(_COOKIE, "")) or "A form could not be carried out."
    message = _TOO_LARGE if status == 413 else message
    return visit.page("problem.html", status, code=status, message=message, back="/teacher")
