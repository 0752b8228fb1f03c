"""The questions put to a student, as the log holds them."""

import hashlib
import zlib
from typing import Literal, NamedTuple

from engine.classroom.editions import Edition
from engine.log.store import Log
from kst.errors import KstError

Verdict = Literal["right", "wrong", "dont-know", "check-again", "left"]

_DRAWS = 40  # to find an instance that the student has not met
_REMEMBERED = 500  # questions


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
    verdict: Verdict | None = None

    @property
    def is_own(self) -> bool:
        """Whether the caller shows a question of its own, and judges the answer."""
        return self.seed is None


_SELECT = (
    f"SELECT {', '.join(Question._fields).replace('item', 'name')} "
    "FROM questions JOIN items ON id = item WHERE student = ?"
)


def find(log: Log, student: int, number: int) -> Question | None:
    row = log.db.execute(f"{_SELECT} AND number = ?", [student, number]).fetchone()
    return Question(*row) if row else None


def last(log: Log, student: int) -> Question | None:
    row = log.db.execute(f"{_SELECT} ORDER BY number DESC LIMIT 1", [student]).fetchone()
    return Question(*row) if row else None


def of_student(log: Log, student: int) -> list[Question]:
    return list(map(Question._make, log.db.execute(f"{_SELECT} ORDER BY number", [student])))


def add(log: Log, question: Question) -> None:
    item = log.run(question.run).item_ids[question.item]
    log.insert("questions", **question._asdict() | {"item": item})


def close(log: Log, question: Question, verdict: Verdict, given: str | None = None) -> bool:
    """False if it is no longer open, because another request came first."""
    changed = log.db.execute(
        "UPDATE questions SET verdict = ?, given = ? "
        "WHERE student = ? AND number = ? AND verdict IS NULL",
        [verdict, given, question.student, question.number],
    )
    return changed.rowcount == 1


def with_instance(log: Log, edition: Edition, question: Question, secret: int) -> Question:
    """Give it an instance that is new to the student or, failing that, was met longest ago."""
    met = dict(
        log.db.execute(
            "SELECT fingerprint, number FROM questions "
            "WHERE student = ? AND number > ? AND item = ? ORDER BY number",
            [question.student, question.number - _REMEMBERED, edition.run.item_ids[question.item]],
        ).fetchall()
    )
    drawn = []
    for draw in range(_DRAWS):
        digest = hashlib.sha256(f"{secret}/{question.number}/{draw}".encode()).digest()
        seed = int.from_bytes(digest[:7])
        try:
            instance = edition.instance(question.item, seed)
        except KstError:  # an author's rare division by zero must not stop a student
            continue
        shown = [instance.prompt.html, *sorted(choice.html for choice in instance.choices)]
        fingerprint = zlib.crc32("\n".join(shown).encode())
        drawn.append((met.get(fingerprint, 0), seed, fingerprint))
        if fingerprint not in met:
            break
    _, seed, fingerprint = min(drawn, default=(0, 0, 0))  # `publish` has tried the seed 0
    return question._replace(seed=seed, fingerprint=fingerprint)
