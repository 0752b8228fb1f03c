"""What an assessment must have seen before it credits an area.

- To credit a topic that no right answer implies, it must have asked in the topic's area.
- To credit a whole area, it needs right answers that luck hardly explains, from its *witnesses*:
  the topics that a student without the area could not do. To stop early it needs more of them.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kst.bits import Bools, Floats, Ints, from_matrix, to_matrix
from kst.compiled import in_place, inlined
from kst.models.model import Model
from kst.structures.clauses import largest_state

# Evidence is minus the log of the chance of guessing all the right answers.
_TO_CREDIT = -math.log(0.05)  # one typed answer, or three with four choices
_TO_STOP = -math.log(0.004)  # two typed answers
_QUESTIONS_AN_AREA = 1.5  # with fewer, an assessment cannot be held to trying every area
_SPARE = 2  # questions, for what the last checks turn up


class Areas(NamedTuple):
    """One student's answers, area by area."""

    # What all of a model's assessments share:
    own: Bools  # [area, notion]
    witnesses: Bools  # [area, notion]
    needs: Bools  # [notion, a notion that it needs]
    notion_of: Ints  # by item
    worth: Floats  # by item: the evidence of a right answer
    # What answers change:
    unasked: Bools  # by area
    evidence: Floats  # by area
    implied: Bools  # by notion
    is_binding: bool  # whether there are questions enough to try every area
    # Working memory:
    untried: Bools  # by area: whether it is credited without a question
    lacking: Floats  # by area: the evidence that it lacks, if it is credited in full
    likely: Bools  # by notion
    cleared: Floats  # by item: how many areas' debts it is expected to clear


_TABLE, _FLAGS, _NUMBERS = np.zeros((0, 0), np.bool_), np.zeros(0, np.bool_), np.zeros(0)
NONE = Areas(
    *(_TABLE, _TABLE, _TABLE, np.zeros(0, np.int64), _NUMBERS),
    *(_FLAGS, _NUMBERS, _FLAGS, False),
    *(_FLAGS, _NUMBERS, _FLAGS, _NUMBERS),
)


@lru_cache(16)
def _tables_of(model: Model) -> tuple[Bools, Bools, Bools, Ints, Floats]:
    family, own = model.structure.family, model.outline.in_area
    clauses = family.span.clauses
    left = [largest_state(clauses, family.everything & ~area) for area in from_matrix(own)]
    witnesses, needs = ~to_matrix(left, family.size), to_matrix(family.necessary, family.size)
    worth = -np.log(model.rates.mean_guess.clip(1e-9))
    return own, witnesses, needs, model.structure.notion_of, worth


def to_check(model: Model, askable: Ints, max_questions: int) -> Areas:
    """The model's areas before any answer. An area with nothing to ask is let off."""
    own, _, needs, notion_of, _ = tables = _tables_of(model)
    own = own if len(askable) >= len(notion_of) else own[:, notion_of[askable]]
    unasked = np.asarray(own.any(axis=1))
    evidence, implied = np.where(unasked, 0.0, np.inf), np.zeros(len(needs), np.bool_)
    is_binding = bool(max_questions >= _QUESTIONS_AN_AREA * np.count_nonzero(unasked))
    room = unasked.copy(), evidence.copy(), implied.copy(), np.empty(len(notion_of))
    return Areas(*tables, unasked, evidence, implied, is_binding, *room)


def copy(areas: Areas) -> Areas:
    changing = "unasked", "evidence", "implied", "untried", "lacking", "likely", "cleared"
    return areas._replace(**{name: getattr(areas, name).copy() for name in changing})


@in_place
def take(areas: Areas, item: int, is_right: bool) -> None:
    """There must be areas."""
    notion = areas.notion_of[item]
    for area in range(len(areas.own)):
        areas.unasked[area] &= not areas.own[area, notion]
        areas.evidence[area] += areas.worth[item] * (is_right and areas.witnesses[area, notion])
    for other in range(len(areas.implied) if is_right else 0):
        areas.implied[other] |= areas.needs[notion, other]


@in_place
def _find_debts(areas: Areas, credited: Bools, enough: float) -> int:
    """Fill `untried` and `lacking`, and count the areas with either."""
    count = 0
    for area in range(len(areas.own)):
        own, is_presumed, is_partial = areas.own[area], False, False
        if areas.unasked[area] or areas.evidence[area] < enough:
            for notion in range(len(credited)):
                is_presumed |= own[notion] & credited[notion] & (not areas.implied[notion])
                is_partial |= own[notion] & (not credited[notion])
        areas.untried[area] = areas.unasked[area] and is_presumed
        areas.lacking[area] = 0.0 if is_partial else max(enough - areas.evidence[area], 0.0)
        count += areas.untried[area] or areas.lacking[area] > 0
    return count


@in_place
def allow_stopping(areas: Areas, credited: Bools) -> bool:
    return not _find_debts(areas, credited, _TO_STOP)


@inlined
def steer(
    areas: Areas,
    scores: Floats,
    items: Ints,
    mastered: Floats,
    asked: int,
    max_questions: int,
    is_sure: bool,
) -> None:
    """Raise some items' scores where they would check an area.

    Only those count once the rest `is_sure`, or when the questions left are needed for them.
    """
    for notion in range(len(mastered)):
        areas.likely[notion] = mastered[notion] > 0.5
    if not _find_debts(areas, areas.likely, _TO_STOP):
        return
    urgent, left, cleared, clears_any = 0, max_questions - asked, areas.cleared, False
    for area in range(len(areas.own)):
        urgent += areas.untried[area] or areas.lacking[area] > _TO_STOP - _TO_CREDIT
    may_reserve = areas.is_binding or left <= max_questions // 2
    is_pressing = may_reserve and urgent >= max(left - _SPARE, 1)
    for index in range(len(items)):
        cleared[index] = 0.0
    for area in range(len(areas.own)):
        is_untried = areas.untried[area]
        lacking = areas.lacking[area] - is_pressing * (_TO_STOP - _TO_CREDIT)
        for index in range(len(items) if is_untried or lacking > 0 else 0):
            notion = areas.notion_of[items[index]]
            cleared[index] += is_untried & areas.own[area, notion]
            if lacking > 0 and areas.witnesses[area, notion]:
                cleared[index] += mastered[notion] * min(areas.worth[items[index]] / lacking, 1.0)
            clears_any |= cleared[index] != 0
    for index in range(len(items) if clears_any else 0):
        if is_pressing or is_sure:
            scores[index] = cleared[index] * (scores[index] + 1e-12)
        else:
            scores[index] *= 1 + cleared[index]


def unearned(areas: Areas, mastered: Floats, credited: Bools) -> Bools:
    """The notions to leave out when no question is left.

    Of an area that was tried but is short of evidence, that is only the least likely one.
    """
    if not (areas.is_binding and _find_debts(areas, credited, _TO_CREDIT)):
        return np.zeros_like(credited)
    untried, lacking, presumed = areas.untried, areas.lacking, credited & ~areas.implied
    left_out: Bools = areas.own[untried].any(axis=0) & presumed
    for doubted in areas.own[(lacking > 0) & ~untried] & presumed:
        left_out[np.where(doubted, mastered, np.inf).argmin()] |= doubted.any()
    return left_out
