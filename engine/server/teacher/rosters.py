"""Adding students, their links, and renaming, moving and erasing them."""

from collections.abc import Sequence
from urllib.parse import quote, urlsplit

from fastapi import Response

from engine.log import links, roster
from engine.server.guards import InClass, Staff, Teacher, WithStudent
from engine.server.routes import Routes
from engine.server.site import LOOPBACK, MEDIA_TYPES, Text, class_path, see
from kst.errors import KstError
from kst.tables.writing import table_bytes

router = Routes(prefix="/teacher")


@router.get("/class/students")
def show_roster(visit: InClass) -> Response:
    return visit.page("class_students.html")


@router.post("/students")
def add_students(
    visit: Teacher, once: Text, cohort: Text = "", names: Text = "", course: Text = ""
) -> Response:
    try:
        with visit.log.writing():
            own = visit.permit.class_for(cohort, course or None)
            students = roster.enrol(visit.log, filter(str.strip, names.splitlines()), own)
            return _links(visit, students, once, renew=False)
    except KstError as error:
        return visit.see("/teacher", problem=str(error), cohort=cohort, names=names, course=course)


def _links(visit: Staff, students: Sequence[roster.Student], once: str, renew: bool) -> Response:
    """Sending the same form again, as a double click or a reload does, shows the same links."""
    log, address = visit.log, visit.site.address(visit.request)
    codes = {s: links.issue_link(log, s.id, f"{visit.session}/{once}", renew) for s in students}
    made = [(student, code) for student, code in codes.items() if code]
    rows = [(s.cohort, s.label, f"{address}/s/{code}") for s, code in made]
    header = ["class", "student", "link"]
    return visit.page(
        "links.html",
        cohort=students[0].cohort,
        made=made,
        kept=[student for student, code in codes.items() if not code],
        address=address,
        is_local=urlsplit(address).hostname in LOOPBACK,
        xlsx=f"data:{MEDIA_TYPES['xlsx']},{quote(table_bytes('xlsx', header, rows))}",
        csv=f"data:text/csv;charset=utf-8,{quote(table_bytes('csv', header, rows))}",
    )


@router.post("/class/links")
def new_links(visit: InClass, once: Text) -> Response:
    return _links(visit, roster.students(visit.log, visit.cohort), once, renew=True)


@router.post("/students/{id}/link")
def new_link(visit: WithStudent, once: Text) -> Response:
    return _links(visit, [visit.student], once, renew=True)


@router.post("/students/{id}/rename")
def rename_student(visit: WithStudent, name: Text = "", cohort: Text = "") -> Response:
    student, permit = visit.student, visit.permit
    roster.rename(visit.log, student.id, name)
    if (cohort := permit.class_for(cohort, visit.room.course_id)) != student.cohort:
        permit.join(student.id, cohort)
        permit.leave(student.id, student.cohort)
    return see(f"/teacher/students/{student.id}")


def _require(sure: str) -> None:
    if not sure:
        raise KstError("Nothing was erased. Tick the box to say that you are sure.")


@router.post("/class/erase")
async def erase_class(visit: InClass, sure: Text = "") -> Response:
    _require(sure)
    await visit.site.write(lambda: visit.permit.erase_class(visit.cohort))
    await visit.site.finish_erasures()
    return see("/teacher")


@router.post("/students/{id}/erase")
async def erase_student(visit: WithStudent, sure: Text = "") -> Response:
    _require(sure)
    await visit.site.write(lambda: visit.permit.erase_student(visit.student.id))
    is_finished = await visit.site.finish_erasures()
    return see(class_path(visit.student.cohort) if is_finished else "/teacher")
