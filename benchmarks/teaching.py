"""What a teacher is told of simulated classes: python -m benchmarks.teaching [PART] [FIRST SEED]

The parts are advice and speed.
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import get_args

from fastapi.testclient import TestClient

import kst
from benchmarks.common import print_rows
from engine.classroom.editions import publish
from engine.classroom.needs import who_needs_help
from engine.classroom.overview import class_progress
from engine.classroom.plan import plan
from engine.classroom.room import Classroom
from engine.classroom.table import Sureness, class_table
from engine.log import access, roster, timeline
from engine.log.store import Log
from engine.server.app import create_app
from engine.server.site import Site
from engine.simulation.habits import Habits
from engine.simulation.school_class import SimulatedClass
from items.bundled import BUNDLED_COURSES
from items.model import measured

SEED = 4027  # no choice was made on it
SEEDS = 2
START = 1_788_000_000
POPULATIONS = {
    "grades": {"population": "grades"},
    "gaps, with habits": {"population": "gaps", "habits": Habits(0.1, 0.1, 0.1)},
    "independent, forgetting": {"population": "independent", "forgetting": 0.01},
}
REASONS = {"weak": "behind", "stuck": "stuck", "idle": "not-working", "guessing": "inconsistent"}
DAYS = 1, 7, 15  # school days, of which the first is the assessment and the tenth a progress check
GROUPS = 4, 6
SIZES = 30, 1_000
PATHS = (
    "/teacher/class?name={size}",
    "/teacher/class/plan?name={size}",
    "/teacher/class/topics?name={size}&by=standard",
    "/teacher/students/{id}",
    "/api/classes/{size}/help",
    "/api/classes/{size}/plan",
)


@contextmanager
def simulated_room(course) -> Iterator[Classroom]:
    with TemporaryDirectory() as folder, Log(Path(folder, "log.db"), create=True) as log:
        yield Classroom(log, publish(log, course, simulated=True).id)


def judged(own: SimulatedClass) -> Counter:
    """The help list and the plans of today, against the truth."""
    members, by_id = class_progress(own.room, own.cohort), {m.id: m for m in own.members}
    told = {need.student.id: [r.kind for r in need.reasons] for need in who_needs_help(members)}
    found = Counter(classes=1)
    for member in own.members:
        found[member.role] += 1
        if member.role != "ordinary":
            found[member.role, "found"] += REASONS[member.role] in told.get(member.id, ())
        elif kinds := told.get(member.id):
            found["others"] += 1
            found["others", kinds[0]] += 1
    for row in class_table(own.room, members):
        found[row.sureness] += 1
        found[row.sureness, "expected"] += row.expected_errors
        found[row.sureness, "misjudged"] += len(
            row.member.standing.state ^ by_id[row.member.student.id].truth()
        )
    for wanted in GROUPS:
        for group in plan(own.room, members, wanted).groups:
            placed = [by_id[student.id] for student, _ in group.members]
            ready = sum(own.is_truly_ready(member, group.item) for member in placed)
            found[wanted, "groups"] += 1
            found[wanted, "groups at 85%"] += ready >= 0.85 * len(placed)
            found[wanted, "placed"] += len(placed)
            found[wanted, "ready"] += ready
            found[wanted, "weak"] += sum(member.role == "weak" for member in placed)
    return found


def advice(first_seed: int = SEED) -> None:
    totals = defaultdict(Counter)
    for name, path in BUNDLED_COURSES.items():
        course = measured(kst.read_course(path))
        for seed, ((kind, options), _) in enumerate(
            product(POPULATIONS.items(), range(SEEDS)), first_seed
        ):
            with simulated_room(course) as room:
                own = SimulatedClass(room, 28, seed, start=START, own_questions=True, **options)
                own.assess()
                for day in DAYS:
                    own.work(day - own.school_days, check_every=10)
                    found = judged(own)
                    totals[day, f"{name}, {kind}"] += found
                    totals[day, "all"] += found
    ordered = sorted(totals.items(), key=lambda row: (row[0][0], row[0][1] == "all"))
    others = REASONS.values()
    print_rows(
        ["Day", "Classes", *REASONS, "Others a class", *others],
        [
            [
                *key,
                *(f"{n[role, 'found']}/{n[role]}" for role in REASONS),
                f"{n['others'] / n['classes']:.1f}",
                *(n["others", kind] for kind in others),
            ]
            for key, n in ordered
        ],
        "The help list: planted students who are listed for the right reason, and others",
    )
    print_rows(
        ["Day", "How sure", "Students", "Expected", "Misjudged"],
        [
            [day, word, n[word], *(n[word, own] / n[word] for own in ("expected", "misjudged"))]
            for day, word in product(DAYS, get_args(Sureness))
            if (n := totals[day, "all"])[word]
        ],
        "Topics on the wrong side, for a student",
    )
    for wanted in GROUPS:
        print_rows(
            ["Day", "Classes", "Truly ready", "Groups at 85%", "In a group, of 28", "Weak in one"],
            [
                [
                    *key,
                    f"{n[wanted, 'ready'] / max(n[wanted, 'placed'], 1):.0%}",
                    f"{n[wanted, 'groups at 85%']}/{n[wanted, 'groups']}",
                    f"{n[wanted, 'placed'] / n['classes']:.1f}",
                    f"{n[wanted, 'weak']}/{n['weak']}",
                ]
                for key, n in ordered
            ],
            f"A plan of {wanted} groups",
        )


def copy_student(log: Log, student: int, name: str, cohort: str) -> None:
    """Another student with the same work, and the same stored trace."""
    new = roster.enrol(log, [name], cohort)[0].id
    roster.set_due(log, new, None)
    shift = log.value("SELECT max(id) FROM assessments")
    changed = {"student": new, "id": f"id + {shift}", "assessment": f"assessment + {shift}"}
    for table in "assessments", "answers", "standings", "walks", "steps", "questions", "traces":
        columns = [row[1] for row in log.db.execute(f"PRAGMA table_info({table})")]
        own = f"student = {student}"
        if "student" not in columns:
            own = f"assessment IN (SELECT id FROM assessments WHERE {own})"
        values = ", ".join(str(changed.get(column, column)) for column in columns)
        log.db.execute(f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {own}")


def speed() -> None:
    """A few students work for a year, too slowly to finish the course, and are copied."""
    with simulated_room(kst.read_course(BUNDLED_COURSES["elementary-math"])) as room:
        log, planted = room.log, {"stuck": 1}
        own = SimulatedClass(
            room, 3, SEED, planted=planted, learning=0.1, start=START, own_questions=True
        )
        own.assess()
        own.work(179, check_every=20)
        answers = timeline.count(log, [room.course.run.id]) // len(own.members)
        with log.writing():
            for size in SIZES:
                for n, member in zip(range(size), cycle(own.members)):
                    copy_student(log, member.id, f"Copy {n}", str(size))
        secret = access.new_secret(log)
        students = [roster.students(log, str(size))[0].id for size in SIZES]
        with TestClient(
            create_app(Site(room)), headers={"Authorization": f"Bearer {secret}"}
        ) as web:
            web.post("/teacher/sign-in", data={"secret": secret})

            def milliseconds(path: str) -> float:
                start = time.process_time()
                web.get(path, follow_redirects=False).raise_for_status()
                return (time.process_time() - start) * 1e3

            rows = [
                [
                    path,
                    *(
                        round(median(milliseconds(path.format(size=size, id=id)) for _ in range(5)))
                        for size, id in zip(SIZES, students, strict=True)
                    ),
                ]
                for path in PATHS
            ]
    print_rows(["Students", *map(str, SIZES)], rows, f"Median CPU ms; {answers:,} answers each")


if __name__ == "__main__":
    {"advice": advice, "speed": speed}[sys.argv[1] if sys.argv[1:] else "advice"](
        *map(int, sys.argv[2:])
    )
