"""Many students' answers in order, as the kernels take them, and which of them are practice."""

from typing import NamedTuple

import numpy as np

from kst.bits import Bools, Floats, Ints
from kst.responses import Codes, Responses

_REPEATS_OF_PRACTICE = 0.2  # an adaptive assessment comes back to far fewer of its items
_FULL_TEST = 0.8


class Histories(NamedTuple):
    """Student s has the entries from starts[s] up to starts[s + 1] of the other arrays."""

    starts: Ints
    item: Ints
    answer: Codes
    question: Ints  # among the distinct pairs of an item and a question's name, or -1
    time: Floats
    is_practice: Bools


def assessed_among(responses: Responses) -> Bools:
    """By answer: whether its flags say that it is part of an assessment."""
    if "assessed" in responses.details:
        return responses.flag("assessed")
    return responses.flag("live") | responses.flag("simulated") | responses.flag("progress")


def practice_among(responses: Responses, stated: bool | None = None) -> Bools:
    """By answer: whether it is practice in order.

    Where that is not `stated`, and there is no flag `assessed`, a fifth of such answers must come
    back to an item on the same occasion. If only the rows give an order, they must also not be
    one test, with nearly the same questions for everybody.
    """
    rest = ~assessed_among(responses)
    if stated is not None or "assessed" in responses.details:
        return rest & (stated is None or bool(stated))
    sitting = sittings(responses)
    if not responses.ordered and responses.question is not None and len(sitting):
        cells = (sitting[-1] + 1) * len(responses.questions)
        if _FULL_TEST * cells <= len(sitting) <= cells:
            return np.zeros_like(rest)
    met = np.sort((sitting * len(responses.items) + responses.item)[rest])
    return rest & bool((met[1:] == met[:-1]).sum() > _REPEATS_OF_PRACTICE * len(met))


def sittings(responses: Responses, is_practice: Bools | None = None) -> Ints:
    """By answer: the number of its run of one person's answers, of one occasion and one kind."""
    begins = np.zeros(len(responses.answer), np.bool_)
    for own in responses.person, responses.occasion, is_practice:
        if own is not None:
            begins[1:] |= own[1:] != own[:-1]
    return np.cumsum(begins)


def histories_of(
    responses: Responses, is_practice: Bools
) -> tuple[Histories, list[tuple[int, str]]]:
    """And the item and the name of each question."""
    count, named = len(responses.answer), []
    question, time = np.full(count, -1), np.full(count, np.nan)
    if responses.question is not None and responses.questions:
        is_known, names = responses.question >= 0, responses.questions
        pairs = (responses.item * len(names) + responses.question)[is_known]
        pairs, question[is_known] = np.unique(pairs, return_inverse=True)
        named = [(pair // len(names), names[pair % len(names)]) for pair in pairs.tolist()]
    if responses.time is not None:
        time = responses.time
        if not is_practice.all():  # no time passes within an assessment
            sitting = sittings(responses, is_practice)
            time = np.where(is_practice, time, time[np.searchsorted(sitting, sitting)])
    # One type of array each, so that the kernels are compiled once.
    item, answer = (
        np.require(responses.item, np.int64, ["C", "W"]),
        np.require(responses.answer, np.int8, ["C", "W"]),
    )
    time, is_practice = (
        np.require(time, float, ["C", "W"]),
        np.require(is_practice, bool, ["C", "W"]),
    )
    return Histories(responses.starts, item, answer, question, time, is_practice), named
