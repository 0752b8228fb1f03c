"""Moodle XML. Its defaults are those of Moodle's own question/format/xml."""

from base64 import b64decode
from collections.abc import Iterator
from functools import partial
from html import escape
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element

from items.importers import moodle
from items.importers.drafts import SEVERAL_RIGHT, Answer, Draft, Entry, FindFile, Text, refusing
from items.importers.markup import inner_html
from items.importers.moodle_datasets import Datasets
from items.importers.numbers import number, written
from kst.errors import KstError

_CHOICES = "multichoice", "calculatedmulti"
_NUMBERS = "numerical", "calculated", "calculatedsimple"


def entries(quiz: Element, find: FindFile) -> Iterator[Entry]:
    category: tuple[str, ...] = ()
    for question in quiz.iterfind("question"):
        kind = question.get("type", "")
        if kind == "category":
            category = moodle.category_of(question.findtext("category/text", ""))
            continue
        if kind in (*_CHOICES, *_NUMBERS, "truefalse", "shortanswer"):
            read = _Question(question, kind, find).draft
        else:
            read = refusing(moodle.REASONS.get(kind, f"The type {kind!r} has no counterpart here."))
        yield Entry(category, question.findtext("name/text", ""), kind, read)


class _Question:
    def __init__(self, element: Element, kind: str, find: FindFile) -> None:
        self._element, self._kind, self._find = element, kind, find
        self._answers = element.findall("answer")
        self._datasets: Datasets | None = None
        stem = element.find("questiontext")
        self._format = "html" if stem is None else stem.get("format", "html")

    def draft(self) -> Draft:
        if self._kind.startswith("calculated"):
            keys = [_typed(own) for own in self._answers if self._kind in _NUMBERS]
            self._datasets = Datasets(self._element, [key for key in keys if key not in ("*", "")])
        if self._kind in _CHOICES:
            draft = self._choice()
        elif self._kind in _NUMBERS:
            draft = self._number()
        else:
            draft = self._true_or_false() if self._kind == "truefalse" else self._short_answer()
        draft.explanation.append(self._text(self._element.find("generalfeedback")))
        if any(own.findtext("text", "").strip() for own in self._element.iterfind("hint")):
            draft.notes.append("Its hints for further tries are not kept.")
        if self._datasets:
            draft.values = self._datasets.values
            draft.notes += self._datasets.notes
        return draft

    def _text(self, holder: Element | None, answer: Element | None = None) -> Text:
        if holder is None or (text := holder.find("text")) is None:
            return Text()
        source = inner_html(text) if len(text) else text.text or ""
        if self._datasets:
            source = self._datasets.filled(source, answer)
        find = partial(self._file, holder)
        return moodle.text_of(source, holder.get("format", self._format), find)

    def _file(self, holder: Element, address: str) -> bytes | None:
        """Each text has files of its own, so two choices may both show an image.png."""
        path = unquote(address.partition("?")[0]).removeprefix("@@PLUGINFILE@@")
        files = {own.get("path", "/") + own.get("name", ""): own for own in holder.iter("file")}
        old = (
            self._element.find("image_base64") if path == self._element.findtext("image") else None
        )
        if (file := files.get(path, old)) is None:
            return self._find(address)
        try:
            return b64decode(file.text or "")
        except ValueError:
            return None

    def _stem(self) -> Text:
        text = self._text(self._element.find("questiontext"))
        if image := self._element.findtext("image", "").strip():  # before Moodle 2
            return Text(f'{text.html}<p><img src="{escape(quote(image, "/:"))}"></p>', text.find)
        return text

    def _feedback(self, answer: Element) -> Text:
        return self._text(answer.find("feedback"), answer)

    def _combined_feedback(self, tag: str) -> Text:
        """Moodle fills it with "Your answer is correct.", in the site's language."""
        text = self._text(self._element.find(tag))
        return text if len(text.html.split()) > 5 else Text()

    def _is_on(self, tag: str, default: bool) -> bool:
        stated = self._element.findtext(tag)
        return default if stated is None else stated.strip() not in ("false", "0", "")

    def _choice(self) -> Draft:
        if_right = self._combined_feedback("correctfeedback")
        answers = [
            Answer(
                self._text(own, own),
                _credit(own),
                [self._feedback(own), *[if_right] * (_credit(own) == 1)],
            )
            for own in self._answers
        ]
        if not self._is_on("single", True) and sum(own.credit > 0 for own in answers) > 1:
            raise KstError(SEVERAL_RIGHT)
        draft = Draft("choice", self._stem(), answers)
        draft.if_wrong.append(self._combined_feedback("incorrectfeedback"))
        draft.keeps_order = not self._is_on("shuffleanswers", False)
        return draft

    def _true_or_false(self) -> Draft:
        if len(self._answers) != 2 or sorted(_credit(own) == 1 for own in self._answers) != [0, 1]:
            raise KstError("It needs one right answer and one wrong one.")
        # Old files name the two in their own language, with true first.
        true, false = self._answers[:: -1 if _typed(self._answers[0]).lower() == "false" else 1]
        feedback = self._feedback(true), self._feedback(false)
        return moodle.true_or_false(self._stem(), _credit(true) == 1, *feedback)

    def _short_answer(self) -> Draft:
        draft = Draft(
            "exact text" if self._is_on("usecase", False) else "spelling", self._stem(), []
        )
        answers = (
            Answer(_typed(own), _credit(own), [self._feedback(own)]) for own in self._answers
        )
        return moodle.add_typed(draft, answers)

    def _number(self) -> Draft:
        draft = Draft("number", self._stem(), [])
        moodle.add_typed(draft, map(self._number_answer, self._answers))
        units = [own for own in self._element.iterfind("units/unit") if own.findtext("unit_name")]
        if units:
            if number(units[0].findtext("multiplier", "1")) != 1:
                raise KstError("Its first unit has a multiplier other than 1.")
            draft.unit = units[0].findtext("unit_name", "").strip()
            if units[1:] or self._is_on("unitgradingtype", False):
                draft.notes.append(f"The student is told to answer in {draft.unit}.")
        return draft

    def _number_answer(self, answer: Element) -> Answer:
        value, tolerance = _typed(answer) or "*", _tolerance(answer, bool(self._datasets))
        if value != "*":
            value = (
                self._datasets.key(value, tolerance) if self._datasets else moodle.numeral(value)
            )
        return Answer(value, _credit(answer), [self._feedback(answer)], tolerance)


def _typed(answer: Element) -> str:
    return answer.findtext("text", answer.text or "").strip()


def _credit(answer: Element) -> float:
    if old := answer.findtext("fraction"):
        return float(number(old))
    return float(number(answer.get("fraction", "0"))) / 100


def _tolerance(answer: Element, is_calculated: bool) -> str:
    size = abs(number(answer.findtext("tolerance", "").strip() or "0"))
    kind = answer.findtext("tolerancetype", "1").strip() if is_calculated and size else "2"
    if kind not in ("1", "2"):
        raise KstError("Its tolerance is geometric. Make it relative or nominal.")
    return written(size * 100) + "%" if kind == "1" else written(size)
