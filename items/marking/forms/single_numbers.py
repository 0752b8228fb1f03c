"""The forms whose answer is one number."""

import re
from collections.abc import Callable
from fractions import Fraction
from math import gcd

from items.marking.forms.form import WORK_IT_OUT, Answer, Form, Setting
from items.marking.forms.numerals import Numeral, quantity, split_quantity
from items.marking.syntax.spelling import RetypeError
from items.marking.syntax.tree import digits_value

SLASH = "Use / for the fraction bar."
_MIXED = f"{SLASH} In a mixed number, put a space after the whole number."
FRACTION_HINT = f"Type a number. {_MIXED}"


def _any_number(text: str, setting: Setting) -> Answer:
    typed = quantity(text, setting)
    if typed.bottom and typed.whole is None and "/" not in setting.answer:
        given = re.findall(r"(?<![\d/.,])\d+(?:,\d{3})*(?![\d/]|\.\d)", setting.prompt)
        if {typed.top, typed.bottom} <= {digits_value(digits) for digits in given}:
            raise RetypeError(WORK_IT_OUT)  # 12/4 for "What is 12 ÷ 4?"
    if typed.exponent is not None and _asks_for_standard_form(setting):
        raise RetypeError(WORK_IT_OUT)
    return Answer(typed, setting.precision.flaw(typed.digits))


def _asks_for_standard_form(setting: Setting) -> bool:
    is_exact = setting.precision.tolerance is None and not setting.precision.figures
    return is_exact and "10^" in setting.prompt and not re.search(r"10\^|\d[eE]", setting.answer)


def _whole_number(text: str, setting: Setting) -> Answer:
    typed = quantity(text, setting)
    if not _is_whole(typed):
        raise RetypeError("The question asks for another form.")
    return Answer(typed, setting.precision.flaw(typed.digits))


def _written(test: Callable[[Numeral], object], flaw: str, hint: str) -> Form:
    def read(text: str, setting: Setting) -> Answer:
        typed = quantity(text, setting)
        return Answer(typed, setting.precision.flaw(typed.digits) if test(typed) else flaw)

    return Form(read, hint, _same_number)


def _same_number(key: Numeral, typed: Numeral, setting: Setting) -> bool:
    if setting.precision.accepts(key.value, typed.value):
        return True
    if key.whole and typed.whole is None and typed.bottom and abs(typed.value) > 1:
        digits = str(typed.top)
        for cut in range(1, len(digits)):
            part = Fraction(int(digits[cut:]), typed.bottom)
            if part < 1 and int(digits[:cut]) + part == abs(key.value):  # 31/2 for 3 1/2
                raise RetypeError("In a mixed number, put a space after the whole number.")
    return False


def _is_decimal(typed: Numeral) -> bool:
    return bool(typed.digits) and typed.exponent is None


def _is_whole(typed: Numeral) -> bool:
    return _is_decimal(typed) and typed.value.denominator == 1


def _is_fraction(typed: Numeral) -> bool:
    return _is_whole(typed) or bool(typed.bottom and typed.whole is None)


def _is_mixed(typed: Numeral) -> bool:
    return _is_whole(typed) or 0 < (typed.top or 0) < (typed.bottom or 0)


def is_simplest(typed: Numeral) -> bool:
    if not typed.top or not typed.bottom:
        return _is_whole(typed)
    lowest = typed.bottom > 1 and gcd(typed.top, typed.bottom) == 1
    return lowest and (typed.whole is None or _is_mixed(typed))


def _is_scientific(typed: Numeral) -> bool:
    return typed.exponent is not None and 1 <= digits_value(typed.digits) < 10


def rounded_key(setting: Setting, is_scientific: bool) -> str:
    """The key as a student should type it, to the significant figures."""
    typed = quantity(setting.answer, setting)
    rounded = setting.precision.rounded(typed.value)
    if not is_scientific and typed.exponent is None:
        digits = f"{rounded:,f}"
    else:
        digits = f"{rounded:e}".replace("e+", "e").replace("e", " \N{MULTIPLICATION SIGN} 10^")
    return f"{digits} {split_quantity(setting.answer)[1]}".strip()


FORMS = {
    "number": Form(_any_number, "Type a number.", _same_number),
    "whole number": Form(_whole_number, "Type a whole number.", _same_number),
    "integer": Form(_whole_number, "Type an integer.", _same_number),
    "decimal": _written(_is_decimal, "Write it as a decimal.", "Type a decimal."),
    "fraction": _written(
        _is_fraction,
        "Write it as one fraction.",
        f"Type one fraction, with no whole number in front. {SLASH}",
    ),
    "simplest": _written(
        is_simplest,
        "Write it as a fraction in simplest form.",
        f"Type a fraction in simplest form. {SLASH}",
    ),
    "mixed": _written(_is_mixed, "Write it as a mixed number.", f"Type a mixed number. {_MIXED}"),
    "scientific": _written(
        _is_scientific,
        "Write it in scientific notation, with one digit before the point, which is not zero.",
        "Type a number, then x or *, then a power of ten. Use ^ before the exponent.",
    ),
}
