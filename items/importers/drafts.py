"""A question as every format's reader describes it, before it is put in our own language."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from items.language.slots import slot
from kst.errors import KstError

MOST_VARIANTS = 100  # sets of values of one calculated question
MOST_ANSWERS = 100

BLANK = "_____"
SEVERAL_RIGHT = "It has several right choices, and a student here picks one."
SEVERAL_ANSWERS = "It asks for several answers, and a question here has one."
NO_QUESTION = "It is a text to read, and asks nothing."
MARKED_BY_A_PERSON = "A person has to mark it."

FindFile = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Text:
    """HTML as the other tool wrote it, not yet cleaned. `find` gives an image by its address."""

    html: str = ""
    find: FindFile = lambda address: None


@dataclass(frozen=True)
class Answer:
    """A choice, or something that a student may type. Only a credit of 1 is right."""

    value: Text | str
    credit: float
    feedback: Sequence[Text] = ()
    tolerance: str = ""  # as "0.5" or "2%"


class Values:
    """What varies in a calculated question: columns of texts, with a row for each variant."""

    def __init__(self) -> None:
        self.columns: list[tuple[str, tuple[str, ...]]] = []
        self.formulas: list[str] = []  # how the source works the answer out

    def add(self, name: str, cells: Sequence[str]) -> str:
        """What stands for the column in a text: a slot, or the value if it is always the same."""
        if len(set(cells)) == 1 and not set(cells[0]) & set("<>&"):
            return cells[0]
        known = [own for _, own in self.columns]
        if tuple(cells) in known:
            return slot(known.index(tuple(cells)))
        if len(self.columns) == MOST_ANSWERS:
            raise KstError(f"It has over {MOST_ANSWERS} values that vary.")
        self.columns.append((name, tuple(cells)))
        return slot(len(known))


@dataclass
class Draft:
    reply: Literal["choice", "spelling", "exact text", "number"]
    text: Text
    answers: list[Answer]  # the first that matches counts
    explanation: list[Text] = field(default_factory=list)
    if_wrong: list[Text] = field(default_factory=list)  # feedback on any wrong answer
    keeps_order: bool = False
    unit: str = ""
    values: Values = field(default_factory=Values)
    notes: list[str] = field(default_factory=list)  # how it differs from its source


@dataclass(frozen=True)
class Entry:
    """One question of a file. `read` raises a `KstError` that says why it is left out."""

    category: tuple[str, ...]
    name: str
    type: str  # in the source's own word
    read: Callable[[], Draft]


def refusing(reason: str) -> Callable[[], Draft]:
    def read() -> Draft:
        raise KstError(reason)

    return read
