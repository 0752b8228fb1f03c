"""One [[topic.question]] table, and the instances that it makes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from items.content import Content, join
from items.language.expression import blaming
from items.language.scope import Scope
from items.language.template import paragraphs, template
from items.language.variables import Variables
from items.marking.forms import FORMS
from items.marking.key import ChoiceKey, Mark, OpenKey
from kst.errors import KstError, TooLargeError, quoted, suggestion

MOST_SOURCE = 5_000  # characters under one key
MOST_LISTED = 26  # choices, each with a letter

_LISTS = ("choices", "also", "slips")
_TEMPLATES = ("text", "figure", "answer", "unit", "hint", "explanation", *_LISTS)
_KEYS = ("let", "where", "form", *_TEMPLATES)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Instance:
    """A question as one student meets it.

    `prompt`, `choices` and `hint` may be shown at once; `answer` and `explanation` only after.
    The HTML of the prompt and the explanation is paragraphs, and that of the others is inline.
    """

    prompt: Content
    choices: tuple[Content, ...]
    hint: str
    answer: Content
    explanation: Content
    _key: OpenKey | ChoiceKey = field(repr=False, compare=False)

    @property
    def form(self) -> str:
        """The name of the answer's form, or "choice"."""
        return self._key.form

    def check(self, text: str) -> Mark:
        """Judge what a student typed, or the `text` of the choice that they picked."""
        return self._key.check(text, self.hint)


class Question:
    def __init__(self, table: Mapping[str, Any]) -> None:
        sources = _sources(table)
        let, where, self._form = ("".join(sources.get(k, [])) for k in ("let", "where", "form"))
        if self._form and self._form not in FORMS:
            raise KstError(f"'form' cannot be {self._form!r}. Use one of {quoted(FORMS, 30)}.")
        self._variables = Variables(let, where)
        names = self._variables.names
        answer = sources["answer"][0]
        if "{" not in answer and not self._form and "choices" not in sources:
            words = re.findall(r"[^\W\d]\w*", answer)
            if words and (set(words) <= names.keys() or ("(" in answer and words[-1] in names)):
                raise KstError(
                    f"'answer': Put braces around what is to be worked out: {{{answer}}}."
                )
        self.is_fixed = not names and "{" not in str(list(sources.values()))
        self._templates = {}
        for key in _TEMPLATES:
            with blaming(repr(key)):
                self._templates[key] = [
                    template(f"{{{source}}}" if key == "figure" else source, names)
                    for source in sources.get(key, [])
                ]

    def _fill(self, key: str, scope: Scope) -> list[Content]:
        if not self._templates[key]:
            return []
        with blaming(repr(key)):
            return [fill(scope) for fill in self._templates[key]]

    def answer(self, scope: Scope) -> str:
        """The answer of one draw, for a fraction of the work of a whole instance."""
        next(self._variables.draws(scope))
        return self._fill("answer", scope)[0].text

    def instance(self, scope: Scope) -> Instance:
        for _ in self._variables.draws(scope):
            choices = scope.shuffle(self._fill("choices", scope))
            if len({choice.text for choice in choices}) == len(choices):
                break
        prompt = paragraphs(join(self._fill("text", scope) + self._fill("figure", scope), "\n"))
        [answer] = self._fill("answer", scope)
        also, slips, unit, hint = (
            [content.text for content in self._fill(key, scope)]
            for key in ("also", "slips", "unit", "hint")
        )
        key: OpenKey | ChoiceKey
        with blaming("'answer', 'also' or 'slips'" if also or slips else "'answer'"):
            if choices:
                key = ChoiceKey(answer.text, slips, [choice.text for choice in choices])
            else:
                key = OpenKey([answer.text, *also], slips, self._form, "".join(unit), prompt.text)
        if unit:
            answer = join([answer, *unit], "" if unit[0].startswith(("%", "°", "¢")) else " ")
        explanation = self._fill("explanation", scope) or [
            join(["The answer is ", answer, "."], "")
        ]
        return Instance(
            prompt, tuple(choices), "".join(hint) or key.hint, answer, paragraphs(*explanation), key
        )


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
    if "choices" in table and (clash := table.keys() & {"form", "also", "unit"}):
        raise KstError(f"A question with 'choices' cannot have {quoted(sorted(clash))}.")
    sources = {}
    for key, value in table.items():
        if (key in _LISTS) != isinstance(value, list):
            raise KstError(
                f"{key!r} must be {'a list in [ ]' if key in _LISTS else 'text in quotes'}."
            )
        values = value if key in _LISTS else [value]
        if not all(type(v) in (str, int, float) for v in values):
            raise KstError(f"{key!r} must hold text in quotes.")
        fewest = 2 if key == "choices" else 0
        if not fewest <= len(values) <= MOST_LISTED:
            raise KstError(f"{key!r} must list from {fewest} to {MOST_LISTED} entries.")
        sources[key] = [str(v) for v in values]
        whole = "".join(sources[key])
        if len(whole) > MOST_SOURCE:
            raise TooLargeError(f"{key!r} has over {MOST_SOURCE:,} characters. Shorten it.")
        if _CONTROL.search(whole) or re.search(r"\t(imes|ext)", whole):
            raise KstError(
                f"{key!r} holds a control character. Put LaTeX in 'single quotes', "
                "where a backslash stays a backslash."
            )
    return sources
