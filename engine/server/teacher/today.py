"""A class at a glance, its plan and its topics, and one student."""

from typing import Annotated, Any, Literal

from fastapi import Form, Query, Response

from engine.classroom import overview, plan, worksheets
from engine.classroom.coverage import By, coverage, headings
from engine.classroom.needs import failed_topics, who_needs_help
from engine.classroom.table import Column, class_table, student_row
from engine.log import history, roster
from engine.server.guards import InClass, WithStudent
from engine.server.routes import Routes
from engine.server.site import class_path, see
from engine.server.teacher.evidence import TheirGrowth

router = Routes(prefix="/teacher")

Due = Annotated[Literal["initial", "progress", "none"], Form()]


@router.get("/class")
def show_class(
    visit: InClass, sort: Column = "name", order: Literal["up", "down"] = "up"
) -> Response:
    members = overview.class_progress(visit.room, visit.cohort)
    return visit.page(
        "class.html",
        rows=class_table(visit.room, members, sort, order == "down"),
        needs=who_needs_help(members),
        sort=sort,
        order=order,
        now=visit.log.clock(),
    )


@router.get("/class/plan")
def show_plan(visit: InClass, groups: int = plan.GROUPS) -> Response:
    members = overview.class_progress(visit.room, visit.cohort)
    found = plan.plan(visit.room, members, groups)
    return visit.page("plan.html", plan=found, wanted=groups, most=plan.MOST_GROUPS)


@router.get("/class/plan/practice")
async def show_practice(
    visit: InClass,
    topic: Annotated[list[str], Query(min_length=1, max_length=worksheets.MOST_SHEETS)],
    questions: int = worksheets.QUESTIONS,
    version: int = 1,
) -> Response:
    context: dict[str, Any] = {
        "sheets": await visit.elsewhere(worksheets.worksheets, topic, questions, version),
        "questions": questions,
        "most": worksheets.MOST_QUESTIONS,
        "version": version,
        "next_version": version % worksheets.LAST_VERSION + 1,
    }
    return await visit.site.read(lambda: visit.page("worksheets.html", **context))


@router.get("/class/topics")
def show_topics(visit: InClass, by: By = "area") -> Response:
    room, members = visit.room, overview.class_progress(visit.room, visit.cohort)
    ways: list[By] = ["area", "grade", "standard"]
    return visit.page(
        "class_topics.html",
        headings=coverage(room, members, by),
        by=by,
        ways=[way for way in ways if any(headings(room, way))],
        results=sum(member.standing is not None for member in members),
    )


@router.post("/class/assign")
def assign_class(visit: InClass, kind: Due) -> Response:
    room = visit.room
    for student in roster.students(room.log, visit.cohort):
        if not room.work(student.id).is_mid_assessment:
            room.assign(student.id, None if kind == "none" else kind)
    return see(class_path(visit.cohort))


@router.get("/students/{id}")
def show_student(visit: WithStudent, growth: TheirGrowth) -> Response:
    room, id = visit.room, visit.student.id
    row = student_row(room, visit.student)
    progress = row.member
    return visit.page(
        "student.html",
        progress=progress,
        row=row,
        failed=failed_topics(progress),
        now=visit.log.clock(),
        student=visit.student,
        growth=growth,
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
