"""GIFT, Moodle's text format. It is read as Moodle's own question/format/gift reads it."""

import re
from collections.abc import Iterator
from functools import partial

from items.importers import moodle
from items.importers.drafts import (
    BLANK,
    SEVERAL_ANSWERS,
    SEVERAL_RIGHT,
    Answer,
    Draft,
    Entry,
    FindFile,
    Text,
    refusing,
)
from items.importers.numbers import middle_and_tolerance, number
from kst.errors import KstError

# An escaped sign is hidden as a noncharacter while the signs with a meaning are looked for.
_ESCAPED = "\\:#={}~n"
_HIDDEN = {sign: chr(0xFDD0 + position) for position, sign in enumerate(_ESCAPED)}
_SHOWN = {ord(hidden): sign.replace("n", "\n") for sign, hidden in _HIDDEN.items()}
# Moodle needs the empty line, but a name after a closing brace can only start a question.
_BREAK = re.compile(r"\n[^\S\n]*+\n|(?<=\})[^\S\n]*+\n(?=::)|\n(?=\$CATEGORY:)")
_FORMAT = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_WEIGHT = re.compile(r"\s*%(-?\d{1,3}(?:\.\d*)?)%")
_TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}


def entries(source: str, find: FindFile) -> Iterator[Entry]:
    category: tuple[str, ...] = ()
    hidden = re.sub(r"\\([\\:#={}~n])", lambda match: _HIDDEN[match[1]], source)
    for block in _BREAK.split(re.sub(r"\r\n?", "\n", hidden)):
        lines = [line for line in block.split("\n") if not line.lstrip().startswith("//")]
        block = "\n".join(lines).strip()
        if block.startswith("$CATEGORY:"):
            path, _, block = block.removeprefix("$CATEGORY:").partition("\n")
            category = moodle.category_of(path.translate(_SHOWN))
        if block := block.strip():
            yield _entry(block, category, find)


def _entry(block: str, category: tuple[str, ...], find: FindFile) -> Entry:
    name = ""
    if block.startswith("::") and "::" in block[2:]:
        name, _, block = block[2:].partition("::")
    before, opening, rest = block.partition("{")
    inside, closing, after = rest.partition("}")
    entry = partial(Entry, category, (name or _FORMAT.sub("", before[:60])).translate(_SHOWN))
    if "}" in before or (opening and not closing):
        reason = r"A brace has no partner. Write \{ and \}, and no empty line inside a question."
        return entry("unreadable", refusing(reason))
    if re.match(r"\d*:[A-Z_]+:", inside):
        return entry("cloze", refusing(moodle.REASONS["cloze"]))
    if "{" in inside + after or "}" in after:
        reason = rf"{SEVERAL_ANSWERS} Or a brace of its text needs a backslash, as in \{{."
        return entry("unreadable", refusing(reason))
    answers, _, explanation = inside.strip().partition("####")
    kind = _kind(answers.strip()) if opening else "description"
    if kind in moodle.REASONS:
        return entry(kind, refusing(moodle.REASONS[kind]))
    text = before + (BLANK + after if after else "")
    return entry(kind, partial(_draft, kind, text, answers.strip(), explanation, find))


def _kind(answers: str) -> str:
    if not answers:
        return "essay"
    if answers.startswith("#"):
        return "numerical"
    if "~" in answers:
        return "multichoice"
    if "=" in answers and "->" in answers:
        return "matching"
    return "truefalse" if answers.partition("#")[0].strip() in _TRUTH else "shortanswer"


def _draft(kind: str, question: str, answers: str, explanation: str, find: FindFile) -> Draft:
    stated = _FORMAT.match(question)
    usual = stated[1] if stated else "moodle"

    def text(source: str) -> Text:
        own = _FORMAT.match(source)
        source = source[own.end() :] if own else source
        return moodle.text_of(source.translate(_SHOWN), own[1] if own else usual, find)

    def answer(source: str, credit: float) -> Answer:
        if weight := _WEIGHT.match(source):
            source, credit = source[weight.end() :], float(weight[1]) / 100
        value, _, feedback = source.partition("#")
        if kind == "multichoice":
            return Answer(text(value), credit, [text(feedback)])
        value = _FORMAT.sub("", value.strip()).translate(_SHOWN)
        value, tolerance = _number(value) if kind == "numerical" else (value, "")
        return Answer(value, credit, [text(feedback)], tolerance)

    if kind == "truefalse":
        truth, wrong, right, *_ = *answers.split("#", 2), "", ""
        is_true = _TRUTH[truth.strip()]
        feedback = (right, wrong) if is_true else (wrong, right)
        draft = moodle.true_or_false(text(question), is_true, *map(text, feedback))
    elif kind == "multichoice":
        # People write ~= for the right choice. Moodle drops the empty one that this makes.
        parts = [part for part in re.split("(?=[=~])", answers) if part.strip() not in ("", "~")]
        if parts and parts[0][0] not in "=~":
            raise KstError(f"The choice {parts[0][:40].strip()!r} has neither = nor ~ before it.")
        choices = [answer(part[1:], float(part[0] == "=")) for part in parts]
        if "=" not in answers and sum(own.credit > 0 for own in choices) > 1:
            raise KstError(SEVERAL_RIGHT)
        draft = Draft("choice", text(question), choices)
    else:
        listed, _, otherwise = answers.removeprefix("#").partition("~")
        if kind == "shortanswer" and listed.lower() in ("t", "true", "f", "false"):
            raise KstError(f"Write {listed.upper()} in capitals, or ={listed} for a typed word.")
        draft = Draft("number" if kind == "numerical" else "spelling", text(question), [])
        moodle.add_typed(draft, [answer(part, 1) for part in listed.split("=") if part.strip()])
        draft.if_wrong.append(text(otherwise.partition("#")[2]))
    draft.explanation.append(text(explanation))
    return draft


def _number(source: str) -> tuple[str, str]:
    """From `3.14:0.01` or `1..5`, the value and the tolerance."""
    if ".." in source:
        return middle_and_tolerance(*map(number, source.split("..", 1)))
    value, _, tolerance = source.partition(":")
    return moodle.numeral(value), moodle.numeral(tolerance.strip() or "0")
