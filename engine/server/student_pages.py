"""The student's pages. The code in the link is all that they need, and it opens nothing else."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Response

from engine.classroom import overview
from engine.classroom.room import Work
from engine.log import access
from engine.log.errors import NotFoundError, OutOfTurnError
from engine.log.questions import Question
from engine.server.site import CONTENT_POLICY, LARGEST_ID, CurrentSite, Id, Site, see
from items.content import Content
from items.marking.syntax.spelling import MOST_TYPED
from kst.answers import DONT_KNOW

router = APIRouter()

_UNKNOWN = "That code does not open anything. Check each letter, or ask your teacher for a new one."
# Signs that a phone's keyboard hides: what each key writes, and its name.
_KEYS = {"^": "power", "²": "squared", "√(": "square root", "(": "open bracket"}
_KEYS |= {")": "close bracket", "/": "divided by", "π": "pi", "|": "absolute value bar"}
_KEYS |= {"≤": "at most", "≥": "at least", "±": "plus or minus", "∞": "infinity"}


class Desk:
    """One student's view of the site."""

    def __init__(self, site: Site, code: str, student: int) -> None:
        self.site, self.room, self.student = site, site.room, student
        self.home = f"/s/{access.tidy_code(code)}"

    def page(self, template: str, work: Work, status: int = 200, **context: Any) -> Response:
        return self.site.page(template, status, home=self.home, work=work, **context)

    def stones(self, question: Question) -> range:
        """The scores that a walk can stand on."""
        rule = self.site.log.run(question.run).walk_rule
        lowest = rule.lower + 1 if rule.name == "paper" else 0
        return range(min(lowest, question.reached), question.goal + 1)

    def next_steps(self) -> dict[str, Any]:
        return overview.next_steps(self.room.accounts.today(self.student))

    def asking(
        self,
        work: Work,
        question: Question,
        typed: str = "",
        retype: str = "",
        reading: Content | None = None,
    ) -> Response:
        """With a `reading`, the student is asked whether that is what was meant."""
        if (instance := self.room.instance(question)) is None:
            return self.page("elsewhere.html", work)
        notice = retype
        if question.first_try is not None and not retype and not reading:
            notice = self.room.advice(question, question.first_try)
        # Nothing of the answer, nor of whether this is the extra problem, may be shown.
        page = self.page(
            "question.html",
            work,
            422 if retype else 200,
            number=question.number,
            topic=question.item if question.walk else None,
            reached=question.reached,
            goal=question.goal,
            stones=self.stones(question),
            prompt=instance.prompt,
            choices=instance.choices,
            hint=instance.hint,
            topic_hint=self.room.hint(question),
            lesson=self.room.lesson(question),
            typed=typed[:MOST_TYPED] or question.first_try or "",
            longest=MOST_TYPED,
            notice=notice,
            reading=reading,
            keys=_KEYS if instance.is_symbolic else {},
        )
        if instance.is_symbolic:
            page.headers["Content-Security-Policy"] = f"{CONTENT_POLICY}; script-src 'self'"
        return page


async def _desk(site: CurrentSite, code: str) -> Desk:
    if (student := access.student_of(site.log, code)) is None:
        raise HTTPException(404, _UNKNOWN)
    await site.catch_up([student])
    return Desk(site, code, student)


AtDesk = Annotated[Desk, Depends(_desk)]


@router.get("/")
async def front(site: CurrentSite) -> Response:
    return site.page("front.html", problem="", typed="")


@router.post("/")
async def enter(site: CurrentSite, code: Annotated[str, Form()] = "") -> Response:
    code = code.rpartition("/")[2]  # the whole link will do too
    if access.student_of(site.log, code) is None:
        return site.page("front.html", 404, problem=_UNKNOWN, typed=code[:40])
    return see(f"/s/{access.tidy_code(code)}")


@router.get("/s/{code}")
async def home(desk: AtDesk) -> Response:
    work = desk.room.work(desk.student)
    if work.stage == "waiting":
        template = "welcome.html" if desk.room.course.with_questions else "elsewhere.html"
        return desk.page(template, work)
    return desk.asking(work, work.question) if work.question else await topics(desk)


@router.post("/s/{code}/answer")
async def answer(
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
            return desk.asking(work, waiting, answer + key)
        if answer != seen and (reading := desk.room.reading(desk.student, number, answer)):
            return desk.asking(work, waiting, answer, reading=reading)
    elif key:
        return see(desk.home)
    try:
        reply = desk.room.answer(desk.student, number, DONT_KNOW if dont_know else answer)
    except (OutOfTurnError, NotFoundError):  # from an old tab, or the Back button
        return see(desk.home)
    if reply.status == "retype":
        return desk.asking(desk.room.work(desk.student), reply.question, answer, reply.message)
    return see(f"{desk.home}/answers/{number}" if reply.solution else desk.home)


@router.get("/s/{code}/answer")
async def reloaded(desk: AtDesk) -> Response:
    return see(desk.home)


@router.post("/s/{code}/start")
async def start(desk: AtDesk) -> Response:
    desk.room.begin_if_due(desk.student)
    return see(desk.home)


@router.get("/s/{code}/answers/{number}")
async def feedback(desk: AtDesk, number: Id) -> Response:
    work = desk.room.work(desk.student)
    with suppress(OutOfTurnError, NotFoundError):
        reply = desk.room.reply(desk.student, number)
        if reply.solution and not work.is_mid_assessment:
            stones = desk.stones(reply.next or reply.question)
            is_last = reply.outcome and work.stage == "choosing"
            steps = desk.next_steps() if is_last else None
            return desk.page("feedback.html", work, reply=reply, stones=stones, steps=steps)
    return see(desk.home)


@router.get("/s/{code}/topics")
async def topics(desk: AtDesk) -> Response:
    progress = overview.progress(desk.room, desk.student)
    work, standing = progress.work, progress.work.standing
    if standing is None or work.stage in ("waiting", "assessment"):
        return see(desk.home)
    return desk.page(
        "topics.html",
        work,
        standing=standing,
        learned=[item for item in progress.learned if item in standing.state],
        edition=desk.room.course,
        teachable=desk.room.course.with_questions,
        steps=desk.next_steps(),
    )


@router.post("/s/{code}/learn")
async def learn(desk: AtDesk, topic: Annotated[str, Form()]) -> Response:
    with suppress(OutOfTurnError):
        if desk.room.work(desk.student).stage != "waiting":
            desk.room.begin_walk(desk.student, topic, own_questions=False)
    return see(desk.home)
