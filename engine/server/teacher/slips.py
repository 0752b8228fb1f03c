"""Making students' links, and the slips that show them."""

from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, urlsplit

import segno
from anyio import to_thread
from fastapi import Response

from engine.log import links, roster
from engine.log.roster import Student
from engine.server.guards import InClass, WithStudent
from engine.server.routes import Routes
from engine.server.site import LOOPBACK, MEDIA_TYPES, Text, class_path
from engine.server.visits import Staff
from kst.tables.writing import table_bytes

router = Routes(prefix="/teacher")


def see_slips(visit: Staff, cohort: str, codes: Mapping[int, str | None]) -> Response:
    """`codes` has None for a student who keeps an earlier link."""
    return visit.see(class_path(cohort, "/slips"), codes=codes)


def renew_links(visit: Staff, cohort: str, students: Iterable[int]) -> Response:
    return see_slips(visit, cohort, {id: links.issue_link(visit.log, id) for id in students})


@router.post("/class/links")
def new_links(visit: InClass, only_missing: Text = "") -> Response:
    everyone = {own.id for own in roster.students(visit.log, visit.cohort)}
    passed_over = links.holders(visit.log, visit.cohort) if only_missing else set()
    return renew_links(visit, visit.cohort, everyone - passed_over)


@router.post("/students/{id}/link")
def new_link(visit: WithStudent) -> Response:
    return renew_links(visit, visit.student.cohort, [visit.student.id])


@router.get("/class/slips")
async def show_slips(visit: InClass) -> Response:
    """A link is shown only while it works."""
    log, address = visit.log, visit.site.address(visit.request)

    def sort_out() -> dict[str, Any]:
        codes = visit.carried.get("codes", {})
        found: dict[str, Any] = {"made": {}, "kept": [], "ended": []}
        for student in roster.students(log, visit.cohort):
            if (code := codes.get(str(student.id), "")) is None:
                found["kept"].append(student)
            elif code and links.student_of(log, code) == student.id:
                found["made"][student] = code
            elif code:
                found["ended"].append(student)
        return found

    found = await visit.site.read(sort_out)
    found |= await to_thread.run_sync(_pictures_and_files, found["made"], address)
    is_local = urlsplit(address).hostname in LOOPBACK
    return await visit.site.read(
        lambda: visit.page("links.html", address=address, is_local=is_local, **found)
    )


def _pictures_and_files(codes: Mapping[Student, str], address: str) -> dict[str, Any]:
    urls = {student: f"{address}/s/{code}" for student, code in codes.items()}
    header = ["class", "student", "link"]
    rows = [(student.cohort, student.label, url) for student, url in urls.items()]
    return {
        "qr_codes": {student: _qr_code(url) for student, url in urls.items()},
        "xlsx": f"data:{MEDIA_TYPES['xlsx']},{quote(table_bytes('xlsx', header, rows))}",
        "csv": f"data:text/csv;charset=utf-8,{quote(table_bytes('csv', header, rows))}",
    }


def _qr_code(url: str) -> str:
    # Trying all eight masks takes several times as long, and a random code needs no special one.
    return segno.make_qr(url, error="m", mask=2).svg_inline(omitsize=True, light="#fff")
