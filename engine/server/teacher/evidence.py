"""Growth, the gain report, trust, the map and the downloads."""

import json
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Depends, Response

from engine.classroom import downloads, records
from engine.classroom.growth import measure
from engine.classroom.maps import student_map
from engine.classroom.trust import class_trust
from engine.server import jobs
from engine.server.guards import InClass, WithStudent
from engine.server.routes import Routes
from engine.server.site import download
from engine.server.visits import StudentVisit, Visit
from kst.tables.writing import TableFormat

router = Routes(prefix="/teacher")


async def _page(visit: Visit, template: str, **context: Any) -> Response:
    return await visit.site.read(partial(visit.page, template, **context))


async def growth_of(visit: StudentVisit) -> measure.StudentGrowth:
    """Only a new fit of the class's pace needs another process."""
    whose = visit.student.id, visit.student.cohort
    found = await visit.site.read(partial(measure.student_growth_if_quick, visit.room, *whose))
    return found or await visit.elsewhere(measure.student_growth, *whose)


async def _growth_for_page(visit: WithStudent) -> measure.StudentGrowth:
    return await growth_of(visit)


TheirGrowth = Annotated[measure.StudentGrowth, Depends(_growth_for_page)]


@router.get("/class/growth")
async def growth(visit: InClass, sort: Literal["name", "growth"] = "name") -> Response:
    found = await visit.elsewhere(measure.class_growth, visit.cohort)
    return await _page(visit, "class_growth.html", growth=found, sort=sort)


@router.get("/class/gain")
async def gain(visit: InClass) -> Response:
    found = await visit.elsewhere(jobs.gain, visit.cohort)
    return await _page(visit, "class_gain.html", gain=found)


@router.get("/class/trust")
async def trust(visit: InClass) -> Response:
    found = await visit.elsewhere(class_trust, visit.cohort)
    return await _page(visit, "class_trust.html", trust=found)


@router.get("/class/results.{format}")
async def results(visit: InClass, format: TableFormat) -> Response:
    table = await visit.elsewhere(downloads.results_with_growth, visit.cohort, format)
    return download(table, "results", format, visit.cohort)


@router.get("/class/growth.{format}")
async def growth_table(visit: InClass, format: TableFormat) -> Response:
    table = await visit.elsewhere(downloads.growth_table, visit.cohort, format)
    return download(table, "growth", format, visit.cohort)


@router.get("/class/answers.{format}")
async def answers(visit: InClass, format: TableFormat) -> Response:
    table = await visit.elsewhere(downloads.answers_table, visit.cohort, format)
    return download(table, "answers", format, visit.cohort)


@router.get("/class/practice.{format}")
async def practice(visit: InClass, format: TableFormat) -> Response:
    table = await visit.elsewhere(downloads.answers_table, visit.cohort, format, "practice")
    return download(table, "practice", format, visit.cohort)


@router.get("/students/{id}/map")
async def map_page(visit: WithStudent, area: str | None = None) -> Response:
    drawing = await visit.elsewhere(student_map, visit.student.id, area)
    return await _page(visit, "student_map.html", student=visit.student, area=area, drawing=drawing)


@router.get("/students/{id}/map.svg")
async def map_picture(visit: WithStudent) -> Response:
    drawing = await visit.elsewhere(student_map, visit.student.id)
    return Response(drawing, media_type="image/svg+xml")


@router.get("/students/{id}/records.json")
async def export_student(visit: WithStudent) -> Response:
    exported = await visit.elsewhere(records.export, visit.student.id, visit.student.cohort)
    text = json.dumps(exported, ensure_ascii=False, indent=2)
    return download(text, "records", "json", f"{visit.student.cohort} {visit.student.name}")
