"""The three answers, and the forms in which one person's answers may be given."""

from collections.abc import Iterable, Mapping
from enum import Enum
from numbers import Real
from typing import Any, Final, Literal

import numpy as np

from kst.errors import KstError


class _DontKnow(Enum):
    DONT_KNOW = "I don't know"

    def __bool__(self) -> bool:
        return False  # it is never a right answer

    def __repr__(self) -> str:
        return "DONT_KNOW"


DONT_KNOW: Final = _DontKnow.DONT_KNOW

Answer = bool | Literal[_DontKnow.DONT_KNOW]
Answers = Iterable[tuple[str, Answer]] | Mapping[str, Answer]

WRONG, RIGHT, UNKNOWN = range(3)  # the answers as they stand in arrays
NOT_ASKED = -1
ANSWERS: tuple[Answer, ...] = False, True, DONT_KNOW  # by code


def answer_code(answer: Answer) -> int:
    return UNKNOWN if answer is DONT_KNOW else int(answer)


def as_answer(value: object) -> Answer:
    """Take 1 and 0 for True and False, and refuse everything that merely has a truth value."""
    if value is True or value is False or value is DONT_KNOW:
        return value
    if isinstance(value, Real | np.bool_) and value in (0, 1):
        return bool(value)
    raise KstError(f"An answer is True, False (or 1, 0) or DONT_KNOW, not {value!r}.")


def answer_pairs(answers: Any) -> list[tuple[str, Answer]]:
    """(item, answer) pairs from pairs, a mapping or a Series. None and NaN mean not asked."""
    if hasattr(answers, "dropna"):
        answers = answers.dropna()
    pairs = []
    for pair in answers.items() if hasattr(answers, "items") else answers:
        if isinstance(pair, str) or not isinstance(pair, Iterable) or len(pair := tuple(pair)) != 2:
            raise KstError(f"Expected (item, answer) pairs, not {pair!r}.")
        item, value = pair
        if value is not None and not (isinstance(value, float | np.floating) and np.isnan(value)):
            pairs.append((item, as_answer(value)))
    return pairs
