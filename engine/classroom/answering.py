"""Taking an answer: judging it, logging it once, and what may be told of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from engine.assessment import Assessment
from engine.classroom import asking
from engine.log import (
    history,
    questions,
    roster,
    standings,
    timeline,
)
from engine.log.errors import NotFoundError, OutOfTurnError
from engine.log.questions import Disposition, Question
from engine.log.records import Particulars, log_answer, log_step
from engine.log.replay import replay, replay_walk, run_of
from engine.practice.learner import state_after
from engine.practice.walk import Outcome
from items.bank import Content, Instance
from items.marking.key import CHECK_AGAIN
from kst.answers import DONT_KNOW, Answer, as_answer
from kst.errors import KstError

if TYPE_CHECKING:
    from engine.classroom.room import Classroom

Status = Literal["recorded", "right", "wrong", "dont-know", "check-again", "retype"]

_ANSWERS: dict[Disposition, Answer] = {"right": True, "wrong": False, "dont-know": DONT_KNOW}
_VERDICTS = {answer: verdict for verdict, answer in _ANSWERS.items()}


@dataclass(frozen=True)
class Reply:
    """What may be told of an answer. In an assessment, that is only that it is "recorded"."""

    question: Question
    status: Status
    next: Question | None  # None at the end of the assessment or walk
    message: str = ""  # with "retype" and "check-again"
    solution: Instance | None = None  # in a walk, once the answer is final
    outcome: Outcome | None = None  # of the walk, if this answer ended it

    @property
    def feedback(self) -> Content | None:
        """In a walk, what the question's author says to this known error."""
        typed = self.question.given
        return self.solution.feedback(typed) if self.solution and typed else None


def prepare(
    room: "Classroom", student: int, number: int, given: str | Answer, name: str | None = None
) -> Reply | Callable[[], Reply]:
    """The part of an answer that needs no write lock. Gives the reply, or the part that does."""
    log = room.log
    text = None
    if isinstance(given, str):
        given = text = given.encode(errors="replace").decode()  # JSON can hold half a character
    if name is not None:
        roster.check_text(name, "A question's name", roster.LONGEST_ID)
    room.accounts.catch_up([student])
    with log.reading():
        question = _question(room, student, number)
        if question.verdict:
            return _repeated(room, question, given)
        verdict, message = _judge(room, question, given)
        if verdict == "retype":
            return Reply(question, "retype", question, message)
        following, record = _advance(room, question, verdict, text, name)

    def commit() -> Reply:
        with log.writing():
            if not questions.close(log, question, verdict, text):
                return _repeated(room, _question(room, student, number), given)
            record()
            if following:
                questions.add(log, following)
        return _reply(room, question._replace(verdict=verdict, given=text), following)

    return commit


def _question(room: "Classroom", student: int, number: int) -> Question:
    if question := questions.find(room.log, student, number):
        return question
    roster.student(room.log, student)
    raise NotFoundError(f"The student has not been asked a question number {number}.")


def _judge(
    room: "Classroom", question: Question, given: str | Answer
) -> tuple[Disposition | Literal["retype"], str]:
    if not isinstance(given, str):
        return _VERDICTS[as_answer(given)], ""
    if (instance := room.instance(question)) is None:
        raise KstError("This question is your own, so say whether the answer was correct.")
    found = instance.check(given)
    was_checked = found.kind == "check-again" and question.first_try is not None
    return "wrong" if was_checked else found.kind, found.message


def _advance(
    room: "Classroom", question: Question, verdict: Disposition, text: str | None, name: str | None
) -> tuple[Question | None, Callable[[], None]]:
    """The next question, and a function that logs this one's answer."""
    if verdict == "check-again":
        return question._replace(number=question.number + 1, first_try=text), lambda: None
    log, id, answer = room.log, question.assessment, _ANSWERS[verdict]
    if question.seed is not None:
        name = room.edition(question.run).question_name(question.item, question.seed)

    def particulars(time: str) -> Particulars:
        asked = None if name is None else log.question_id(name)
        return Particulars(text, time, asked, question.seed)

    if number := question.walk:
        walk = replay_walk(log, id, number, question.goal)
        walk.step(answer)
        asked = timeline.seconds(time := log.exact_now()), walk.item, answer, name
        step = timeline.Step(*asked, len(walk.answers) == 1, walk.outcome)
        add_to_account = room.accounts.prepare_step(question.student, step)

        def record_step() -> None:
            log_step(log, id, number, walk, particulars(time))
            add_to_account()

        return asking.in_walk(
            room.walk_edition(question), question, walk, question.is_own
        ), record_step
    assessment = replay(log, id)
    assessment.tell(question.item, answer, bool(question.extra), name)
    following = asking.in_assessment(
        room.edition(question.run), question, assessment, question.is_own
    )

    def record() -> None:
        log_answer(log, log.run(question.run), id, assessment, particulars(log.now()))
        if following is None:
            conclude(room, question.student, id, assessment)

    return following, record


def conclude(room: "Classroom", student: int, id: int, assessment: Assessment) -> None:
    """Log the state that a finished assessment leads to, and let the trace take it."""
    is_progress = assessment.start is not None
    learned = room.accounts.today(student).learned if is_progress else ()
    standings.save(room.log, run_of(room.log, id), id, state_after(assessment, learned))
    room.accounts.add(student, [timeline.sitting(room.log, id)])


def _repeated(room: "Classroom", question: Question, given: str | Answer) -> Reply:
    if question.verdict == "left":
        raise OutOfTurnError(f"Question {question.number} was left for something else.")
    first = question.given
    if given != (_ANSWERS[question.verdict or "wrong"] if first is None else first):
        raise OutOfTurnError(f"Question {question.number} has another answer, which stands.")
    return reply(room, question.student, question.number)


def reply(room: "Classroom", student: int, number: int) -> Reply:
    """The reply that an answered question got."""
    with room.log.reading():
        question = _question(room, student, number)
        if question.verdict in (None, "left"):
            raise OutOfTurnError(f"Question {number} has no answer.")
        after = questions.find(room.log, student, number + 1)
        goes_on = after and (after.assessment, after.walk) == (
            question.assessment,
            question.walk,
        )
        return _reply(room, question, after if goes_on else None)


def reading(room: "Classroom", student: int, number: int, text: str) -> Content | None:
    """How an expression would be read. Nothing is marked or logged."""
    instance = room.instance(_question(room, student, number))
    return instance.reading(text) if instance else None


def advice(room: "Classroom", question: Question, first_try: str | None) -> str:
    """What is said with "check-again". The log holds the text, from which this follows."""
    instance = room.instance(question)
    found = instance.check(first_try) if instance and first_try else CHECK_AGAIN
    return (found if found.kind == "check-again" else CHECK_AGAIN).message


def _reply(room: "Classroom", question: Question, following: Question | None) -> Reply:
    status: Any = question.verdict
    if status == "check-again":
        return Reply(question, status, following, advice(room, question, question.given))
    if not question.walk:
        return Reply(question, "recorded", following)
    outcome = None
    if following is None:
        outcome = history.walk_outcome(room.log, question.assessment, question.walk)
    return Reply(question, status, following, "", room.instance(question), outcome)
