"""A student's answers since the first assessment, as evidence on single notions."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.log.timeline import UNTIMED, Attempt, Event, Sitting, Step
from kst.answers import Answer, answer_code
from kst.bits import Floats, Ints
from kst.models.model import Model
from kst.models.rates import AVERAGE
from kst.models.tracing.recursion import DAY

# A walk counts by its outcome, since hints and worked examples make its single answers easy.
_MASTER_PASSES = 0.95
_LEAST_LUCK = 0.3  # of one answer in a walk, without mastery
_WALK_STEPS = 3
_ANSWERS_A_LESSON = 4  # so much practice from elsewhere teaches as much as one walk
_STRONGEST = 12.0  # no one answer moves the log odds further


class Evidence(NamedTuple):
    """A period is one assessment, or one day's learning. The first is an assessment."""

    notion: Ints  # this and the next two are by answer or walk
    ratio: Floats  # its likelihood with mastery, over that without
    lessons: Floats  # the teaching that came just before it
    end: Ints  # this and the rest are by period: where its answers end
    days: Floats  # for a later assessment: the days since the one before, and 1 more. Else 0
    time: Floats  # of its last answer


def in_course(events: Iterable[Event], names: Mapping[str, str]) -> Iterator[Event]:
    """From the first finished assessment on: what is about the items that `names` leads to."""
    has_begun = False
    for event in events:
        if isinstance(event, Sitting):
            answers = [a._replace(item=names[a.item]) for a in event.answers if a.item in names]
            if event.is_finished and answers:
                has_begun = True
                yield event._replace(answers=answers)
        elif has_begun and event.item in names:
            yield event._replace(item=names[event.item])


def evidence_of(model: Model, events: Iterable[Event]) -> Evidence:
    """From what `in_course` gave."""
    positions, notion_of = model.structure.domain.positions, model.structure.notion_of.tolist()
    rows: list[tuple[int, float, float]] = []
    periods: list[tuple[int, float, float]] = []
    assessed: float | None = None
    day = None

    def add(own: Attempt, lessons: float) -> None:
        ratio = _answer_ratio(model, own.item, own.question, own.answer)
        rows.append((notion_of[positions[own.item]], ratio, lessons))

    for event in events:
        if isinstance(event, Sitting):
            for own in event.answers:
                add(own, 0)
            days = 0.0 if assessed is None else 1 + _days(assessed, event.time)
            periods.append((len(rows), days, event.time))
            assessed, day = event.time, None
            continue
        if not isinstance(event, Step):
            add(event, 1 / _ANSWERS_A_LESSON)
        elif event.outcome:
            position = positions[event.item]
            ratio = _walk_ratio(model.rates.mean_guess.item(position), event.outcome == "mastered")
            rows.append((notion_of[position], ratio, 1))
        else:
            continue
        today = UNTIMED if event.time == UNTIMED else event.time // DAY
        if today == day:
            periods.pop()
        periods.append((len(rows), 0.0, event.time))
        day = today
    notion, ratio, lessons = np.array(rows).T.copy()
    end, days_before, time = np.array(periods).T.copy()
    return Evidence(
        notion.astype(np.int64), ratio, lessons, end.astype(np.int64), days_before, time
    )


def _days(earlier: float, later: float) -> float:
    return 0.0 if earlier == UNTIMED else (later - earlier) / DAY


@lru_cache(10_000)
def _answer_ratio(model: Model, item: str, question: str | None, answer: Answer) -> float:
    code, position = answer_code(answer), model.structure.domain.positions[item]
    log_ratio = model.rates.evidence[code, position]
    if (shifts := model.questions.shifts_of(item, question)) != AVERAGE:
        log_ratio = model.prior.weights @ model.rates.likelihoods(code, position, shifts)[0]
    return float(np.exp(np.clip(log_ratio, -_STRONGEST, _STRONGEST)))


def _walk_ratio(guess: float, is_mastered: bool) -> float:
    luck = max(guess, _LEAST_LUCK)
    by_luck = min(1 / (1 + (1 / luck - 1) ** _WALK_STEPS), _MASTER_PASSES)  # gambler's ruin
    return _MASTER_PASSES / by_luck if is_mastered else (1 - _MASTER_PASSES) / (1 - by_luck)
