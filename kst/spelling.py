"""Names that are spelled differently and yet mean the same."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from kst.errors import quoted, warn

_Name = TypeVar("_Name")

_MOST_NOTES = 5


def alike(
    names: Sequence[_Name], others: Sequence[_Name], form: Callable[[_Name], Hashable]
) -> dict[_Name, _Name]:
    """The pairs of a name and an other that are alone in having their form."""
    ours, theirs = Counter(map(form, names)), Counter(map(form, others))
    by_form = {form(other): other for other in others}
    return {name: by_form[own] for name in names if ours[own := form(name)] == theirs[own] == 1}


def folded(name: str) -> str:
    """A name without its letter case and spaces."""
    return "".join(name.casefold().split())


def as_saved_again(name: str) -> Hashable:
    """A spreadsheet saves 007 as 7, and 3.10 as 3.1 or 3,1."""
    try:
        return float(name.replace(",", "."))
    except ValueError:
        return name


def _as_typed_again(name: str) -> Hashable:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def as_mistyped(name: str) -> Hashable:
    """Also without plurals, swapped letters and spaces around signs. Too loose for items."""
    words = re.findall(r"\w+|\S", str(_as_typed_again(name)))
    return tuple(
        "".join(sorted(word.removesuffix("s"))) if word.isalpha() and len(word) > 3 else word
        for word in words
    )


def note_near_twins(
    names: Iterable[str], form: Callable[[str], Hashable] = _as_typed_again
) -> None:
    spellings = defaultdict(list)
    for name in names:
        spellings[form(name)].append(name)
    for twins in [own for own in spellings.values() if len(own) > 1][:_MOST_NOTES]:
        warn(f"These are spelled almost alike, but count as different: {quoted(twins)}.")
