"""Each question's two shifts, estimated so that no answer is predicted from itself.

Every answer leaves a note: a quadratic that stands for its log-likelihood in the shifts. A
question's estimate is the peak of its notes and a normal prior. Leaving one note out is then a
subtraction, so all else is fitted to predictions like those of new answers. See Minka,
"Expectation Propagation for Approximate Bayesian Inference" (2001).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kst.bits import Floats, Ints
from kst.compiled import compiled, inlined
from kst.models.tracing.histories import Histories

_LARGEST_SHIFT = 8.0
_LEAST_INFORMATION = 0.005
_SHARED_WIDTH, _OWN_WIDTH = 1.0, 0.7  # of the prior: for both shifts together, and for each alone
_PRECISION = np.linalg.inv(_SHARED_WIDTH**2 + _OWN_WIDTH**2 * np.eye(2))
_PRIOR = np.array([*_PRECISION[np.triu_indices(2)], 0, 0])  # a note too


class Notes(NamedTuple):
    """A note is a precision matrix (its three entries), and that times its peak (two more)."""

    by_answer: NDArray[np.float32]
    by_question: Floats


def no_notes(answers: int, questions: int) -> Notes:
    by_answer = np.zeros((answers if questions else 0, 5), np.float32)
    return Notes(by_answer, np.zeros((questions, 5)))


@inlined
def _rest(notes: Notes, question: int, answer: int, entry: int) -> float:
    own = notes.by_answer[answer, entry] if answer >= 0 else 0.0
    return _PRIOR[entry] + notes.by_question[question, entry] - own  # type: ignore[no-any-return]


@inlined
def _solved(notes: Notes, question: int, answer: int, x: float, y: float) -> tuple[float, float]:
    a, b = _rest(notes, question, answer, 0), _rest(notes, question, answer, 1)
    c = _rest(notes, question, answer, 2)
    return (c * x - b * y) / (a * c - b * b), (a * y - b * x) / (a * c - b * b)


@inlined
def shifts_without(notes: Notes, question: int, answer: int) -> tuple[float, float]:
    """By all the question's other answers. Either may be -1, for none."""
    if question < 0:
        return 0.0, 0.0
    pulls = _rest(notes, question, answer, 3), _rest(notes, question, answer, 4)
    x, y = _solved(notes, question, answer, pulls[0], pulls[1])
    return min(max(x, -_LARGEST_SHIFT), _LARGEST_SHIFT), min(
        max(y, -_LARGEST_SHIFT), _LARGEST_SHIFT
    )


@inlined
def renew(
    notes: Notes,
    question: int,
    answer: int,
    shifts: tuple[float, float],
    slopes: tuple[float, float],
    root: tuple[float, float],
) -> None:
    """Replace an answer's note, given the slopes at the shifts and the information's root."""
    # Expected information alone would let a surprising answer throw the estimate far.
    a = 0.6 * (root[0] * root[0] + slopes[0] * slopes[0]) + _LEAST_INFORMATION
    b = 0.6 * (root[0] * root[1] + slopes[0] * slopes[1])
    c = 0.6 * (root[1] * root[1] + slopes[1] * slopes[1]) + _LEAST_INFORMATION
    x, y = shifts
    note = a, b, c, slopes[0] + a * x + b * y, slopes[1] + b * x + c * y
    for entry in range(5):
        notes.by_question[question, entry] -= notes.by_answer[answer, entry]
        notes.by_answer[answer, entry] = note[entry]
        notes.by_question[question, entry] += notes.by_answer[answer, entry]


@compiled
def all_shifts(notes: Notes, questions: Ints, left_out: Ints) -> Floats:
    shifts = np.empty((len(questions), 2))
    for at in range(len(questions)):
        shifts[at, 0], shifts[at, 1] = shifts_without(notes, questions[at], left_out[at])
    return shifts


def held_out_shifts(notes: Notes, histories: Histories, answers: Ints) -> Floats:
    return all_shifts(notes, histories.question[answers], answers)
