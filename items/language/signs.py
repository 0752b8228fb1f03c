# ruff: noqa: RUF001
"""Tidy signs: `{a}x + {b}` as a person writes it, whatever the values. Text and LaTeX share it."""

import re
from fractions import Fraction
from typing import Any

from items.content import MINUS, Content, Number, like, show
from items.language.slots import SLOTS, filled, slot
from kst.errors import TooLargeError

MOST_TIDIED = 300  # values in one text

_GREEK = r"\\(?:pi|theta|alpha|beta|gamma|lambda|mu|phi|omega)(?![a-zA-Z])"
_FUNCTION = r"(?:sqrt|sin|cos|tan|log|ln)"
# What makes the number before it a coefficient. In text, `1st` and `1kg` stay.
_TEXT_FACTOR = re.compile(rf"(?:[a-zA-Z]|[abcxyz]{{2,3}}|{_FUNCTION})(?![a-zA-Z])|[(√πθ]")
_LATEX_FACTOR = re.compile(rf"\s*(?:[a-zA-Z(]|{_GREEK}|\\(?:left|[dt]?frac|{_FUNCTION}))")
_SIGN = re.compile(r"([+\-−])(\s*)$")
_OPERAND = re.compile(rf"(?:[\w)\]}}!°%{SLOTS}]|</\w+>)$")
_COMMAND = re.compile(rf"(?!{_GREEK})\\[a-zA-Z]+$|\\(?:text|begin)\{{[^{{}}]*\}}$")
_TIMES = re.compile(r"(?:[×·⋅*÷/]|\\(?:times|cdot|div))\s*$")
_THEN_POWER = re.compile(r"\s*\^|[²³]|<sup>")
_ENDS_TERM = re.compile(r"[+\-−=<>≤≥≠,;:?&\n]|\.(?!\d)|\\(?:[lgn]eq?|[lg]t|q?quad|text|end)\b|\\\\")


def tidied(source: str, values: list[Any], is_latex: bool) -> tuple[str, list[Any]]:
    """The source has a slot for each value. Signs move out of the values and into it."""

    if len(values) > MOST_TIDIED:
        raise TooLargeError(f"A text with tidy signs has over {MOST_TIDIED} values. Split it.")

    def written(position: int) -> str:
        value = values[position]
        is_symbol = isinstance(value, str) and re.fullmatch(r"[a-zA-Z+\-−]", value)
        return " " * is_latex + value if is_symbol else slot(position)

    source, values = filled(source, written), list(values)
    for position, value in enumerate(values):
        if isinstance(value, int | Fraction) and not isinstance(value, bool):
            before, found, after = source.partition(slot(position))
            if found:  # or it went with a term that was zero
                ahead = filled(after[:1], lambda n: show(values[n]).text) + after[1:]
                is_coefficient = _starts_with_a_factor(ahead, before, is_latex)
                source, values[position] = _tidy(
                    (before, found, after), value, is_coefficient, is_latex
                )
    return source, values


def _starts_with_a_factor(text: str, before: str, is_latex: bool) -> bool:
    opens_bars = text.startswith("|") and before.count("|") % 2 == 0
    return opens_bars or bool((_LATEX_FACTOR if is_latex else _TEXT_FACTOR).match(text))


def _tidy(
    around: tuple[str, str, str], value: Number, is_coefficient: bool, is_latex: bool
) -> tuple[str, Any]:
    """The source with one number tidied, and what its slot then holds."""
    before, own, after = around
    is_fraction = "/" in show(value).text
    in_brackets = rf"\left({own}\right)" if is_latex else f"({own})"
    is_compound = value < 0 or is_fraction
    if before.endswith("^") or (before.endswith("^{") and after.startswith("}")):
        if value == 1 and re.search(r"[a-zA-Z)]\^\{?$", before):
            return before.rpartition("^")[0] + after[before.endswith("{") :], value
        return before + (in_brackets if is_compound and not is_latex else own) + after, value
    if before.endswith("_"):
        return before + own + after, value
    if _THEN_POWER.match(after) or _TIMES.search(before):
        needs_brackets = value < 0 or (is_fraction and (not is_latex or _THEN_POWER.match(after)))
        return before + (in_brackets if needs_brackets else own) + after, value

    sign = _SIGN.search(before)
    head = before[: sign.start()] if sign else before
    is_added = bool(sign and _follows_a_term(head, sign[2], is_latex))
    rest = after[_term_length(after, is_latex) :] if is_coefficient else after
    if value == 0 and (is_coefficient or is_added) and _is_past_the_term(rest, is_latex):
        if is_added:
            return head.rstrip() + rest, value
        if following := re.match(r"\s*([+\-−])\s*", rest):
            return head + ("" if following[1] == "+" else MINUS) + rest[following.end() :], value
        return head + own + rest, value

    is_negative = (value < 0) != bool(sign and sign[1] != "+")
    if sign and value < 0:
        before = head + (MINUS if is_negative else "+" * is_added) + sign[2] * is_added
    elif value < 0 and is_coefficient:
        before += MINUS
    elif value < 0:
        return before + own + after, value
    size = like(max(value, -value), value)
    if is_coefficient and size == 1:
        return before + " " * is_latex + after, size
    if is_coefficient and is_fraction:  # 1/2x could be read in two ways
        shown = show(size)
        return before + own + after, Content(shown.html, f"({shown.text})")
    return before + own + after, size


def _follows_a_term(head: str, space_after: str, is_latex: bool) -> bool:
    """Whether a sign after `head` adds or subtracts. In `Solve -3x = 6` it does not."""
    if not is_latex and head[-1:].isspace() and not space_after:
        return False
    head = head.rstrip(" ")
    if head.endswith("|"):
        return head.count("|") % 2 == 0
    return bool(_OPERAND.search(head[-12:])) and not (is_latex and _COMMAND.search(head))


def _is_past_the_term(text: str, is_latex: bool) -> bool:
    """Where that is in doubt a zero stays, since a factor left behind would change the value."""
    ahead = text.lstrip(" ")
    ends = not ahead or _ENDS_TERM.match(ahead) or ahead.startswith((*")]}|", r"\right"))
    return bool(ends or (not is_latex and re.match(r" (?:[a-z]{2}|a )", text)))


def _term_length(text: str, is_latex: bool) -> int:
    """How far the factors at the start of the text go."""
    depth, in_bars = 0, False
    for position, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        in_bars ^= character == "|" and (in_bars or "|" in text[position + 1 :])
        ends = _ENDS_TERM.match(text, position) or (character == " " and not is_latex)
        if text[:position].endswith("^"):
            continue  # the exponent's own sign
        if depth < 0 or (ends and not depth and not in_bars):
            return len(text[:position].removesuffix(r"\right").rstrip())
    return len(text)
