"""QTI 2.1, and the versions 2.0 and 2.2 where they are the same."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from html import escape
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from items.importers.drafts import (
    BLANK,
    MARKED_BY_A_PERSON,
    MOST_ANSWERS,
    NO_QUESTION,
    SEVERAL_ANSWERS,
    SEVERAL_RIGHT,
    Draft,
    Entry,
    FindFile,
    Text,
)
from items.importers.markup import inner_html, outer_html
from items.importers.numbers import key_text, written
from items.importers.qti2_rules import Rules
from items.importers.trials import Outcome, Trial, add_answers
from kst.errors import KstError

VARIANTS = 50  # drawn for a question with variables

_CHOICES = {"choiceInteraction": "simpleChoice", "inlineChoiceInteraction": "inlineChoice"}
_FEEDBACK = "feedbackInline", "feedbackBlock", "modalFeedback"
# Answers that no rule names.
_UNLISTED: dict[str, Any] = {"string": "\0", "integer": -1.2345e200, "float": -1.2345e200}
_FORMAT = re.compile(r"[^%]*%\d{0,2}(?:\.\d{1,2})?[difeEgG][^%]*")


def categories(test: Element, name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each file that the test in the file `name` asks, with the titles that it stands under."""

    def walk(parent: Element, titles: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
        if title := parent.get("title"):
            titles = (*titles, title)
        for own in parent:
            if own.tag == "assessmentItemRef":
                path = posixpath.join(posixpath.dirname(name), unquote(own.get("href", "")))
                yield posixpath.normpath(path), titles
            elif own.tag in ("testPart", "assessmentSection"):
                yield from walk(own, titles)

    return walk(test, ())


def entry(item: Element, category: tuple[str, ...], find: FindFile) -> Entry:
    interactions = [
        own
        for own in item.iterfind("itemBody//")
        if own.tag.endswith("Interaction") and own.tag != "endAttemptInteraction"
    ]
    kind = interactions[0].tag if interactions else "item"
    name = item.get("title") or item.get("identifier", "")
    return Entry(category, name, kind, partial(_draft, item, interactions, find))


def _draft(item: Element, interactions: list[Element], find: FindFile) -> Draft:
    if len(interactions) != 1:
        raise KstError(SEVERAL_ANSWERS if interactions else NO_QUESTION)
    [interaction] = interactions
    if interaction.tag in ("extendedTextInteraction", "uploadInteraction", "drawingInteraction"):
        raise KstError(MARKED_BY_A_PERSON)
    if interaction.tag not in (*_CHOICES, "textEntryInteraction"):
        raise KstError(f"The type {interaction.tag!r} has no counterpart here.")
    if item.get("adaptive") == "true":
        raise KstError("It is adaptive: what it shows depends on earlier tries.")
    declared = {own.get("identifier"): own for own in item.iterfind("responseDeclaration")}
    if (response := declared.get(interaction.get("responseIdentifier"))) is None:
        raise KstError("Its answer is not declared.")
    if response.get("cardinality", "single") != "single":
        raise KstError(SEVERAL_RIGHT)
    try:
        return _Question(item, interaction, response, find).draft()
    except KstError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise KstError(f"Its rules cannot be worked out ({error}).") from None


class _Question:
    def __init__(
        self, item: Element, interaction: Element, response: Element, find: FindFile
    ) -> None:
        self._item, self._interaction, self._find = item, interaction, find
        self._rules, self._type = Rules(item, response), response.get("baseType", "")
        self._choices = interaction.findall(_CHOICES.get(interaction.tag, "none"))
        self._feedback = [own for own in item.iter() if own.tag in _FEEDBACK]
        self._in_formulas = {
            own.get("identifier")
            for own in item.iterfind("templateDeclaration[@mathVariable='true']")
        }
        self._variants: list[dict[str, Any]] = []
        self._draft = Draft("choice", Text(), [])

    def draft(self) -> Draft:
        draft, runs = self._draft, []
        if max(len(self._choices), len(self._feedback)) > MOST_ANSWERS:
            raise KstError(f"It has over {MOST_ANSWERS} choices or texts of feedback.")
        for _ in range(1 if self._item.find("templateProcessing") is None else VARIANTS):
            self._rules.draw()
            self._variants.append(self._rules.variables)
            runs.append(self._trials())
        if len({str([(own.tolerance, own.outcome.score) for own in run]) for run in runs}) > 1:
            raise KstError("Which answers are right changes with its values.")
        if len({str([own.outcome.feedback for own in run]) for run in runs}) > 1:
            draft.notes.append("Its feedback changes with its values, and is not kept.")
            runs = [[t._replace(outcome=Outcome(t.outcome.score, [])) for t in run] for run in runs]
        draft.text = Text("".join(map(self._html, self._item.iterfind("itemBody"))), self._find)
        trials, other = runs[0], None
        if self._choices:
            texts = (Text(inner_html(own, self._html), self._find) for own in self._choices)
            trials = [own._replace(value=text) for own, text in zip(trials, texts, strict=True)]
            is_fixed = any(own.get("fixed") == "true" for own in self._choices)
            draft.keeps_order = is_fixed or self._interaction.get("shuffle") != "true"
        else:
            ignores_case = self._item.find(".//*[@caseSensitive='false']") is not None
            draft.reply = "spelling" if ignores_case else "exact text"
            draft.reply = draft.reply if self._type == "string" else "number"
            other = trials[-1].outcome
            trials = [
                own._replace(value=draft.values.add("answer", [str(run[n].value) for run in runs]))
                for n, own in enumerate(trials[:-1])
            ]
        return add_answers(draft, trials, other, self._feedback_text)

    def _trials(self) -> list[Trial]:
        """For a typed answer, the last is one that no rule names."""
        if self._choices:
            return [Trial("", "", self._outcome(own.get("identifier"))) for own in self._choices]
        if self._type not in _UNLISTED:
            raise KstError(f"Its answer is of the type {self._type!r}.")
        trials = []
        for value, tolerance in [*self._rules.named_answers(), (_UNLISTED[self._type], "")]:
            typed = value if self._type == "string" else key_text(value, tolerance)
            trials.append(Trial(typed, tolerance, self._outcome(value)))
        return trials

    def _outcome(self, response: Any) -> Outcome:
        score, shown = self._rules.score(response), []
        for position, own in enumerate(self._feedback):
            value = self._rules.variables.get(own.get("outcomeIdentifier", ""))
            is_named = own.get("identifier") in (value if isinstance(value, list) else [value])
            if is_named == (own.get("showHide", "show") == "show"):
                shown.append(str(position))
        return Outcome(score, shown)

    def _feedback_text(self, position: str) -> Text:
        return Text(inner_html(self._feedback[int(position)], self._html), self._find)

    def _html(self, element: Element) -> str:
        tag, name = element.tag, (element.text or "").strip()
        if tag in (*_FEEDBACK, "endAttemptInteraction"):
            return ""
        if tag == "rubricBlock" and "candidate" not in element.get("view", ""):
            return ""
        if tag in ("templateBlock", "templateInline", "include"):
            raise KstError(f"Its text is put together by <{tag}>, which has no counterpart here.")
        if tag == "choiceInteraction":
            return "".join(map(self._html, element.iterfind("prompt")))
        if element is self._interaction:
            return BLANK
        if tag == "printedVariable":
            return self._printed(element.get("identifier", ""), element.get("format"))
        if tag in ("mi", "ci") and name in self._in_formulas:
            return f"<mn>{self._printed(name, None)}</mn>"
        if tag == "object" and element.get("type", "").startswith("image/"):
            address, words = element.get("data", ""), "".join(element.itertext()).strip()
            return f'<img src="{escape(address)}" alt="{escape(words)}">'
        if tag in ("itemBody", "prompt", "rubricBlock"):
            return f"<div>{inner_html(element, self._html)}</div>"
        return outer_html(element, self._html)

    def _printed(self, name: str, format: str | None) -> str:
        cells = []
        for value in (own.get(name) for own in self._variants):
            if not isinstance(value, str | int | float):
                raise KstError(f"It shows {name!r}, which has no single value.")
            if format and not isinstance(value, str):
                if not _FORMAT.fullmatch(format):
                    raise KstError(f"It shows a number in the unknown format {format!r}.")
                value = (format % value).strip()
            cells.append(value if isinstance(value, str) else written(value))
        return self._draft.values.add(name, cells)
