"""Judging a typed answer against one instance's key."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Literal

from items.marking.forms import FORMS, FRACTION_HINT, Setting
from items.marking.numerals import MOST_TYPED, NUMERAL, RetypeError, tidy
from kst.errors import KstError


@dataclass(frozen=True, slots=True)
class Mark:
    """`retype` is no answer at all. `check-again` is a wrong one that may be retried once."""

    kind: Literal["right", "wrong", "retype", "check-again"]
    message: str = ""


RIGHT, WRONG = Mark("right"), Mark("wrong")
CHECK_AGAIN = Mark("check-again", "Read the question once more, and check your answer.")


class OpenKey:
    """The key to a question whose answer is typed."""

    def __init__(
        self, right: Sequence[str], slips: Sequence[str], form: str, unit: str, prompt: str
    ) -> None:
        self._setting = Setting(tidy(right[0]), tidy(unit), tidy(prompt))
        self.form = form or ("number" if NUMERAL.match(self._setting.answer) else "text")
        self._read = FORMS[self.form].read
        has_fractions = self.form == "number" and re.search(r"\d/\d", prompt)
        self.hint = FRACTION_HINT if has_fractions else FORMS[self.form].hint
        self._right = [self._authors(text) for text in right]
        self._slips = [self._authors(text) for text in slips]

    def _authors(self, text: str) -> object:
        try:
            if not 0 < len(text) <= MOST_TYPED:
                raise KstError(f"An answer must have from 1 to {MOST_TYPED} characters.")
            return self._read(tidy(text), self._setting)
        except RetypeError:
            raise KstError(
                f"{text!r} is not an answer of the form {self.form!r}. Write it as a student "
                "would, with any unit in 'unit', or set 'form' (to \"text\" for any text)."
            ) from None

    def check(self, text: str, hint: str) -> Mark:
        if len(text) > MOST_TYPED:
            return Mark("retype", f"That is too long. {hint}")
        if not (typed := tidy(text)):
            return Mark("retype", hint)
        try:
            value = self._read(typed, self._setting)
        except RetypeError as error:
            return Mark("retype", f"{str(error) or 'That could not be read.'} {hint}")
        return RIGHT if value in self._right else CHECK_AGAIN if value in self._slips else WRONG


class ChoiceKey:
    """The key to a multiple-choice question. It takes a choice's text, or else its letter."""

    form = "choice"
    hint = "Choose one."

    def __init__(self, answer: str, slips: Sequence[str], choices: Sequence[str]) -> None:
        for text in (answer, *slips):
            if text not in choices:
                raise KstError(f"{text!r} is not one of the choices. Write it just as it is there.")
        self._answer, self._slips, self._choices = answer, slips, choices

    def check(self, text: str, hint: str) -> Mark:
        chosen = text if text in self._choices else self._meant(text)
        if chosen is None:
            return Mark("retype", f"That is not one of the choices. {hint}")
        return RIGHT if chosen == self._answer else CHECK_AGAIN if chosen in self._slips else WRONG

    def _meant(self, text: str) -> str | None:
        if len(text) > MOST_TYPED:
            return None
        typed = tidy(text)
        if alike := [choice for choice in self._choices if tidy(choice) == typed]:
            return alike[0] if len(alike) == 1 else None
        return dict(zip(ascii_lowercase, self._choices, strict=False)).get(typed.strip("()"))
