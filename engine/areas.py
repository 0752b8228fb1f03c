"""What an assessment must have seen before it credits an area.

- To credit a topic that no right answer implies, it must have asked in the topic's area.
- To credit a whole area, it needs right answers that luck hardly explains, from its *witnesses*:
  the topics that a student without the area could not do. To stop early it needs more of them.
"""

import copy
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kst.bits import Bools, Floats, Ints, from_matrix, to_matrix
from kst.compiled import compiled
from kst.models.model import Model
from kst.structures.clauses import largest_state

# Evidence is minus the log of the chance of guessing all the right answers.
_TO_CREDIT = -math.log(0.05)  # one typed answer, or three with four choices
_TO_STOP = -math.log(0.004)  # two typed answers
_QUESTIONS_AN_AREA = 1.5  # with fewer, an assessment cannot be held to trying every area
_SPARE = 2  # questions, for what the last checks turn up


class _Tables(NamedTuple):
    """What all of a model's assessments share."""

    own: Bools  # [area, notion]
    witnesses: Bools  # [area, notion]
    needs: Bools  # [notion, a notion that it needs]
    notion_of: Ints  # by item
    worth: Floats  # by item: the evidence of a right answer


@lru_cache(16)
def _tables_of(model: Model) -> _Tables:
    family, own = model.structure.family, model.outline.in_area
    clauses = family.span.clauses
    left = [largest_state(clauses, family.everything & ~area) for area in from_matrix(own)]
    witnesses, needs = ~to_matrix(left, family.size), to_matrix(family.necessary, family.size)
    worth = -np.log(model.rates.mean_guess.clip(1e-9))
    return _Tables(own, witnesses, needs, model.structure.notion_of, worth)


class AreaChecks:
    """One student's answers, area by area. An area with nothing to ask is let off."""

    def __init__(self, model: Model, askable: Ints, max_questions: int) -> None:
        self._tables = tables = _tables_of(model)
        self._unasked: Bools = tables.own[:, tables.notion_of[askable]].sum(axis=1) > 0
        self._evidence = np.where(self._unasked, 0.0, np.inf)
        self._implied = np.zeros(len(tables.needs), np.bool_)
        self._is_binding = max_questions >= _QUESTIONS_AN_AREA * self._unasked.sum()
        self._most_reserved = max_questions if self._is_binding else max_questions // 2

    def copy(self) -> "AreaChecks":
        return copy.deepcopy(self, {id(self._tables): self._tables})

    def take(self, item: int, is_right: bool) -> None:
        _take(*self._tables, self._unasked, self._evidence, self._implied, item, is_right)

    def _debts(self, credited: Bools, enough: float) -> tuple[Bools, Floats]:
        own = self._tables.own
        return _debts(own, self._unasked, self._evidence, self._implied, credited, enough)

    def allow_stopping(self, credited: Bools) -> bool:
        untried, lacking = self._debts(credited, _TO_STOP)
        return not (untried.any() or lacking.any())

    def steered(
        self, scores: Floats, items: Ints, mastered: Floats, questions_left: int, is_sure: bool
    ) -> Floats:
        """Some items' scores, raised for those that would check an area.

        Only those count once the rest `is_sure`, or when the questions left are needed for them.
        """
        room = questions_left - _SPARE if questions_left <= self._most_reserved else math.inf
        seen = self._unasked, self._evidence, self._implied
        return _steered(*self._tables, *seen, scores, items, mastered, float(room), is_sure)

    def unearned(self, mastered: Floats, credited: Bools) -> Bools:
        """The notions to leave out when no question is left.

        Of an area that was tried but is short of evidence, that is only the least likely one.
        """
        untried, lacking = self._debts(credited, _TO_CREDIT)
        own, presumed = self._tables.own, credited & ~self._implied & self._is_binding
        left_out: Bools = own[untried].any(axis=0) & presumed
        for doubted in own[(lacking > 0) & ~untried] & presumed:
            left_out[np.where(doubted, mastered, np.inf).argmin()] |= doubted.any()
        return left_out


@compiled
def _take(
    own: Bools,
    witnesses: Bools,
    needs: Bools,
    notion_of: Ints,
    worth: Floats,
    unasked: Bools,
    evidence: Floats,
    implied: Bools,
    item: int,
    is_right: bool,
) -> None:
    notion = notion_of[item]
    unasked &= ~own[:, notion]
    if is_right:
        implied |= needs[notion]
        evidence += worth[item] * witnesses[:, notion]


@compiled
def _debts(
    own: Bools, unasked: Bools, evidence: Floats, implied: Bools, credited: Bools, enough: float
) -> tuple[Bools, Floats]:
    """By area: whether it is credited untried, and the evidence it lacks if credited in full."""
    untried, lacking = np.zeros_like(unasked), np.zeros_like(evidence)
    for area in range(len(own)):
        presumed = missing = 0
        for notion in range(len(credited)):
            presumed += own[area, notion] & credited[notion] & ~implied[notion]
            missing += own[area, notion] & ~credited[notion]
        untried[area] = unasked[area] and presumed > 0
        lacking[area] = 0 if missing else max(enough - evidence[area], 0)
    return untried, lacking


@compiled
def _steered(
    own: Bools,
    witnesses: Bools,
    needs: Bools,
    notion_of: Ints,
    worth: Floats,
    unasked: Bools,
    evidence: Floats,
    implied: Bools,
    scores: Floats,
    items: Ints,
    mastered: Floats,
    room: float,
    is_sure: bool,
) -> Floats:
    """`room` is how many areas can still be checked at leisure."""
    untried, lacking = _debts(own, unasked, evidence, implied, mastered > 0.5, _TO_STOP)
    urgent = np.maximum(lacking - (_TO_STOP - _TO_CREDIT), 0)
    is_pressing = np.count_nonzero(untried + urgent) >= max(room, 1)
    lacking = urgent if is_pressing else lacking
    cleared = np.zeros(len(items))  # how many areas' debts each item is expected to clear
    for area in range(len(own)):
        if untried[area] or lacking[area]:
            for index, item in enumerate(items):
                notion = notion_of[item]
                cleared[index] += untried[area] and own[area, notion]
                if lacking[area] and witnesses[area, notion]:
                    cleared[index] += mastered[notion] * min(worth[item] / lacking[area], 1)
    if (is_pressing or is_sure) and cleared.any():
        return cleared * (scores + 1e-12)
    return scores * (1 + cleared)
