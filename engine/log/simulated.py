"""What a simulation has logged so far."""

from engine.log.store import Log, Run


def last_student(log: Log, run: Run) -> str | None:
    """The name of the student who was written last."""
    name: str | None = log.value(
        "SELECT name FROM assessments JOIN students ON students.id = student "
        "WHERE run = ? AND kind = 'initial' ORDER BY assessments.id DESC LIMIT 1",
        run.id,
    )
    return name


def stops_and_errors(log: Log, run: Run) -> list[tuple[str, str, float]]:
    """By assessment: why it stopped, its errors after each question as JSON, and those expected."""
    return log.db.execute(
        "SELECT stopped, misclassified, expected_errors FROM assessments "
        "JOIN truths ON assessment = id WHERE run = ? ORDER BY id",
        [run.id],
    ).fetchall()


def count_walks(log: Log, run: Run) -> int:
    sql = "SELECT count(*) FROM assessments JOIN walks ON assessment = id WHERE run = ?"
    return int(log.value(sql, run.id))
