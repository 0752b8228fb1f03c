"""Growth against the truth of simulated classes, and the time that the teacher's evidence takes.

python -m benchmarks.growth [accuracy [STILL LEARNING] | speed [STUDENTS DAYS]]
"""

import sys
import time
from typing import Any

import numpy as np

import kst
from benchmarks.common import print_rows
from benchmarks.teaching import simulated_room
from engine.classroom.downloads import answers_table
from engine.classroom.growth.measure import class_growth, student_growth
from engine.classroom.trust import class_trust
from engine.simulation.habits import Habits
from engine.simulation.school_class import PLANTED
from items import BUNDLED_COURSE
from tests.growth_checks import taught_class

# Who the students are changes from class to class. Few of them are as the model assumes.
_STUDENTS: list[dict[str, Any]] = [
    {"population": "grades"},
    {"population": "independent"},
    {"population": "gaps", "habits": Habits(rushing=0.2, guessing=0.2, skipping=0.2)},
    {"population": "independent", "planted": PLANTED},
]
_CASES: dict[str, dict[str, Any]] = {
    "Nothing; one check": {"learning": 0, "checks": 1, "days": 0},
    "Nothing; walks and two checks": {"learning": 0},
    "Nothing; eight weeks": {"learning": 0, "checks": 6, "days": 5},
    "In walks": {},
    "In class; one check": {"checks": 1, "days": 0, "in_class": 15},
    "In both, and they forget": {"in_class": 8, "forgetting": 0.03},
}


def accuracy(still: int = 8, learning: int = 4) -> None:
    """So many classes of each kind that learns nothing, and of each that learns."""
    course, rows = kst.read_course(BUNDLED_COURSE), []
    for name, case in _CASES.items():
        if not (classes := still if case.get("learning") == 0 else learning):
            continue
        found, errors = [], []
        with simulated_room(course) as room:
            for seed in range(classes):
                students = _STUDENTS[seed % len(_STUDENTS)]
                own, truth = taught_class(room, 28, seed, cohort=str(seed), **case, **students)
                growth = class_growth(room, own.cohort)
                changes = np.array([(s.change, s.now - s.first) for s in growth.students], float)
                has_figure = ~np.isnan(changes[:, 0])
                true = truth[has_figure].mean()
                errors += list(abs(changes - truth[:, None])[has_figure])
                covers = growth.change_low <= true <= growth.change_high
                margin = growth.change_high - growth.change
                found.append([true, growth.change, growth.now - growth.first, margin, covers])
                print(name, students["population"], np.round(found[-1], 1), file=sys.stderr)
        *means, _ = np.mean(found, axis=0)
        covered = f"{sum(row[-1] for row in found)} of {classes}"
        rows.append([name, *means, covered, *np.mean(errors, axis=0)])
    header = ["They learn", "True", "Growth", "Now - first", "Margin", "Covered"]
    header += ["A student's error", "That of now - first"]
    print_rows(header, rows, f"Simulated classes of 28, on {len(course.topics)} topics")


def speed(students: int = 30, days: int = 180) -> None:
    with simulated_room(kst.read_course(BUNDLED_COURSE)) as room:
        options = {"planted": PLANTED, "own_questions": False, "learning": 0.1}
        own, _ = taught_class(
            room, students, checks=max(days // 20, 1), days=min(days, 20) - 1, **options
        )
        jobs = {
            "A student's growth": lambda: student_growth(room, own.members[-1].id),
            "Then the class's": lambda: class_growth(room, own.cohort),
            "Trust": lambda: class_trust(room, own.cohort),
            "Answers as CSV": lambda: answers_table(room, own.cohort, "csv"),
            "Practice as CSV": lambda: answers_table(room, own.cohort, "csv", "practice"),
        }
        rows = []
        for name, job in jobs.items():
            times = [time.process_time()]
            for _ in range(2):
                job()
                times.append(time.process_time())
            rows.append([name, *np.diff(times)])
    print_rows(["CPU seconds", "First", "Again"], rows, f"{students} students, {days} school days")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (accuracy, speed)}
    studies[sys.argv[1] if sys.argv[1:] else "speed"](*map(int, sys.argv[2:]))
