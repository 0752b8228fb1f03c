import numpy as np
import pytest
from classroom_kit import finish

from engine.assessment import Assessment
from engine.classroom.editions import publish
from engine.classroom.room import Classroom
from engine.classroom.trust import class_trust
from engine.log import roster
from engine.log.store import Log
from engine.simulation.demo import demo_course
from engine.simulation.school_class import SimulatedClass
from kst import DONT_KNOW


def test_each_answer_has_the_prediction_that_stood_before_it(room, ada):
    model, chances = room.log.model(room.course.run), []
    twin = Assessment(model, 1, min_questions=6, max_questions=8)
    while item := twin.next_item():
        chances += [] if twin.is_asking_extra else [twin.predictions[item]]
        twin.answer(item == "Add")
    room.begin_assessment(ada, seed=1, own_questions=True)
    assert class_trust(room, roster.DEFAULT_CLASS).answers == 0  # it is not finished
    finish(room, ada)
    trust = class_trust(room, roster.DEFAULT_CLASS)
    assert (trust.verdict, trust.answers) == ("too few", len(chances))
    assert trust.predicted == pytest.approx(np.mean(chances), abs=1e-3)
    assert sum(band.answers for band in trust.bands) == len(chances)
    assert trust.extra_problems.asked == trust.extra_problems.as_predicted == 1


def test_a_class_that_guesses_is_not_trusted_and_its_neighbour_is(tmp_path):
    with Log(tmp_path / "log.db", create=True) as log:
        room = Classroom(log, publish(log, demo_course(), simulated=True).id)
        for name, planted in ("careful", {}), ("guessing", {"guessing": 14}):
            options = {"population": "model", "planted": planted, "own_questions": True}
            SimulatedClass(room, 14, cohort=name, **options).assess()
        careful, guessing = class_trust(room, "careful"), class_trust(room, "guessing")
    assert (careful.verdict, careful.students, careful.surprises) == ("held", 14, [])
    assert guessing.verdict in ("partly held", "did not hold")
    assert "better" in [band.finding for band in guessing.bands if band.high < 0.5]


def test_students_who_never_slip_get_right_results_and_no_warning(tmp_path):
    with Log(tmp_path / "log.db", create=True) as log:
        room = Classroom(log, publish(log, demo_course(), simulated=True).id)
        grades = log.model(room.course.run).outline.grades
        for seed, student in enumerate(roster.enrol(log, map(str, range(16)), "5B")):
            known = {item for item, grade in grades.items() if grade <= 3 + seed % 3}
            question = room.begin_assessment(student.id, own_questions=True, seed=seed).question
            while question:
                answer = question.item in known or DONT_KNOW
                question = room.answer(student.id, question.number, answer).next
            assert len(room.work(student.id).standing.state ^ known) <= 2
        assert class_trust(room, "5B").verdict == "too cautious"
