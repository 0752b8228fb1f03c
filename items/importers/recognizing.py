"""Telling a question bank by its start. Every `kst convert` asks, so this imports no reader."""

import re
from pathlib import Path

from kst.files import PathLike, naming

_SUFFIXES = ".qti", ".gift", ".zip", ".imscc"
XML_ROOTS = re.compile(r"<(?:\w+:)?(?:quiz|questestinterop|assessmentItem|assessmentTest)[\s>]")
GIFT_SIGNS = re.compile(
    r"^\$CATEGORY:|^::.*::|\{\s*(?:[=~#]|(?:T|TRUE|F|FALSE)\s*[}#])", re.MULTILINE
)
_LOOKED_AT = 20_000  # bytes at a file's start


def start_of(content: bytes) -> str:
    """Enough to tell the format by, whose signs are ASCII in every encoding."""
    return content[:_LOOKED_AT].decode("ascii", "ignore").replace("\0", "").lstrip()


def is_xml(start: str) -> bool:
    return start.startswith("<?xml") or (start.startswith("<") and bool(XML_ROOTS.search(start)))


def holds_questions(path: PathLike) -> bool:
    """Whether a file is a question bank, rather than a structure or a table of answers."""
    suffix = Path(path).suffix.lower()
    if Path(path).is_dir() or suffix in _SUFFIXES:
        return True
    if suffix not in (".xml", ".txt", "") or not Path(path).is_file():
        return False
    with naming(path), Path(path).open("rb") as file:
        start = start_of(file.read(_LOOKED_AT))
    if suffix == ".xml" or is_xml(start):
        return "<graphml" not in start
    return bool(GIFT_SIGNS.search(start))
