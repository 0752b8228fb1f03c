"""The step from one answer to the next. Traces, replays and the fit all run these kernels.

In each latent class a step is: drift over the gap since the item was last met, predict, take the
answer in by Bayes' rule, and learn. An item drifts only when it is met or looked at, so a step
costs the same however long the history is, and looking changes nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from kst.answers import RIGHT, UNKNOWN
from kst.bits import Floats, Ints
from kst.compiled import in_place, inlined
from kst.inference.lanes import WIDTH, exp, load, log, maximum, spread, store, total
from kst.models.tracing import form
from kst.models.tracing.graph import Graph
from kst.models.tracing.prerequisites import exposed, move, refresh, weigh

DAY = 86_400.0

# The odds that are held for each item and class. The first two are of a right answer.
WITH, WITHOUT, LEARNING, FORGETTING, PICKUP = range(5)
ANSWERS_POWER, DAILY, DAYS_POWER, UNMET = range(4)
TURN, TIME, IS_MET = range(3)  # of a clock; turns count practice answers

# What a step leaves behind, by class. The fit reads it backward.
(
    WEIGHT,
    EVIDENCE,
    G_BEFORE,
    REACH,  # the chance that the prerequisites are mastered
    EXPOSED,
    LOSS,
    GAIN,
    LOSS_BY_TIME,  # the shares of their odds that time brings
    GAIN_BY_TIME,
    G_NOW,
    RIGHT_WITH,
    RIGHT_WITHOUT,
    RATIO,
    LOG_LIKELIHOOD,
    LIKELIHOOD,
    G_POSTERIOR,
    LEARNED,
    ROWS,
) = range(18)


class Tables(NamedTuple):
    """A model, as the kernels take it."""

    notion_of: Ints
    odds: Floats  # [item, kind, class]
    admitting: Floats  # by item: how much less often "I don't know" comes with mastery
    log_weights: Floats
    gaps: Floats  # for forgetting and pickup
    fading: float
    tempering: float
    form: Floats


class Student(NamedTuple):
    """All that is known of a student. `mastered` follows from g."""

    g: Floats
    mastered: Floats
    evidence: Floats  # on the log weight of each class
    clocks: Floats  # when each notion was last met; then the present; then the last answer


class Asked(NamedTuple):
    item: int
    shift_with: float
    shift_without: float
    key: float  # tells questions apart, or is 0
    time: float  # NaN where it is not known
    is_practice: bool


def new_student(graph: Graph, g: Floats) -> Student:
    """One with this table, of whom nothing more is known."""
    clocks = np.tile([0.0, np.nan, 0.0], (len(g) + 2, 1))
    student = Student(g.copy(), np.empty_like(g), np.zeros(g.shape[1]), clocks)
    refresh(graph, student.g, student.mastered)
    return student


@inlined
def _span(earlier: float, later: float) -> float:
    return later - earlier if later > earlier else 0.0


@inlined
def _present(clocks: Floats, time: float) -> float:
    """Time never runs backward."""
    now: float = clocks[-2, TIME]
    return time if time > now or now != now else now


@in_place
def pass_time(clocks: Floats, time: float) -> None:
    if clocks[-2, TIME] != clocks[-2, TIME] and time == time:
        clocks[:, TIME] = time
    clocks[-2, TIME] = _present(clocks, time)


@inlined
def gap_since(clocks: Floats, notion: int, time: float, is_practice: bool) -> tuple[float, float]:
    """In answers, a coming practice answer included, and in days."""
    answers = clocks[-2, TURN] - clocks[notion, TURN] + is_practice
    return answers, _span(clocks[notion, TIME], _present(clocks, time)) / DAY


@inlined
def exposure(gap: Floats, answers: float, days: float, is_met: float) -> tuple[float, float]:
    """The odds of a change are the first times the item's own, plus the second."""
    factor = 1.0 if is_met else gap[UNMET]
    by_answers = math.exp(gap[ANSWERS_POWER] * math.log(answers)) if answers > 1 else answers
    by_days = gap[DAILY] * math.exp(gap[DAYS_POWER] * math.log(days)) if days else 0.0
    return factor * by_answers, factor * by_days


@inlined
def _chance(odds: Floats) -> Floats:
    return odds / (1.0 + odds)


@inlined
def class_weights(tables: Tables, evidence: Floats, weights: Floats) -> None:
    blocks, top, whole = len(evidence) // WIDTH, -np.inf, spread(0.0)
    for index in range(len(evidence)):
        top = max(top, tables.log_weights[index] + evidence[index])
    for block in range(blocks):
        store(weights, block, exp(load(tables.log_weights, block) + load(evidence, block) - top))
        whole = whole + load(weights, block)
    scale = 1 / total(whole)
    for block in range(blocks):
        store(weights, block, load(weights, block) * scale)


@inlined
def expect(
    tables: Tables, graph: Graph, student: Student, asked: Asked, step: Floats
) -> tuple[float, float]:
    """The chances of a right answer and of mastery. It fills the `step` up to the answer."""
    notion, odds, blocks = (
        tables.notion_of[asked.item],
        tables.odds[asked.item],
        step.shape[1] // WIDTH,
    )
    answers, days = gap_since(student.clocks, notion, asked.time, asked.is_practice)
    losing = exposure(tables.gaps[0], answers, days, student.clocks[notion, IS_MET])
    gaining = exposure(tables.gaps[1], answers, days, student.clocks[notion, IS_MET])
    ease, luck = math.exp(asked.shift_with), math.exp(asked.shift_without)
    class_weights(tables, student.evidence, step[WEIGHT])
    success = mastery = spread(0.0)
    for block in range(blocks):
        g = load(student.g[notion], block)
        reach = load(student.mastered[notion], block) / g
        loose = exposed(graph, student.g, student.mastered, notion, block)
        loss_odds = load(odds[FORGETTING], block) * losing[0] + losing[1]
        gain_odds = load(odds[PICKUP], block) * gaining[0] + gaining[1]
        loss, gain = _chance(loss_odds), _chance(gain_odds)
        now = gain + (1.0 - gain) * g * (1.0 - loss * loose)
        without = _chance(load(odds[WITHOUT], block) * luck)
        with_it = maximum(_chance(load(odds[WITH], block) * ease), without)
        weight = load(step[WEIGHT], block)
        mastery = mastery + weight * reach * now
        success = success + weight * (without + (with_it - without) * reach * now)
        store(step[G_BEFORE], block, g)
        store(step[REACH], block, reach)
        store(step[EXPOSED], block, loose)
        store(step[LOSS], block, loss)
        store(step[GAIN], block, gain)
        store(step[LOSS_BY_TIME], block, losing[1] / loss_odds if losing[1] else spread(0.0))
        store(step[GAIN_BY_TIME], block, gaining[1] / gain_odds if gaining[1] else spread(0.0))
        store(step[G_NOW], block, now)
        store(step[RIGHT_WITH], block, with_it)
        store(step[RIGHT_WITHOUT], block, without)
    return min(max(total(success), 1e-12), 1 - 1e-12), total(mastery)


@inlined
def _weigh(
    tables: Tables, graph: Graph, student: Student, asked: Asked, answer: np.int8, step: Floats
) -> None:
    notion = tables.notion_of[asked.item]
    fading, tempering = (tables.fading, tables.tempering) if asked.is_practice else (1.0, 1.0)
    for block in range(step.shape[1] // WIDTH):
        with_it, without = load(step[RIGHT_WITH], block), load(step[RIGHT_WITHOUT], block)
        if answer != RIGHT:
            with_it, without = 1.0 + 1e-12 - with_it, 1.0 + 1e-12 - without
        if answer == UNKNOWN:
            with_it = with_it * tables.admitting[asked.item]
        now, evidence = load(step[G_NOW], block), load(student.evidence, block)
        mastery = now * load(step[REACH], block)
        likelihood = without + (with_it - without) * mastery
        logged, posterior = log(likelihood), mastery * with_it / likelihood
        move(graph, student.g, student.mastered, notion, block, now)
        store(student.evidence, block, fading * evidence + tempering * logged)
        store(step[EVIDENCE], block, evidence)
        store(step[RATIO], block, with_it / without)
        store(step[LOG_LIKELIHOOD], block, logged)
        store(step[LIKELIHOOD], block, likelihood)
        if not len(graph.dependents):
            move(graph, student.g, student.mastered, notion, block, posterior)


@inlined
def _learn(tables: Tables, graph: Graph, student: Student, asked: Asked, step: Floats) -> None:
    notion, clocks = tables.notion_of[asked.item], student.clocks
    for block in range(step.shape[1] // WIDTH):
        g = load(student.g[notion], block)
        learned = _chance(load(tables.odds[asked.item, LEARNING], block)) * asked.is_practice
        move(graph, student.g, student.mastered, notion, block, g + learned * (1.0 - g))
        store(step[G_POSTERIOR], block, g)
        store(step[LEARNED], block, learned)
    clocks[-2, TURN] += asked.is_practice
    clocks[notion, TURN], clocks[notion, IS_MET] = clocks[-2, TURN], 1.0
    clocks[notion, TIME] = clocks[-1, TIME] = clocks[-2, TIME]


@in_place
def take(
    tables: Tables, graph: Graph, student: Student, asked: Asked, answer: np.int8, step: Floats
) -> None:
    """Take in the answer to what `expect` has just filled the `step` for."""
    pass_time(student.clocks, asked.time)
    _weigh(tables, graph, student, asked, answer, step)
    if len(graph.dependents):
        weigh(graph, student.g, student.mastered, tables.notion_of[asked.item], step[RATIO])
    if len(graph.diagram):  # learning leans on it where there are alternatives
        refresh(graph, student.g, student.mastered)
    _learn(tables, graph, student, asked, step)
    if len(graph.dependents):
        refresh(graph, student.g, student.mastered)


@inlined
def pause_before(clocks: Floats, time: float) -> float:
    """The log of the seconds since the last answer."""
    return math.log(1 + _span(clocks[-1, TIME], _present(clocks, time)))


@inlined
def describe(
    tables: Tables,
    student: Student,
    recent: form.Recent,
    asked: Asked,
    chances: tuple[float, float],
    features: Floats,
) -> None:
    """The features of a student's form before an answer, given what `expect` gave."""
    answers, days = gap_since(student.clocks, tables.notion_of[asked.item], asked.time, True)
    gaps = math.log(answers), math.log(1 + 1440 * days), pause_before(student.clocks, asked.time)
    shift = (asked.shift_with + asked.shift_without) / 2
    form.describe(recent, asked.item, asked.key, chances[0], chances[1], shift, gaps, features)


@in_place
def drift(
    tables: Tables,
    graph: Graph,
    student: Student,
    item_of: Ints,
    order: Ints,
    days: tuple[float, float],
) -> None:
    """Apply some notions' gaps to g, with so many more `days` of forgetting and of pickup.

    Forgetting works down from the top, and pickup up from the bottom. The clocks are not reset.
    """
    if _drift(tables, graph, student, item_of, order, days) and len(graph.dependents):
        refresh(graph, student.g, student.mastered)


@inlined
def _drift(
    tables: Tables,
    graph: Graph,
    student: Student,
    item_of: Ints,
    order: Ints,
    more: tuple[float, float],
) -> bool:
    g, mastered, has_moved = student.g, student.mastered, False
    for change in range(2):
        gap, odds = (0.0, 0.0, 0.0), (0.0, 0.0)
        for place in range(len(order)):
            notion = order[place if change else -1 - place]
            answers, days = gap_since(student.clocks, notion, np.nan, False)
            is_met = 1.0 if more[change] else student.clocks[notion, IS_MET]
            if gap != (answers, days + more[change], is_met):  # most were last met together
                gap = answers, days + more[change], is_met
                odds = exposure(tables.gaps[change], *gap)
            if not (odds[0] or odds[1]):
                continue
            has_moved, rates = True, tables.odds[item_of[notion], FORGETTING + change]
            for block in range(g.shape[1] // WIDTH):
                chance, own = (
                    _chance(load(rates, block) * odds[0] + odds[1]),
                    load(g[notion], block),
                )
                if change:
                    own = own + chance * (1.0 - own)
                else:
                    own = own * (1.0 - chance * exposed(graph, g, mastered, notion, block))
                move(graph, g, mastered, notion, block, own)
    return has_moved
