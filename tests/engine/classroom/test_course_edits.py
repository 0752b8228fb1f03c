"""A course is edited between two assessments of students who stay as they are."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from classroom_kit import finish

import engine
import kst
from engine.classroom import overview
from engine.classroom.editions import publish
from engine.classroom.revisions import revision_of
from engine.classroom.room import Classroom
from engine.cli import publishing
from engine.log import roster
from kst.formats.course import course_from_dict

# A topic is known here by its first name, whatever the course calls it.
TOPICS = [f"{chain}{step}" for chain in "abc" for step in range(4)]


def version(names=None, formerly=None, topics=TOPICS, questions=True, **heading):
    names, formerly = names or {}, formerly or {}
    listed = []
    for topic in topics:
        earlier = [own for own in topics if own[0] == topic[0] and own < topic]
        question = {"let": "n = between(1, 99)", "text": f"{topic}: {{n}}?", "answer": "{n}"}
        listed.append(
            {"name": names.get(topic, topic), "needs": [names.get(q, q) for q in earlier[-1:]]}
            | ({"question": [question]} if questions else {})
            | ({"formerly": formerly[topic]} if topic in formerly else {})
        )
    return {"title": "Chains", **heading, "topic": listed}


def renaming(**names):
    return version(names, {topic: [topic] for topic in names})


def serve(log, data, **settled):
    return Classroom(log, publish(log, course_from_dict(data, ""), **settled).id)


def saved(data, name="course.toml"):
    Path(name).write_text(tomli_w.dumps(data), encoding="utf-8")
    return name


def assess(room, student, levels):
    """The student knows each chain up to a level, and tells the topic from the question."""
    question = room.begin_assessment(student, "initial", seed=student).question
    while question:
        chain, step = room.instance(question).prompt.text[:2]
        question = room.answer(student, question.number, int(step) < levels.get(chain, 0)).next


@pytest.fixture
def log(cli):
    with engine.Log("log.db", create=True) as log:
        yield log


WITHOUT = [topic for topic in TOPICS if topic not in ("a1", "b3", "c0")]
EDITS = {
    "retitled": version(title="Another title"),
    "capitalised": version({topic: f"{topic[0].upper()} {topic[1]}" for topic in TOPICS[:5]}),
    "renamed": renaming(a0="Counting", b2="Halving"),
    "chain": renaming(a0="b3", b3="c2", c2="Last"),
    "swap": renaming(a0="c3", c3="a0"),
    "removed": version(topics=WITHOUT),
    "added": version(topics=[*TOPICS, "d0", "d1", "a4"]),
    "removed and added": version(topics=[*WITHOUT, "d0", "d1"]),
    "name taken over": version({"a0": "b3"}, {"a0": ["a0"]}, WITHOUT),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_no_finding_and_every_command_reads_all_the_work(cli, log, edit):
    rng = np.random.default_rng(0)
    students = roster.enrol(log, [f"s{n}" for n in range(16)])
    levels = [dict(zip("abcd", rng.integers(1, 5, 4), strict=True)) for _ in students]
    for data in version(), EDITS[edit]:
        room = serve(log, data, removed=["a1", "b3", "c0"])
        for student, own in zip(students, levels, strict=True):
            assess(room, student.id, own)
    today = {own["name"]: own["question"][0]["text"][:2] for own in EDITS[edit]["topic"]}

    gain = cli.json("gain", "log.db")
    assert gain["overall"]["verdict"] == "no clear change"
    assert (gain["overall"]["students"], gain["left_out"]) == (16, [])
    assert {today[row["item"]] for row in gain["items"]} == set(TOPICS) & set(today.values())
    assert max(abs(row["change"]) for row in gain["items"]) < 0.1

    total = log.value("SELECT count(*) FROM answers")
    exported = list(csv.DictReader(io.StringIO(cli("export", "log.db").stdout)))
    assert len(exported) == cli.json("analyze", "log.db", "--bootstrap", 0)["answers"] == total
    current = [row for row in exported if row["item"] in today]
    for row in current:  # each answer stands under today's name for the topic that was asked
        chain, step = today[row["item"]]
        assert int(row["correct"]) == (int(step) < levels[int(row["student"][1:])][chain])
    assert (len(current) < total) == (len(set(TOPICS) - set(today.values())) > 0)
    responses = engine.read_log("log.db").to_frame()
    assert list(responses["item"]) == [row["item"] for row in exported]
    noted = cli("fit", saved(EDITS[edit]), "log.db", "--classes", 1, "--max-iterations", 2).stderr
    assert (f"Left out: {total - len(current)} answers" in noted) == (len(current) < total)


@pytest.mark.parametrize("edit", ["capitalised", "renamed", "chain", "swap"])
def test_a_version_that_was_never_served_or_is_served_no_more_gets_its_own_names(log, edit):
    assess(serve(log, version()), roster.enrol(log, ["Ada"])[0].id, {"a": 2, "b": 4, "c": 3})

    def items(data=None):
        return list(
            engine.read_log("log.db", course=data and course_from_dict(data, "")).to_frame()["item"]
        )

    old = items()
    names = dict(zip(TOPICS, (own["name"] for own in EDITS[edit]["topic"]), strict=True))
    assert items(EDITS[edit]) == [names[item] for item in old] != old
    for title in "Chains", "Chains", "Retitled":  # the same `formerly` renames only once
        serve(log, EDITS[edit] | {"title": title})
        assert items() == items(EDITS[edit]) == [names[item] for item in old]
    assert items(version()) == old
    serve(log, version())
    assert items() == old and log.db["renames"].count_where("run = 1") == 0


@pytest.mark.parametrize("questions", [True, False])
def test_names_are_followed_through_many_versions(log, questions):
    steps = [
        ({}, {}),
        ({"a0": "b0", "b0": "a0"}, {"a0": ["a0"], "b0": ["b0"]}),
        ({}, {"a0": ["a0", "b0"], "b0": ["b0", "a0"]}),
        ({"a0": "X"}, {"a0": ["b0", "a0"], "b0": ["b0", "a0"]}),
        ({"a0": "X", "c0": "a0"}, {"a0": ["b0", "a0"], "c0": ["c0"]}),
        ({"a0": "Y", "c0": "X"}, {"a0": ["b0", "a0", "X"], "c0": ["c0", "a0"]}),
        ({"a0": "Y", "c0": "X"}, {}),
    ]
    for names, formerly in steps:
        serve(log, version(names, formerly, questions=questions))
        for run in log.runs():
            assert list(run.item_ids) == [names.get(topic, topic) for topic in TOPICS]


def test_work_under_way_goes_on_under_the_new_names(log):
    room = serve(log, version())
    ada, ben = (student.id for student in roster.enrol(log, ["Ada", "Ben"]))
    assess(room, ada, {"a": 2})
    room.answer(ada, room.begin_walk(ada, "a2").question.number, True)
    room.begin_assessment(ben, seed=1, items=["a0", "a1", "a2"], min_questions=4)
    prompts = [room.instance(room.work(own).question).prompt for own in (ada, ben)]

    room = serve(log, renaming(a0="a2", a2="a0", a1="Second"))
    assert [room.instance(room.work(own).question).prompt for own in (ada, ben)] == prompts
    assert (room.work(ada).question.item, room.work(ada).standing.state) == ("a0", {"a2", "Second"})
    assert finish(room, ada, ["a0"]).outcome == "mastered"
    assert overview.progress(room, ada).learned == ["a0"]
    finish(room, ben, ["a2", "Second"])
    assert {"a2", "Second", "a0"} & room.work(ben).standing.state == {"a2", "Second"}
    checked = room.begin_assessment(ada, "progress").question.assessment
    assert min(engine.replay(log, checked).probabilities[q] for q in ("a0", "a2", "Second")) > 0.5


def test_the_totals_of_the_results_agree_with_their_cells(log):
    assess(serve(log, version()), roster.enrol(log, ["Ada"])[0].id, {"a": 4, "b": 3, "c": 2})
    data = version({"a0": "Counting"}, {"a0": ["a0"]}, [*WITHOUT, "d0"])
    table = overview.results_table(serve(log, data, removed=TOPICS), None, "csv")
    (row,) = csv.DictReader(io.StringIO(table.decode("utf-8-sig")))
    cells = list(row.values())
    assert (row["Counting"], row["d0"], row["can do"], row["ready"]) == (
        "can do",
        "ready",
        "7",
        "2",
    )
    assert (cells.count("can do"), cells.count("ready")) == (7, 2)


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (version(), version({"a1": "Doubling"}), "the same questions"),
        (version(questions=False), version({"a1": "Doubling"}, questions=False), "the same place"),
        (version(), version({"d0": "a1s"}, topics=[*WITHOUT, "d0"]), "a similar name"),
    ],
)
def test_a_likely_rename_is_not_taken_for_a_removal_unasked(cli, log, before, after, reason):
    serve(log, before)
    command = "assess", saved(after), "--db", "log.db", "--max-questions", 1
    message = cli.error(*command)
    assert reason in message and 'formerly = ["a1"]' in message and "--removed 'a1'" in message
    assert len(log.runs()) == 1
    assert "Removed: 'a1'" in cli(*command, "--removed", "a1", input="?\n" * 3).stderr
    assert "changed" not in cli(*command).stderr


def test_at_a_terminal_it_asks(cli, log, monkeypatch):
    serve(log, version())
    monkeypatch.setattr(publishing, "_is_at_terminal", lambda: True)
    edited = version({"a1": "Doubling", "b1": "Halving"}, title="New")
    edited["topic"][-1] |= {"needs": ["a0"], "question": edited["topic"][0]["question"]}
    command = "assess", saved(edited), "--db", "log.db", "--max-questions", 1
    assert (
        "Retitled: 'Chains' to 'New'.\nRenamed: 'a1' to 'Doubling'.\nAdded: 'Halving'.\n"
        "Removed: 'b1'.\nPrerequisites changed: 'c3'.\nQuestions changed: 'c3'.\n"
    ) in cli(*command, input="y\nn\n?\n?\n").stderr
    assert "gone" not in cli(*command).stderr


def test_what_cannot_be_told_is_refused(log):
    serve(log, version())
    with pytest.raises(kst.KstError, match="Both 'X' and 'Y' were formerly 'a0'"):
        serve(log, version({"a0": "X", "a1": "Y"}, {"a0": ["a0"], "a1": ["a0"]}))
    merged = version({}, {"a2": ["a1"]}, [topic for topic in TOPICS if topic != "a1"])
    with pytest.raises(kst.KstError, match="'a2' would continue 'a1', 'a2'"):
        serve(log, merged)
    serve(log, merged, removed=["a1"])
    assert not log.run(1).renamed


def test_an_id_says_which_course_it_is(log):
    assess(serve(log, version()), roster.enrol(log, ["Ada"])[0].id, {})
    serve(log, version(id="chains"))
    with pytest.raises(kst.KstError, match="another id"):
        serve(log, version(id="other"))
    serve(log, version(topics=["d0"], id="chains"), removed=TOPICS)
    assert {run.course for run in log.runs()} == {1}
    assert revision_of(log, course_from_dict(version(), "")).changes.removed == ["d0"]


def test_learn_evaluate_and_tables_follow_a_rename(cli):
    engine.simulate(course_from_dict(version(), "").structure, 40, "log.db", workers=1)
    cli("export", "log.db", "answers.csv")
    course = saved(version({"a0": "b0", "b0": "Z"}, {"a0": ["a0"], "b0": ["b0"]}, WITHOUT))
    assert "Left out" in cli("learn", "log.db", "--from", course, "-o", "learned.toml").stderr
    assert kst.read_course("learned.toml").formerly("Z") == ["b0"]
    assert "Left out" in cli("evaluate", course, "log.db", "--questions", 2).stderr
    quick = "--classes", 1, "--max-iterations", 3
    course = saved(EDITS["chain"])
    assert cli.json("fit", course, "answers.csv", *quick) == cli.json(
        "fit", course, "log.db", *quick
    )


@pytest.mark.parametrize("suffix", ["toml", "graphml", "json"])
def test_the_id_and_former_names_survive_a_conversion(cli, suffix):
    cli("convert", saved(version({}, {"a0": ["Zählen", 'a "b", c']}, id="007")), f"other.{suffix}")
    cli("convert", f"other.{suffix}", "back.toml")
    course = kst.read_course("back.toml")
    assert (course.id, course.formerly("a0")) == ("007", ["Zählen", 'a "b", c'])
