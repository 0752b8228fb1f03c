"""A structure in a few facts, and the wording that results about structures share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from kst.errors import TooLargeError, quoted
from kst.results import Grid, Part, Result
from kst.structures.structure import Structure

MOST_LINES = 20


@dataclass(frozen=True)
class Overview(Result):
    """`states` is None where counting them is out of reach."""

    items: int
    states: int | None
    learning_space: bool

    @classmethod
    def of(cls, structure: Structure) -> Self:
        states = None
        with suppress(TooLargeError):
            states = structure.count_states()
        return cls(len(structure.items), states, structure.is_learning_space)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"states": count_for_json(self.states)}

    def facts(self) -> dict[str, Any]:
        states = count_text(self.states)
        return {"Items": self.items, "States": states, "Learning space": self.learning_space}

    def parts(self) -> Iterator[Part]:
        yield Grid.of_facts(self.facts())


def count_for_json(count: int | None) -> str | None:
    """As text, since JSON readers round large numbers."""
    return None if count is None else str(count)


def count_text(count: int | None) -> str:
    if count is None:
        return "out of reach"
    return f"{count:,}" if count < 10**15 else f"about {Decimal(count):.2e}"


def braced(items: Sequence[str]) -> str:
    return "{" + quoted(items, len(items)) + "}"


def arrows(pairs: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{needed!r} -> {item!r}" for needed, item in pairs]


def section(title: str, lines: Iterable[str], most: int | None = None) -> Iterator[Grid]:
    """The first `most` lines under a title, or nothing if there are none."""
    listed = list(lines)
    if most and len(listed) > most:
        listed[most:] = [f"and {len(listed) - most:,} more"]
    if listed:
        yield Grid([title], [[line] for line in listed])
