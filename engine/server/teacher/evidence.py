"""Downloads, the report and the map."""

import json

from fastapi import Response
from fastapi.responses import HTMLResponse

from engine.classroom import overview, records
from engine.server import jobs
from engine.server.guards import InClass, WithStudent
from engine.server.routes import Routes
from engine.server.site import download
from kst.tables.writing import TableFormat

router = Routes(prefix="/teacher")

# The report and the map carry their styles and pictures inside them.
_WHOLE_FILE = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    )
}


@router.get("/class/results.{format}")
async def results(visit: InClass, format: TableFormat) -> Response:
    table = await visit.elsewhere(overview.results_table, visit.cohort, format)
    return download(table, "results", format)


@router.get("/class/answers.{format}")
async def answers(visit: InClass, format: TableFormat) -> Response:
    table = await visit.elsewhere(jobs.answers_table, visit.cohort, format)
    return download(table, "answers", format)


@router.get("/class/practice.{format}")
async def practice(visit: InClass, format: TableFormat) -> Response:
    table = await visit.elsewhere(jobs.answers_table, visit.cohort, format, "practice")
    return download(table, "practice", format)


@router.get("/class/trust")
async def report(visit: InClass) -> Response:
    return HTMLResponse(await visit.elsewhere(jobs.report, visit.cohort), headers=_WHOLE_FILE)


@router.get("/students/{id}/map.svg")
async def student_map(visit: WithStudent) -> Response:
    drawn = await visit.elsewhere(jobs.student_map, visit.student.id)
    return Response(drawn, headers=_WHOLE_FILE, media_type="image/svg+xml")


@router.get("/students/{id}/records.json")
async def export_student(visit: WithStudent) -> Response:
    exported = await visit.elsewhere(records.export, visit.student.id, visit.student.cohort)
    text = json.dumps(exported, ensure_ascii=False, indent=2)
    return download(text, f"student-{visit.student.id}", "json")
