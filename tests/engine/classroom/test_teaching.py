"""The help list, the class table, the plan and the topics."""

from itertools import combinations

import numpy as np
import pytest
from classroom_kit import PRODUCT, finish

from engine.classroom import overview
from engine.classroom.coverage import coverage, headings
from engine.classroom.editions import publish
from engine.classroom.needs import who_needs_help
from engine.classroom.plan import _assigned, _best_topics, plan
from engine.classroom.room import Classroom
from engine.classroom.table import class_table
from engine.classroom.worksheets import worksheets
from engine.log import roster, timeline, traces
from engine.log.practice import Practice
from engine.log.store import Log
from engine.simulation.school_class import SimulatedClass
from items.bundled import BUNDLED_COURSES
from kst.errors import KstError
from kst.formats.course import read_course

DAY = 86_400
REASONS = {"weak": "behind", "stuck": "stuck", "idle": "not-working", "guessing": "inconsistent"}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """28 students after seven school days."""
    with Log(tmp_path_factory.mktemp("class") / "log.db", create=True) as log:
        run = publish(log, read_course(BUNDLED_COURSES["algebra"]), simulated=True)
        own = SimulatedClass(
            Classroom(log, run.id), seed=300, population="gaps", start=1.8e9, own_questions=True
        )
        own.assess()
        own.work(6, walks=1)
        yield own


def members_of(own):
    return overview.class_progress(own.room, own.cohort)


def told(room, cohort=roster.DEFAULT_CLASS):
    needs = who_needs_help(overview.class_progress(room, cohort))
    return {need.student.name: [reason.kind for reason in need.reasons] for need in needs}


def assessed(room, name, knows=("Add",)):
    student = roster.enrol(room.log, [name])[0].id
    room.begin_assessment(student, seed=1)
    finish(room, student, knows)
    return student


def test_the_list_has_the_planted_students_and_few_others(simulated):
    found = {need.student.id: need for need in who_needs_help(members_of(simulated))}
    for member in simulated.members:
        if member.role != "ordinary":
            reasons = {own.kind: own.item for own in found.pop(member.id).reasons}
            assert reasons[REASONS[member.role]] == member.obstacle
    assert len(found) <= 2


@pytest.mark.parametrize("wanted", [1, 3, 5, 8])
def test_a_plan_has_everybody_once_and_groups_that_are_truly_ready(simulated, wanted):
    found = plan(simulated.room, members_of(simulated), wanted)
    by_id = {member.id: member for member in simulated.members}
    placed = [(by_id[own.id], item) for item, members in found.groups for own, _ in members]
    alone = {by_id[own.student.id]: own for own in found.alone}
    assert len({group.item for group in found.groups}) == wanted
    assert sorted(own.id for own in [*dict(placed), *alone]) == sorted(by_id)
    assert len(placed) + len(alone) == 28
    assert np.mean([simulated.is_truly_ready(*own) for own in placed]) >= 0.85
    assert [own.why for member, own in alone.items() if member.role == "guessing"] == [
        "inconsistent"
    ]
    assert all(own.item for member, own in alone.items() if member.role != "guessing")
    assert wanted < 3 or not any(member.role == "weak" for member in alone)


def test_the_class_is_read_from_summaries_which_a_rebuild_gives_again(simulated, monkeypatch):
    def seen():
        members = members_of(simulated)
        return who_needs_help(members), plan(simulated.room, members), [m.signs for m in members]

    with monkeypatch.context() as patch:
        patch.delattr(timeline, "events")
        patch.delattr(traces, "load")
        stored = seen()
    for member in simulated.members:
        if member.role != "ordinary":
            with simulated.room.log.writing():
                traces.drop(simulated.room.log, member.id)
    assert seen() == stored


def test_the_table_is_sorted_and_a_guessers_result_is_doubtful(simulated):
    members = members_of(simulated)
    sizes = sorted(len(member.standing.state) for member in members)
    assert [row.can_do for row in class_table(simulated.room, members, "can-do")] == sizes
    least_sure, *others = class_table(simulated.room, members, "sureness", descending=True)
    roles = {member.id: member.role for member in simulated.members}
    assert (roles[least_sure.member.student.id], least_sure.sureness) == ("guessing", "doubtful")
    errors = [row.expected_errors for row in others if row.sureness != "doubtful"]
    assert errors == sorted(errors, reverse=True)
    assert roles[class_table(simulated.room, members, "last-worked")[0].member.student.id] == "idle"


@pytest.mark.parametrize("by", ["area", "grade", "standard"])
def test_the_topics_agree_with_the_students_results(simulated, by):
    members, course = members_of(simulated), read_course(BUNDLED_COURSES["algebra"])
    found = coverage(simulated.room, members, by)
    assert {topic.item for own in found for topic in own.topics} == set(course.topics)
    for heading in found:
        assert heading.most + heading.some + heading.little == 28
        can_do = [sum(t.item in m.standing.state for m in members) for t in heading.topics]
        assert [topic.can_do for topic in heading.topics] == can_do
        assert heading.share == pytest.approx(np.mean(can_do) / 28, abs=1e-4)
        for topic in heading.topics:
            about = course.topics[topic.item]
            assert heading.name in [*about["standards"], about["area"], str(about["grade"])]
    assert list(headings(simulated.room, "grade")) == ["7", "8", "9"]


def test_the_topics_of_a_plan_are_close_to_the_best_that_there_are():
    rng, shares = np.random.default_rng(0), []
    for _ in range(40):
        fits = rng.uniform(0.75, 1, (12, 9)) * (rng.random((12, 9)) < 0.25)
        chosen = _best_topics(fits, 3)
        best = max(fits[:, own].max(axis=1).sum() for own in combinations(range(9), 3))
        shares.append(fits[:, chosen].max(axis=1).sum() / best)
        topic_of = _assigned(fits, chosen)
        assert [t >= 0 and fits[row, t] > 0 for row, t in enumerate(topic_of)] == list(
            fits[:, chosen].any(axis=1)
        )
    assert min(shares) > 0.9 and np.mean(shares) > 0.99


def test_one_failure_is_not_stuck_and_learning_the_topic_ends_it(room):
    ada = assessed(room, "Ada")
    for tries in 1, 2, 3:
        room.begin_walk(ada, "Subtract")
        finish(room, ada)
        assert told(room) == ({"Ada": ["stuck"]} if tries == 3 else {})
    room.begin_walk(ada, "Subtract")
    finish(room, ada, ["Subtract"])
    assert told(room) == {}


def test_practice_from_elsewhere_shows_who_is_stuck_until_they_move_on(room):
    ada, start = assessed(room, "Ada"), room.log.clock()
    room.practice(ada, [Practice("Subtract", False)] * 9)
    assert told(room) == {"Ada": ["stuck"]}
    room.log.clock = lambda: start + 20 * DAY
    room.practice(ada, [Practice("Add", True)])
    assert told(room) == {}


def test_not_working_goes_by_the_class_so_a_holiday_accuses_nobody(room):
    start = room.log.clock()
    roster.enrol(room.log, ["Dee", "Eve"])
    assert told(room) == {}
    ada, ben, _ = (assessed(room, name) for name in ("Ada", "Ben", "Cy"))
    assessed(room, "Fay", ["Add", "Subtract", PRODUCT])  # who has nothing left to do
    room.begin_assessment(roster.enrol(room.log, ["Eve"])[0].id)
    room.log.clock = lambda: start + 20 * DAY
    assert told(room) == {"Dee": ["not-working"]}
    room.practice(ada, [Practice("Add", True)])
    question = room.begin_walk(ben, "Subtract").question
    room.answer(ben, question.number, True)  # the stored trace does not have this yet
    assert set(told(room)) == {"Cy", "Dee", "Eve"}


def test_those_whom_a_plan_cannot_place_are_explained(room):
    roster.enrol(room.log, ["New"])
    assert [own.why for own in plan(room, overview.class_progress(room)).alone] == ["no-result"]
    for name, knows in ("A", ["Add"]), ("B", ["Add"]), ("C", []), ("D", room.course.area_of):
        assessed(room, name, knows)
    found = plan(room, overview.class_progress(room), 1)
    assert [(own.item, len(own.members)) for own in found.groups] == [("Subtract", 2)]
    assert [(own.student.name, own.why, own.item) for own in found.alone] == [
        ("C", "own-topic", "Add"),
        ("D", "finished", None),
        ("New", "no-result", None),
    ]
    assert len(plan(room, overview.class_progress(room), 30).groups) == 2
    with pytest.raises(KstError, match="number of groups"):
        plan(room, [], 0)


def test_a_worksheet_repeats_no_question_and_a_version_is_always_the_same(room):
    (first,), (again,), (other,) = (worksheets(room, ["Add"], 30, own) for own in (1, 1, 2))
    assert first == again != other
    assert len({own.prompt.text for own in first.questions}) == 30


def test_a_bare_structure_that_is_no_learning_space_is_planned_too(tmp_path, open_room):
    path = tmp_path / "states.csv"
    path.write_text("a,b,c,d\n0,0,0,0\n1,0,0,0\n0,1,0,0\n1,0,1,1\n1,1,1,1\n")
    room = open_room(path)
    for name, knows in enumerate(["", "a", "acd", "abcd"]):
        assessed(room, str(name), list(knows))
    members = overview.class_progress(room)
    found = plan(room, members, 3)
    item_of = {own.name: item for item, placed in found.groups for own, _ in placed}
    item_of |= {own.student.name: own.item for own in found.alone}
    assert item_of["0"] in "ab" and item_of["1"] in "bcd"
    assert (item_of["2"], item_of["3"]) == ("b", None)
    assert [own.name for own in coverage(room, members, "grade")] == [None]
    assert worksheets(room, ["a"])[0].questions == []
