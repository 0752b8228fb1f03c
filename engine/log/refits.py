"""The times that a served course's model was fitted anew, and which models were adopted."""

from typing import NamedTuple

from engine.log.store import Log


class Comparison(NamedTuple):
    """How two models predict the held-out students."""

    students: int
    loss_before: float
    loss_after: float
    p_value: float
    assessed_change: float  # of the mean log loss, over the answers in assessments alone


class Refit(NamedTuple):
    """A row of the table `refits`."""

    id: int
    answers: int
    started: str
    finished: str | None
    students: int | None
    loss_before: float | None
    loss_after: float | None
    adopted: int | None


def adopted(log: Log, published: int) -> int:
    """The run to serve: the last that was adopted, or else the published one."""
    return int(
        log.value("SELECT max(adopted) FROM refits WHERE published = ?", published) or published
    )


def of_course(log: Log, published: int) -> list[Refit]:
    """The latest first."""
    sql = f"SELECT {', '.join(Refit._fields)} FROM refits WHERE published = ? ORDER BY id DESC"
    return list(map(Refit._make, log.db.execute(sql, [published])))


def begin(log: Log, published: int, answers: int) -> int:
    return log.insert("refits", published=published, answers=answers, started=log.now())


def finish(log: Log, id: int, found: Comparison | None, run: int | None) -> None:
    log.db.execute(
        "UPDATE refits SET finished = ?, students = ?, loss_before = ?, loss_after = ?, "
        "p_value = ?, assessed_change = ?, adopted = ? WHERE id = ?",
        [log.now(), *(found or [None] * len(Comparison._fields)), run, id],
    )


def last_unfinished(log: Log) -> str | None:
    """When the last fit began that has not ended."""
    started: str | None = log.value("SELECT max(started) FROM refits WHERE finished IS NULL")
    return started


def withdraw(log: Log, id: int) -> None:
    """Forget a fit that was stopped before it had a result."""
    with log.writing():
        log.db.execute("DELETE FROM refits WHERE id = ? AND finished IS NULL", [id])
