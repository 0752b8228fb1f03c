"""One filling of a template: its variables, its random draws and its allowance of work."""

import hashlib
from collections.abc import Callable
from random import Random
from typing import Any

from items.content import Content, Number, like
from items.figures.graphs import Drawn, Plotted
from kst.errors import KstError, TooLargeError

MOST_DIGITS = 30
MOST_VALUES = 1_000  # in a list, counting the lists inside it
MOST_CHARACTERS = 50_000
MOST_STEPS = 100_000

_TOO_BIG = 10**MOST_DIGITS
_CHARACTERS_A_STEP = MOST_CHARACTERS // MOST_VALUES
_PEOPLE = "Ana Ben Chloe Dev Elena Finn Grace Hugo Imani Jun Kofi Lena Mateo Nia Omar Priya"


class Filling:
    """Draws use `Random.random` alone, which is the same on every version of Python."""

    def __init__(self, seed: str) -> None:
        digest = hashlib.sha256(seed.encode(errors="replace")).digest()
        self._random = Random(int.from_bytes(digest)).random
        self.begin_again()

    def begin_again(self) -> None:
        """Go on to another instance with the same stream of draws, which saves seeding one."""
        self._steps = 0
        self.variables: dict[str, Any] = {}

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise TooLargeError(
                f"It takes over {MOST_STEPS:,} steps. Use shorter lists or looser conditions."
            )

    def checked(self, value: Any) -> Any:
        """Every computed value passes here, so that none can grow without bound."""
        if type(value) is not int or not -_TOO_BIG < value < _TOO_BIG:
            self.spend(size(value))
        return value

    def below(self, count: int) -> int:
        return int(self._random() * count)

    def between(self, low: Number, high: Number, step: Number = 1) -> Number:
        if step <= 0 or high < low:
            raise KstError(f"There is no number from {low} up to {high} in steps of {step}.")
        return like(low + step * self.below((high - low) // step + 1), low, step)

    def either_sign(self, low: Number, high: Number, step: Number = 1) -> Number:
        """A number from low to high, or its opposite."""
        size = self.between(low, high, step)
        return like(-size, size) if self.below(2) else size

    def pick(self, *options: Any) -> Any:
        values = options[0] if len(options) == 1 else options
        if not values or not isinstance(values, list | tuple):
            raise KstError("pick needs several values, or one list that is not empty.")
        return values[self.below(len(values))]

    def sample(self, values: list[Any], count: int) -> list[Any]:
        if not 0 <= count <= len(values):
            raise KstError(f"A list of {len(values)} values has no sample of {count}.")
        rest = list(values)
        return [rest.pop(self.below(len(rest))) for _ in range(count)]

    def shuffle(self, values: list[Any]) -> list[Any]:
        return self.sample(values, len(values))

    def person(self) -> str:
        return self.people(1)[0]

    def people(self, count: int) -> list[str]:
        return self.sample(_PEOPLE.split(), count)


DRAWS: dict[str, Callable[..., Any]] = {
    name: getattr(Filling, name)
    for name in ("between", "either_sign", "pick", "sample", "shuffle", "person", "people")
}


def size(value: Any) -> int:
    """The steps that a value costs. One past the limits is refused."""
    if isinstance(value, str | Content):
        length = len(value if isinstance(value, str) else value.html)
        if length > MOST_CHARACTERS:
            raise TooLargeError(f"A text or figure has over {MOST_CHARACTERS:,} characters.")
        return 1 + length // _CHARACTERS_A_STEP
    if isinstance(value, list):
        steps = 1
        for element in value:
            steps += 1 if type(element) is int and abs(element) < _TOO_BIG else size(element)
            if steps > MOST_VALUES + 1:
                raise TooLargeError(f"A list is too long: the most is {MOST_VALUES:,} numbers.")
        return steps
    if isinstance(value, Plotted):
        return MOST_VALUES  # it is worked out all along an axis
    if isinstance(value, Drawn):
        return 20
    top, bottom = value.as_integer_ratio()
    if abs(top) >= _TOO_BIG or bottom >= _TOO_BIG:
        raise TooLargeError(f"A number has over {MOST_DIGITS} digits.")
    return 1
