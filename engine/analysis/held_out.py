"""Hiding some of each person's answers, and predicting them from the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.workers import Progress, Workers, spread
from kst.answers import Answer
from kst.bits import Floats, Ints
from kst.responses import Responses


@dataclass(frozen=True)
class HeldOut:
    """Two tables of answers, with the same people and items."""

    visible: Responses
    hidden: Responses
    first: int = 0  # of a batch: its first person's position in the whole

    def batches(self, size: int) -> Iterator["HeldOut"]:
        both = (part.batches(size) for part in (self.visible, self.hidden))
        for number, ((_, visible), (_, hidden)) in enumerate(zip(*both, strict=True)):
            if len(hidden.answer):
                yield HeldOut(visible, hidden, number * size)

    def by_person(self) -> Iterator[tuple[int, list[tuple[str, Answer]], Ints]]:
        """Each person who has hidden answers, with the visible answers and the hidden items."""
        starts = self.hidden.starts
        for person in np.unique(self.hidden.person).tolist():
            items = self.hidden.item[starts[person] : starts[person + 1]]
            yield person, self.visible.pairs(person), items


# Gives a row of figures for each hidden answer, without looking at whether it was right.
Predictor = Callable[[HeldOut], Floats]


def predict_hidden(
    tasks: Sequence[tuple[Predictor, HeldOut]],
    workers: Workers = None,
    progress: Progress | None = None,
    people_a_job: int = 500,
    compiled: bool = False,
) -> list[Floats]:
    """Each task's rows. The tasks share the workers, and each must have a hidden answer.

    Say whether the predictors are `compiled`: threads slow down those that are not.
    """
    jobs = [
        (task, predictor, batch)
        for task, (predictor, held_out) in enumerate(tasks)
        for batch in held_out.batches(people_a_job)
    ]
    by_task: list[list[Floats]] = [[] for _ in tasks]
    for done, (task, rows) in enumerate(spread(_run, jobs, workers, compiled), 1):
        by_task[task].append(rows)
        if progress:
            progress(done, len(jobs))
    return [np.vstack(by_task.pop(0)) for _ in tasks]  # which frees each task's pieces in turn


def _run(job: tuple[int, Predictor, HeldOut]) -> tuple[int, Floats]:
    task, predictor, batch = job
    return task, predictor(batch)
