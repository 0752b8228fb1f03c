"""Courses, classes and their tables."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import Query, Response

from engine.classroom import downloads, overview
from engine.log import roster
from engine.server import schemas
from engine.server.api import api_routes
from engine.server.guards import Caller, CallerInClass, CallerListing
from engine.server.site import MEDIA_TYPES, download
from engine.server.visits import Staff
from kst.tables.writing import TableFormat

router = api_routes()

_TABLE: dict[int | str, dict[str, Any]] = {
    200: {"content": {MEDIA_TYPES["xlsx"]: {}, MEDIA_TYPES["csv"]: {}}}
}


@router.get("/courses", response_model=list[schemas.ListedCourse])
def list_courses(visit: Caller) -> Any:
    """The courses that are served."""
    return [{"id": id, "title": room.course.title} for id, room in visit.site.rooms.items()]


@router.get("/course", response_model=schemas.Course)
def get_course(
    visit: Caller,
    course: Annotated[
        str | None, Query(description="Its id or title, if there are several.")
    ] = None,
) -> Any:
    """The items of a course."""
    edition = (room := visit.site.school.room(course)).course
    items = [
        {
            "name": item,
            "area": area,
            "has_questions": item in edition.with_questions,
            "standards": edition.standards_of[item],
            "hint": (hint := edition.hint(item)) and asdict(hint),
            "lesson": (lesson := edition.lesson(item)) and asdict(lesson),
        }
        for item, area in edition.area_of.items()
    ]
    return {"id": room.course_id, "title": edition.title, "items": items, "grades": room.grades}


def _class(visit: Staff, name: str) -> dict[str, Any]:
    course = visit.site.school.course_of(name)
    room = visit.site.rooms.get(course)
    students = len(roster.students(visit.log, name))
    grade = room and room.grade_of(name)
    return {"name": name, "course": course, "grade": grade, "students": students}


@router.get("/classes", response_model=list[schemas.Class])
def list_classes(visit: Caller) -> Any:
    """Your classes, by name."""
    with visit.log.reading():
        return [_class(visit, name) for name in visit.permit.classes()]


@router.post("/classes", status_code=201, response_model=schemas.Class)
def add_class(visit: Caller, body: schemas.NewClass) -> Any:
    """Add a class. If another teacher has one of this name, yours gets your name after it."""
    return _class(visit, visit.permit.class_for(body.name, body.course))


@router.patch("/classes/{name:path}", response_model=schemas.Class)
def change_class(visit: CallerInClass, body: schemas.ClassChange) -> Any:
    """State a class's grade. Full assessments then start near it, and rule nothing out."""
    visit.room.set_grade(visit.cohort, body.grade)
    return _class(visit, visit.cohort)


@router.get("/results.{format}", response_class=Response, responses=_TABLE)
async def download_results(visit: CallerListing, format: TableFormat) -> Response:
    """A row for each student, with a column for each topic."""
    table = await visit.elsewhere(overview.results_table, visit.cohort, format)
    return download(table, "results", format, visit.cohort)


@router.get("/answers.{format}", response_class=Response, responses=_TABLE)
async def download_answers(visit: CallerListing, format: TableFormat) -> Response:
    """A row for each answer in an assessment."""
    table = await visit.elsewhere(downloads.answers_table, visit.cohort, format)
    return download(table, "answers", format, visit.cohort)


@router.get("/practice.{format}", response_class=Response, responses=_TABLE)
async def download_practice(visit: CallerListing, format: TableFormat) -> Response:
    """A row for each answer in a walk or from elsewhere."""
    table = await visit.elsewhere(downloads.answers_table, visit.cohort, format, "practice")
    return download(table, "practice", format, visit.cohort)
