"""When to stop, and what to ask. Live and simulated students meet these same kernels."""

import math
from typing import NamedTuple, Self

from engine.assessment.areas import Areas, steer
from engine.assessment.settings import Settings
from kst.bits import Floats, Ints
from kst.compiled import in_place
from kst.models.posterior import fewest_errors

_TIE = 1e-9  # relative; scores this close differ only by rounding


class Limits(NamedTuple):
    """The settings, as the kernels take them."""

    min_questions: int
    max_questions: int
    max_errors: float
    sure: float  # NaN where the errors decide, and infinite where nothing is ever settled

    @classmethod
    def of(cls, settings: Settings, usual_errors: float) -> Self:
        errors, settled = settings.max_errors, settings.settled
        sure = math.nan if settled == "auto" else settled or math.inf
        errors = usual_errors if errors is None else errors
        return cls(settings.min_questions, settings.max_questions, errors, sure)


@in_place
def is_settled(limits: Limits, asked: int, sizes: Floats, mastered: Floats) -> bool:
    """Whether the assessment may stop early, as far as the probabilities go."""
    if asked < limits.min_questions:
        return False
    if math.isnan(limits.sure):
        return fewest_errors(mastered, sizes) <= limits.max_errors
    is_unsure = False
    for notion in range(len(mastered)):
        is_unsure |= abs(mastered[notion] - 0.5) <= limits.sure - 0.5
    return not is_unsure


@in_place
def choose(
    limits: Limits,
    areas: Areas,
    asked: int,
    sizes: Floats,
    mastered: Floats,
    items: Ints,
    scores: Floats,
    tie_break: float,
) -> int:
    """The item with the best score, once the areas have had their say in the `scores`."""
    if len(areas.own):
        is_sure = fewest_errors(mastered, sizes) <= limits.max_errors
        steer(areas, scores, items, mastered, asked, limits.max_questions, is_sure)
    top, ties = -math.inf, 0
    for index in range(len(items)):
        top = max(top, scores[index])
    least = top * (1 - _TIE)
    for index in range(len(items)):
        ties += scores[index] >= least
    index, to_pass = 0, int(tie_break * ties)
    while index + 1 < len(items) and (scores[index] < least or to_pass):
        to_pass -= scores[index] >= least
        index += 1
    return items[index]  # type: ignore[no-any-return]
