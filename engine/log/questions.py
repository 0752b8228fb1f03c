"""The questions put to a student, as the log holds them."""

from typing import Any, Literal, NamedTuple

from engine.log.history import IS_ASKED
from engine.log.store import Log

Disposition = Literal["right", "wrong", "dont-know", "check-again", "left"]


class Question(NamedTuple):
    """A row of the table `questions`. `extra`, `seed` and `verdict` are not for the student."""

    student: int
    number: int
    assessment: int
    walk: int | None
    run: int
    item: str
    extra: bool
    reached: int
    goal: int
    seed: int | None = None
    fingerprint: int | None = None
    first_try: str | None = None
    given: str | None = None
    verdict: Disposition | None = None

    @property
    def is_own(self) -> bool:
        """Whether the caller shows a question of its own, and judges the answer."""
        return self.seed is None


_SELECT = f"SELECT {', '.join(Question._fields)} FROM questions WHERE student = ?"


def find(log: Log, student: int, number: int) -> Question | None:
    row = log.db.execute(f"{_SELECT} AND number = ?", [student, number]).fetchone()
    return _question(log, row) if row else None


def last(log: Log, student: int) -> Question | None:
    row = log.db.execute(f"{_SELECT} ORDER BY number DESC LIMIT 1", [student]).fetchone()
    return _question(log, row) if row else None


def of_student(log: Log, student: int) -> list[Question]:
    return [_question(log, row) for row in log.db.execute(f"{_SELECT} ORDER BY number", [student])]


def of_unfinished_walks(log: Log, student: int) -> dict[str, Question]:
    """By item, the latest first: the question at which each walk since the last assessment stands.

    It is the open one, or was left for another item.
    """
    rows = log.db.execute(
        f"{_SELECT} AND number IN (SELECT max(number) FROM questions "
        "WHERE student = ?1 AND walk IS NOT NULL AND assessment >= ("
        "SELECT ifnull(max(id), 0) FROM assessments JOIN standings ON standings.assessment = id "
        f"WHERE student = ?1 AND {IS_ASKED}) GROUP BY item) ORDER BY number DESC",
        [student],
    )
    last: dict[str, Question] = {}
    for row in rows.fetchall():  # a renamed item has a row for each name
        question = _question(log, row)
        last.setdefault(question.item, question)
    return {item: own for item, own in last.items() if own.verdict in (None, "left")}


def _question(log: Log, row: tuple[Any, ...]) -> Question:
    student, number, assessment, walk, run, item, *rest = row
    return Question(student, number, assessment, walk, run, log.run(run).item_names[item], *rest)


def add(log: Log, question: Question) -> None:
    item = log.run(question.run).item_ids[question.item]
    log.insert("questions", **question._asdict() | {"item": item})


def close(log: Log, question: Question, verdict: Disposition, given: str | None = None) -> bool:
    """False if it is no longer open, because another request came first."""
    changed = log.db.execute(
        "UPDATE questions SET verdict = ?, given = ? "
        "WHERE student = ? AND number = ? AND verdict IS NULL",
        [verdict, given, question.student, question.number],
    )
    return changed.rowcount == 1


def instances_met(log: Log, question: Question, within: int) -> dict[int, int]:
    """By fingerprint: the number under which the student last met an instance on this item."""
    rows = log.db.execute(
        "SELECT fingerprint, number FROM questions "
        "WHERE student = ? AND number > ? AND item = ? ORDER BY number",
        [question.student, question.number - within, log.run(question.run).item_ids[question.item]],
    )
    return dict(rows.fetchall())
