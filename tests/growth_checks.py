"""Simulated classes whose true growth is known, for the tests and the benchmark."""

import random
from datetime import UTC, datetime

import numpy as np

from engine.simulation.school_class import SimulatedClass

START = datetime(2026, 9, 7, tzinfo=UTC).timestamp()


def taught_class(room, students=28, seed=0, *, checks=2, days=3, in_class=0, **options):
    """Before each progress check come `days` of walks, and `in_class` topics learned elsewhere.

    Gives the class and each student's true change.
    """
    options = {"planted": {}, "own_questions": True, "start": START} | options
    own, rng = SimulatedClass(room, students, seed, **options), random.Random(seed)
    own.assess()
    before = [member.student.mastered.sum() for member in own.members]
    items = range(len(own.members[0].student.mastered))
    for _ in range(checks):
        own.work(days)
        for student in [member.student for member in own.members] * in_class:
            if ready := [item for item in items if student.is_ready(item)]:
                student.master(rng.choice(ready))
        own.assess("progress")
    return own, np.array([member.student.mastered.sum() for member in own.members]) - before
