"""The student's pages. The code in the link is all that they need, and it opens nothing else."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from fastapi import Form, Response

from engine.classroom import answering
from engine.classroom.answering import Reply
from engine.classroom.outlook import outlook
from engine.classroom.room import Work
from engine.log import links, questions
from engine.log.errors import NotFoundError, OutOfTurnError
from engine.log.questions import Question
from engine.server.guards import UNKNOWN_CODE, Anyone, AtDesk
from engine.server.routes import Routes
from engine.server.site import CONTENT_POLICY, FormId, Id, Text, see
from engine.server.visits import Desk
from items.marking.syntax.spelling import MOST_TYPED
from kst.answers import DONT_KNOW

router = Routes()

# Signs that a phone's keyboard hides: what each key writes, and its name.
_KEYS = {"^": "power", "²": "squared", "√(": "square root", "(": "open bracket"}
_KEYS |= {")": "close bracket", "/": "divided by", "π": "pi", "|": "absolute value bar"}
_KEYS |= {"≤": "at most", "≥": "at least", "±": "plus or minus", "∞": "infinity"}
_UNSAVED = (
    "That was not saved, but all your earlier work is. If it happens again, tell your teacher."
)
_HOW_TO_KEEP = "To keep your answer as it is, choose “I have checked”."


def _page(desk: Desk, template: str, work: Work, **context: Any) -> Response:
    is_framed = desk.request.headers.get("Sec-Fetch-Dest") in ("frame", "iframe")
    page = desk.page(template, home=desk.home, work=work, is_framed=is_framed, **context)
    if is_framed or context.get("keys"):
        page.headers["Content-Security-Policy"] = f"{CONTENT_POLICY}; script-src 'self'"
    return page


def _stones(desk: Desk, question: Question) -> range:
    """The scores that a walk can stand on."""
    rule = desk.log.run(question.run).walk_rule
    lowest = rule.lower + 1 if rule.name == "paper" else 0
    return range(min(lowest, question.reached), question.goal + 1)


def _asking(desk: Desk, work: Work, question: Question) -> Response:
    if (instance := desk.room.instance(question)) is None:
        return _page(desk, "elsewhere.html", work)
    carried = desk.carried
    draft = carried if carried.get("number") == question.number else {}  # not after Back
    typed, notice = draft.get("typed") or question.first_try or "", draft.get("notice", "")
    reading = instance.reading(typed) if draft.get("to_confirm") else None
    if question.first_try is not None and not notice and not reading:
        notice = answering.advice(desk.room, question, question.first_try)
    # Nothing of the answer, nor of whether this is the extra problem, may be shown.
    return _page(
        desk,
        "question.html",
        work,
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
        typed=typed,
        is_second_try=question.first_try is not None,
        longest=MOST_TYPED,
        notice=notice,
        reading=reading,
        keys=_KEYS if instance.is_symbolic else {},
    )


@router.get("/")
def front(visit: Anyone) -> Response:
    return visit.page("front.html")


@router.post("/")
async def enter(visit: Anyone, code: Text = "") -> Response:
    code = links.code_in(code)
    if await visit.site.read(partial(links.student_of, visit.log, code)) is None:
        return await visit.site.write(partial(visit.see, "/", problem=UNKNOWN_CODE, typed=code))
    return see(f"/s/{code}")


@router.get("/s/{code}")
def home(desk: AtDesk) -> Response:
    work = desk.room.work(desk.student)
    if work.stage == "waiting":
        template = "welcome.html" if desk.room.course.with_questions else "elsewhere.html"
        return _page(desk, template, work)
    return _asking(desk, work, work.question) if work.question else topics(desk)


@router.post("/s/{code}/answer")
async def answer(
    desk: AtDesk,
    number: FormId,
    answer: Text = "",
    dont_know: Annotated[bool, Form()] = False,
    seen: Text = "",  # the text whose reading the page showed
    key: Text = "",
    by_enter: Annotated[bool, Form()] = False,
) -> Response:
    room = desk.room

    def ask_again(typed: str, **why: Any) -> Response:
        return desk.see(desk.home, number=number, typed=typed[:MOST_TYPED], **why)

    def go_on(prepared: Reply | Callable[[], Reply]) -> Response:
        reply = prepared if isinstance(prepared, Reply) else prepared()
        if reply.status == "retype":
            return ask_again(answer, notice=reply.message)
        return see(f"{desk.home}/answers/{number}" if reply.solution else desk.home)

    def prepare() -> Callable[[], Response]:
        """All that needs no lock, so that other workers are not held up."""
        waiting = questions.find(desk.log, desk.student, number)
        if not waiting or waiting.is_own or (waiting.verdict and key):
            return partial(see, desk.home)  # only the program that shows a question may answer it
        if not waiting.verdict and not dont_know:
            if key:
                return partial(ask_again, answer + key)
            if by_enter and answer == waiting.first_try:
                advice = answering.advice(room, waiting, answer)
                return partial(ask_again, answer, notice=f"{advice} {_HOW_TO_KEEP}")
            is_seen = answer in (seen, waiting.first_try)
            if not is_seen and answering.reading(room, desk.student, number, answer):
                return partial(ask_again, answer, to_confirm=True)
        given = DONT_KNOW if dont_know else answer
        return partial(go_on, answering.prepare(room, desk.student, number, given))

    try:
        return await desk.site.write(await desk.site.read(prepare))
    except OutOfTurnError:  # from an old tab, or the Back button
        return see(desk.home)


@router.post("/s/{code}/start")
def start(desk: AtDesk) -> Response:
    desk.room.begin_if_due(desk.student)
    return see(desk.home)


@router.get("/s/{code}/answers/{number}")
def feedback(desk: AtDesk, number: Id) -> Response:
    work = desk.room.work(desk.student)
    with suppress(OutOfTurnError, NotFoundError):
        reply = answering.reply(desk.room, desk.student, number)
        if reply.solution and not work.is_mid_assessment:
            stones = _stones(desk, reply.next or reply.question)
            is_latest = reply.outcome and not questions.find(desk.log, desk.student, number + 1)
            is_free = is_latest and not work.student.due
            ahead = outlook(desk.room, desk.student, area=desk.area) if is_free else None
            return _page(desk, "feedback.html", work, reply=reply, stones=stones, outlook=ahead)
    return see(desk.home)


@router.get("/s/{code}/topics")
def topics(desk: AtDesk) -> Response:
    work = desk.room.work(desk.student)
    if work.standing is None or work.stage in ("waiting", "assessment"):
        return see(desk.home)
    learned = desk.room.accounts.summary(desk.student).signs.learned
    ahead = outlook(desk.room, desk.student, area=desk.area)
    return _page(desk, "topics.html", work, outlook=ahead, learned=learned, area=desk.area)


@router.post("/s/{code}/learn")
def learn(desk: AtDesk, topic: Text) -> Response:
    with suppress(OutOfTurnError):
        if desk.room.work(desk.student).stage != "waiting":
            desk.room.begin_walk(desk.student, topic, own_questions=False)
    return see(desk.home)


@router.get("/s/{code}/unsaved")
def unsaved(desk: AtDesk) -> Response:
    """Where a form leads while the log is locked or the disk is full."""
    return desk.page("problem.html", 503, code=503, message=_UNSAVED, back=desk.home)


@router.get("/s/{code}/{rest:path}")
def anywhere_else(desk: AtDesk, rest: str) -> Response:
    """Such as a link with a slash after it."""
    return see(desk.home)
