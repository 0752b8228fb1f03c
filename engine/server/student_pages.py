"""The student's pages. The code in the link is all that they need, and it opens nothing else."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import Form, Response

from engine.classroom import overview
from engine.classroom.room import Work
from engine.log import links
from engine.log.errors import NotFoundError, OutOfTurnError
from engine.log.questions import Question
from engine.server.guards import UNKNOWN_CODE, Anyone, AtDesk, Desk
from engine.server.routes import Routes
from engine.server.site import CONTENT_POLICY, LARGEST_ID, Id, see
from items.content import Content
from items.marking.syntax.spelling import MOST_TYPED
from kst.answers import DONT_KNOW

router = Routes()

# Signs that a phone's keyboard hides: what each key writes, and its name.
_KEYS = {"^": "power", "²": "squared", "√(": "square root", "(": "open bracket"}
_KEYS |= {")": "close bracket", "/": "divided by", "π": "pi", "|": "absolute value bar"}
_KEYS |= {"≤": "at most", "≥": "at least", "±": "plus or minus", "∞": "infinity"}


def _page(desk: Desk, template: str, work: Work, status: int = 200, **context: Any) -> Response:
    return desk.page(template, status, home=desk.home, work=work, **context)


def _stones(desk: Desk, question: Question) -> range:
    """The scores that a walk can stand on."""
    rule = desk.log.run(question.run).walk_rule
    lowest = rule.lower + 1 if rule.name == "paper" else 0
    return range(min(lowest, question.reached), question.goal + 1)


def _next_steps(desk: Desk) -> dict[str, Any]:
    return overview.next_steps(desk.room.accounts.today(desk.student))


def _asking(
    desk: Desk,
    work: Work,
    question: Question,
    typed: str = "",
    retype: str = "",
    reading: Content | None = None,
) -> Response:
    """With a `reading`, the student is asked whether that is what was meant."""
    if (instance := desk.room.instance(question)) is None:
        return _page(desk, "elsewhere.html", work)
    notice = retype
    if question.first_try is not None and not retype and not reading:
        notice = desk.room.advice(question, question.first_try)
    # Nothing of the answer, nor of whether this is the extra problem, may be shown.
    page = _page(
        desk,
        "question.html",
        work,
        422 if retype else 200,
        number=question.number,
        topic=question.item if question.walk else None,
        reached=question.reached,
        goal=question.goal,
        stones=_stones(desk, question),
        prompt=instance.prompt,
        choices=instance.choices,
        hint=instance.hint,
        topic_hint=desk.room.hint(question),
        lesson=desk.room.lesson(question),
        typed=typed[:MOST_TYPED] or question.first_try or "",
        longest=MOST_TYPED,
        notice=notice,
        reading=reading,
        keys=_KEYS if instance.is_symbolic else {},
    )
    if instance.is_symbolic:
        page.headers["Content-Security-Policy"] = f"{CONTENT_POLICY}; script-src 'self'"
    return page


@router.get("/")
def front(visit: Anyone) -> Response:
    return visit.page("front.html", problem="", typed="")


@router.post("/")
def enter(visit: Anyone, code: Annotated[str, Form()] = "") -> Response:
    code = code.rpartition("/")[2]  # the whole link will do too
    if links.student_of(visit.log, code) is None:
        return visit.page("front.html", 404, problem=UNKNOWN_CODE, typed=code[:40])
    return see(f"/s/{links.tidy_code(code)}")


@router.get("/s/{code}")
def home(desk: AtDesk) -> Response:
    work = desk.room.work(desk.student)
    if work.stage == "waiting":
        template = "welcome.html" if desk.room.course.with_questions else "elsewhere.html"
        return _page(desk, template, work)
    return _asking(desk, work, work.question) if work.question else topics(desk)


@router.post("/s/{code}/answer")
def answer(
    desk: AtDesk,
    number: Annotated[int, Form(ge=1, le=LARGEST_ID)],
    answer: Annotated[str, Form()] = "",
    dont_know: Annotated[bool, Form()] = False,
    seen: Annotated[str, Form()] = "",  # the text whose reading the page showed
    key: Annotated[str, Form()] = "",
) -> Response:
    work = desk.room.work(desk.student)
    if (waiting := work.question) and waiting.is_own:
        return see(desk.home)  # only the program that shows it may answer it
    if waiting and waiting.number == number and not dont_know:
        if key:
            return _asking(desk, work, waiting, answer + key)
        if answer != seen and (reading := desk.room.reading(desk.student, number, answer)):
            return _asking(desk, work, waiting, answer, reading=reading)
    elif key:
        return see(desk.home)
    try:
        reply = desk.room.answer(desk.student, number, DONT_KNOW if dont_know else answer)
    except (OutOfTurnError, NotFoundError):  # from an old tab, or the Back button
        return see(desk.home)
    if reply.status == "retype":
        return _asking(desk, desk.room.work(desk.student), reply.question, answer, reply.message)
    return see(f"{desk.home}/answers/{number}" if reply.solution else desk.home)


@router.get("/s/{code}/answer")
def reloaded(desk: AtDesk) -> Response:
    return see(desk.home)


@router.post("/s/{code}/start")
def start(desk: AtDesk) -> Response:
    desk.room.begin_if_due(desk.student)
    return see(desk.home)


@router.get("/s/{code}/answers/{number}")
def feedback(desk: AtDesk, number: Id) -> Response:
    work = desk.room.work(desk.student)
    with suppress(OutOfTurnError, NotFoundError):
        reply = desk.room.reply(desk.student, number)
        if reply.solution and not work.is_mid_assessment:
            stones = _stones(desk, reply.next or reply.question)
            is_last = reply.outcome and work.stage == "choosing"
            steps = _next_steps(desk) if is_last else None
            return _page(desk, "feedback.html", work, reply=reply, stones=stones, steps=steps)
    return see(desk.home)


@router.get("/s/{code}/topics")
def topics(desk: AtDesk) -> Response:
    progress = overview.progress(desk.room, desk.student)
    work, standing = progress.work, progress.work.standing
    if standing is None or work.stage in ("waiting", "assessment"):
        return see(desk.home)
    return _page(
        desk,
        "topics.html",
        work,
        standing=standing,
        learned=[item for item in progress.learned if item in standing.state],
        edition=desk.room.course,
        teachable=desk.room.course.with_questions,
        steps=_next_steps(desk),
    )


@router.post("/s/{code}/learn")
def learn(desk: AtDesk, topic: Annotated[str, Form()]) -> Response:
    with suppress(OutOfTurnError):
        if desk.room.work(desk.student).stage != "waiting":
            desk.room.begin_walk(desk.student, topic, own_questions=False)
    return see(desk.home)
