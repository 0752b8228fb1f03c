"""How far one class's results can be trusted: did the predictions of its answers hold?

An assessment chooses questions whose answers it cannot foresee. So how often the likelier answer
came says little, and what is checked is calibration: of the answers given a chance of 70%, about
70% should be right. The extra problems, which are drawn at random, are counted apart.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from engine.assessment import Assessment, Trial
from engine.classroom.room import Classroom
from engine.log.replay import before_answers
from engine.log.sittings import outlines
from engine.log.store import Log
from kst.bits import Bools, Floats, Ints
from kst.models.rates import AVERAGE, shifted

Finding = Literal["as predicted", "better", "worse", "too few"]
Verdict = Literal["held", "too cautious", "partly held", "did not hold", "too few"]

_BANDS = 5
_MOST_ASSESSMENTS = 400  # the newest
_FEWEST_STUDENTS = 5
_FEWEST_ANSWERS = 20  # in a band
_LEVEL = 0.05  # for all bands together, and for all topics together
_SLIGHT = 0.08  # a smaller gap between two shares is not worth a teacher's attention
_GRAVE = 0.15  # the gap that the typical answer has in a class whose predictions did not hold


@dataclass(frozen=True)
class Band:
    """The answers whose predicted chance of being right was from `low` to `high`."""

    low: float
    high: float
    answers: int
    predicted: float
    right: float
    finding: Finding


@dataclass(frozen=True)
class Surprise:
    """A topic on which the class answered otherwise than predicted."""

    item: str
    answers: int
    predicted: float
    right: float


@dataclass(frozen=True)
class ExtraProblems:
    """How many went the way that the result made likelier, and how many it expected to."""

    asked: int
    as_predicted: int
    expected: float


@dataclass(frozen=True)
class ClassTrust:
    """`predicted` and `right` are shares of the ordinary `answers`, and None without any."""

    verdict: Verdict
    students: int
    assessments: int
    older_assessments: int  # which were not looked at
    answers: int
    predicted: float | None
    right: float | None
    bands: list[Band]
    surprises: list[Surprise]
    extra_problems: ExtraProblems


class _Forecast(NamedTuple):
    item: str
    chance: float
    is_right: bool
    is_extra: bool


def class_trust(room: Classroom, cohort: str) -> ClassTrust:
    """From the finished assessments and progress checks that the class took here."""
    with room.log.reading():
        every = [own for own in outlines(room.log, cohort) if own.shown_state is not None]
        used, version = every[-_MOST_ASSESSMENTS:], room.course.run.id
        found = [(own.student, f) for own in used for f in _forecasts(room.log, version, own.id)]
    ordinary = [(student, own) for student, own in found if not own.is_extra]
    student = np.array([student for student, _ in ordinary], np.int64)
    chance = np.array([own.chance for _, own in ordinary], float)
    is_right = np.array([own.is_right for _, own in ordinary], np.bool_)
    bands = list(_bands(student, chance, is_right))
    extras = [own for _, own in found if own.is_extra]
    predicted, right = _shares(chance, is_right) if ordinary else (None, None)
    return ClassTrust(
        _verdict(bands),
        len(set(student)),
        len(used),
        len(every) - len(used),
        len(ordinary),
        predicted,
        right,
        bands,
        _surprises(np.array([own.item for _, own in ordinary], str), student, chance, is_right),
        ExtraProblems(
            len(extras),
            sum((own.chance > 0.5) == own.is_right for own in extras),
            round(sum(max(own.chance, 1 - own.chance) for own in extras), 1),
        ),
    )


@lru_cache(10 * _MOST_ASSESSMENTS)
def _forecasts(log: Log, version: int, id: int) -> list[_Forecast]:
    """Of a finished assessment. Another `version` of the course may have other names for items."""
    assessment, trials, extra_prior = before_answers(log, id)
    found = []
    for trial in trials:
        # The extra problem tests the result, so its prediction is the one after the last answer.
        chance = trials[-1].extra_success if trial.extra else _chance(assessment, trial)
        found.append(_Forecast(trial.item, chance or 0.0, trial.answer is True, trial.extra))
        assessment.resume([trial], extra_prior)
    return found


def _chance(assessment: Assessment, trial: Trial) -> float:
    model, estimate = assessment.model, assessment.estimate
    item = model.structure.domain.position(trial.item)
    if (shifts := model.questions.shifts_of(trial.item, trial.question)) == AVERAGE:
        return float(estimate.success(np.array([item])).item())
    usual = np.array([1 - model.rates.mean_careless[item], model.rates.mean_guess[item]])
    with_it, without = shifted(usual, np.array(shifts))
    return float(without + (with_it - without) * estimate.mastery()[item])


def _shares(chance: Floats, is_right: Bools) -> tuple[float, float]:
    return round(float(chance.mean()), 3), round(float(is_right.mean()), 3)


def _error(student: Ints, chance: Floats, is_right: Bools) -> float:
    """Of the gap between the two shares. One student's answers may miss their mark together."""
    misses = is_right - chance
    by_student = np.bincount(np.unique(student, return_inverse=True)[1], misses - misses.mean())
    return float(np.sqrt(max(by_student @ by_student, chance @ (1 - chance)))) / len(chance)


def _bands(student: Ints, chance: Floats, is_right: Bools) -> Iterator[Band]:
    band = (chance * _BANDS).astype(int).clip(max=_BANDS - 1)
    for number in np.unique(band).tolist():
        own = band == number
        students, answers = len(set(student[own])), int(own.sum())
        predicted, right = _shares(chance[own], is_right[own])
        finding: Finding = "too few"
        if students >= _FEWEST_STUDENTS and answers >= _FEWEST_ANSWERS:
            errors = -stdtrit(students - 1, _LEVEL / 2 / _BANDS)
            allowed = max(errors * _error(student[own], chance[own], is_right[own]), _SLIGHT)
            gap = right - predicted
            finding = "better" if gap > allowed else "worse" if gap < -allowed else "as predicted"
        yield Band(number / _BANDS, (number + 1) / _BANDS, answers, predicted, right, finding)


def _verdict(bands: list[Band]) -> Verdict:
    if not (judged := [own for own in bands if own.finding != "too few"]):
        return "too few"
    if all(own.finding == "as predicted" for own in judged):
        return "held"
    # Likely answers that were right still more often, and the reverse, do not speak against it.
    off = [own for own in judged if own.finding != "as predicted" and not own.low < 0.5 < own.high]
    if off and all((own.finding == "better") == (own.low > 0.5) for own in off):
        return "too cautious"
    gaps, answers = np.array([(abs(own.right - own.predicted), own.answers) for own in judged]).T
    return "did not hold" if np.average(gaps, weights=answers) > _GRAVE else "partly held"


def _surprises(items: np.ndarray, student: Ints, chance: Floats, is_right: Bools) -> list[Surprise]:
    """The largest gap first."""
    asked = {str(item): items == item for item in np.unique(items)}
    asked = {item: own for item, own in asked.items() if len(set(student[own])) >= _FEWEST_STUDENTS}
    found = []
    for item, own in asked.items():
        predicted, right = _shares(chance[own], is_right[own])
        error = _error(student[own], chance[own], is_right[own])
        if abs(right - predicted) > max(-ndtri(_LEVEL / 2 / len(asked)) * error, _GRAVE):
            found.append(Surprise(item, int(own.sum()), predicted, right))
    return sorted(found, key=lambda own: -abs(own.right - own.predicted))
