"""A cell of a plain table as a mark: as it stands, or held against an answer key."""

import re
from collections.abc import Callable, Sequence

from engine.gain.scores import BLANK, NOT_ASKED
from kst.answers import RIGHT, UNKNOWN, WRONG
from kst.errors import KstError
from kst.formats.columns import AnswerReader
from kst.formats.table import as_number

_MARKS = {RIGHT: 1.0, WRONG: 0.0, UNKNOWN: BLANK}
_SPELLINGS = {"true": "t", "false": "f", "yes": "y", "no": "n"}


def plain_marker(reader: AnswerReader) -> Callable[[str], float | None]:
    def mark(cell: str) -> float | None:
        if (code := reader.code(cell)) is not None:
            return _MARKS.get(code, NOT_ASKED)
        value = as_number(cell)
        return value if value is not None and 0 < value < 1 else None

    return mark


def key_marker(reader: AnswerReader, right: str) -> Callable[[str], float]:
    def mark(cell: str) -> float:
        if _choice(cell) == wanted:
            return 1.0
        code = reader.code(cell)
        return 0.0 if code in (None, RIGHT, WRONG) else _MARKS.get(code, NOT_ASKED)

    wanted = _choice(right)
    return mark


def _choice(cell: str) -> str | float:
    """One spelling for an answer: `b`, `B` and `(B)` are the same, as are `2` and `2.0`."""
    word = re.sub(r"^\(?(\w)[).]$", r"\1", cell.casefold())
    number = None if word.isalpha() else as_number(word)
    return _SPELLINGS.get(word, word) if number is None else number


def check_is_unmarked(reader: AnswerReader, cells: set[str], key: Sequence[str]) -> None:
    """Marks held against a key would all be wrong."""
    answers = {_choice(cell) for cell in cells if key_marker(reader, "?")(cell) == 0}
    rights = set(map(_choice, key))
    is_marked = all(isinstance(answer, float) and 0 <= answer <= 1 for answer in answers)
    if answers and (not answers & rights or (is_marked and not rights <= {0, 1})):
        raise KstError(
            f"The answers are not of the same kind as the key's, such as {key[0]!r}. If the "
            "table is already marked with 1 and 0, leave the key out."
        )
