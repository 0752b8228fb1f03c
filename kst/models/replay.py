"""Many people's answers in one compiled loop, made of the kernels that serve one `Posterior`."""

from typing import NamedTuple

import numpy as np

from kst.bits import Bools, Floats, Ints
from kst.compiled import in_place
from kst.inference.lanes import aligned, load, store
from kst.inference.schedule import Steps
from kst.inference.sweeps import Room, ascend, descend, weigh
from kst.models.best_state import States, find_best
from kst.models.model import Model
from kst.models.posterior import Answering, best_notions, fill_points, over_answer, states_of
from kst.models.rates import AVERAGE
from kst.responses import Responses


class Replayed(NamedTuple):
    states: Bools  # [person, notion]: the best state after all of the answers
    expected_errors: Floats  # of those states
    success: Floats  # [hidden answer, stop]: P(right) for an average question


def replay(
    model: Model, answers: Responses, hidden: Responses | None = None, stops: Ints | None = None
) -> Replayed:
    """What the model makes of each person's `answers`, which are on its items.

    `hidden` has the same people and items. Its answers are predicted at `stops`, which is
    [person, stop]: how many of the person's answers count by then, rising to all of them.
    """
    hidden = answers.where(slice(0)) if hidden is None else hidden
    stops = np.diff(answers.starts)[:, None] if stops is None else stops
    posterior, prior = model.given(), model.prior_belief
    belief, circuit, people = posterior.belief, prior.circuit, len(answers)
    before = prior.leaves, prior.log_weights, prior.flow(), prior.probabilities()
    working = np.empty(len(prior.log_weights)), aligned(*before[2].shape[:-1])
    mastered, points = np.empty((2, people, circuit.notions))
    states, is_plain = np.empty(mastered.shape, np.bool_), np.empty(people, np.bool_)
    success = np.empty((len(hidden.answer), stops.shape[1]))
    _replay(
        *(circuit.steps_up, circuit.steps_to_mastered, belief.lend()),
        *(posterior.answering, states_of(model), before),
        (belief.leaves, belief.log_weights, *working),
        (
            answers.starts,
            1 + model.structure.notion_of[answers.item],
            *_likelihoods(model, answers),
        ),
        (hidden.starts, hidden.item.astype(np.int64), np.ascontiguousarray(stops)),
        (mastered, points, states, is_plain, success),
    )
    for person in np.flatnonzero(~is_plain) if not model.is_exact else ():
        states[person] = best_notions(model, points[person])
    return Replayed(states, abs(states - mastered) @ posterior.sizes, success)


def _likelihoods(model: Model, answers: Responses) -> tuple[Ints, Floats, Floats]:
    """By answer, its row in two tables by class: `log_ratio` and `log_without`."""
    rates, items = model.rates, len(answers.items)
    rows = answers.answer.astype(np.int64) * items + answers.item
    tables = [own.reshape(-1, own.shape[2]) for own in (rates.log_ratio, rates.log_without)]
    if answers.question is None or not len(model.questions):
        return rows, tables[0], tables[1]
    kinds, kind = np.unique((answers.question + 1) * len(tables[0]) + rows, return_inverse=True)
    found = []
    for question, row in zip(*np.divmod(kinds, len(tables[0])), strict=True):
        code, item = divmod(row, items)
        shifts = AVERAGE
        if question:
            shifts = model.questions.shifts_of(answers.items[item], answers.questions[question - 1])
        found.append(rates.likelihoods(code, item, shifts))
    ratio, without = np.reshape(found, (-1, 2, tables[0].shape[1])).transpose(1, 0, 2).copy()
    return kind, ratio, without


@in_place
def _replay(
    up: Steps,
    down: Steps,
    room: Room,
    answering: Answering,
    family: States,
    prior: tuple[Floats, Floats, Floats, Floats],
    belief: tuple[Floats, Floats, Floats, Floats],
    answers: tuple[Ints, Ints, Ints, Floats, Floats],
    hidden: tuple[Ints, Ints, Ints],
    results: tuple[Floats, Floats, Bools, Bools, Floats],
) -> None:
    prior_leaves, prior_weights, prior_flow, prior_mastered = prior
    (leaves, log_weights, totals, flow), (hidden_starts, hidden_item, stops) = belief, hidden
    starts, leaf_of, row_of, log_ratio, log_without = answers
    mastered, points, states, is_plain, success = results
    for person in range(len(stops)):
        first, told = starts[person], starts[person]
        for notion in range(len(prior_mastered)):
            mastered[person, notion] = prior_mastered[notion]
        for stop in range(stops.shape[1]):
            end = first + stops[person, stop]
            if end > told:
                for at in range(told, end):
                    row = row_of[at]
                    weigh(leaves, log_weights, leaf_of[at], log_ratio[row], log_without[row])
                ascend(up, room, leaves, log_weights, totals)
                descend(down, room, totals, flow, mastered[person])
                told = end
            now = flow if told > first else prior_flow
            for at in range(hidden_starts[person], hidden_starts[person + 1]):
                success[at, stop] = over_answer(answering, now, hidden_item[at])
        fill_points(mastered[person], answering.sizes, points[person])
        is_plain[person] = find_best(family, points[person], states[person])
        # Back to the prior. Only the answered leaves have changed.
        for index in range(len(log_weights)):
            log_weights[index] = prior_weights[index]
        for block in range(len(leaves)):
            for at in range(first, told):
                place = 2 * (block * leaves.shape[1] + leaf_of[at])
                store(leaves, place, load(prior_leaves, place))
                store(leaves, place + 1, load(prior_leaves, place + 1))
