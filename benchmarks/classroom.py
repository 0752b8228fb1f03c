"""One student's long history on the bundled course: python -m benchmarks.classroom"""

import random
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import kst
from benchmarks.common import print_rows
from engine.classroom import overview
from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.log import roster, traces
from engine.log.practice import Practice
from engine.log.store import Log
from items import BUNDLED_COURSE

ANSWERS = 5_000
AROUND = 25  # answers on either side of the one that is reported


def _milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return (time.process_time() - start) * 1e3


def _walk(room: Classroom, student: int) -> list[float]:
    """Most walks fail, so that the course is not used up."""
    rng, costs = random.Random(0), []
    room.begin_assessment(student, seed=0)
    while question := room.work(student).question:
        room.answer(student, question.number, False)
    while len(costs) < ANSWERS + AROUND:
        if (question := room.work(student).question) is None:
            room.begin_walk(student, rng.choice(room.accounts.today(student).offered))
        else:
            costs.append(_milliseconds(room.answer, student, question.number, rng.random() < 0.35))
    return costs


def _practise(room: Classroom, student: int) -> list[float]:
    rng, items = random.Random(0), list(room.course.area_of)
    answers = (Practice(rng.choice(items), rng.random() < 0.6) for _ in range(ANSWERS + AROUND))
    return [_milliseconds(room.practice, student, [own]) for own in answers]


def _write(room: Classroom, student: int) -> tuple[int, float]:
    key = traces.Key(student, room.course.run, None)
    notes, trace = traces.load(room.log, key) or ({}, b"")
    standing, start = traces.standing(room.log, key), time.perf_counter()
    for turn in range(200):
        with room.log.writing():
            traces.save(room.log, key, standing, notes, trace[turn:] + trace[:turn])
    return len(trace), (time.perf_counter() - start) / 200 * 1e3


def main() -> None:
    with TemporaryDirectory() as folder, Log(Path(folder, "log.db"), create=True) as log:
        room = Classroom(log, publish(log, kst.read_course(BUNDLED_COURSE)).id)
        walker, other = (student.id for student in roster.enrol(log, ["Walks", "Practice"]))
        rows = [
            [name, *(f"{median(costs[n - AROUND : n + AROUND]):.1f}" for n in (50, ANSWERS))]
            for name, costs in (("Walk", _walk(room, walker)), ("Practice", _practise(room, other)))
        ]
        print_rows(["Answer", "50th", "5,000th"], rows, "Median CPU ms, with the commit")
        room.practice(
            other,
            [
                Practice(
                    next(iter(room.course.area_of)), True, None, datetime.now(UTC) - timedelta(1)
                )
            ],
        )
        facts = {
            "Rebuilding a trace, CPU ms": _milliseconds(room.work, other),
            "A result, CPU ms": _milliseconds(overview.result, room, other),
        }
        facts["A trace, bytes"], facts["Its commit alone, ms"] = _write(room, walker)
        print_rows(list(facts), [[f"{own:,.1f}" for own in facts.values()]], "After those answers")


if __name__ == "__main__":
    main()
