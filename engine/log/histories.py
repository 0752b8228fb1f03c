"""Students' assessments, walks and practice together, as responses in order of time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, repeat

import numpy as np

from engine.log import timeline
from engine.log.store import IN_COHORT, Log, as_json
from engine.log.timeline import OF_RUNS, UNTIMED, Attempt, Event, Sitting, Step
from kst.answers import answer_code
from kst.responses import Responses, Student

_POSITIONS = {"person": "i8", "item": "i8", "answer": "i1", "question": "i8", "occasion": "i8"}
_ROW = np.dtype([*_POSITIONS.items(), ("time", "f8"), ("extra", "?")])


def has_practice(log: Log, runs: Sequence[int]) -> bool:
    """Whether these runs have answers from elsewhere."""
    return bool(log.value(f"SELECT 1 FROM practice WHERE {OF_RUNS} LIMIT 1", as_json(runs)))


def students_of(log: Log, runs: Sequence[int], cohort: str | None = None) -> dict[int, Student]:
    """Those with work in these runs, by their ids in the log."""
    sql = (
        f"SELECT id FROM students WHERE {IN_COHORT} AND id IN (SELECT student FROM "
        f"assessments WHERE {OF_RUNS} UNION SELECT student FROM practice WHERE {OF_RUNS})"
    )
    named = named_students(log)
    rows = log.db.execute(f"{sql} ORDER BY id", [cohort, as_json(runs), as_json(runs)])
    return {id: named[id] for (id,) in rows}


def named_students(log: Log) -> dict[int, Student]:
    """A student goes by the outside id, else by the name, numbered if that is shared."""
    sql = "SELECT id, ifnull(outside_id, name), name, cohort, outside_id IS NULL FROM students"
    rows = log.db.execute(sql).fetchall()
    times = Counter((key, cohort) for _, key, _, cohort, _ in rows)
    return {
        id: Student(f"{key} #{id}" if is_name and times[key, cohort] > 1 else key, name, cohort)
        for id, key, name, cohort, is_name in rows
    }


def histories(log: Log, runs: Sequence[int], students: Mapping[int, Student]) -> Responses:
    """Each student is one person. An assessment's occasion is its number among the student's."""
    items = {name: None for run in sorted(runs, reverse=True) for name in log.run(run).item_ids}
    positions = {name: position for position, name in enumerate(items)}
    questions: dict[str | None, int] = {None: -1}
    blocks = [np.empty(0, _ROW)]
    for person, student in enumerate(students):
        rows = (
            (
                person,
                positions[own.item],
                answer_code(own.answer),
                questions.setdefault(own.question, len(questions) - 1),
                occasion,
                own.time,
                isinstance(own, Attempt) and own.extra,
            )
            for occasion, own in _answers(timeline.events(log, student, runs))
        )
        blocks.append(block := np.fromiter(rows, _ROW))
        np.maximum.accumulate(block["time"], out=block["time"])  # practice amid an assessment
    found = np.concatenate(blocks)
    column = {name: found[name].copy() for name in _ROW.names or ()}
    is_timed = column["time"] > UNTIMED
    times = Counter(own.id for own in students.values())
    return Responses(
        tuple(s.id if times[s.id] == 1 else f"{s.id} ({s.cohort})" for s in students.values()),
        tuple(items),
        column["person"],
        column["item"],
        column["answer"],
        ordered=True,
        questions=tuple(name for name in questions if name is not None),
        question=column["question"] if len(questions) > 1 else None,
        occasions=tuple(str(n + 1) for n in range(column["occasion"].max(initial=-1) + 1)),
        occasion=column["occasion"],
        time=np.where(is_timed, column["time"], np.nan) if is_timed.any() else None,
        details={"assessed": column["occasion"] >= 0, "extra": column["extra"]},
        students=tuple(students.values()),
    )


def _answers(events: Sequence[Event]) -> Iterator[tuple[int, Attempt | Step]]:
    """Each with the position of its occasion, which is -1 for practice."""
    occasions = count()
    for event in events:
        if not isinstance(event, Sitting):
            yield -1, event
        elif event.answers:
            yield from zip(repeat(next(occasions)), event.answers)
