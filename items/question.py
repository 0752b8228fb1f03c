"""One [[topic.question]] table, and the instances that it makes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from items.content import Content, join, show
from items.figures.images import with_images
from items.language.expression import blaming
from items.language.filling import DRAWS, Filling
from items.language.template import paragraphs, template
from items.language.variables import Variables
from items.marking.forms.precision import precision
from items.marking.key import ChoiceKey, Mark, OpenKey, check_form_name
from kst.errors import KstError, TooLargeError, quoted, suggestion

MOST_SOURCE = 20_000  # characters under one key
MOST_LISTED = 26  # choices, each with a letter

_LISTS = ("choices", "also", "slips", "right", "wrong")
_PRECISION = ("tolerance", "significant_figures")
_TEMPLATES = ("text", "figure", "answer", "unit", *_PRECISION, "hint", "explanation", *_LISTS)
_SWITCHES = ("tidy", "html", "shuffle")
_KEYS = ("let", "where", "form", "feedback", *_SWITCHES, *_TEMPLATES)
_FEEDBACK = {"answer": "feedback.answer", "say": "feedback.say"}
_SHOWN = ("text", "explanation", "feedback.say")
_ANSWERS = ("answer", "slips", "right", "wrong", "feedback.answer")
_DRAWING = re.compile(rf"\b(?:{'|'.join(DRAWS)})\s*\(")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Instance:
    """A question as one student meets it.

    Attributes
    ----------
    prompt : Content
        Paragraphs, as safe `.html` and as plain `.text`.
    choices : tuple of Content
        Inline, in the order to show them. It is empty where the answer is typed.
    hint : str
        How to write the answer.
    answer, explanation : Content
        Inline, and paragraphs. Show them only once the student has answered.
    examples : tuple of (str, bool)
        The author's typed answers, each with whether it must be marked right.
    known_errors : tuple of (str, Content)
        Wrong answers that the author foresaw, each with what to say to it.

    Examples
    --------
    >>> from items.bank import Bank
    >>> known = [{"answer": "5", "say": "That is the sum."}]
    >>> question = {"text": "Multiply 2 by 3.", "answer": "6", "feedback": known}
    >>> instance = Bank({"Products": {"question": [question]}}).instance("Products", seed=1)
    >>> instance.check("5").kind, instance.feedback("5").text
    ('wrong', 'That is the sum.')
    """

    prompt: Content
    choices: tuple[Content, ...]
    hint: str
    answer: Content
    explanation: Content
    _key: OpenKey | ChoiceKey = field(repr=False, compare=False)
    _open_key: Callable[[list[str], list[str]], OpenKey] = field(repr=False, compare=False)
    examples: tuple[tuple[str, bool], ...] = ()
    known_errors: tuple[tuple[str, Content], ...] = ()

    @property
    def form(self) -> str:
        """The name of the answer's form, or "choice"."""
        return self._key.form

    @property
    def is_symbolic(self) -> bool:
        """Whether the answer may need powers, roots or other signs that a phone hides."""
        return self._key.is_symbolic

    def check(self, text: str) -> Mark:
        """Judge what a student typed, or the `text` of the choice that they picked."""
        return self._key.check(text, self.hint)

    def reading(self, text: str) -> Content | None:
        """How `text` would be read, without marking it. Plain numbers have no reading."""
        return self._key.reading(text)

    def feedback(self, text: str) -> Content | None:
        """What the author says to the answer `text`, if it is wrong in a way that they foresaw."""
        if not self.known_errors or self.check(text).kind == "right":
            return None
        return next((say for error, say in self.known_errors if self._is_same(error, text)), None)

    def _is_same(self, error: str, text: str) -> bool:
        if self.choices:
            choices = [choice.text for choice in self.choices]
            return (
                error in choices and ChoiceKey(error, [], choices).check(text, "").kind == "right"
            )
        return self._open_key([error], []).check(text, "").kind == "right"


class Question:
    def __init__(self, table: Mapping[str, Any], images: Mapping[str, str] | None = None) -> None:
        sources = _sources(table)
        let, where, self._form = ("".join(sources.get(k, [])) for k in ("let", "where", "form"))
        check_form_name(self._form)
        self._variables = Variables(let, where)
        names = self._variables.names
        answer = sources["answer"][0]
        if "{" not in answer and not self._form and "choices" not in sources:
            words = re.findall(r"[^\W\d]\w*", answer)
            if words and (set(words) <= names.keys() or ("(" in answer and words[-1] in names)):
                raise KstError(
                    f"'answer': Put braces around what is to be worked out: {{{answer}}}."
                )
        self.is_fixed = not names and not any(map(_DRAWING.search, chain(*sources.values())))
        self._images = images or {}
        tidy, self._is_html = table.get("tidy", False), table.get("html", False)
        self._shuffles = table.get("shuffle", True)
        picked = ("choices", *_ANSWERS) if "choices" in sources else ()
        self._one_line = picked if self._is_html else ()  # a choice's text is a form's value
        self._templates = {}
        for key in (*_TEMPLATES, *_FEEDBACK.values()):
            html = self._is_html and key in (*_SHOWN, *picked)
            with blaming(repr(key)):
                self._templates[key] = [
                    template(f"{{{own}}}" if key == "figure" else own, names, tidy=tidy, html=html)
                    for own in sources.get(key, [])
                ]

    def _fill(self, key: str, filling: Filling) -> list[Content]:
        if not self._templates[key]:
            return []
        with blaming(repr(key)):
            filled = [with_images(fill(filling), self._images) for fill in self._templates[key]]
        return list(map(_inline, filled)) if key in self._one_line else filled

    def _blocks(self, key: str, filling: Filling) -> list[Content]:
        if self._is_html and key in _SHOWN:
            return [Content(f"<div>{own.html}</div>", own.text) for own in self._fill(key, filling)]
        return list(map(paragraphs, self._fill(key, filling)))

    def answer(self, filling: Filling) -> str:
        """The answer of one draw, for a fraction of the work of a whole instance."""
        next(self._variables.draws(filling))
        return self._fill("answer", filling)[0].text

    def instance(self, filling: Filling, is_published: bool = False) -> Instance:
        """A published question must go on being asked: a key its form refuses is taken as text."""
        for _ in self._variables.draws(filling):
            choices = self._fill("choices", filling)
            choices = filling.shuffle(choices) if self._shuffles else choices
            if len({choice.text for choice in choices}) == len(choices):
                break
        blocks = self._blocks("text", filling) + self._blocks("figure", filling)
        prompt = Content("".join(b.html for b in blocks), "\n".join(b.text for b in blocks))
        [answer] = self._fill("answer", filling)
        also, slips, unit, hint = (
            [content.text for content in self._fill(key, filling)]
            for key in ("also", "slips", "unit", "hint")
        )
        nearness = precision(
            *(next((own.text for own in self._fill(key, filling)), None) for key in _PRECISION)
        )

        def open_key(right: list[str], slips: list[str]) -> OpenKey:
            try:
                return OpenKey(right, slips, form, "".join(unit), prompt.text, nearness)
            except KstError:
                if not is_published:
                    raise
                return OpenKey(right, slips, "text", "", prompt.text, precision(None, None))

        key: OpenKey | ChoiceKey
        form = self._form
        with blaming("'answer', 'also' or 'slips'" if also or slips else "'answer'"):
            if choices:
                key = ChoiceKey(answer.text, slips, [choice.text for choice in choices])
            else:
                key = open_key([answer.text, *also], slips)
                form = key.form  # known errors are read as the answer is
                answer = show(key.rounded) if key.rounded else answer
        if unit:
            answer = join([answer, *unit], "" if unit[0].startswith(("%", "°", "¢")) else " ")
        [explanation] = self._blocks("explanation", filling) or [
            paragraphs(join(["The answer is ", answer, "."], ""))
        ]
        examples = [
            (own.text, kind == "right")
            for kind in ("right", "wrong")
            for own in self._fill(kind, filling)
        ]
        errors = [own.text for own in self._fill("feedback.answer", filling)]
        return Instance(
            prompt,
            tuple(choices),
            "".join(hint) or key.hint,
            answer,
            explanation,
            key,
            open_key,
            tuple(examples),
            tuple(zip(errors, self._blocks("feedback.say", filling), strict=True)),
        )


def _inline(content: Content) -> Content:
    """Rich text that stands in a line. Other tools put each choice in a paragraph."""
    lone = re.fullmatch(r"<p>((?:(?!<p>).)*)</p>", content.html, re.DOTALL)
    return Content(lone[1] if lone else content.html, " ".join(content.text.split()))


def _feedback(entries: object) -> dict[str, list[Any]]:
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and entry.keys() == _FEEDBACK.keys() for entry in entries
    ):
        raise KstError("""'feedback' must be a list such as [{answer = "7", say = "..."}].""")
    return {name: [entry[key] for entry in entries] for key, name in _FEEDBACK.items()}


def _sources(table: Mapping[str, Any]) -> dict[str, list[str]]:
    """The texts under each key, once the table's shape is known to be right."""
    if not isinstance(table, Mapping):
        raise KstError("Start each question with a line [[topic.question]].")
    for key in table:
        if key not in _KEYS:
            advice = suggestion(key, _KEYS) or f" The keys are {quoted(_KEYS)}."
            raise KstError(f"The key {key!r} is unknown.{advice}")
    for key in ("text", "answer"):
        if not str(table.get(key, "")).strip():
            raise KstError(f'It needs a line {key} = "...".')
    if "choices" in table and (clash := table.keys() & {"form", "also", "unit", *_PRECISION}):
        raise KstError(f"A question with 'choices' cannot have {quoted(sorted(clash))}.")
    for key in _SWITCHES:
        if not isinstance(table.get(key, False), bool):
            raise KstError(f"{key!r} must be true or false, without quotes.")
    texts = {key: value for key, value in table.items() if key not in (*_SWITCHES, "feedback")}
    sources = {}
    for key, value in (texts | _feedback(table.get("feedback", []))).items():
        is_list = key in (*_LISTS, *_FEEDBACK.values())
        if is_list != isinstance(value, list):
            raise KstError(f"{key!r} must be {'a list in [ ]' if is_list else 'text in quotes'}.")
        values = value if is_list else [value]
        if not all(type(v) in (str, int, float) for v in values):
            raise KstError(f"{key!r} must hold text in quotes.")
        fewest = 2 if key == "choices" else 0
        if not fewest <= len(values) <= MOST_LISTED:
            raise KstError(f"{key!r} must list from {fewest} to {MOST_LISTED} entries.")
        sources[key] = [str(v) for v in values]
        checked_source(key, "".join(sources[key]))
    return sources


def checked_source(key: str, source: str) -> str:
    if len(source) > MOST_SOURCE:
        raise TooLargeError(f"{key!r} has over {MOST_SOURCE:,} characters. Shorten it.")
    if _CONTROL.search(source) or re.search(r"\t(imes|ext)", source):
        raise KstError(
            f"{key!r} holds a control character. Put LaTeX in 'single quotes', "
            "where a backslash stays a backslash."
        )
    return source
