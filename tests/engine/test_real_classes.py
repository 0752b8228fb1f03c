"""The default prior and stopping rule, on students who do not come from that prior."""

import json
from itertools import pairwise

import numpy as np
import pytest

import engine
import items
import kst
from engine.simulation.habits import Habits
from engine.simulation.population import Population
from engine.simulation.student import SimulatedStudent
from kst.models.outline import Outline, branches

AREAS = {area: [f"{area}{n}" for n in range(12)] for area in "abcde"}
GRADES = {item: int(item[1:]) // 4 + 1 for own in AREAS.values() for item in own}
# In each area two chains, with nothing to join them or the areas.
EDGES = [(own[n], own[n + 2]) for own in AREAS.values() for n in range(10)]
STRUCTURE = kst.Structure.from_prerequisites(EDGES)
MODEL = kst.Model(STRUCTURE, grades=GRADES, areas=AREAS)


def taken(model, knows, seed=0, **settings):
    assessment = engine.Assessment(model, seed, **settings)
    while (item := assessment.next_item()) is not None:
        assessment.answer(item in knows or engine.DONT_KNOW)
    return assessment


def chain(*grades):
    names = [f"q{n}" for n in range(len(grades))]
    structure = kst.Structure.from_prerequisites(pairwise(names), names)
    stated = {q: grade for q, grade in zip(names, grades, strict=True) if grade is not None}
    return Outline(structure, stated)


@pytest.mark.parametrize(
    ("grades", "levels"),
    [
        (["Pre-K", "K", "Grade 1", "2nd", 2, "10"], [0, 1, 2, 3, 3, 4]),
        (["Level 10", "Level 9"], [1, 0]),
        ([7, "Grade 8", "Algebra 1", "Geometry", "Algebra 2"], [0, 1, 2, 3, 4]),
        (["basic", "basic", "advanced"], [0, 0, 1]),
        ([None, 3, None, 3, 4, None], [0, 0, 0, 0, 1, 1]),
    ],
)
def test_grades_are_ordered_as_people_write_them(grades, levels):
    assert chain(*grades).levels.tolist() == levels


def test_a_class_may_be_between_or_beyond_the_grades():
    outline = chain("K", "Grade 2", 3)
    assert [outline.level_of(g) for g in ("kindergarten", 1, "3rd", 9)] == [0, 0.5, 2, 3]
    with pytest.raises(kst.KstError, match="'K', 'Grade 2'"):
        outline.level_of("senior")
    with pytest.raises(kst.KstError, match="no grades"):
        engine.Assessment(kst.Model(STRUCTURE), grade=3)


def test_without_areas_the_branches_stand_in():
    found = branches(STRUCTURE)
    assert found["a2"] == ["a2", "a4", "a6", "a8", "a10"] and len(found) == 10
    assert kst.Model(STRUCTURE).outline.areas == found


def test_the_prior_is_sure_of_nothing_and_ignores_the_order_of_the_file():
    assert 0 < MODEL.prior.g.min() < MODEL.prior.g.max() < 1
    turned = kst.Structure.from_prerequisites(EDGES[::-1])
    other = kst.Model(turned, grades=GRADES, areas=dict(reversed(AREAS.items())))
    assert other.posterior() == pytest.approx(MODEL.posterior())


def test_a_stored_model_gives_the_same_assessment():
    stored = kst.Model.from_dict(json.loads(json.dumps(MODEL.to_dict())))
    knows = {*AREAS["a"], *AREAS["b"], "c0"}
    assert taken(stored, knows, grade=2).trials == taken(MODEL, knows, grade=2).trials


def test_a_grade_moves_the_prior_and_rules_nothing_out():
    sizes = [sum(MODEL.for_grade(grade).posterior().values()) for grade in (1, 2, 3)]
    assert sizes[0] + 8 < sizes[1] < sizes[2] - 8
    assert taken(MODEL, GRADES, grade=1).result().state == set(GRADES)
    assert not taken(MODEL, (), grade=3).result().state


@pytest.mark.parametrize("prior", ["school", "depth"])
@pytest.mark.parametrize("most", [8, 12, 29])
def test_no_area_is_credited_unasked(prior, most):
    model = kst.Model(STRUCTURE, prior=prior, areas=AREAS)
    for seed, (missing, own) in enumerate(AREAS.items()):
        assessment = taken(model, GRADES.keys() - own, seed, max_questions=most)
        state = assessment.result().state
        asked = {trial.item[0] for trial in assessment.trials if not trial.extra}
        assert {item[0] for item in state} <= asked and not state >= set(AREAS[missing])
        assert state in STRUCTURE


def test_one_lucky_answer_does_not_end_it():
    assessment = taken(MODEL, GRADES, max_errors=60, extra_problem=False)
    asked = [trial.item[0] for trial in assessment.trials]
    assert assessment.stopped == "settled" and all(asked.count(area) >= 2 for area in AREAS)


def test_it_stops_on_the_errors_to_be_expected():
    results = [taken(MODEL, ["a0", "b0"], max_errors=most).result() for most in (6, 1)]
    assert results[0].questions < results[1].questions
    for result, most in zip(results, (6, 1), strict=True):
        wrong_side = [abs((q in result.state) - p) for q, p in result.probabilities.items()]
        assert result.expected_errors == pytest.approx(sum(wrong_side)) and sum(wrong_side) <= most
    for bad in {"max_errors": -1}, {"max_errors": "few"}, {"max_errors": 1, "settled": 0.8}:
        with pytest.raises(kst.KstError, match="max_errors"):
            engine.Assessment(MODEL, **bad)


def test_shown_and_presumed_divide_the_state():
    assessment = taken(MODEL, GRADES)
    result = assessment.result()
    assert result.shown == {trial.item for trial in assessment.trials if not trial.extra}
    assert result.presumed == set(GRADES) - result.shown != set()


def test_the_extra_problem_counts_for_the_learner_alone():
    disowned = 0
    for seed in range(30):
        assessment = engine.Assessment(MODEL, seed)
        while assessment.next_item() is not None:
            assessment.answer(engine.DONT_KNOW if assessment.is_asking_extra else True)
        item, before = assessment.extra_item, assessment.result()
        learner = engine.Learner(assessment)
        assert assessment.result() == before and item in before.state
        assert learner.probabilities[item] < before.probabilities[item]
        is_implied = any(
            q[0] == item[0] and int(q[1:]) - int(item[1:]) in range(0, 12, 2) for q in before.shown
        )
        assert is_implied or item not in learner.state
        disowned += not is_implied
        assessment.settings = type(assessment.settings)(count_extra=False)
        assert engine.Learner(assessment).state == before.state
    assert disowned


@pytest.mark.parametrize("population", ["grades", "gaps"])
def test_the_default_beats_depth_and_knows_its_errors(population):
    model = items.course_model(kst.read_course(items.BUNDLED_COURSE))
    found = engine.simulate(model, 60, population=population, workers=1).first
    assert found.misclassified[-1] < {"grades": 10, "gaps": 6.5}[population]  # depth has over 20
    assert 0.5 < found.expected_errors / found.misclassified[-1] < 2.5


def drawn(kind, count=300, **options):
    population = Population(MODEL, 0, kind, **options)
    _, states = population.draw([np.random.default_rng(n) for n in range(count)])
    return [SimulatedStudent(population, 0, state, n) for n, state in enumerate(states)]


def known_by(student):
    return {q for q, known in zip(STRUCTURE.items, student.mastered, strict=True) if known}


def test_the_populations_are_as_described():
    states = [known_by(student) for student in drawn("gaps")]
    for state in states:
        areas, top = {q[0] for q in state}, max(GRADES[q] for q in state)
        assert state == {q for q in GRADES if q[0] in areas and GRADES[q] <= top}
        assert len(areas) in (2, 3, 4) and top in (2, 3)
    assert np.mean([len(state) % 12 == 0 for state in states]) > 0.6
    states = [known_by(student) for student in drawn("grades")]
    assert all(state in STRUCTURE for state in states)
    # The level is uniform over 3.3 grades, so the middle of the middle grade is near one half.
    assert np.mean(["a4" in state for state in states]) == pytest.approx(0.52, abs=0.1)


@pytest.mark.parametrize(
    ("habits", "slips", "luck", "admitted"),
    [
        ({}, 0.1, 0.02, 0.58),
        ({"rushing": 1}, 0.35, 0.02, 0.58),
        ({"guessing": 1}, 0.1, 0.15, 0),
        ({"rushing": 0.4}, 0.2, 0.02, 0.58),
    ],
)
def test_habits_change_the_answers(habits, slips, luck, admitted):
    answers = {True: [], False: []}
    for student in drawn("grades", habits=Habits(**habits)):
        for item, known in enumerate(student.mastered.tolist()):
            answers[known].append(student.answer(item))
    assert answers[True].count(False) / len(answers[True]) == pytest.approx(slips, abs=0.03)
    shares = [answers[False].count(own) / len(answers[False]) for own in (True, engine.DONT_KNOW)]
    assert shares == pytest.approx([luck, admitted], abs=0.02)


def test_students_who_skip_are_often_in_no_state_and_can_still_learn():
    students = drawn("grades", habits=Habits(skipping=1))
    assert np.mean([known_by(student) not in STRUCTURE for student in students]) > 0.4
    study = engine.simulate(MODEL, 8, skipping=1, learn=4, follow_up="progress", workers=1)
    assert study.walks and study.follow_up.assessments == 8
    with pytest.raises(kst.KstError, match="share"):
        engine.simulate(MODEL, 1, rushing=2)


def test_a_fit_to_one_class_keeps_what_the_areas_gave():
    codes = np.array([student.mastered for student in drawn("grades", 20)], np.int8)
    answers = kst.Responses.from_codes(list(map(str, range(20))), STRUCTURE.items, codes)
    plain, outlined = (
        kst.fit(STRUCTURE, answers, max_iterations=60, **own).model
        for own in ({}, {"grades": GRADES, "areas": AREAS})
    )
    without_an_area = GRADES.keys() - AREAS["c"]
    unfitted = MODEL.state_probability(without_an_area)
    assert outlined.state_probability(without_an_area) > unfitted / 2
    assert unfitted / 2 > plain.state_probability(without_an_area)
