"""The recursion's entry points for one student."""

import numpy as np

from kst.answers import RIGHT
from kst.bits import Floats, Ints
from kst.compiled import compiled
from kst.inference.lanes import WIDTH, load
from kst.models.tracing import form
from kst.models.tracing.prerequisites import Graph, move
from kst.models.tracing.recursion import (
    Asked,
    Student,
    Tables,
    class_weights,
    describe,
    drift,
    expect,
    pause_before,
    take,
)


@compiled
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
    return form.in_form(tables.form, features, chances[0])


@compiled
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
    take(tables, graph, student, asked, answer, step)


@compiled
def teach(graph: Graph, student: Student, notion: int, chance: float) -> None:
    for block in range(student.g.shape[1] // WIDTH):
        g = load(student.g[notion], block)
        move(graph, student.g, student.mastered, notion, block, g + chance * (1.0 - g))


@compiled
def weights_of(tables: Tables, evidence: Floats) -> Floats:
    weights = np.empty_like(evidence)
    class_weights(tables, evidence, weights)
    return weights


@compiled
def drifted(
    tables: Tables, graph: Graph, student: Student, item_of: Ints
) -> tuple[Student, Floats]:
    """The student with every gap applied, and the weights of the classes."""
    now = Student(student.g.copy(), student.mastered.copy(), student.evidence, student.clocks)
    drift(tables, graph, now, item_of, (0.0, 0.0))
    return now, weights_of(tables, student.evidence)
