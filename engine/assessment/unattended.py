"""A simulated student's answers in one compiled loop, made of the kernels that serve a live one."""

from typing import NamedTuple

import numpy as np

from engine.assessment.areas import Areas, allow_stopping, take
from engine.assessment.decisions import Limits, choose, is_settled
from kst.answers import RIGHT, UNKNOWN, WRONG
from kst.bits import Bools, Floats, Ints
from kst.compiled import in_place, inlined
from kst.inference.lanes import aligned
from kst.inference.schedule import Steps
from kst.inference.sweeps import Room, ascend, descend, weigh
from kst.models.best_state import States, find_best
from kst.models.posterior import (
    Answering,
    Posterior,
    fill_information,
    fill_points,
    over_answer,
    states_of,
)


class Extra(NamedTuple):
    """The extra problem. Where there is none, any item stands in, and is not due."""

    item: int
    turn: int
    is_due: bool


class Taken(NamedTuple):
    rows: Ints  # by trial: the item, the answer's code, and whether it was the extra problem
    predictions: Floats  # by trial: of that problem's mastery, and of a right answer to it
    credited: Bools  # before each question
    is_over: bool


def drawn_answer(chances: Floats, item: int, draw: float) -> int:
    """See `Assessment.answer_by_chance`."""
    if draw < chances[item, 0]:
        return RIGHT
    return UNKNOWN if draw >= chances[item, 1] else WRONG


_drawn_answer = inlined(drawn_answer)


def answer_some(
    posterior: Posterior,
    limits: Limits,
    areas: Areas,
    asked: int,
    items: Ints,
    extra: Extra,
    chances: Floats,
    luck: Floats,
) -> Taken:
    """`luck` has a row of draws for the answers, and one of tie breaks. Both limit the trials."""
    belief, rates, count = posterior.belief, posterior.model.rates, luck.shape[1]
    circuit, classes = belief.circuit, len(belief.log_weights)
    flow = aligned(len(belief.leaves), 1 + circuit.notions)
    results = np.empty(classes), flow, np.empty(circuit.notions)
    rows, predictions = np.empty((count, 3), np.int64), np.empty((count, 2))
    credited = np.empty((count + 1, circuit.notions), np.bool_)
    trials, questions, is_over = _answer_some(
        circuit.steps_up,
        circuit.steps_to_mastered,
        belief.lend(),
        posterior.answering,
        states_of(posterior.model),
        (rates.log_ratio, rates.log_without),
        belief.leaves,
        belief.log_weights,
        results,
        posterior.scratch(),
        np.empty(len(items)),
        limits,
        areas,
        asked,
        items,
        extra,
        chances,
        luck,
        (rows, predictions, credited),
    )
    belief.take_back(*results)
    return Taken(rows[:trials], predictions[:trials], credited[:questions], is_over)


@in_place
def _answer_some(
    up: Steps,
    down: Steps,
    room: Room,
    answering: Answering,
    states: States,
    likelihoods: tuple[Floats, Floats],
    leaves: Floats,
    log_weights: Floats,
    results: tuple[Floats, Floats, Floats],
    scratch: tuple[Floats, Floats],
    scores: Floats,
    limits: Limits,
    areas: Areas,
    asked_before: int,
    items: Ints,
    extra: Extra,
    chances: Floats,
    luck: Floats,
    taken: tuple[Ints, Floats, Bools],
) -> tuple[int, int, bool]:
    (totals, flow, mastered), (rows, predictions, credited) = results, taken
    sizes, points = answering.sizes, scratch[0]
    trial = questions = 0
    is_due = extra.is_due
    while True:
        ascend(up, room, leaves, log_weights, totals)
        descend(down, room, totals, flow, mastered)
        fill_points(mastered, sizes, points)
        best, asked = credited[questions], asked_before + questions
        find_best(states, points, best)
        stops = asked >= limits.max_questions or (
            is_settled(limits, asked, sizes, mastered) and allow_stopping(areas, best)
        )
        last = max(trial - 1, 0) if questions else trial
        if is_due and (stops or asked == extra.turn) and trial < len(rows):
            code = _drawn_answer(chances, extra.item, luck[0, trial])
            rows[trial, 0], rows[trial, 1], rows[trial, 2] = extra.item, code, True
            trial, is_due = trial + 1, False
        for row in range(last, trial):
            predictions[row, 0] = mastered[answering.notion_of[extra.item]]
            predictions[row, 1] = over_answer(answering, flow, extra.item)
        if stops or trial == len(rows):
            return trial, questions, stops and not is_due
        fill_information(up, down, room, answering, flow, mastered, items, scratch, scores)
        item = choose(limits, areas, asked, sizes, mastered, items, scores, luck[1, questions])
        code = _drawn_answer(chances, item, luck[0, trial])
        leaf = 1 + answering.notion_of[item]
        weigh(leaves, log_weights, leaf, likelihoods[0][code, item], likelihoods[1][code, item])
        if len(areas.own):
            take(areas, item, code == RIGHT)
        rows[trial, 0], rows[trial, 1], rows[trial, 2] = item, code, False
        trial, questions = trial + 1, questions + 1
