"""A log is the same however its answers were cut into files, and whatever their order."""

import io
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
import kst
from engine.log.importing import import_responses
from engine.log.selection import select
from engine.log.store import Log

MONDAY, MINUTE, DAY = 1_767_607_200, 60, 86_400  # 2026-01-05 10:00 in UTC
HEADER = ["student", "item", "question", "occasion", "time", "score"]


def table(rows, header=HEADER):
    frame = pd.DataFrame(rows, columns=header)
    if "time" in frame:
        frame["time"] = pd.to_datetime((frame.time * 1e6).round(), unit="us", utc=True)
    return frame


def exported(db, name="answers"):
    with Log(db) as log:
        engine.export_table(log, text := io.StringIO(), name, select(log, assessments="all"))
    return pd.read_csv(io.StringIO(text.getvalue()), dtype=str, keep_default_na=False)


def contents(db):
    """Each table by student, with the assessments numbered within each student."""
    tables = []
    for name in "answers", "assessments", "states", "walks":
        own = exported(db, name).astype({"assessment": int}).drop(columns="run", errors="ignore")
        own["assessment"] = own.groupby("student_id").assessment.rank(method="dense")
        tables.append(own.sort_values("student_id", kind="stable").to_dict("records"))
    return tables


def add(db, rows, header=HEADER, **options):
    found = import_responses(table(rows, header), db, workers=1, **options)
    assert found.answers + found.already_logged == found.answers_read == len(rows)
    return found


@st.composite
def cut_logs(draw):
    """Rows in order of time, and overlapping files of them, which may end inside a tie."""
    steps = st.sampled_from([0, 0, 0.000001, 1, MINUTE, MINUTE, DAY])
    answers = st.tuples(
        st.sampled_from(["007", "ann"]),
        st.sampled_from("abcd"),
        st.sampled_from(["q1", "q2"]),
        st.sampled_from([0, 0.5, 1, 1]),
        steps,
    )
    time, rows = MONDAY, []
    for student, item, question, score, step in draw(st.lists(answers, min_size=8, max_size=30)):
        time += step
        rows.append((student, item, question, None, time, score))
    # Where a cut parts two answers to one question at one time, nobody can tell what they are.
    keys = [(*row[:3], row[4]) for row in rows]
    places = [n for n in range(len(rows) + 1) if set(keys[:n]).isdisjoint(keys[n:])]
    cuts = sorted({0, len(rows), *draw(st.lists(st.sampled_from(places), max_size=3))})
    files = [
        rows[max(start - draw(st.integers(0, 3)), 0) : end + draw(st.integers(0, 3))]
        for start, end in pairwise(cuts)
    ]
    return rows, draw(st.permutations(files + files[:1]))


@settings(max_examples=15)
@given(cut_logs())
def test_overlapping_files_in_any_order_give_the_log_back(cut_log):
    rows, files = cut_log
    with TemporaryDirectory() as folder:
        whole, pieces = Path(folder, "whole.db"), Path(folder, "pieces.db")
        add(whole, rows)
        assert sum(add(pieces, file).answers for file in files) == len(rows)
        assert add(pieces, rows).run is None
        back = exported(pieces)
        times = pd.to_datetime(back.answered, format="ISO8601")
        found = zip(back.student, back["item"], back.question, times, back.score, strict=True)
        wanted = table(rows).drop(columns="occasion").itertuples(index=False, name=None)
        assert sorted((*row[:4], float(row[4])) for row in found) == sorted(wanted)
        if all(
            len({row[4] for row in file if row[0] == own}) != 1
            for file in files
            for own in ("007", "ann")
        ):
            assert contents(pieces) == contents(whole)


def test_four_days_of_practice_are_one_history_in_any_order(tmp_path):
    random = np.random.default_rng(0)
    days = [
        [
            (
                "ann" if n % 2 else "bo",
                "abc"[n // 6 + day // 3],
                None,
                None,
                time,
                random.integers(2),
            )
            for n in range(size)
            for time in [MONDAY + day * DAY + n * MINUTE]
        ]
        for day, size in enumerate([10, 4, 12, 12])
    ]
    add(whole := tmp_path / "whole.db", [row for day in days for row in day])
    for order in (0, 1, 2, 3), (3, 1, 0, 2):
        found = [add(db := tmp_path / f"{order[0]}.db", days[day]) for day in order]
        assert [own.answers for own in found] == [len(days[day]) for day in order]
        assert found[-1].practice and contents(db) == contents(whole)
    assert [len(exported(db, name)) for name in ("answers", "assessments")] == [38, 2]


def test_practice_is_told_from_the_whole_history(tmp_path):
    rows = [("ann", "a", None, None, MONDAY + day * DAY, 1) for day in range(3)]
    rows += [("bo", "a", None, None, MONDAY, 0)]
    rows += [("ann", "a", None, None, MONDAY + 9 * DAY, 1)]
    found = [add(db := tmp_path / "log.db", [row]).practice for row in rows]
    assert found == [False, False, True, False, True]
    walks = exported(db, "walks")
    assert walks[["student", "outcome"]].values.tolist() == [
        ["ann", "mastered"],
        ["bo", "unfinished"],
    ]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_tie_that_is_cut_keeps_its_answers_and_their_order(tmp_path, order):
    marks = [
        ("a", 0, 0),
        ("d", 1, 0),
        ("b", 1, 0),
        ("c", 1, 1),
        ("b", 1, 1),
        ("b", 1, 1),
        ("a", 2, 1),
    ]
    rows = [("ann", item, None, None, MONDAY + step, score) for item, step, score in marks]
    for n, files in enumerate([(rows[:3], rows[3:]), (rows[:4], rows[3:]), (rows[:5], rows[1:])]):
        for file in order:
            add(db := tmp_path / f"{n}.db", files[file])
        assert exported(db)[["item", "correct"]].values.tolist() == [
            [i, str(s)] for i, _, s in marks
        ]


def a_test(time, known, occasion=None, step=0):
    return [
        (f"s{student}", item, None, occasion, time and time + n * step, int(n < known))
        for student in range(8)
        for n, item in enumerate("abcd")
    ]


@pytest.mark.parametrize(("occasion", "step"), [(None, 0), (None, MINUTE), ("1", 0)])
def test_timed_tests_are_assessments_in_order_of_time(tmp_path, occasion, step):
    db = tmp_path / "log.db"
    for week, known in (2, 4), (0, 1), (1, 1):
        found = add(db, a_test(MONDAY + 7 * week * DAY, known, occasion, step))
        assert (found.assessments, found.extended, found.practice) == (8, 0, False)
    change = engine.mastery_change(db, workers=1)
    assert change.overall["before"] < 2 and change.overall["after"] > 3


def test_tests_that_were_handed_in_stay_apart_from_practice(tmp_path):
    practice = [("s0", "a", None, None, MONDAY + DAY + n * MINUTE, 1) for n in range(90)]
    for rows in a_test(MONDAY + 2 * DAY, 4), practice, a_test(MONDAY, 0):
        found = add(db := tmp_path / "log.db", rows)
    own = exported(db, "assessments").query("student == 's0'")
    assert found.practice and own.questions.tolist() == ["4", "90", "4"]


def test_occasions_tell_untimed_answers_apart(tmp_path):
    db = tmp_path / "log.db"
    assert [add(db, a_test(None, 2, name)).answers for name in ("sept", "june")] == [32, 32]
    late = [("new", "a", None, "sept", None, 1), ("s0", "e", None, "sept", None, 1)]
    found = add(db, a_test(None, 2, "sept") + late)
    assert (found.answers, found.assessments, found.extended) == (2, 1, 1)
    assert exported(db, "assessments").query("student == 's0'").occasion.tolist() == [
        "sept",
        "june",
    ]


@pytest.mark.parametrize("names", [("pre", "post"), ("wave 2", "wave 10")])
def test_occasions_that_show_an_order_take_it(tmp_path, names):
    for known, name in enumerate(reversed(names)):
        add(db := tmp_path / "log.db", a_test(None, known), occasion_name=name)
    assert exported(db, "assessments").occasion.tolist() == [names[0]] * 8 + [names[1]] * 8


def test_an_item_in_other_letter_case_is_not_logged_again(tmp_path):
    add(db := tmp_path / "log.db", rows := a_test(MONDAY, 2))
    with pytest.warns(kst.KstWarning, match="letter case"):
        assert add(db, [(row[0], row[1].upper(), *row[2:]) for row in rows]).run is None


def test_two_occasions_of_one_date_are_not_the_same(tmp_path):
    for name in "pre", "post":
        assert add(tmp_path / "log.db", a_test(MONDAY - 36_000, 2, name)).answers == 32


@pytest.mark.parametrize(("time", "occasion"), [(MONDAY, None), (None, "sept")])
@pytest.mark.parametrize("score", [1, 0.5])
def test_another_mark_for_the_same_answer_is_refused(tmp_path, time, occasion, score):
    add(db := tmp_path / "log.db", rows := a_test(time, 2, occasion))
    before, rows[7] = contents(db), (*rows[7][:5], score)
    with pytest.raises(kst.KstError, match="answers of 's1' with other marks"):
        add(db, [*rows, ("new", *rows[0][1:])])
    assert contents(db) == before


def test_a_student_is_an_id_within_a_class(tmp_path):
    header, db = ["student_id", "name", "class", "item", "time", "score"], tmp_path / "log.db"
    add(db, [("1", "Sam", "4a", "a", MONDAY, 1), ("2", "Sam", "4a", "a", MONDAY, 0)], header)
    add(db, [("1", "Kim", "4b", "a", MONDAY, 0)], header)
    add(db, [("2", "Sam", "5a", "b", MONDAY + DAY, 1)], header)
    add(db, [("2", "Sam", "3a", "c", MONDAY - DAY, 1)], header)
    found = exported(db).groupby(["student_id", "student", "cohort"]).size().to_dict()
    assert found == {("1", "Kim", "4b"): 1, ("1", "Sam", "4a"): 1, ("2", "Sam", "5a"): 3}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_an_export_comes_back_as_the_same_log(tmp_path, suffix):
    db, file = tmp_path / "log.db", tmp_path / f"out.{suffix}"
    header = ["student_id", "name", *HEADER[1:]]
    rows = [
        ("007", "Zoë", "2/10", "=q", None, MONDAY + 0.000123, 1 / 3),
        ("007", "Zoë", "b", "3.10", None, MONDAY + MINUTE, 1),
        ("8", "Zoë", "b", "3.10", "sept", MONDAY, 0),
    ]
    add(db, rows, header)
    for week in range(2):
        add(db, a_test(MONDAY + 7 * week * DAY, week, "1"))
        add(db, [("untimed", "a", None, None, None, week)])
    with Log(db) as log:
        engine.export_table(log, file)
    assert exported(db).answered[0] == "2026-01-05T10:00:00.000123+00:00"
    assert import_responses(file, db).run is None
    import_responses(file, again := tmp_path / "again.db")
    for one, other in zip(contents(db), contents(again), strict=True):
        one, other = (
            pd.DataFrame(own).drop(columns="ordered", errors="ignore") for own in (one, other)
        )
        pd.testing.assert_frame_equal(one, other)
