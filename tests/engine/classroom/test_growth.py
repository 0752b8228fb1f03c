from datetime import date
from itertools import product

import numpy as np
import pandas as pd
import pytest
from classroom_kit import PRODUCT, finish
from growth_checks import START, taught_class

import engine
import kst
from engine.classroom.editions import publish
from engine.classroom.growth.evidence import evidence_of
from engine.classroom.growth.hindsight import Hindsight, Pace
from engine.classroom.growth.measure import class_growth, student_growth
from engine.classroom.growth.pace import fit_pace
from engine.classroom.room import Classroom
from engine.log import roster
from engine.log.practice import Practice
from engine.log.store import Log
from engine.log.timeline import UNTIMED, Attempt, Sitting, Step
from engine.simulation.demo import demo_course

DAY = 86_400
STATES = [set(), {"a"}, {"a", "b"}, {"a", "c"}, {"a", "b", "c"}]


@pytest.fixture(scope="module")
def model():
    return kst.Model(kst.Structure.from_prerequisites([("a", "b"), ("a", "c")]), 0.1, 0.2)


def sitting(time, **answers):
    own = [Attempt(time, item, answer, None) for item, answer in answers.items()]
    return Sitting(time, 0, own, True, True, None, True, None)


def by_enumeration(model, pace):
    """The answers of `EVENTS`: their likelihood, and the items that walks are expected to teach."""
    by_luck = 0.3**3 / (0.3**3 + 0.7**3)
    up, down = 1 - np.exp(-3 * pace.pickup), 1 - np.exp(-3 * pace.forgetting)
    total = taught = 0
    for first, teaches, flips in product(STATES, (False, True), product((False, True), repeat=3)):
        chance = model.state_probability(first) * (pace.teaching if teaches else 1 - pace.teaching)
        chance *= (0.9 if "a" in first else 0.2) * (0.1 if "b" in first else 0.8)
        middle = first | {"b"} if teaches else first
        chance *= 0.95 if "b" in middle else by_luck
        last = set(middle)
        for item, flip in zip("abc", flips, strict=True):
            rate = down if item in middle else up
            chance *= rate if flip else 1 - rate
            last ^= {item} if flip else set()
        chance *= (0.9 if "b" in last else 0.2) * (0.1 if "c" in last else 0.8)
        total, taught = total + chance, taught + chance * len(middle - first)
    return total, taught / total


EVENTS = [
    sitting(0, a=True, b=False),
    Step(DAY, "b", True, None, False, "mastered"),
    sitting(2 * DAY, b=True, c=False),
]


@pytest.mark.parametrize("pace", [Pace(0.0, 0.0, 0.6), Pace(0.1, 0.05, 0.3), Pace(0.4, 0.0, 0.0)])
def test_hindsight_agrees_with_listing_every_history(model, pace):
    own = Hindsight(model, evidence_of(model, EVENTS))
    still = by_enumeration(model, Pace(0, 0, 0))[0]
    likelihood, taught = by_enumeration(model, pace)
    support, slopes = own.support(pace)
    assert support == pytest.approx(np.log(likelihood / still))
    nudged = [by_enumeration(model, Pace(*row))[0] for row in pace + 1e-6 * np.eye(3)]
    assert slopes == pytest.approx(np.log(np.divide(nudged, likelihood)) / 1e-6, rel=1e-3)
    if not pace.pickup:
        assert own.gained(pace) == pytest.approx([0, taught, taught])


def test_without_a_pace_no_answers_make_growth(model):
    late = [Attempt(3 * DAY, "c", answer, None) for answer in [False] * 500 + [True] * 2_000]
    own = Hindsight(model, evidence_of(model, EVENTS + late))
    assert own.gained(Pace(0.0, 0.0, 0.0)) == pytest.approx([0] * 4, abs=1e-9)
    assert np.isfinite(own.gained(Pace(0.1, 0.1, 0.5))).all()


def test_a_class_that_learns_after_very_many_tries_is_not_taken_to_stand_still(model):
    walks = [Step(n * DAY, "b", False, None, False, "failed") for n in range(1, 60)]
    walks += [Step(n * DAY, "b", True, None, False, "mastered") for n in range(60, 63)]
    student = Hindsight(model, evidence_of(model, [EVENTS[0], *walks]))
    gained, _ = fit_pace([student] * 10).gained(student)
    assert gained[-1] == pytest.approx(1, abs=0.15)


def test_tests_without_times_can_show_growth(model):
    events = [sitting(UNTIMED, a=False), sitting(UNTIMED, b=True, c=True)]
    assert Hindsight(model, evidence_of(model, events)).gained(Pace(1.0, 0.0, 0.0))[-1] > 0.5


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    with Log(tmp_path_factory.mktemp("growth") / "log.db", create=True) as log:
        yield Classroom(log, publish(log, demo_course(), simulated=True).id)


def test_a_class_that_works_and_learns_nothing_shows_no_growth(school):
    options = {"checks": 1, "learning": 0, "population": "independent"}
    _, truth = taught_class(school, 12, cohort="still", **options)
    growth = class_growth(school, "still")
    assert not truth.any()
    assert any(own.now != own.first for own in growth.students)
    assert abs(growth.change) < 0.7
    assert growth.change_low <= 0 <= growth.change_high
    assert growth.verdict == "no clear change"


def test_a_class_that_learns_shows_what_it_truly_learned(school):
    _, truth = taught_class(school, 12, cohort="learning", checks=1, in_class=4)
    growth = class_growth(school, "learning")
    assert growth.change == pytest.approx(truth.mean(), rel=0.25)
    assert growth.change_low < truth.mean() < growth.change_high
    assert growth.verdict == "learning"
    assert [own.is_assessment for own in growth.points] == [True, False, False, False, True]
    assert growth.points[0].date == date.fromtimestamp(START + 9.2 * 3_600)
    assert (growth.points[0].change, growth.points[-1].change) == (0, growth.change)
    for own in growth.students:
        assert own == student_growth(school, own.id)
        assert own.now == len(school.work(own.id).standing.state)
        assert own.first + own.change + own.correction == pytest.approx(own.now)


def test_random_answers_are_not_taken_for_growth(school):
    options = {"checks": 1, "learning": 0, "planted": {"guessing": 1}}
    own, _ = taught_class(school, 6, cohort="guessing", **options)
    (guesser,) = (member.id for member in own.members if member.role == "guessing")
    growth = class_growth(school, "guessing")
    (left_out,) = (each for each in growth.students if each.change is None)
    assert (left_out.id, growth.compared) == (guesser, 5)
    assert "inconsistently" in left_out.left_out
    assert student_growth(school, guesser) == left_out


def test_imported_tests_show_growth_under_the_topics_new_names(open_room, room, course):
    structure = room.log.model(room.course.run).structure
    for occasion, marks in ("pre", [1, 0, 0]), ("post", [1, 1, 0]):
        test = pd.DataFrame([marks] * 8, [f"s{n}" for n in range(8)], list(structure.items))
        engine.import_responses(test, room.log.path, structure, cohort="5B", occasion_name=occasion)
    before = class_growth(room, "5B")
    assert (before.first, before.now, before.points) == (1, 2, [])
    assert before.change == pytest.approx(1, abs=0.5)
    renamed = 'name = "Take away"\nformerly = ["Subtract"]'
    text = course.read_text("utf-8").replace('["Subtract"]', '["Take away"]')
    course.write_text(text.replace('name = "Subtract"', renamed), "utf-8")
    assert class_growth(open_room(), "5B").change == pytest.approx(before.change, abs=0.02)


def test_who_has_no_growth_is_told_why_and_new_work_counts_at_once(room):
    ids = [own.id for own in roster.enrol(room.log, ["Ada", "Ben", "Cy", "Dee"], "5B")]
    room.begin_assessment(ids[0], seed=1)
    finish(room, ids[0])
    room.begin_assessment(ids[1], seed=1)
    room.practice(ids[2], [Practice("Add", True)])
    growth = class_growth(room, "5B")
    assert (growth.compared, growth.change, growth.students[0].first) == (0, None, 1)
    assert [own.left_out for own in growth.students] == [
        "has finished no topic or check since the first assessment",
        "is still in the first assessment",
        "has only practiced elsewhere",
        "has not started",
    ]
    room.begin_walk(ids[0], "Subtract")
    finish(room, ids[0], ["Subtract"])
    growth = class_growth(room, "5B")
    assert (growth.compared, growth.now, growth.verdict) == (1, 2, None)
    assert growth.change == pytest.approx(1, abs=0.15)
    room.practice(ids[0], [Practice(PRODUCT, answer) for answer in [False] * 4 + [True] * 6])
    assert student_growth(room, ids[0]).change == pytest.approx(2, abs=0.3)
