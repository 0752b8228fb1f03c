"""Which of a file's answers a log already has."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from engine.log.importing.answers import DAY, EARLIEST_MOMENT, has_one_bare_date, rows_of
from kst.bits import Ints
from kst.errors import KstError, quoted, warn

Overlap = Literal["same", "new"]


def on_the_logs_clock(
    new: pd.DataFrame, old: pd.DataFrame, overlap: Overlap | None, names: Mapping[int, str]
) -> pd.DataFrame:
    """Small timestamps count from any start. Where that is the file's own, they are dropped."""
    ours, theirs = (
        own[own.time < EARLIEST_MOMENT].groupby("student").time.agg(["min", "max"])
        for own in (new, old)
    )
    theirs = theirs.reindex(ours.index)
    both = ours.index[(ours["min"] <= theirs["max"]) & (theirs["min"] <= ours["max"])]
    if both.empty or overlap == "same":
        return new
    if overlap is None and (new.occasion == "").any():
        raise KstError(
            f"The log has answers of {quoted(map(names.__getitem__, both), 3)} at times like "
            "these, which are no dates. Nothing was added. If the files count on one clock, say "
            '`overlap="same"`. If each starts its own, say `overlap="new"` or name this sitting '
            "with `occasion_name=`."
        )
    warn("The times are no dates and overlap the log's, so only their order is kept.")
    return new.assign(time=np.nan)


def twins_by_time(
    new: pd.DataFrame,
    old: pd.DataFrame,
    overlap: Overlap | None,
    names: Mapping[int, str],
    is_named: bool,
) -> Ints:
    """By answer of the file: the logged row of the same student, item, question and time, or -1."""
    twin = np.full(len(new), -1)
    if has_one_bare_date(new) and (is_named or overlap == "new"):
        old = old[(old.occasion != "") & (overlap != "new")]
    ours, theirs = _at_shared_times(new, old), _at_shared_times(old, new)
    identity, optional = ["student", "item", "time"], ["question", "on_day"]
    _pair(ours, theirs, twin, [*identity, "code", "score"], optional)
    _pair(ours, theirs, unmarked := twin.copy(), identity, optional)
    if overlap != "new" and (unmarked != twin).any():
        changed = set(rows_of(new[unmarked != twin], "student", "time"))
        if changed := changed - _cut_ties(new, old, unmarked):
            raise _correction(sorted({names[student] for student, _ in changed}))
    if overlap != "same" and len(doubtful := _on_split_days(new, ours, theirs, twin)):
        if overlap is None and not is_named:
            raise _question(dict.fromkeys(doubtful.student.map(names)), ())
        twin[doubtful.index] = -1
    return twin


def _on_split_days(
    new: pd.DataFrame, ours: pd.DataFrame, theirs: pd.DataFrame, twin: Ints
) -> pd.DataFrame:
    """The answers that only a bare date ties to their twins, on a day that may have two lessons.

    That is a file's only day, or one of which the file and the log each lack a part for a student.
    """
    ours = ours[ours.time % DAY == 0]
    tied = ours[twin[ours.index] >= 0]
    tied = tied[(tied.occasion == "") | (theirs.occasion[twin[tied.index]] == "").to_numpy()]
    if tied.empty or has_one_bare_date(new):
        return tied
    alone = ours[twin[ours.index] < 0], theirs[~theirs.index.isin(twin)]
    days = [own[["student", "time"]].drop_duplicates() for own in alone]
    return tied[tied.time.isin(days[0].merge(days[1]).time)]


def _at_shared_times(answers: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    own = answers[answers.time.isin(others.time.dropna())]
    # A bare date cannot tell two occasions of one day apart, so there the occasion counts too.
    return own.assign(on_day=own.occasion.where(own.time % DAY == 0, ""))


def _cut_ties(new: pd.DataFrame, old: pd.DataFrame, twin: Ints) -> set[tuple[int, float]]:
    """Each student and time at which one side ends, the other begins, and each has only a part.

    There, another mark for a question shows another attempt, and no correction.
    """

    def open_ends(answers: pd.DataFrame, is_alone: Any, end: Literal["min", "max"]) -> set[Any]:
        times = answers.groupby("student").time
        is_end = (answers.time == times.transform(end)) & (times.transform("nunique") > 1)
        return set(rows_of(answers[is_end & is_alone], "student", "time"))

    ours, theirs = partial(open_ends, new, twin < 0), partial(open_ends, old, ~old.index.isin(twin))
    return ours("min") & theirs("max") | ours("max") & theirs("min")


def _pair(
    new: pd.DataFrame, old: pd.DataFrame, twin: Ints, keys: list[str], optional: list[str]
) -> None:
    """Fill `twin` one to one, as multisets. An `optional` key counts where both sides have it."""

    def numbered(answers: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        return answers[by].assign(nth=answers.groupby(by).cumcount(), row=answers.index)

    def pair(ours: pd.DataFrame, theirs: pd.DataFrame, by: list[str]) -> None:
        ours, theirs = ours[twin[ours.index] < 0], theirs[~theirs.index.isin(twin)]
        if len(ours) and len(theirs):
            pairs = numbered(ours, by).merge(numbered(theirs, by), on=[*by, "nth"])
            twin[pairs.row_x] = pairs.row_y

    pair(new, old, keys + optional)
    for lacking in optional:
        by = keys + [key for key in optional if key != lacking]
        pair(new[new[lacking] == ""], old, by)
        pair(new, old[old[lacking] == ""], by)


@dataclass
class _Marks:
    """Those answers of a sitting that no time has matched."""

    student: int
    occasion: str
    has_times: bool
    rows: list[tuple[str, str, int, float, bool]] = field(default_factory=list)


def pair_within_versions(
    new: pd.DataFrame, old: pd.DataFrame, twin: Ints, versions: dict[int, int]
) -> None:
    """Fill `twin` where one side has no time, within each sitting and its earlier version."""
    ours = new.assign(sitting=new.sitting.map(versions)).dropna(subset="sitting")
    ours, theirs = ours.astype({"sitting": int}), old[old.sitting.isin(versions.values())]
    for keys in ["sitting", "item", "code", "score"], ["sitting", "item", "code"]:
        _pair(ours, theirs[theirs.time.isna()], twin, keys, ["question"])
        _pair(ours[ours.time.isna()], theirs, twin, keys, ["question"])


def earlier_versions(
    new: pd.DataFrame,
    old: pd.DataFrame,
    twin: Ints,
    imported_at: Mapping[int, float],
    overlap: Overlap | None,
    names: Mapping[int, str],
    is_named: bool,
) -> dict[int, int]:
    """By sitting of the file: the assessment that logs it, where one of the two lacks times.

    `imported_at` has each run's time. `is_named` says that the user named the file's occasion.
    """
    untimed = {*new.student[new.time.isna()], *old.student[old.time.isna()]}
    students = untimed & set(new.student) & set(old.student)
    new, old = new[new.student.isin(students)], old[old.student.isin(students)]
    ours, theirs = _marks(new, twin[new.index] < 0), _marks(old, ~old.index.isin(twin))
    began, exported_as = (
        new.groupby("sitting").time.min(),
        new.groupby("sitting").exported_as.first(),
    )
    logged_at = old.groupby("sitting").run.first().map(imported_at).to_dict()
    of_student = defaultdict(list)
    for id, logged in theirs.items():
        of_student[logged.student].append(id)

    # Pairs of a sitting and an assessment, by whether an occasion joins them and their marks agree.
    sure, doubtful = [], []
    corrected: list[tuple[int, int]] = []
    differing: list[tuple[int, int]] = []
    for sitting, own in ours.items():
        for id in of_student[own.student]:
            logged = theirs[id]
            is_sure = own.occasion == logged.occasion != ""
            if not is_sure and (is_named or (own.occasion and logged.occasion)):
                continue
            if not logged.has_times and began[sitting] > logged_at[id] + DAY:
                continue  # these were answered after those were logged, in any time zone
            shared, unshared, is_at_odds = _compare(own, logged, is_sure)
            if is_at_odds:
                (corrected if is_sure else differing).append((sitting, id))
            elif is_sure or (shared and str(exported_as[sitting]) == str(id)):
                sure.append((not shared, unshared, -sitting, id))
            elif shared:
                doubtful.append((False, unshared, -sitting, id))

    versions: dict[int, int] = {}

    def take(candidates: list[tuple[bool, int, int, int]]) -> list[int]:
        """The closest pairs first, each sitting and each assessment once."""
        before, used = len(versions), set(versions.values())
        for *_, position, id in sorted(candidates):
            if -position not in versions and id not in used:
                versions[-position] = id
                used.add(id)
        return list(versions)[before:]

    def unexplained(pairs: list[tuple[int, int]]) -> list[int]:
        used = set(versions.values())
        return list({own: 0 for own, id in pairs if own not in versions and id not in used})

    def who(sittings: list[int]) -> Iterable[str]:
        return dict.fromkeys(names[ours[sitting].student] for sitting in sittings)

    take(sure)
    if overlap == "new":
        return versions
    if changed := unexplained(corrected):
        raise _correction(who(changed))
    alike, changed = take(doubtful), unexplained(differing)
    if overlap == "same":
        if changed:
            raise _correction(who(changed))
        return versions
    # Two tests of one class may well agree on a few students, but a grown file agrees on all.
    if alike and len(alike) >= len(changed):
        raise _question(who(alike), who(changed))
    for sitting in alike:
        del versions[sitting]
    return versions


def _marks(answers: pd.DataFrame, is_left: Any) -> dict[int, _Marks]:
    timed = set(answers.sitting[answers.time.notna()])
    left = answers[is_left].assign(is_timed=answers.time.notna()[is_left])
    found: dict[int, _Marks] = {}
    columns = "item", "question", "code", "score", "is_timed"
    for (sitting, student, occasion), row in zip(
        rows_of(left, "sitting", "student", "occasion"), rows_of(left, *columns), strict=True
    ):
        if sitting not in found:
            found[sitting] = _Marks(student, occasion, sitting in timed)
        found[sitting].rows.append(row)
    return found


def _compare(one: _Marks, other: _Marks, with_scores: bool) -> tuple[int, int, bool]:
    """How many answers are in both and in just one, and whether an item's marks contradict."""
    sides = [one.rows, other.rows]
    if one.has_times and other.has_times:
        sides = [[row for row in rows if not row[-1]] for rows in sides]
    with_questions = all(any(row[1] for row in rows) for rows in sides)
    ours, theirs = (
        Counter(
            ((item, with_questions and question), code, with_scores and score)
            for item, question, code, score, _ in rows
        )
        for rows in sides
    )
    only_ours, only_theirs = ours - theirs, theirs - ours
    is_at_odds = not {key[0] for key in only_ours}.isdisjoint(key[0] for key in only_theirs)
    return (ours & theirs).total(), only_ours.total() + only_theirs.total(), is_at_odds


def _correction(names: Iterable[str]) -> KstError:
    return KstError(
        f"The log has these answers of {quoted(names, 3)} with other marks, and logged answers "
        "never change. Nothing was added. If this is a correction, import into a new log. If they "
        'are further answers, say `overlap="new"`; if they are another class\'s, name it with '
        "`cohort=`."
    )


def _question(alike: Iterable[str], changed: Iterable[str]) -> KstError:
    if differing := quoted(changed, 3):
        same = f"Those of {differing} differ: if this is a correction, import into a new log."
    else:
        same = 'If this is the same sitting, as in a file that has grown, say `overlap="same"`.'
    return KstError(
        f"The log already has answers like those of {quoted(alike, 3)}, and no time or occasion "
        f"tells whether they are the same. Nothing was added. {same} If it is another sitting, say "
        '`overlap="new"` or name it with `occasion_name=`; if another class, with `cohort=`.'
    )
