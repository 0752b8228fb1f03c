# ruff: noqa: RUF001, RUF002
"""Numbers as children type them. Nothing is ever worked out: `3+4` is not a number."""

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

MOST_TYPED = 200  # characters

_SIGNS = str.maketrans(
    dict.fromkeys("−–—‐‑", "-")
    | dict.fromkeys("×·⋅∙✕", "*")
    | dict.fromkeys("⁄∕", "/")
    | dict.fromkeys("“”″", '"')
    | dict.fromkeys("‘’′", "'")
    | dict.fromkeys("\u200b\u200e\u200f\ufeff", "")
    | {"≤": "<=", "≥": ">=", "º": "°", "˚": "°"}
)
_GROUPED = r"[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+"


def _pattern(whole: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?:(?P<sign>[-+]) ?)?(?:\$ ?)?(?:"
        rf"(?:(?P<whole>{whole}) (?:and )?)?(?P<top>{whole}) ?/ ?(?P<bottom>{whole})"
        rf"|(?P<digits>(?:{whole})(?:\.\d+)?|\.\d+))",
        re.ASCII,
    )


NUMERAL = _pattern(_GROUPED)
UNGROUPED = _pattern(r"\d+")  # where every comma separates two numbers


class RetypeError(Exception):
    """The answer cannot be judged as typed. The message, if any, tells the student why."""


@dataclass(frozen=True, slots=True)
class Numeral:
    """A number, and how it was written."""

    value: Fraction
    whole: int | None = None
    top: int | None = None
    bottom: int | None = None


def tidy(text: str) -> str:
    """One spelling for the many ways to type the same thing.

    >>> tidy(" −2½  CM². ")
    '-2 1/2 cm^2'
    """
    if not text.isascii():
        text = re.sub("[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]+(?=⁄)", r" \g<0>", text)
        text = re.sub("[⁰¹²³⁴-⁹]++(?!⁄)", r"^\g<0>", text).translate(_SIGNS)
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    return " ".join(text.casefold().split()).removesuffix(".").rstrip()


def numeral(match: re.Match[str] | None) -> Numeral:
    """The number that a match of NUMERAL or UNGROUPED spells."""
    if match is None:
        raise RetypeError
    sign = -1 if match["sign"] == "-" else 1
    if match["digits"]:
        return Numeral(sign * Fraction(match["digits"].replace(",", "")))
    whole, top, bottom = (
        int(digits.replace(",", "")) if digits else None
        for digits in match.group("whole", "top", "bottom")
    )
    if not bottom:
        raise RetypeError("The bottom number of a fraction cannot be 0.")
    return Numeral(sign * ((whole or 0) + Fraction(top or 0, bottom)), whole, top, bottom)


def number(text: str) -> Fraction:
    """The value of a text that is one number and no more."""
    return numeral(NUMERAL.fullmatch(text.strip())).value
