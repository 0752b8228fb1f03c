"""The gradient of the next answers' log-likelihood: the trace's own steps, read backward.

Without prerequisites it is exact within a window of answers. With them, what other items do to a
notion is taken as given. Each term that is left out has mean zero under a true model.
"""

import math
from typing import NamedTuple

import numpy as np

from kst.answers import RIGHT, UNKNOWN
from kst.bits import Floats, Ints
from kst.compiled import compiled, inlined
from kst.fitting.practice.questions import Notes, renew, shifts_without
from kst.inference.lanes import WIDTH, increase, load, spread, store, total
from kst.models.rates import SURE
from kst.models.tracing import recursion as r
from kst.models.tracing.graph import Graph
from kst.models.tracing.histories import Histories
from kst.models.tracing.steps import start_again

_WINDOW = 512  # answers; a longer history is read backward in pieces, which stay in the cache
_EXPECTED, _ANSWERS, _DAYS, _IS_MET, _SHIFT_WITH, _SHIFT_WITHOUT, _FACTS = range(7)


class Slopes(NamedTuple):
    """Of the log-likelihood. Those of chances and odds are on their logits."""

    g: Floats
    odds: Floats
    log_weights: Floats
    gaps: Floats  # on the powers, and on the logs of the other two
    memory: Floats  # on fading and tempering


def no_slopes(tables: r.Tables, g: Floats) -> Slopes:
    by_class = np.zeros_like(g), np.zeros_like(tables.odds), np.zeros_like(tables.log_weights)
    return Slopes(*by_class, np.zeros_like(tables.gaps), np.zeros(2))


@compiled
def add_slopes(
    tables: r.Tables,
    graph: Graph,
    new: r.Student,
    histories: Histories,
    students: Ints,
    notes: Notes,
    slopes: Slopes,
) -> None:
    """For some students' answers, whose notes are renewed on the way."""
    student = r.Student(new.g.copy(), new.mastered.copy(), new.evidence.copy(), new.clocks.copy())
    steps, facts = np.empty((_WINDOW, r.ROWS, new.g.shape[1])), np.empty((_WINDOW, _FACTS))
    on_g, on_evidence = np.zeros_like(new.g), np.zeros_like(new.evidence)
    for who in students:
        start_again(student, new)
        end = histories.starts[who + 1]
        for first in range(histories.starts[who], end, _WINDOW):
            last = min(first + _WINDOW, end)
            for at in range(first, last):
                item, time, own = histories.item[at], histories.time[at], facts[at - first]
                notion, is_practice = tables.notion_of[item], histories.is_practice[at]
                shifts = shifts_without(notes, histories.question[at], at)
                asked = r.Asked(item, shifts[0], shifts[1], 0.0, time, is_practice)
                own[_SHIFT_WITH], own[_SHIFT_WITHOUT] = shifts
                own[_ANSWERS], own[_DAYS] = r.gap_since(student.clocks, notion, time, is_practice)
                own[_IS_MET], step = student.clocks[notion, r.IS_MET], steps[at - first]
                own[_EXPECTED], _ = r.expect(tables, graph, student, asked, step)
                _add_to_needs(
                    graph, student, notion, histories.answer[at] == RIGHT, step, own, slopes
                )
                r.take(tables, graph, student, asked, histories.answer[at], step)
            on_evidence[:] = 0
            for at in range(last - 1, first - 1, -1):
                step, own = steps[at - first], facts[at - first]
                _step_back(tables, histories, at, step, own, on_g, on_evidence, notes, slopes)
            for at in range(first, last):
                on_g[tables.notion_of[histories.item[at]]] = 0


@inlined
def _add_to_needs(
    graph: Graph,
    student: r.Student,
    notion: int,
    is_right: bool,
    step: Floats,
    facts: Floats,
    slopes: Slopes,
) -> None:
    """An answer also speaks for the first g of what its notion needs, while that is not yet met."""
    first, last = graph.need_starts[notion], graph.need_starts[notion + 1]
    on_success = 1 / (facts[_EXPECTED] - (not is_right))
    for block in range(step.shape[1] // WIDTH if first < last else 0):
        slope = load(step[r.RIGHT_WITH], block) - load(step[r.RIGHT_WITHOUT], block)
        mastery = load(step[r.G_NOW], block) * load(step[r.REACH], block)
        on_log_reach = on_success * load(step[r.WEIGHT], block) * slope * mastery
        for other in graph.needs[first:last]:
            if not student.clocks[other, r.IS_MET]:
                increase(
                    slopes.g[other], block, on_log_reach * (1.0 - load(student.g[other], block))
                )


@inlined
def _step_back(
    tables: r.Tables,
    histories: Histories,
    at: int,
    step: Floats,
    facts: Floats,
    on_g: Floats,
    on_evidence: Floats,
    notes: Notes,
    slopes: Slopes,
) -> None:
    """`on_g` holds the later answers' slopes on the logits of g after this one, and then before."""
    item, answer, is_practice = histories.item[at], histories.answer[at], histories.is_practice[at]
    notion, on_odds, blocks = tables.notion_of[item], slopes.odds[item], step.shape[1] // WIDTH
    fading, tempering = (tables.fading, tables.tempering) if is_practice else (1.0, 1.0)
    sign, factor = (
        1.0 if answer == RIGHT else -1.0,
        tables.admitting[item] if answer == UNKNOWN else 1.0,
    )
    whole = spread(0.0)
    for block in range(blocks):
        whole = whole + load(step[r.WEIGHT], block) * load(step[r.LIKELIHOOD], block)
    scale = 1 / total(whole)
    on_with = on_without = by_with = by_without = on_fading = on_tempering = spread(0.0)
    on_loss = on_gain = on_timed_loss = on_timed_gain = spread(0.0)
    for block in range(blocks):
        weight, likelihood = load(step[r.WEIGHT], block), load(step[r.LIKELIHOOD], block)
        a, b = load(step[r.RIGHT_WITH], block), load(step[r.RIGHT_WITHOUT], block)
        now, reach = load(step[r.G_NOW], block), load(step[r.REACH], block)
        with_it, without = (a, b) if answer == RIGHT else (1.0 - a, 1.0 - b)

        later, share = load(on_evidence, block), weight * likelihood * scale
        on_likelihood = (share + tempering * later) / likelihood
        on_fading = on_fading + later * load(step[r.EVIDENCE], block)
        on_tempering = on_tempering + later * load(step[r.LOG_LIKELIHOOD], block)
        store(on_evidence, block, fading * later + share - weight)
        increase(slopes.log_weights, block, share - weight)

        posterior, learned = load(step[r.G_POSTERIOR], block), load(step[r.LEARNED], block)
        on_after = load(on_g[notion], block) / (posterior + learned * (1.0 - posterior))
        on_posterior = on_after * posterior
        increase(on_odds[r.LEARNING], block, on_after * learned)

        mastery = now * reach
        own_with = sign * (
            on_likelihood * mastery * factor * a * (1.0 - a) + on_posterior * (1.0 - with_it)
        )
        own_without = sign * (
            on_likelihood * (1.0 - mastery) * b * (1.0 - b) - on_posterior * (1.0 - without)
        )
        increase(on_odds[r.WITH], block, own_with)
        increase(on_odds[r.WITHOUT], block, own_without)
        on_with, on_without = on_with + own_with, on_without + own_without
        by_with = by_with + weight * mastery * a * (1.0 - a)
        by_without = by_without + weight * (1.0 - mastery) * b * (1.0 - b)

        on_now = on_likelihood * reach * (factor * with_it - without)
        on_now = on_now + on_posterior / (now * (1.0 - now) + SURE * SURE)
        g, loose = load(step[r.G_BEFORE], block), load(step[r.EXPOSED], block)
        loss, gain = load(step[r.LOSS], block), load(step[r.GAIN], block)
        own_loss = on_now * (gain - 1.0) * g * loose * loss * (1.0 - loss)
        own_gain = on_now * (1.0 - now) * gain
        timed_loss = own_loss * load(step[r.LOSS_BY_TIME], block)
        timed_gain = own_gain * load(step[r.GAIN_BY_TIME], block)
        increase(on_odds[r.FORGETTING], block, own_loss - timed_loss)
        increase(on_odds[r.PICKUP], block, own_gain - timed_gain)
        on_loss, on_timed_loss = on_loss + own_loss, on_timed_loss + timed_loss
        on_gain, on_timed_gain = on_gain + own_gain, on_timed_gain + timed_gain
        on_before = on_now * (1.0 - gain) * (1.0 - loss * loose) * g * (1.0 - g)
        store(on_g[notion], block, on_before)
        if not facts[_IS_MET]:
            increase(slopes.g[notion], block, on_before)

    if is_practice:
        slopes.memory[0] += total(on_fading)
        slopes.memory[1] += total(on_tempering)
    logs = math.log(max(facts[_ANSWERS], 1.0)), math.log(facts[_DAYS]) if facts[_DAYS] else 0.0
    _add_to_gap(slopes.gaps[0], total(on_loss), total(on_timed_loss), logs, facts[_IS_MET])
    _add_to_gap(slopes.gaps[1], total(on_gain), total(on_timed_gain), logs, facts[_IS_MET])
    if histories.question[at] >= 0:
        spread_of_answer = math.sqrt(facts[_EXPECTED] * (1 - facts[_EXPECTED]))
        renew(
            notes,
            histories.question[at],
            at,
            (facts[_SHIFT_WITH], facts[_SHIFT_WITHOUT]),
            (total(on_with), total(on_without)),
            (total(by_with) / spread_of_answer, total(by_without) / spread_of_answer),
        )


@inlined
def _add_to_gap(
    gap: Floats, on_odds: float, by_time: float, logs: tuple[float, float], is_met: float
) -> None:
    gap[r.ANSWERS_POWER] += (on_odds - by_time) * logs[0]
    gap[r.DAILY] += by_time
    gap[r.DAYS_POWER] += by_time * logs[1]
    gap[r.UNMET] += on_odds * (1 - is_met)
