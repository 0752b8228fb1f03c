"""Where a teacher's form leads when it fails, so that no reload sends it again.

The message travels in a cookie, since the log may be what failed, and a link must not be able to
put words on the page.
"""

from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Query, Response

from engine.server.guards import Anyone
from engine.server.routes import Routes
from engine.server.site import MOST_BYTES, see

router = Routes()

PATH = "/teacher/problem"
_COOKIE = "kst-problem"
_TOO_LARGE = (
    f"That is larger than {MOST_BYTES // 1024} KB. Copy the columns of names and ids, and paste "
    "them instead."
)


def see_problem(status: int, message: str) -> Response:
    response = see(f"{PATH}?status={status}")
    text = quote(message[:300], safe="", errors="replace")
    response.set_cookie(_COOKIE, text, max_age=300, path=PATH, httponly=True, samesite="strict")
    return response


@router.get(PATH)
def show_problem(visit: Anyone, status: Annotated[int, Query(ge=400, le=599)] = 400) -> Response:
    message = unquote(visit.request.cookies.get(_COOKIE, "")) or "A form could not be carried out."
    message = _TOO_LARGE if status == 413 else message
    return visit.page("problem.html", status, code=status, message=message, back="/teacher")
