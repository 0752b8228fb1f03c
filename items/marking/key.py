"""Marking a typed answer against one instance's key."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Literal

from items.content import Content
from items.marking.equality.work import limited_work
from items.marking.forms import algebra, catalog
from items.marking.forms.catalog import FORMS
from items.marking.forms.form import Answer, Setting
from items.marking.forms.precision import Precision, precision
from items.marking.forms.single_numbers import FRACTION_HINT, rounded_key
from items.marking.forms.solutions import SOLUTIONS_HINT
from items.marking.forms.symbols import as_decimal
from items.marking.syntax.reading import reading
from items.marking.syntax.spelling import MOST_TYPED, RetypeError, tidy
from kst.errors import KstError, quoted

_DOES_NOT_KNOW = re.compile(
    r"(?i)(?:\?+|i ?dk|(?:i )?dunno|(?:i )?(?:don'?t|do not) know|(?:i have )?no (?:idea|clue)"
    r"|(?:i'?m |i am )?not sure)[.!?]*"
)
_TIMES_TEN = re.compile(r"(?<=\d) ?[xX] ?(?=10 ?\^)")


@dataclass(frozen=True, slots=True)
class Mark:
    """The outcome of marking one answer.

    Attributes
    ----------
    kind : str
        "right" or "wrong"; "retype" for what is no answer at all; or "check-again" for a likely
        slip or an equal answer in the wrong form, which may be retried once and is then wrong.
    message : str
        What to tell the student, with "retype" and "check-again".
    reading : Content or None
        How an expression was read, as `.html` (MathML) and `.text`. Plain numbers have none.

    Examples
    --------
    >>> found = mark("1/(2x)", "1/2x")
    >>> found.kind, found.reading.text
    ('wrong', '(1/2)x')
    """

    kind: Literal["right", "wrong", "retype", "check-again"]
    message: str = ""
    reading: Content | None = None


RIGHT, WRONG = Mark("right"), Mark("wrong")
CHECK_AGAIN = Mark("check-again", "Read the question once more, and check your answer.")
_USE_THE_BUTTON = Mark("retype", "That is fine. Choose the button “I don’t know”.")  # noqa: RUF001


def mark(
    key: str | float,
    typed: str,
    form: str | None = None,
    unit: str | None = None,
    tolerance: float | str | None = None,
    significant_figures: int | None = None,
) -> Mark:
    """Mark what a student typed against the right answer. Nothing typed is run as code.

    Expressions are equal if they agree at seeded real points where both have a value, in exact
    or 256-bit interval arithmetic.

    Parameters
    ----------
    key : str or number
        The right answer, written as a student would type it.
    typed : str
        The student's answer.
    form : str, optional
        How answers are read, such as "equivalent", "factored" or "simplest". By default the key
        decides, and a key that looks like mathematics is marked as mathematics.
    unit : str, optional
        The answer's unit, which the student may leave out or spell another way.
    tolerance : number or str, optional
        How far from the key a number may be: an amount, or a share of the key such as "1%".
    significant_figures : int, optional
        The number must be the key rounded to so many figures, and show them.

    Returns
    -------
    Mark
        With `kind`, `message` and `reading`.

    Raises
    ------
    KstError
        If the form cannot hold the key. No typed text raises.

    Examples
    --------
    >>> mark("sin(2x)", "2 sin x cos x").kind
    'right'
    >>> mark("(x+1)(x+2)", "x^2+3x+2", form="factored").message
    'Keep going: factor it completely.'
    >>> mark("9.81", "9.8 m/s²", unit="m/s^2", tolerance="1%").kind
    'right'
    """
    nearness = precision(tolerance, significant_figures)
    answer_key = OpenKey([str(key)], [], form or "", unit or "", "", nearness)
    return answer_key.check(str(typed), answer_key.hint)


def check_form_name(form: str) -> None:
    if form and form not in FORMS:
        raise KstError(f"'form' cannot be {form!r}. Use one of {quoted(FORMS, len(FORMS))}.")


def _tidy(text: str) -> str:
    return _TIMES_TEN.sub("*", tidy(text))


class OpenKey:
    """The key to a question whose answer is typed."""

    def __init__(
        self,
        right: Sequence[str],
        slips: Sequence[str],
        form: str,
        unit: str,
        prompt: str,
        nearness: Precision,
    ) -> None:
        check_form_name(form)
        if not all(0 < len(text) <= MOST_TYPED for text in (*right, *slips)):
            raise KstError(f"An answer must have from 1 to {MOST_TYPED} characters.")
        if nearness.figures:
            right = [as_decimal(_tidy(text)) for text in right]
        key, prompt = _tidy(right[0]), _tidy(prompt)
        self.form = form or catalog.form_of(key, prompt)
        self._form = FORMS[self.form]
        if not unit and self.form in catalog.TAKE_FIGURES:
            unit = catalog.key_unit(key, prompt) or ""
        notation = catalog.notation_of(key, self.form)
        self._setting = Setting(key, tidy(unit), prompt, notation, nearness)
        has_fractions = self.form == "number" and re.search(r"\d/\d", prompt)
        self.hint = FRACTION_HINT if has_fractions else self._form.hint
        # This goes by the prompt, so that it is the same whatever the solutions turn out to be.
        if is_equation := self.form == "set" and "=" in prompt:
            self.hint = SOLUTIONS_HINT
        self._check_precision(nearness)
        self._right = [self._authors(text, is_right=True) for text in right]
        has_tolerance = nearness.tolerance is not None
        if has_tolerance and self.form == "equivalent" and not algebra.is_numeric(self._setting):
            raise KstError(f"A 'tolerance' is for numbers, and {right[0]!r} holds a letter.")
        self._slips = [self._authors(text, is_right=False) for text in slips]
        # The answer to show, where the key has more figures than the student should type.
        self.rounded = nearness.figures and rounded_key(self._setting, self.form == "scientific")
        self.is_symbolic = self._form.is_symbolic or is_equation or bool(self._right[0].tree)

    def _check_precision(self, nearness: Precision) -> None:
        for name, is_set, forms in (
            ("tolerance", nearness.tolerance is not None, catalog.TAKE_TOLERANCE),
            ("significant_figures", nearness.figures, catalog.TAKE_FIGURES),
        ):
            if is_set and self.form not in forms:
                raise KstError(
                    f"The form {self.form!r} takes no {name!r}. These do: {quoted(forms, 20)}."
                )

    def _authors(self, text: str, is_right: bool) -> Answer:
        refusal = f"{text!r} is not an answer of the form {self.form!r}."
        try:
            with limited_work():
                answer = self._read(text)
                if not self._is_among([answer], answer):
                    raise RetypeError
        except RetypeError:
            raise KstError(
                f"{refusal} Write it as a student would, with any unit in 'unit', "
                "or set 'form' (to \"text\" for any text)."
            ) from None
        may_be_flawed = self._setting.precision.figures or self.form == "equivalent"
        if is_right and answer.flaw and not may_be_flawed:
            raise KstError(f"{refusal} A student would be told: {answer.flaw}")
        return answer

    def _read(self, text: str) -> Answer:
        if len(text) > MOST_TYPED or len(typed := _tidy(text)) > 2 * MOST_TYPED:
            raise RetypeError("That is too long.")
        if not typed:
            raise RetypeError("Type an answer first.")
        return self._form.read(typed, self._setting)

    def reading(self, text: str) -> Content | None:
        """How the text would be read. It is not compared with the key, so this tells nothing."""
        try:
            with limited_work():
                tree = self._read(text).tree
        except RetypeError:
            return None
        return reading(tree) if tree and not does_not_know(text) else None

    def check(self, text: str, hint: str) -> Mark:
        if does_not_know(text) and not does_not_know(self._setting.answer):
            return _USE_THE_BUTTON
        try:
            with limited_work():
                answer = self._read(text)
                is_equal = self._is_among(self._right, answer)
                is_slip = not is_equal and self._is_among(self._slips, answer)
        except RetypeError as error:
            return Mark("retype", f"{str(error) or 'That could not be read.'} {hint}")
        shown = answer.tree and reading(answer.tree)
        is_listed = self.form == "equivalent" and answer in self._right  # as one of `also`
        if is_slip or (is_equal and answer.flaw and not is_listed):
            return Mark("check-again", CHECK_AGAIN.message if is_slip else answer.flaw, shown)
        return Mark("right" if is_equal else "wrong", "", shown)

    def _is_among(self, keys: Sequence[Answer], typed: Answer) -> bool:
        return any(self._form.same(key.value, typed.value, self._setting) for key in keys)


def does_not_know(text: str) -> bool:
    return len(text) <= MOST_TYPED and bool(_DOES_NOT_KNOW.fullmatch(tidy(text)))


class ChoiceKey:
    """The key to a multiple-choice question. It takes a choice's text, or else its letter."""

    form = "choice"
    hint = "Choose one."
    is_symbolic = False

    def __init__(self, answer: str, slips: Sequence[str], choices: Sequence[str]) -> None:
        for text in (answer, *slips):
            if text not in choices:
                raise KstError(f"{text!r} is not one of the choices. Write it just as it is there.")
        self._answer, self._slips, self._choices = answer, slips, choices

    def reading(self, text: str) -> None:
        return None

    def check(self, text: str, hint: str) -> Mark:
        chosen = text if text in self._choices else self._meant(text)
        if chosen is None:
            if does_not_know(text):
                return _USE_THE_BUTTON
            return Mark("retype", f"That is not one of the choices. {hint}")
        return RIGHT if chosen == self._answer else CHECK_AGAIN if chosen in self._slips else WRONG

    def _meant(self, text: str) -> str | None:
        if len(text) > MOST_TYPED:
            return None
        typed = tidy(text).casefold()
        if alike := [choice for choice in self._choices if tidy(choice).casefold() == typed]:
            return alike[0] if len(alike) == 1 else None
        return dict(zip(ascii_lowercase, self._choices, strict=False)).get(typed.strip("()"))
