"""The teacher's pages."""

import json
from collections.abc import Sequence
from typing import Annotated, Literal
from urllib.parse import quote, urlencode, urlsplit

from fastapi import APIRouter, Form, Query, Response
from fastapi.responses import HTMLResponse

from engine.classroom import overview, records, refitting
from engine.log import access, history, refits, roster
from engine.server import jobs
from engine.server.site import LOOPBACK, MEDIA_TYPES, Id, download, see
from engine.server.teacher_access import Teacher, Visit
from kst.errors import KstError
from kst.tables.writing import TableFormat, table_bytes

router = APIRouter(prefix="/teacher")

Text = Annotated[str, Form()]
Cohort = Annotated[str, Query(alias="name")]
Due = Annotated[Literal["initial", "progress", "none"], Form()]

# The report and the map carry their styles and pictures inside them.
_WHOLE_FILE = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    )
}


def _class_page(cohort: str) -> Response:
    return see(f"/teacher/class?{urlencode({'name': cohort})}")


@router.get("")
async def classes(visit: Teacher) -> Response:
    return _classes(visit)


def _classes(visit: Visit, problem: str = "", cohort: str = "", names: str = "") -> Response:
    log, published = visit.site.log, visit.site.room.published
    return visit.page(
        "classes.html",
        400 if problem else 200,
        classes=roster.classes(log),
        refits=[own for own in refits.of_course(log, published) if own.finished],
        next_refit=refitting.next_at(log, published) if visit.site.refits else None,
        problem=problem,
        cohort=cohort,
        names=names,
    )


@router.post("/students")
async def add_students(visit: Teacher, once: Text, cohort: Text = "", names: Text = "") -> Response:
    log = visit.site.log
    try:
        with log.writing():
            students = roster.enrol(log, filter(str.strip, names.splitlines()), cohort)
            return _links(visit, students, once, renew=False)
    except KstError as error:
        return _classes(visit, str(error), cohort, names)


def _links(visit: Visit, students: Sequence[roster.Student], once: str, renew: bool) -> Response:
    """Sending the same form again, as a double click or a reload does, shows the same links."""
    log, address = visit.site.log, visit.site.address(visit.request)
    with log.writing():
        codes = {
            s: access.issue_link(log, s.id, f"{visit.session}/{once}", renew) for s in students
        }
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


@router.get("/class")
async def show_class(visit: Teacher, cohort: Cohort) -> Response:
    room = visit.site.room
    await visit.site.catch_up(student.id for student in roster.students(room.log, cohort))
    members = overview.class_progress(room, cohort)
    return visit.page(
        "class.html",
        cohort=cohort,
        members=members,
        groups=overview.ready_groups(room, members),
        grade=room.grade_of(cohort),
        grades=room.grades,
    )


@router.post("/class/grade")
async def set_grade(visit: Teacher, cohort: Cohort, grade: Text = "") -> Response:
    visit.site.room.set_grade(cohort, grade.strip() or None)
    return _class_page(cohort)


@router.post("/class/links")
async def new_links(visit: Teacher, cohort: Cohort, once: Text) -> Response:
    return _links(visit, roster.students(visit.site.log, cohort), once, renew=True)


@router.post("/class/assign")
async def assign_class(visit: Teacher, cohort: Cohort, kind: Due) -> Response:
    room = visit.site.room
    await visit.site.catch_up(student.id for student in roster.students(room.log, cohort))
    with room.log.writing():
        for student in roster.students(room.log, cohort):
            if not room.work(student.id).is_mid_assessment:
                room.assign(student.id, None if kind == "none" else kind)
    return _class_page(cohort)


@router.post("/class/erase")
async def erase_class(visit: Teacher, cohort: Cohort, sure: Text = "") -> Response:
    _require(sure)
    visit.site.erase([student.id for student in roster.students(visit.site.log, cohort)])
    return see("/teacher")


def _require(sure: str) -> None:
    if not sure:
        raise KstError("Nothing was erased. Tick the box to say that you are sure.")


@router.get("/class/results.{format}")
async def results(visit: Teacher, format: TableFormat, cohort: Cohort) -> Response:
    return download(
        await visit.site.in_other_process(overview.results_table, cohort, format), "results", format
    )


@router.get("/class/answers.{format}")
async def answers(visit: Teacher, format: TableFormat, cohort: Cohort) -> Response:
    return download(
        await visit.site.in_other_process(jobs.answers_table, cohort, format), "answers", format
    )


@router.get("/class/practice.{format}")
async def practice(visit: Teacher, format: TableFormat, cohort: Cohort) -> Response:
    table = await visit.site.in_other_process(jobs.answers_table, cohort, format, "practice")
    return download(table, "practice", format)


@router.get("/report")
async def report(visit: Teacher) -> Response:
    return HTMLResponse(await visit.site.in_other_process(jobs.report), headers=_WHOLE_FILE)


@router.get("/students/{id}")
async def show_student(visit: Teacher, id: Id) -> Response:
    room = visit.site.room
    await visit.site.catch_up([id])
    progress = overview.progress(room, id)
    return visit.page(
        "student.html",
        progress=progress,
        student=progress.work.student,
        standing=progress.standing,
        result=progress.standing and overview.result(room, id),
        edition=room.course,
        history=history.outline(room.log, id),
        practice=history.practice_by_item(room.log, id),
    )


@router.get("/students/{id}/map.svg")
async def student_map(visit: Teacher, id: Id) -> Response:
    drawn = await visit.site.in_other_process(jobs.student_map, id)
    return Response(drawn, headers=_WHOLE_FILE, media_type="image/svg+xml")


@router.get("/students/{id}/records.json")
async def export_student(visit: Teacher, id: Id) -> Response:
    exported = await visit.site.in_other_process(records.export, id)
    return download(json.dumps(exported, ensure_ascii=False, indent=2), f"student-{id}", "json")


@router.post("/students/{id}/link")
async def new_link(visit: Teacher, id: Id, once: Text) -> Response:
    return _links(visit, [roster.student(visit.site.log, id)], once, renew=True)


@router.post("/students/{id}/assign")
async def assign_student(visit: Teacher, id: Id, kind: Due) -> Response:
    visit.site.room.assign(id, None if kind == "none" else kind)
    return see(f"/teacher/students/{id}")


@router.post("/students/{id}/rename")
async def rename_student(visit: Teacher, id: Id, name: Text = "", cohort: Text = "") -> Response:
    roster.rename(visit.site.log, id, name, cohort)
    return see(f"/teacher/students/{id}")


@router.post("/students/{id}/erase")
async def erase_student(visit: Teacher, id: Id, sure: Text = "") -> Response:
    _require(sure)
    site = visit.site
    cohort = roster.student(site.log, id).cohort
    site.erase([id])
    return _class_page(cohort) if cohort in roster.classes(site.log) else see("/teacher")
