"""Answers from outside any assessment or walk, each of which is logged once."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from engine.log.courses import require_item
from engine.log.errors import OutOfTurnError
from engine.log.roster import LONGEST_ID, check_text
from engine.log.store import ANSWER_CODE, Log, Run
from engine.log.timeline import Attempt, practice_time
from kst.answers import DONT_KNOW, Answer, answer_code, as_answer
from kst.errors import KstError

_MOST_AHEAD = timedelta(days=1)  # a clock may be wrong by a time zone


class Practice(NamedTuple):
    """One answer from elsewhere. A time without a zone is in UTC."""

    item: str
    answer: Answer
    question: str | None = None
    time: datetime | None = None
    id: str | None = None  # the sender's


def add(log: Log, run: Run, student: int, answers: Iterable[Practice]) -> list[Attempt]:
    """Log those that are new, and give them in order of time. Call it inside `log.writing()`."""
    received, added = log.exact_now(), []
    for own in answers:
        _check(run, own)
        answer, answered = as_answer(own.answer), _as_text(log, own.time)
        question = None if own.question is None else log.question_id(own.question)
        if _is_logged(log, student, own, question, answered):
            continue
        log.insert(
            "practice",
            student=student,
            run=run.id,
            item=run.item_ids[own.item],
            question=question,
            correct=answer is True,
            dont_know=answer is DONT_KNOW,
            answered=answered,
            received=received,
            outside_id=own.id,
        )
        added.append(Attempt(practice_time(answered, received), own.item, answer, own.question))
    return sorted(added, key=lambda attempt: attempt.time)


def _check(run: Run, own: Practice) -> None:
    require_item(run, own.item)
    for text, what in (own.question, "A question's name"), (own.id, "An answer's id"):
        if text is not None:
            check_text(text, what, LONGEST_ID)


def _as_text(log: Log, time: datetime | None) -> str | None:
    if time is None:
        return None
    time = time if time.tzinfo else time.replace(tzinfo=UTC)
    if not 0 <= time.timestamp() <= log.clock() + _MOST_AHEAD.total_seconds():
        raise KstError(f"The time {time.isoformat()} is before 1970, or more than a day ahead.")
    return time.astimezone(UTC).isoformat()


def _is_logged(
    log: Log, student: int, own: Practice, question: int | None, answered: str | None
) -> bool:
    """The id decides. Without one, the item, question and time do, and without a time it is new."""
    sql = f"SELECT run, item, question, {ANSWER_CODE} FROM practice WHERE student = ? AND "
    column, value = ("answered", answered) if own.id is None else ("outside_id", own.id)
    logged = [
        (log.run(run).item_names[item], *rest)
        for run, item, *rest in log.db.execute(f"{sql}{column} = ?", [student, value]).fetchall()
    ]
    if (own.item, question, answer_code(own.answer)) in logged:
        return True
    if own.id is not None and logged:
        raise OutOfTurnError(f"The id {own.id!r} belongs to another answer, which stands.")
    if (own.item, question) in (row[:2] for row in logged):
        raise OutOfTurnError(
            f"{own.item!r} has another answer at {answered}, which stands. "
            "If these are two answers, give each an id."
        )
    return False
