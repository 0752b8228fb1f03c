"""A class at a glance, and one student."""

from typing import Annotated, Literal

from fastapi import Form, Response

from engine.classroom import overview
from engine.log import history, roster
from engine.server.guards import InClass, WithStudent
from engine.server.routes import Routes
from engine.server.site import class_path, see

router = Routes(prefix="/teacher")

Due = Annotated[Literal["initial", "progress", "none"], Form()]


@router.get("/class")
def show_class(visit: InClass) -> Response:
    members = overview.class_progress(visit.room, visit.cohort)
    return visit.page(
        "class.html", members=members, groups=overview.ready_groups(visit.room, members)
    )


@router.post("/class/assign")
def assign_class(visit: InClass, kind: Due) -> Response:
    room = visit.room
    for student in roster.students(room.log, visit.cohort):
        if not room.work(student.id).is_mid_assessment:
            room.assign(student.id, None if kind == "none" else kind)
    return see(class_path(visit.cohort))


@router.get("/students/{id}")
def show_student(visit: WithStudent) -> Response:
    room, id = visit.room, visit.student.id
    progress = overview.progress(room, id)
    return visit.page(
        "student.html",
        progress=progress,
        student=visit.student,
        standing=progress.standing,
        result=progress.standing and overview.result(room, id),
        edition=room.course,
        history=history.outline(room.log, id),
        practice=history.practice_by_item(room.log, id),
    )


@router.post("/students/{id}/assign")
def assign_student(visit: WithStudent, kind: Due) -> Response:
    visit.room.assign(visit.student.id, None if kind == "none" else kind)
    return see(f"/teacher/students/{visit.student.id}")
