"""Who is in a class: renaming, moving and erasing students."""

from collections.abc import Iterable
from typing import Annotated, Literal

from fastapi import Form, Response

from engine.log import cohorts, links, roster
from engine.server.guards import InClass, WithStudent
from engine.server.routes import Routes
from engine.server.site import Text, class_path, see
from engine.server.teacher.slips import renew_links
from engine.server.visits import Staff
from kst.errors import KstError, counted

router = Routes(prefix="/teacher")

_Change = Literal["move", "join", "leave"]


@router.get("/class/students")
def show_roster(visit: InClass) -> Response:
    permit, cohort = visit.permit, visit.cohort
    students = roster.students(visit.log, cohort)
    return visit.page(
        "class_students.html",
        students=students,
        holders=links.holders(visit.log, cohort),
        classes_of={own.id: permit.classes_of(own.id) for own in students},
        other_classes=[own for own in permit.classes_taking(cohort) if own != cohort],
    )


def _change_classes(
    visit: Staff, students: Iterable[int], change: _Change, cohort: str, to: str
) -> None:
    """For all of the students or for none."""
    if change != "leave" and to in ("", cohort):
        raise KstError("Choose the other class.")
    with visit.log.writing():
        for id in students:
            if change != "leave":
                visit.permit.join(id, to)
            if change != "join":
                visit.permit.leave(id, cohort)


@router.post("/class/members")
def change_members(
    visit: InClass,
    change: Annotated[_Change | Literal["links"], Form()],
    student: Annotated[list[int] | None, Form()] = None,
    to: Text = "",
) -> Response:
    here, cohort = class_path(visit.cohort, "/students"), visit.cohort
    ticked = [own.id for own in roster.students(visit.log, cohort) if own.id in (student or ())]
    try:
        if not ticked:
            raise KstError("Tick the students first.")
        if change == "links":
            return renew_links(visit, cohort, ticked)
        _change_classes(visit, ticked, change, cohort, to)
    except KstError as error:
        return visit.see(here, refusal=str(error), ticked=ticked, to=to)
    done = {"move": f"moved to {to}", "join": f"put into {to} too", "leave": "taken out"}[change]
    return visit.see(here, done=f"{counted(len(ticked), 'student')} {done}.")


@router.post("/students/{id}/classes")
def change_classes(
    visit: WithStudent, change: Annotated[_Change, Form()], cohort: Text = "", to: Text = ""
) -> Response:
    student = visit.student
    here = f"/teacher/students/{student.id}"
    try:
        _change_classes(visit, [student.id], change, cohort or student.cohort, to)
    except KstError as error:
        return visit.see(f"{here}#classes", classes_refusal=str(error))
    if not visit.permit.classes_of(student.id):  # left to another teacher
        return see(class_path(student.cohort, "/students"))
    return visit.see(f"{here}#classes", classes_refusal="")


@router.post("/students/{id}/rename")
def rename_student(visit: WithStudent, name: Text = "") -> Response:
    here = f"/teacher/students/{visit.student.id}"
    try:
        roster.rename(visit.log, visit.student.id, name)
    except KstError as error:
        return visit.see(f"{here}#rename", name_refusal=str(error), typed_name=name)
    return see(here)


def _require(sure: str) -> None:
    if not sure:
        raise KstError("Nothing was erased. Tick the box to say that you are sure.")


@router.post("/class/erase")
async def erase_class(visit: InClass, sure: Text = "") -> Response:
    def erase() -> Response:
        visit.permit.erase_class(visit.cohort)
        return see("/teacher")

    _require(sure)
    response = await visit.write_once(erase)
    await visit.site.finish_erasures()
    return response


@router.post("/students/{id}/erase")
async def erase_student(visit: WithStudent, sure: Text = "") -> Response:
    def erase() -> Response:
        cohorts.add(visit.log, visit.student.cohort)  # an imported class outlasts its last student
        visit.permit.erase_student(visit.student.id)
        return see(class_path(visit.student.cohort, "/students"))

    _require(sure)
    response = await visit.write_once(erase)
    return response if await visit.site.finish_erasures() else see("/teacher")
