"""The exceptions and the warning that the library raises on purpose."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from inspect import currentframe
from itertools import islice, takewhile
from traceback import walk_stack


class KstError(ValueError):
    """The root of every error that a user can mend. Its message names the cause."""


class TooLargeError(KstError):
    """The input is past a stated limit."""


class UnknownItemError(KstError, KeyError):
    """A name is not one of the structure's items."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would show the message in quotes


class KstWarning(UserWarning):
    """Something in the input was dropped or reinterpreted; the message says what."""


def warn(message: str) -> None:
    """The warning points at the caller's own line, which is what a notebook then shows."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
    inside = takewhile(lambda module: module.split(".")[0] in ("kst", "items", "engine"), modules)
    warnings.warn(message, KstWarning, stacklevel=1 + len(list(inside)))


def quoted(names: Iterable[str], most: int = 12) -> str:
    """Names for a message: quoted, and cut short when there are many."""
    rest = iter(names)
    shown = ", ".join(repr(name) for name in islice(rest, most))
    left_out = sum(1 for _ in rest)
    return f"{shown} and {left_out} more" if left_out else shown


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 pair" and "2,000 pairs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the known name closest to a mistyped one, or nothing."""
    close = get_close_matches(str(name), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
