"""The JSON API."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from engine.classroom import overview, records
from engine.classroom.room import Classroom, Work
from engine.log import access, roster
from engine.log.questions import Question
from engine.server import jobs, schemas
from engine.server.site import MEDIA_TYPES, CurrentSite, Id, download
from items.content import Content
from kst.tables.writing import TableFormat

DESCRIPTION = (
    "Add a student, begin an assessment, and post an answer to each question until `next` is null. "
    "Then read the result, and begin mastery walks on what the student is ready to learn. "
    "Send the teacher's secret with every request, as `Authorization: Bearer SECRET`."
)

_TABLE: dict[int | str, dict[str, Any]] = {
    200: {"content": {MEDIA_TYPES["xlsx"]: {}, MEDIA_TYPES["csv"]: {}}}
}

Cohort = Annotated[str | None, Query(alias="class", description="Only this class.")]


class _Secret(HTTPBearer):
    async def __call__(self, request: HTTPConnection) -> None:
        given = await super().__call__(request)
        if not (given and access.is_secret(request.app.state.site.log, given.credentials)):
            message = "Send the teacher's secret in the header 'Authorization: Bearer SECRET'."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


router = APIRouter(
    prefix="/api",
    dependencies=[Depends(_Secret(scheme_name="TeachersSecret", auto_error=False))],
    responses={"4XX": {"model": schemas.Problem, "description": "Refused; nothing was changed."}},
)


def _content(content: Content | None) -> dict[str, str] | None:
    return asdict(content) if content else None


def _question(room: Classroom, question: Question | None) -> dict[str, Any] | None:
    if question is None:
        return None
    shown: dict[str, Any] = {
        "number": question.number,
        "item": question.item,
        "mode": "learning" if question.walk else "assessment",
        "reached": question.reached,
        "goal": question.goal,
        "question": room.suggested(question),
        "topic_hint": _content(room.hint(question)),
        "lesson": _content(room.lesson(question)),
    }
    if instance := room.instance(question):
        choices = list(map(asdict, instance.choices))
        shown |= {"prompt": asdict(instance.prompt), "choices": choices, "hint": instance.hint}
    return shown


def _student(room: Classroom, work: Work) -> dict[str, Any]:
    own = {"stage": work.stage, "question": _question(room, work.question)}
    return work.student._asdict() | own


@router.post("/students", status_code=201, response_model=schemas.EnrolledStudent)
async def add_student(site: CurrentSite, request: Request, body: schemas.NewStudent) -> Any:
    """Add a student. One who is there already comes back unchanged, with no link.

    Your `id` says who is meant. Without one the name in the class does, and a name that several
    students have is refused with 409.
    """
    with site.log.writing():
        if body.id is None:
            (student,) = roster.enrol(site.log, [body.name], body.cohort)
        else:
            student = roster.enrol_by_id(site.log, str(body.id), body.name, body.cohort)
        code = access.issue_link(site.log, student.id, renew=False)
    link = code and f"{site.address(request)}/s/{code}"
    return _student(site.room, site.room.work(student.id)) | {"link": link}


@router.post("/students/{id}/assessments", response_model=schemas.Student)
async def begin_assessment(
    site: CurrentSite, id: Id, body: schemas.NewAssessment | None = None
) -> Any:
    """Begin an assessment, and get its first question. One that is under way just goes on."""
    options = body.model_dump(exclude_none=True) if body else {}
    return _student(site.room, site.room.begin_assessment(id, **options))


@router.post("/students/{id}/answers", response_model=schemas.Reply)
async def answer(site: CurrentSite, id: Id, body: schemas.NewAnswer) -> Any:
    """Answer the open question. The reply comes once the answer is on disk.

    The same request again counts once and gets the same reply. Another answer to a question
    that already has one is refused with 409.
    """
    reply = site.room.answer(id, body.number, body.given, body.question)
    solution = reply.solution
    return {
        "reading": _content(site.room.reading(id, body.number, body.text)) if body.text else None,
        "number": body.number,
        "status": reply.status,
        "message": reply.message or None,
        "answer": solution and asdict(solution.answer),
        "explanation": solution and asdict(solution.explanation),
        "feedback": _content(reply.feedback),
        "outcome": reply.outcome,
        "next": _question(site.room, reply.next),
    }


@router.post("/students/{id}/reading", response_model=schemas.Reading)
async def read_draft(site: CurrentSite, id: Id, body: schemas.Draft) -> Any:
    """How an expression would be read, to show the student before it counts. Nothing is marked."""
    return {"reading": _content(site.room.reading(id, body.number, body.text))}


@router.get("/students/{id}", response_model=schemas.Student)
async def get_student(site: CurrentSite, id: Id) -> Any:
    """Where a student is, with the open question if there is one."""
    return _student(site.room, site.room.work(id))


@router.get("/students/{id}/result", response_model=schemas.Result)
async def get_result(site: CurrentSite, id: Id) -> Any:
    """What a student can do, and should do next. While nothing is known of the student, 409."""
    await site.catch_up([id])
    return overview.result(site.room, id)


@router.post("/students/{id}/practice", response_model=schemas.Practiced)
async def add_practice(site: CurrentSite, id: Id, body: schemas.NewPractice) -> Any:
    """Take one answer from elsewhere, or a list of them, in any order and with no assessment first.

    An answer that is sent again counts once: its `id` says so or, without one, its item, question
    and time. One that differs from the logged one is refused with 409, and the whole list with it.
    """
    added = site.room.practice(id, [own.practice for own in body.answers])
    return await get_result(site, id) | {"added": added, "repeated": len(body.answers) - added}


@router.post("/students/{id}/walks", response_model=schemas.Student)
async def begin_walk(site: CurrentSite, id: Id, body: schemas.NewWalk) -> Any:
    """Begin to learn or review an item, and get the first question of its mastery walk."""
    return _student(site.room, site.room.begin_walk(id, body.item, body.own_questions))


@router.get("/course", response_model=schemas.Course)
async def get_course(site: CurrentSite) -> Any:
    """The items of the course."""
    course = site.room.course
    items = [
        {
            "name": item,
            "area": area,
            "has_questions": item in course.with_questions,
            "standards": course.standards_of[item],
            "hint": _content(course.hint(item)),
            "lesson": _content(course.lesson(item)),
        }
        for item, area in course.area_of.items()
    ]
    return {"title": course.title, "items": items, "grades": site.room.grades}


def _class(room: Classroom, name: str) -> dict[str, Any]:
    students = len(roster.students(room.log, name))
    return {"name": name, "grade": room.grade_of(name), "students": students}


@router.get("/classes", response_model=list[schemas.Class])
async def list_classes(site: CurrentSite) -> Any:
    """The classes, by name."""
    with site.log.reading():
        return [_class(site.room, name) for name in roster.classes(site.log)]


@router.patch("/classes/{name:path}", response_model=schemas.Class)
async def change_class(site: CurrentSite, name: str, body: schemas.ClassChange) -> Any:
    """State a class's grade. Full assessments then start near it, and rule nothing out."""
    site.room.set_grade(name, body.grade)
    return _class(site.room, name)


@router.get("/students", response_model=list[schemas.Listed])
async def list_students(site: CurrentSite, cohort: Cohort = None) -> Any:
    """The students, by class and name."""
    return [student._asdict() for student in roster.students(site.log, cohort)]


@router.post("/students/{id}/link", response_model=schemas.Link)
async def new_link(site: CurrentSite, request: Request, id: Id) -> Any:
    """Give a student a new link. The old one stops working."""
    code = access.issue_link(site.log, roster.student(site.log, id).id)
    return {"link": f"{site.address(request)}/s/{code}"}


@router.get("/students/{id}/export")
async def export_student(site: CurrentSite, id: Id) -> dict[str, Any]:
    """All of a student's records."""
    return await site.in_other_process(records.export, id)


@router.delete("/students/{id}", status_code=204)
async def erase_student(site: CurrentSite, id: Id) -> None:
    """Erase a student and all of their records, for good."""
    site.erase([id])


@router.get("/results.{format}", response_class=Response, responses=_TABLE)
async def download_results(
    site: CurrentSite, format: TableFormat, cohort: Cohort = None
) -> Response:
    """A row for each student, with a column for each topic."""
    return download(
        await site.in_other_process(overview.results_table, cohort, format), "results", format
    )


@router.get("/answers.{format}", response_class=Response, responses=_TABLE)
async def download_answers(
    site: CurrentSite, format: TableFormat, cohort: Cohort = None
) -> Response:
    """A row for each answer in an assessment."""
    return download(
        await site.in_other_process(jobs.answers_table, cohort, format), "answers", format
    )


@router.get("/practice.{format}", response_class=Response, responses=_TABLE)
async def download_practice(
    site: CurrentSite, format: TableFormat, cohort: Cohort = None
) -> Response:
    """A row for each answer in a walk or from elsewhere."""
    table = await site.in_other_process(jobs.answers_table, cohort, format, "practice")
    return download(table, "practice", format)
