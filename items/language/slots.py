"""Private-use characters stand for values while the text around them is converted or cleaned."""

import re
from collections.abc import Callable
from html import unescape

from kst.errors import KstError

_FIRST = 0xF0000
SLOTS = "\U000f0000-\U000ffffd"
SLOT = re.compile(f"[{SLOTS}]")


def slot(position: int) -> str:
    return chr(_FIRST + position)


def position_of(slot: str) -> int:
    return ord(slot) - _FIRST


def filled(text: str, value: Callable[[int], str]) -> str:
    return SLOT.sub(lambda match: value(position_of(match[0])), text)


def refuse_slots(source: str) -> None:
    if SLOT.search(unescape(unescape(source))):
        raise KstError("A text cannot hold private-use characters.")
