"""The sets of values of a Moodle calculated question, and its texts with their places marked."""

import math
import re
from collections.abc import Iterable
from functools import cache
from html import unescape
from random import Random
from xml.etree.ElementTree import Element

from items.importers.drafts import MOST_ANSWERS, MOST_VARIANTS, Values
from items.importers.markup import check_length
from items.importers.moodle_formulas import calculate
from items.importers.numbers import key_text, number, rounded, rounded_to_figures, written
from kst.errors import KstError

_PLACE = re.compile(r"\{=(?P<formula>(?:[^{}]|\{[^{}]++\})*+)\}|\{(?P<name>[^{}]++)\}")


class Datasets:
    """Moodle asks only the sets that it stored, which an author may have picked, and so do we."""

    def __init__(self, question: Element, keys: Iterable[str]) -> None:
        """`keys` are the formulas of typed answers."""
        self.values, self.notes = Values(), []
        texts = [text.text or "" for text in question.iter("text")]
        whole = " ".join(texts)
        definitions = {
            name: own
            for own in question.findall("dataset_definitions/dataset_definition")[:MOST_ANSWERS]
            if f"{{{(name := own.findtext('name/text', '').strip())}}}" in whole
        }
        columns = {name: _stored(own) for name, own in definitions.items()}
        if not all(columns.values()):
            columns |= {name: _drawn(definitions[name]) for name in columns if not columns[name]}
            self.notes.append("The file holds no values, so they were drawn from its ranges.")
        rows = [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)
        ]
        shown = (own["formula"] for own in _PLACE.finditer(whole) if own["formula"])
        formulas = {*keys, *map(unescape, shown)}
        if len(formulas) > MOST_ANSWERS:
            raise KstError(f"It has over {MOST_ANSWERS} formulas.")
        rows = rows[:MOST_VARIANTS] or [{}]
        self._rows = [row for row in rows if all(_has_value(own, row) for own in formulas)]
        if not self._rows:
            raise KstError("Its formulas have a value for none of its sets of values.")
        if len(self._rows) < len(rows):
            self.notes.append("Sets of values for which a formula has no value are not asked.")

    def key(self, formula: str, tolerance: str) -> str:
        self.values.formulas.append(formula)
        cells = [key_text(calculate(formula, row), tolerance) for row in self._rows]
        return self.values.add("answer", cells)

    def filled(self, source: str, answer: Element | None = None) -> str:
        """With {a} and {={a} + 1} replaced. `answer` says how a formula's value is rounded."""

        @cache
        def place(formula: str | None, name: str) -> str:
            if formula:
                results = (calculate(unescape(formula), row) for row in self._rows)
                return self.values.add("value", [_shown(own, answer) for own in results])
            if name not in self._rows[0]:
                return f"{{{name or '='}}}"
            return self.values.add(name, [written(row[name]) for row in self._rows])

        check_length(source)
        return _PLACE.sub(lambda match: place(*match.groups()), source)


def _has_value(formula: str, row: dict[str, float]) -> bool:
    return not math.isnan(calculate(formula, row))


def _stored(definition: Element) -> list[float]:
    items = definition.findall("dataset_items/dataset_item")
    items.sort(key=lambda item: number(item.findtext("number", "0")))
    return [float(number(item.findtext("value"))) for item in items]


def _drawn(definition: Element) -> list[float]:
    low, high, places = (
        float(number(definition.findtext(f"{tag}/text")))
        for tag in ("minimum", "maximum", "decimals")
    )
    random = Random(definition.findtext("name/text")).random
    shares = [random() for _ in range(MOST_VARIANTS)]
    if definition.findtext("distribution/text") == "loguniform" and low * high > 0:
        return [round(low * (high / low) ** share, int(places)) for share in shares]
    return [round(low + (high - low) * share, int(places)) for share in shares]


def _shown(value: float, answer: Element | None) -> str:
    if answer is None or not (stated := answer.findtext("correctanswerlength")):
        return written(value)
    length = min(max(int(number(stated)), 0), 14)
    if answer.findtext("correctanswerformat", "1").strip() == "1":  # decimals, not figures
        return f"{rounded(value, length):zf}"
    exact = rounded_to_figures(value, length)
    return f"{exact:zf}" if -7 < exact.adjusted() < 15 else written(exact)
