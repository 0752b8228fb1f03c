"""A limit on the work of marking one answer. It counts steps, so every machine marks alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from items.marking.syntax.spelling import RetypeError

MOST_STEPS = 9_000  # a step is about as much as adding two fractions

_steps_left: ContextVar[int] = ContextVar("steps_left")


@contextmanager
def limited_work() -> Iterator[None]:
    token = _steps_left.set(MOST_STEPS)
    try:
        yield
    finally:
        _steps_left.reset(token)


def spend(steps: int) -> None:
    left = _steps_left.get() - steps
    _steps_left.set(left)
    if left < 0:
        raise RetypeError("That is too complicated to mark. Write it more simply.")
