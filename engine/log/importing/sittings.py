"""Logged and new answers in one order, cut into sittings.

The cuts depend on the answers alone, so that it does not matter in which files they came.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.log.importing.answers import DAY, rows_of
from kst.bits import Ints
from kst.tables.table import numbered

_PAUSE = 30 * 60e6
_FEWEST_HANDED_IN = 3  # answers at one instant that show a test which was handed in whole


class _Visit(NamedTuple):
    """Answers without a pause between them."""

    items: list[str]
    is_like_a_test: bool
    is_handed_in: bool


def with_moments(answers: pd.DataFrame) -> pd.DataFrame:
    """Add `moment`: the time, or a neighbour's where it is missing or against the stated order."""
    moment = answers.time.groupby(answers.sitting).cummax()
    moment = moment.groupby(answers.sitting).ffill().groupby(answers.sitting).bfill()
    return answers.assign(moment=moment)


def merged(new: pd.DataFrame, old: pd.DataFrame, twin: Ints) -> pd.DataFrame:
    """The rows of `old` and those of `new` without a twin, with a `place` among equal moments.

    The answers of one moment keep the order that either side gives them.
    """
    if old.empty:
        return new.assign(place=0.0)
    place = pd.Series(twin, new.index).where(twin >= 0)
    is_added, tie = place.isna(), new.groupby(["sitting", "moment"], dropna=False).ngroup()
    place = place.fillna(place.groupby(tie).ffill() + 0.5).fillna(place.groupby(tie).bfill() - 0.5)
    # With no answer of a moment in common, the side that leads up to it comes first.
    own, logged = new.groupby("student").moment, old.groupby("student").moment
    is_first = (own.transform("min") < new.moment) | (
        (own.transform("max") == new.moment)
        & (new.student.map(logged.min()) == new.moment)
        & (new.student.map(logged.max()) > new.moment)
    )
    new = new.assign(place=place.fillna(is_first.map({True: -np.inf, False: np.inf})))
    old = old.assign(place=old.index.astype(float))

    # Where the file has more of a moment, and all that the log has of it, its order holds.
    size = old.groupby(["student", "moment"], dropna=False).place.transform("size")
    logged_size = pd.Series(size.reindex(twin).to_numpy(), new.index).groupby(tie).transform("max")
    is_whole = (~is_added).groupby(tie).transform("sum") == logged_size
    is_whole &= is_added.groupby(tie).transform("any") & new.moment.notna()
    new.loc[is_whole, "place"] = new.index[is_whole]
    is_moved = is_whole & ~is_added
    old.loc[pd.Index(twin[is_moved]), "place"] = new.index[is_moved]
    return pd.concat([old, new[is_added]], ignore_index=True)


def mostly_repeats(answers: pd.DataFrame, sitting: "Ints | pd.Series[int]") -> bool:
    """Whether most answers repeat an item of their sitting."""
    firsts, _ = numbered(np.asarray(sitting), answers["item"].array)
    return 2 * len(firsts) < len(answers)


def cut(histories: pd.DataFrame, practice: bool | None) -> tuple[Ints, bool]:
    """By answer: the number of its sitting. Also, whether the answers are practice.

    A `history` is one student's timed answers under one occasion or none, in their order. A test
    that was handed in whole is a sitting. So is one taken again after a pause, except in practice.
    """
    history = histories.history.to_numpy()
    if practice:
        return history, True
    rows = list(rows_of(histories, "moment", "item", "question"))
    bounds = [*np.flatnonzero(np.diff(history, prepend=-1)).tolist(), len(rows)]
    sizes, as_tests, as_practice, sitting = [], [], [], 0
    for start, end in pairwise(bounds):
        asked: set[str] = set()
        sitting = rest = sitting + 1
        for visit in _visits(rows[start:end]):
            repeats = sum(item in asked for item in visit.items)
            is_retaken = visit.is_like_a_test and 2 * repeats > len(visit.items)
            if visit.is_handed_in or is_retaken or not asked:
                sitting, asked = sitting + 1, set()
            asked.update(() if visit.is_handed_in else visit.items)
            sizes.append(len(visit.items))
            as_tests.append(sitting)
            as_practice.append(sitting if visit.is_handed_in else rest)
    tests = np.repeat(np.array(as_tests, np.int64), sizes)
    if practice is None and mostly_repeats(histories, tests):
        return np.repeat(as_practice, sizes), True
    return tests, False


def _visits(rows: Sequence[tuple[float, str, str]]) -> Iterator[_Visit]:
    pauses = [n for n in range(1, len(rows)) if rows[n][0] - rows[n - 1][0] > _PAUSE]
    for start, end in pairwise([0, *pauses, len(rows)]):
        visit = rows[start:end]
        # Attempts at one test may be handed in minutes apart.
        attempts = [list(own) for _, own in groupby(visit, lambda row: row[0])]
        if len(attempts) > 1 and all(map(_is_like_a_test, attempts)) and not _is_like_a_test(visit):
            yield from map(_visit, attempts)
        else:
            yield _visit(visit)


def _visit(rows: Sequence[tuple[float, str, str]]) -> _Visit:
    items, moment = [row[1] for row in rows], rows[0][0]
    is_one_instant = moment == rows[-1][0] and moment % DAY != 0  # a bare date is no instant
    is_handed_in = is_one_instant and len(set(items)) == len(items) >= _FEWEST_HANDED_IN
    return _Visit(items, _is_like_a_test(rows), is_handed_in)


def _is_like_a_test(rows: Sequence[tuple[float, str, str]]) -> bool:
    """Several items, no question twice, and at most half of the answers repeat an item."""
    if len(rows) < 2 or len({row[1:] for row in rows}) < len(rows):
        return False
    return 2 * len({row[1] for row in rows}) >= max(len(rows), 4)
