"""From a draft to a course file's question, which is tried before it is kept."""

import keyword
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from items.importers.drafts import MOST_ANSWERS, SEVERAL_RIGHT, Answer, Draft, Values
from items.importers.texts import TextWriter
from items.language.filling import MOST_VALUES, Filling
from items.language.slots import SLOT
from items.question import MOST_LISTED, MOST_SOURCE, Question
from kst.errors import KstError

# Lettered choices, "none of the above" and "A and B" make sense only in the order written.
_ABOUT_OTHERS = re.compile(
    r"(?i)\b(?:(?:the|answers?|options?|choices?) (?:above|below)|anteriores|ci-dessus|obigen"
    r"|precedenti|acima|[a-e]\)? (?:and|or|&amp;) \(?[a-e])\b|^\(?b[.)] "
)
# Lone small letters, with a coefficient or a power and an operation: not "3b", "i+1" or "10 m/s".
_FORMULA = re.compile(
    r"(?!.*[a-z]{3})(?!\d+ ?[a-z]+/[a-z])(?=.*(?:\d[a-z(]|\^|\)\())(?=.*[-+^/])(?=.*[a-z])"
    r"[-+*/^()a-z\d. ]{1,200}"
)
_VERDICT_WORD = (
    "your|the|that|it|is|s|answer|not|quite|correct|incorrect|right|wrong|good|very|well|done|yes"
    "|no|sorry"
)
_VERDICT = re.compile(
    rf"(?i)^(?:(?:[^\W\d]++[ ,'-]*+){{1,3}}!+|(?:(?:{_VERDICT_WORD})\b[ ,']*+){{1,6}}(?:\.|<br>|$))"
    r"(?:\s|<br>)*"
)


@dataclass(frozen=True)
class Converted:
    table: dict[str, Any]
    images: dict[str, str]
    variants: int
    notes: list[str]


def question_table(draft: Draft) -> Converted:
    """Raises a `KstError` unless every variant is marked here as its source marks it."""
    if len(draft.answers) > MOST_ANSWERS:
        raise KstError(f"It has over {MOST_ANSWERS} answers.")
    right = [own for own in draft.answers if own.credit >= 1]
    wrong = [own for own in draft.answers if own.credit < 1]
    if not right:
        raise KstError("No answer is marked as fully right.")
    names = _variable_names(draft.values)
    writer, notes = TextWriter(names), list(draft.notes)
    let, variants = _let(draft.values, names, notes)
    table: dict[str, Any] = {"let": let, "html": True, "text": writer.rich(draft.text)}
    if not table["text"]:
        raise KstError("It has no text.")

    def value(answer: Answer) -> str:
        if isinstance(answer.value, str):
            return writer.typed(answer.value)
        return writer.rich(answer.value, inline=True)

    if draft.reply == "choice":
        table |= _choices(draft, [value(own) for own in draft.answers], notes)
    else:
        table |= _typed(draft, right, [value(own) for own in right])
    if any(own.credit > 0 for own in wrong):
        notes.append("Answers that earn part of the marks count as wrong.")

    # The explanation is shown after any answer, so words that only give the verdict are dropped.
    if_wrong = _helpful(map(writer.rich, draft.if_wrong))
    explanation = [*map(writer.rich, draft.explanation)]
    explanation += _helpful(writer.rich(text) for text in right[0].feedback)
    if draft.reply != "choice":
        explanation, if_wrong = explanation + if_wrong, []
    table["explanation"] = _joined(explanation)
    said = {value(own): _joined([*map(writer.rich, own.feedback), *if_wrong]) for own in wrong}
    if said.pop(table["answer"], ""):
        notes.append("Feedback on answers near the right one is not kept.")
    table["feedback"] = [{"answer": answer, "say": say} for answer, say in said.items() if say]

    table = {key: own for key, own in table.items() if own not in ("", [])}
    first_right = draft.answers.index(right[0])
    overriding = [value(own) for own in draft.answers[:first_right] if draft.reply != "choice"]
    _try(table | {"wrong": overriding}, writer.images, variants)
    is_short_answer = draft.reply in ("spelling", "exact text")
    if is_short_answer and (form := _algebraic_form(table, list(said), writer.images, variants)):
        table["form"] = form
        notes.append("Its answer is a formula, so another order or spacing is right too.")
    return Converted(table, writer.images, variants, list(dict.fromkeys(notes + writer.notes)))


def _variable_names(values: Values) -> list[str]:
    names: list[str] = []
    for name, _ in values.columns:
        is_usable = re.fullmatch("[a-zA-Z][a-zA-Z0-9_]{0,30}", name) and not keyword.iskeyword(name)
        stem = name if is_usable else "value"
        options = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
        names.append(next(own for own in options if own not in names))
    return names


def _let(values: Values, names: list[str], notes: list[str]) -> tuple[str, int]:
    """One row is picked. The values are texts, so that they show as they did in the source."""
    if not names:
        return "", 1
    rows = list(dict.fromkeys(zip(*(cells for _, cells in values.columns), strict=True)))
    lines = [f"{list(row) if names[1:] else row[0]!r}," for row in rows]
    longest = max(map(len, lines)) + 1
    most = min(MOST_VALUES // (len(names) + 2), MOST_SOURCE // 2 // longest) or 1
    if len(lines) > most:
        notes.append(f"Only {most} of its {len(lines)} sets of values are asked.")
    formula = " ".join("; ".join(values.formulas).replace("\\", "").split())[:500]
    remark = [f"# The source's formula: {formula}"] if formula else []
    let = "\n".join([*remark, f"{', '.join(names)} = pick([", *lines[:most], "])"])
    return let, len(lines[:most])


def _choices(draft: Draft, texts: list[str], notes: list[str]) -> dict[str, Any]:
    right = {text for text, own in zip(texts, draft.answers, strict=True) if own.credit >= 1}
    if len(right) > 1:
        raise KstError(SEVERAL_RIGHT)
    if not all(texts):
        raise KstError("One of its choices is empty.")
    if any(
        text in right and own.credit < 1 for text, own in zip(texts, draft.answers, strict=True)
    ):
        raise KstError("A wrong choice is the same as the right one.")
    if len(set(texts)) < len(texts):
        texts = list(dict.fromkeys(texts))
        notes.append("A choice that stood twice is shown once.")
    if not 2 <= len(texts) <= MOST_LISTED:
        raise KstError(f"A question has from 2 to {MOST_LISTED} choices, and it has {len(texts)}.")
    keeps_order = draft.keeps_order or any(map(_ABOUT_OTHERS.search, texts))
    return {"choices": texts, "answer": right.pop()} | ({"shuffle": False} if keeps_order else {})


def _typed(draft: Draft, right: list[Answer], texts: list[str]) -> dict[str, Any]:
    tolerances: dict[str, str] = {}
    for text, own in zip(texts, right, strict=True):
        tolerance = own.tolerance if own.tolerance.strip("0%") else ""
        if tolerances.get(text) and tolerance not in ("", tolerances[text]):
            raise KstError("Its right answers have different tolerances.")
        tolerances[text] = tolerance or tolerances.get(text, "")
    if len(set(tolerances.values())) > 1:
        raise KstError("Its right answers have different tolerances.")
    answer, *also = tolerances
    unit = TextWriter([]).typed(SLOT.sub("", draft.unit))
    return {
        "answer": answer,
        "also": also,
        "form": draft.reply,
        "tolerance": tolerances[answer],
        "unit": unit,
        "hint": unit and f"Type a number, in {unit}.",
    }


def _algebraic_form(
    table: dict[str, Any], wrong: list[str], images: dict[str, str], variants: int
) -> str | None:
    """A form that takes a short answer such as 2x+1 in another order, but in no other shape."""
    if all(map(_FORMULA.fullmatch, [table["answer"], *table.get("also", [])])):
        for form in ("expanded", "factored", "rational"):
            with suppress(KstError):
                _try(table | {"form": form, "wrong": wrong}, images, variants)
                return form
    return None


def _helpful(texts: Iterable[str]) -> list[str]:
    """Without "Well done!", "That is wrong." and, in any language, a word or two."""
    rests = (_VERDICT.sub("", text) for text in texts)
    return [
        own
        for own in rests
        if re.sub("<[^<>]*>", " ", own).split()[2:] or "{" in own or "\\" in own
    ]


def _joined(texts: Iterable[str]) -> str:
    parts = list(dict.fromkeys(filter(None, texts)))
    return "".join(f"<div>{part}</div>" if parts[1:] else part for part in parts)


class _Variant(Filling):
    """Picks one row of values, and the next ones if two of its choices are alike."""

    def __init__(self, row: int) -> None:
        super().__init__("")
        self._rows = count(row)

    def below(self, count: int) -> int:
        return next(self._rows) % count

    def shuffle(self, values: list[Any]) -> list[Any]:
        return values


def _try(table: dict[str, Any], images: dict[str, str], variants: int) -> None:
    question = Question(table, images)
    for row in range(variants):
        instance = question.instance(_Variant(row))
        if instance.check(instance.answer.text).kind != "right":
            raise KstError(f"It does not accept its own answer, {instance.answer.text!r}.")
        for text, _ in instance.examples:
            if instance.check(text).kind == "right":
                raise KstError(f"The answer {text!r}, which it does not accept, would be right.")
        for text, _ in instance.known_errors[-1:]:
            instance.feedback(text)  # reads each of them in the answer's form
