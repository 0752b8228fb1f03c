"""What Moodle's two formats share: its kinds of text, its categories and its typed answers."""

import re
from collections.abc import Iterable
from dataclasses import replace
from html import escape

from markdown_it import MarkdownIt

from items.importers.drafts import (
    MARKED_BY_A_PERSON,
    NO_QUESTION,
    SEVERAL_ANSWERS,
    Answer,
    Draft,
    FindFile,
    Text,
)
from items.importers.markup import check_length
from items.importers.numbers import number, written
from kst.errors import KstError

REASONS = {
    "description": NO_QUESTION,
    "essay": MARKED_BY_A_PERSON,
    "stack": "STACK's Maxima code cannot be run here.",
    "cloze": "It is a cloze question, whose answers are embedded in its text.",
    **dict.fromkeys(("matching", "match", "randomsamatch", "gapselect", "ddwtos"), SEVERAL_ANSWERS),
}

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_FORMULA = re.compile(r"\$\$[^$]{1,4000}\$\$|(?<!\\)\\\((?:(?!\\[()]).){1,4000}\\\)", re.DOTALL)
_WILDCARD = re.compile(r"(?<!\\)\*")


def text_of(source: str, format: str, find: FindFile) -> Text:
    """`format` is Moodle's name for how the text is written, from either kind of file."""
    source = source.strip()
    if format == "markdown":
        check_length(source)
        # Markdown would take a formula's backslashes, stars and underscores for its own.
        kept = _FORMULA.sub(lambda formula: re.sub(r"[\\*_\[<`]", r"\\\g<0>", formula[0]), source)
        return Text(_MARKDOWN.render(kept), find)
    if format in ("plain", "plain_text"):
        source = escape(source, quote=False)
    if format in ("plain", "plain_text", "moodle", "moodle_auto_format"):
        source = re.sub(r"(?<![>\n])\n++(?![ \t]*+<)", "<br>", source)
    return Text(source, find)


def category_of(path: str) -> tuple[str, ...]:
    """
    >>> category_of("$course$/top/Default for Maths/Units/km//h")
    ('Units', 'km/h')
    """
    parts = [part.replace("\0", "/").strip() for part in path.replace("//", "\0").split("/")]
    own = [part for part in parts if not re.fullmatch(r"\$\w+\$|top|", part)]
    return tuple(own[1:] if own[1:] and own[0].startswith("Default for ") else own)


def true_or_false(text: Text, is_true: bool, on_true: Text, on_false: Text) -> Draft:
    answers = [
        Answer(Text("True"), float(is_true), [on_true]),
        Answer(Text("False"), float(not is_true), [on_false]),
    ]
    return Draft("choice", text, answers, keeps_order=True)


def add_typed(draft: Draft, answers: Iterable[Answer]) -> Draft:
    """In a typed answer a star stands for any text, and a star alone for any other answer."""
    for answer in answers:
        value = str(answer.value).strip()
        if _WILDCARD.search(value):
            if answer.credit == 1:
                raise KstError(rf"In the answer {value!r}, * stands for any text. \* is a star.")
            if value == "*":
                draft.if_wrong += answer.feedback
            elif any(own.html for own in answer.feedback):
                draft.notes.append("Feedback on answers with the wildcard * is not kept.")
        elif value:
            draft.answers.append(replace(answer, value=value.replace(r"\*", "*")))
    return draft


def numeral(text: str) -> str:
    return text if text.strip() == "*" else written(number(text))
