"""One student: adding, assessing, teaching and erasing."""

from functools import partial
from typing import Annotated, Any

from fastapi import Query, Response
from fastapi.responses import JSONResponse

from engine.classroom import answering, overview, records
from engine.classroom.answering import Reply
from engine.classroom.room import Classroom, Work
from engine.log import links
from engine.log.questions import Question
from engine.log.roster import Student
from engine.server import schemas
from engine.server.api import api_routes
from engine.server.guards import Caller, CallerWithStudent
from items.content import Content

router = api_routes()

_STILL_IN_THE_FILE = (
    "The student is deleted, but traces may remain in the log's file until it can be rewritten: "
    "the disk is too full, or another program is using the log. The server keeps trying."
)


def _content(content: Content | None) -> dict[str, str] | None:
    return {"html": content.html, "text": content.text} if content else None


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
        choices = list(map(_content, instance.choices))
        shown |= {"prompt": _content(instance.prompt), "choices": choices, "hint": instance.hint}
    return shown


def _student(room: Classroom, student: Student, work: Work) -> dict[str, Any]:
    return student._asdict() | {"stage": work.stage, "question": _question(room, work.question)}


@router.post("/students", status_code=201, response_model=schemas.EnrolledStudent)
def add_student(visit: Caller, body: schemas.NewStudent) -> Any:
    """Add a student. One who is there already comes back unchanged, with no link.

    Your `id` says who is meant. Without one the name in the class does, and a name that several
    students have is refused with 409.
    """
    outside_id = None if body.id is None else str(body.id)
    student = visit.permit.enrol(body.name, body.cohort, body.course, outside_id)
    code = links.issue_link(visit.log, student.id, renew=False)
    link = code and f"{visit.site.address(visit.request)}/s/{code}"
    room = visit.site.school.room_of(student.cohort)
    return _student(room, student, room.work(student.id)) | {"link": link}


@router.post("/students/{id}/assessments", response_model=schemas.Student)
def begin_assessment(visit: CallerWithStudent, body: schemas.NewAssessment | None = None) -> Any:
    """Begin an assessment, and get its first question. One that is under way just goes on."""
    room, student = visit.room, visit.student
    options = body.model_dump(exclude_none=True) if body else {}
    return _student(room, student, room.begin_assessment(student.id, **options))


@router.post("/students/{id}/answers", response_model=schemas.Reply)
async def answer(visit: CallerWithStudent, body: schemas.NewAnswer) -> Any:
    """Answer the open question. The reply comes once the answer is on disk.

    The same request again counts once and gets the same reply. Another answer to a question
    that already has one is refused with 409.
    """
    room, id = visit.room, visit.student.id
    prepare = partial(answering.prepare, room, id, body.number, body.given, body.question)
    prepared = await visit.site.read(prepare)  # without the lock, which other workers need
    if isinstance(prepared, Reply):
        return await visit.site.read(partial(_reply, room, body, prepared))
    return await visit.site.write(lambda: _reply(room, body, prepared()))


def _reply(room: Classroom, body: schemas.NewAnswer, reply: Reply) -> dict[str, Any]:
    solution, id = reply.solution, reply.question.student
    return {
        "reading": _content(answering.reading(room, id, body.number, body.text))
        if body.text
        else None,
        "number": body.number,
        "status": reply.status,
        "message": reply.message or None,
        "answer": solution and _content(solution.answer),
        "explanation": solution and _content(solution.explanation),
        "feedback": _content(reply.feedback),
        "outcome": reply.outcome,
        "next": _question(room, reply.next),
    }


@router.post("/students/{id}/reading", response_model=schemas.Reading)
async def read_draft(visit: CallerWithStudent, body: schemas.Draft) -> Any:
    """How an expression would be read, to show the student before it counts. Nothing is marked."""
    read = partial(answering.reading, visit.room, visit.student.id, body.number, body.text)
    return {"reading": _content(await visit.site.read(read))}


@router.get("/students/{id}", response_model=schemas.Student)
def get_student(visit: CallerWithStudent) -> Any:
    """Where a student is, with the open question if there is one."""
    return _student(visit.room, visit.student, visit.room.work(visit.student.id))


@router.get("/students/{id}/result", response_model=schemas.Result)
def get_result(visit: CallerWithStudent) -> Any:
    """What a student can do, and should do next. While nothing is known of the student, 409."""
    return overview.result(visit.room, visit.student.id)


@router.post("/students/{id}/practice", response_model=schemas.Practiced)
async def add_practice(visit: CallerWithStudent, body: schemas.NewPractice) -> Any:
    """Take one answer from elsewhere, or a list of them, in any order and with no assessment first.

    An answer that is sent again counts once: its `id` says so or, without one, its item, question
    and time. One that differs from the logged one is refused with 409, and the whole list with it.
    """
    site, room, id = visit.site, visit.room, visit.student.id
    added = await site.write(partial(room.practice, id, [own.practice for own in body.answers]))
    if await site.read(partial(site.is_far_behind, room, [id])):
        await site.catch_up(room, [id])
    result = await site.read(partial(overview.result, room, id))
    return result | {"added": added, "repeated": len(body.answers) - added}


@router.post("/students/{id}/walks", response_model=schemas.Student)
def begin_walk(visit: CallerWithStudent, body: schemas.NewWalk) -> Any:
    """Begin to learn or review an item, and get the first question of its mastery walk."""
    room, student = visit.room, visit.student
    return _student(room, student, room.begin_walk(student.id, body.item, body.own_questions))


@router.get("/students", response_model=list[schemas.Listed])
def list_students(
    visit: Caller,
    cohort: Annotated[str | None, Query(alias="class", description="Only this class.")] = None,
) -> Any:
    """Your students, by class and name. One who is in two classes is listed in both."""
    return [student._asdict() for student in visit.permit.students(cohort)]


@router.post("/students/{id}/link", response_model=schemas.Link)
def new_link(visit: CallerWithStudent) -> Any:
    """Give a student a new link. The old one stops working."""
    code = links.issue_link(visit.log, visit.student.id)
    return {"link": f"{visit.site.address(visit.request)}/s/{code}"}


@router.get("/students/{id}/export")
async def export_student(visit: CallerWithStudent) -> dict[str, Any]:
    """All of a student's records."""
    return await visit.elsewhere(records.export, visit.student.id, visit.student.cohort)


@router.delete(
    "/students/{id}",
    status_code=204,
    responses={202: {"model": schemas.Problem, "description": _STILL_IN_THE_FILE}},
)
async def erase_student(visit: CallerWithStudent) -> Response:
    """Erase a student for good. One who is also in another teacher's class only leaves yours."""
    await visit.site.write(partial(visit.permit.erase_student, visit.student.id))
    if await visit.site.finish_erasures():
        return Response(status_code=204)
    return JSONResponse({"detail": _STILL_IN_THE_FILE}, 202)
