"""The recursion's entry points for one student."""

import numpy as np

from kst.answers import RIGHT
from kst.bits import Floats, Ints
from kst.compiled import compiled, in_place
from kst.inference.lanes import WIDTH, load
from kst.models.tracing import form
from kst.models.tracing.graph import Graph
from kst.models.tracing.histories import Histories
from kst.models.tracing.prerequisites import move, refresh
from kst.models.tracing.recursion import (
    ROWS,
    TIME,
    Asked,
    Student,
    Tables,
    class_weights,
    describe,
    expect,
    pause_before,
    take,
)


@in_place
def predict(
    tables: Tables,
    graph: Graph,
    student: Student,
    recent: form.Recent,
    step: Floats,
    features: Floats,
    item: int,
    shift_with: float,
    shift_without: float,
    key: float,
    time: float,
) -> float:
    asked = Asked(item, shift_with, shift_without, key, time, True)
    chances = expect(tables, graph, student, asked, step)
    describe(tables, student, recent, asked, chances, features)
    return form.in_form(tables.form, item, features, chances[0])


@in_place
def observe(
    tables: Tables,
    graph: Graph,
    student: Student,
    recent: form.Recent,
    step: Floats,
    features: Floats,
    item: int,
    shift_with: float,
    shift_without: float,
    key: float,
    time: float,
    answer: int,
) -> None:
    asked = Asked(item, shift_with, shift_without, key, time, True)
    expected, _ = expect(tables, graph, student, asked, step)
    form.remember(recent, item, key, answer == RIGHT, expected, pause_before(student.clocks, time))
    take(tables, graph, student, asked, np.int8(answer), step)


@in_place
def teach(graph: Graph, student: Student, notion: int, chance: float) -> None:
    for block in range(student.g.shape[1] // WIDTH):
        g = load(student.g[notion], block)
        move(graph, student.g, student.mastered, notion, block, g + chance * (1.0 - g))
    refresh(graph, student.g, student.mastered)


@in_place
def fill_weights(tables: Tables, evidence: Floats, weights: Floats) -> None:
    class_weights(tables, evidence, weights)


@compiled
def start_again(student: Student, new: Student) -> None:
    for notion in range(len(new.g)):
        for index in range(new.g.shape[1]):
            student.g[notion, index] = new.g[notion, index]
            student.mastered[notion, index] = new.mastered[notion, index]
    student.evidence[:] = 0
    student.clocks[:] = 0
    student.clocks[:, TIME] = np.nan


@compiled
def answer_by_answer(
    tables: Tables,
    graph: Graph,
    new: Student,
    recent: form.Recent,
    histories: Histories,
    students: Ints,
    shifts: Floats,
    keys: Floats,
    features: Floats,
) -> Floats:
    """Before each answer of some students: P(right), the same without form, and P(mastered).

    `shifts` go by those answers, `keys` by question. As many `features` are kept as have room.
    """
    student = Student(new.g.copy(), new.mastered.copy(), new.evidence.copy(), new.clocks.copy())
    step, own = np.empty((ROWS, new.g.shape[1])), np.empty(form.FEATURES)
    found, row = np.empty((len(shifts), 3)), 0
    for who in students:
        start_again(student, new)
        recent.overall[:], recent.by_item[:], recent.questions[:] = 0, 0, 0
        for at in range(histories.starts[who], histories.starts[who + 1]):
            item, answer, time = histories.item[at], histories.answer[at], histories.time[at]
            key = keys[histories.question[at]] if histories.question[at] >= 0 else 0.0
            asked = Asked(
                item, shifts[row, 0], shifts[row, 1], key, time, histories.is_practice[at]
            )
            expected, mastered = expect(tables, graph, student, asked, step)
            found[row, 0], found[row, 1], found[row, 2] = expected, expected, mastered
            if asked.is_practice:
                describe(tables, student, recent, asked, (expected, mastered), own)
                found[row, 0] = form.in_form(tables.form, item, own, expected)
                pause = pause_before(student.clocks, time)
                form.remember(recent, item, key, answer == RIGHT, expected, pause)
                for feature in range(len(own) if row < len(features) else 0):
                    features[row, feature] = own[feature]
            take(tables, graph, student, asked, answer, step)
            row += 1
    return found
