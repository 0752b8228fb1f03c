"""A simulated student's answers in one compiled loop, made of the kernels that serve a live one."""

from typing import NamedTuple

import numpy as np

from engine.assessment.areas import Areas, allow_stopping, take
from engine.assessment.decisions import Limits, choose, is_settled
from engine.assessment.shared_steps import UNKNOWN_NODE, Tree, add_child, child_of
from kst.answers import ANSWERS, RIGHT, UNKNOWN, WRONG
from kst.bits import Bools, Floats, Ints
from kst.compiled import in_place, inlined
from kst.inference.lanes import aligned
from kst.inference.schedule import Steps
from kst.inference.sweeps import Kept, Room, ascend_again, descend, weigh
from kst.models.best_state import States, find_best
from kst.models.posterior import (
    Answering,
    Posterior,
    fill_information,
    fill_points,
    over_answer,
    states_of,
)

_CODES = len(ANSWERS)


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


class _Student(NamedTuple):
    """The arrays of one student's belief, with what the sweeps make of them."""

    leaves: Floats
    log_weights: Floats
    totals: Floats
    flow: Floats
    mastered: Floats
    scores: Floats
    kept: Kept


def answer_some(
    posterior: Posterior,
    limits: Limits,
    areas: Areas,
    asked: int,
    items: Ints,
    extra: Extra,
    tree: Tree,
    chances: Floats,
    luck: Floats,
) -> Taken:
    """`luck` has a row of draws for the answers, and one of tie breaks. Both limit the trials."""
    belief, rates, count = posterior.belief, posterior.model.rates, luck.shape[1]
    circuit, flow = belief.circuit, aligned(len(belief.leaves), 1 + belief.circuit.notions)
    results = np.empty(len(belief.log_weights)), flow, np.empty(circuit.notions)
    scores = np.empty(len(items))
    student = _Student(belief.leaves, belief.log_weights, *results, scores, belief.nothing_kept())
    rows, predictions = np.empty((count, 3), np.int64), np.empty((count, 2))
    credited = np.empty((count + 1, circuit.notions), np.bool_)
    sweeping = circuit.steps_up, circuit.steps_to_mastered, belief.lend(), posterior.scratch()
    model = posterior.answering, states_of(posterior.model), rates.log_ratio, rates.log_without
    assessment, taken = (limits, areas, asked, items, extra), (rows, predictions, credited)
    trials, questions, is_over, has_results = _answer_some(
        sweeping, model, assessment, student, tree, chances, luck, taken
    )
    if has_results:
        belief.take_back(*results)
    return Taken(rows[:trials], predictions[:trials], credited[:questions], is_over)


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@in_place
def _answer_some(
    sweeping: tuple[Steps, Steps, Room, tuple[Floats, Floats]],
    model: tuple[Answering, States, Floats, Floats],
    assessment: tuple[Limits, Areas, int, Ints, Extra],
    student: _Student,
    tree: Tree,
    chances: Floats,
    luck: Floats,
    taken: tuple[Ints, Floats, Bools],
) -> tuple[int, int, bool, bool]:
    (up, down, room, scratch), (answering, states, log_ratio, log_without) = sweeping, model
    (limits, areas, asked_before, items, extra), (rows, predictions, credited) = assessment, taken
    leaves, log_weights, totals, flow, mastered, scores, kept = student
    sizes, points, is_due = answering.sizes, scratch[0], extra.is_due
    trial = questions = parent = key = 0
    node, may_add = 0 if tree.size[0] else UNKNOWN_NODE, tree.size[0] < len(tree.links)
    while True:
        if node == UNKNOWN_NODE:
            ascend_again(kept, room, leaves, log_weights, totals)
            descend(down, room, totals, flow, mastered)
            success = over_answer(answering, flow, extra.item)
        else:
            _copy(tree.mastered[node], mastered)
            success = tree.success[node, extra.item]
        fill_points(mastered, sizes, points)
        best, asked = credited[questions], asked_before + questions
        find_best(states, points, best)
        stops = asked >= limits.max_questions or (
            is_settled(limits, asked, sizes, mastered) and allow_stopping(areas, best)
        )
        unpredicted = max(trial - 1, 0)
        if is_due and (stops or asked == extra.turn) and trial < len(rows):
            code = _drawn_answer(chances, extra.item, luck[0, trial])
            rows[trial, 0], rows[trial, 1], rows[trial, 2] = extra.item, code, True
            trial, is_due = trial + 1, False
        for row in range(unpredicted, trial):
            predictions[row, 0] = mastered[answering.notion_of[extra.item]]
            predictions[row, 1] = success
        if stops or trial == len(rows):
            return trial, questions, stops and not is_due, node == UNKNOWN_NODE
        if node != UNKNOWN_NODE:
            _copy(tree.scores[node], scores)
        else:
            fill_information(up, down, room, answering, flow, mastered, items, scratch, scores)
            if may_add:
                new, may_add = add_child(tree, parent, key), False
                _copy(mastered, tree.mastered[new])
                _copy(scores, tree.scores[new])
                for item in range(len(answering.notion_of)):
                    tree.success[new, item] = over_answer(answering, flow, item)
        item = choose(limits, areas, asked, sizes, mastered, items, scores, luck[1, questions])
        code = _drawn_answer(chances, item, luck[0, trial])
        leaf = 1 + answering.notion_of[item]
        weigh(leaves, log_weights, leaf, log_ratio[code, item], log_without[code, item])
        kept.stale[leaf] = True
        if len(areas.own):
            take(areas, item, code == RIGHT)
        rows[trial, 0], rows[trial, 1], rows[trial, 2] = item, code, False
        trial, questions = trial + 1, questions + 1
        if node != UNKNOWN_NODE:
            parent, key = node, item * _CODES + code
            node = child_of(tree, parent, key)
