"""How near a number must be: a tolerance, or a count of significant figures."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from kst.errors import KstError

MOST_FIGURES = 30


@dataclass(frozen=True, slots=True)
class Precision:
    tolerance: Fraction | None = None
    is_relative: bool = False
    figures: int | None = None

    def accepts(self, key: Fraction, typed: Fraction) -> bool:
        if self.tolerance is not None:
            return abs(typed - key) <= self.tolerance * (abs(key) if self.is_relative else 1)
        return self.rounded(key) == self.rounded(typed) if self.figures else key == typed

    def rounded(self, value: Fraction) -> Decimal:
        """The value to the significant figures, with its last zeros. A half goes away from zero."""
        context = Context(self.figures, ROUND_HALF_UP)
        result = context.divide(value.numerator, value.denominator)
        return result.quantize(
            Decimal(1).scaleb(result.adjusted() + 1 - context.prec), None, context
        )

    def flaw(self, digits: str) -> str:
        """What is amiss with the figures of a typed number. 1200 may have two, three or four."""
        if not self.figures:
            return ""
        mantissa = digits.lower().partition("e")[0].replace(",", "")
        most = mantissa.replace(".", "").lstrip("0")
        fewest = most if "." in mantissa else most.rstrip("0")
        if len(fewest) <= self.figures <= len(most) or (mantissa and not most):
            return ""
        return f"Give it to {self.figures} significant figure{'s' * (self.figures > 1)}."


def precision(tolerance: float | str | None, significant_figures: int | str | None) -> Precision:
    """From what an author gives. A tolerance is a number, or a percentage of the key."""
    figures = None
    if significant_figures is not None:
        text = str(significant_figures).strip()
        if not re.fullmatch("[0-9]{1,2}", text) or not 1 <= (figures := int(text)) <= MOST_FIGURES:
            raise KstError(f"'significant_figures' must be from 1 to {MOST_FIGURES}, not {text!r}.")
    if tolerance is None:
        return Precision(figures=figures)
    text = re.sub(r"(?<=[1-9]),(?=\d{3}\b)", "", str(tolerance).strip())
    amount = r"\d{1,30}/[1-9]\d{0,30}|(?:\d{1,30}\.?\d{0,40}|\.\d{1,40})(?:[eE][-+]?\d{1,3})?"
    if not (match := re.fullmatch(rf"(?a)±? ?({amount}) ?(%?)", text)):
        raise KstError(f"'tolerance' must be a number such as 0.01, or \"1%\", not {tolerance!r}.")
    return Precision(Fraction(match[1]) / (100 if match[2] else 1), bool(match[2]), figures)
