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
from kst.compiled import compiled, in_place, inlined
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


@lru_cache(16)
def _tables_of(model: Model | None) -> tuple[Bools, Bools, Bools, Ints, Floats]:
    if model is None:
        none = np.zeros((0, 0), np.bool_)
        return none, none, none, np.zeros(0, np.int64), np.zeros(0)
    family, own = model.structure.family, model.outline.in_area
    clauses = family.span.clauses
    left = [largest_state(clauses, family.everything & ~area) for area in from_matrix(own)]
    witnesses, needs = ~to_matrix(left, family.size), to_matrix(family.necessary, family.size)
    worth = -np.log(model.rates.mean_guess.clip(1e-9))
    return own, witnesses, needs, model.structure.notion_of, worth


def to_check(model: Model | None, askable: Ints, max_questions: int) -> Areas:
    """The model's areas, or none, before any answer. An area with nothing to ask is let off."""
    own, _, needs, notion_of, _ = tables = _tables_of(model)
    unasked = (own if len(askable) >= len(notion_of) else own[:, notion_of[askable]]).any(axis=1)
    evidence, implied = np.where(unasked, 0.0, np.inf), np.zeros(len(needs), np.bool_)
    is_binding = bool(max_questions >= _QUESTIONS_AN_AREA * np.count_nonzero(unasked))
    return Areas(*tables, np.asarray(unasked), evidence, implied, is_binding)


def copy(areas: Areas) -> Areas:
    changing = "unasked", "evidence", "implied"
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


@inlined
def _debt(areas: Areas, area: int, credited: Bools, enough: float) -> tuple[bool, float]:
    """Whether it is credited untried, and the evidence that it lacks if it is credited in full."""
    if areas.evidence[area] >= enough and not areas.unasked[area]:
        return False, 0.0
    is_presumed = is_partial = False
    for notion in range(len(credited)):
        is_presumed |= areas.own[area, notion] & credited[notion] & (not areas.implied[notion])
        is_partial |= areas.own[area, notion] & (not credited[notion])
    lacking = 0.0 if is_partial else max(enough - areas.evidence[area], 0.0)
    return areas.unasked[area] and is_presumed, lacking


@compiled
def _debts(areas: Areas, credited: Bools, enough: float) -> tuple[Bools, Floats]:
    untried, lacking = np.zeros(len(areas.own), np.bool_), np.zeros(len(areas.own))
    for area in range(len(untried)):
        untried[area], lacking[area] = _debt(areas, area, credited, enough)
    return untried, lacking


@in_place
def allow_stopping(areas: Areas, credited: Bools) -> bool:
    for area in range(len(areas.own)):
        is_untried, lacking = _debt(areas, area, credited, _TO_STOP)
        if is_untried or lacking:
            return False
    return True


@compiled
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
    likely = np.zeros(len(mastered), np.bool_)
    for notion in range(len(mastered)):
        likely[notion] = mastered[notion] > 0.5
    untried, lacking = _debts(areas, likely, _TO_STOP)
    urgent, left = 0, max_questions - asked
    for area in range(len(untried)):
        urgent += untried[area] or lacking[area] > _TO_STOP - _TO_CREDIT
    may_reserve = areas.is_binding or left <= max_questions // 2
    is_pressing = may_reserve and urgent >= max(left - _SPARE, 1)
    cleared = np.zeros(len(items))  # how many areas' debts each item is expected to clear
    clears_any = False
    for area in range(len(untried)):
        owed = lacking[area] - is_pressing * (_TO_STOP - _TO_CREDIT)
        for index in range(len(items) if untried[area] or owed > 0 else 0):
            notion = areas.notion_of[items[index]]
            cleared[index] += untried[area] & areas.own[area, notion]
            if owed > 0 and areas.witnesses[area, notion]:
                cleared[index] += mastered[notion] * min(areas.worth[items[index]] / owed, 1.0)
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
    untried, lacking = _debts(areas, credited, _TO_CREDIT)
    if not (areas.is_binding and (untried + lacking).any()):
        return np.zeros_like(credited)
    presumed = credited & ~areas.implied
    left_out: Bools = areas.own[untried].any(axis=0) & presumed
    for doubted in areas.own[(lacking > 0) & ~untried] & presumed:
        left_out[np.where(doubted, mastered, np.inf).argmin()] |= doubted.any()
    return left_out
