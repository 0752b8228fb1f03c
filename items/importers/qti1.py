"""QTI 1.2, with what Canvas's exporter (lib/cc/qti) adds to it."""

import operator
import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import partial
from html import escape
from xml.etree.ElementTree import Element

from items.importers.drafts import (
    BLANK,
    MARKED_BY_A_PERSON,
    MOST_ANSWERS,
    MOST_VARIANTS,
    NO_QUESTION,
    SEVERAL_ANSWERS,
    SEVERAL_RIGHT,
    Answer,
    Draft,
    Entry,
    FindFile,
    Text,
    refusing,
)
from items.importers.markup import inner_html
from items.importers.numbers import middle_and_tolerance, number, written
from items.importers.trials import Outcome, Trial, add_answers
from kst.errors import KstError

MOST_RULES = 1_000  # elements of one question's rules

_COPIES = "Unfiled Questions"  # Canvas copies each quiz's questions to this bank
_REASONS = {
    "text_only_question": NO_QUESTION,
    "essay_question": MARKED_BY_A_PERSON,
    "file_upload_question": MARKED_BY_A_PERSON,
    "cc.essay.v0p1": MARKED_BY_A_PERSON,
    "matching_question": SEVERAL_ANSWERS,
    "categorization_question": SEVERAL_ANSWERS,
    "multiple_answers_question": SEVERAL_RIGHT,
    "fill_in_multiple_blanks_question": "It is a cloze question, with blanks in its text.",
    "multiple_dropdowns_question": "It is a cloze question, with menus in its text.",
}
_BOUNDS = {"vargt": operator.gt, "vargte": operator.ge, "varlt": operator.lt, "varlte": operator.le}
_RESPONSES = "response_lid", "response_str", "response_num", "response_xy", "response_grp"


class Export:
    """What the files of one Canvas export say about each other."""

    def __init__(self, roots: Collection[Element]) -> None:
        self.banks = {own.get("ident") for root in roots for own in root.iter("objectbank")}
        items = (own for root in roots for own in root.iterfind("assessment//item"))
        self.in_quizzes = {_field(own, "assessment_question_identifierref") for own in items}
        self.shuffles = {
            root.get("identifier"): root.findtext("shuffle_answers") == "true"
            for root in roots
            if root.find("shuffle_answers") is not None
        }


def entries(root: Element, find: FindFile, export: Export) -> Iterator[Entry]:
    def walk(parent: Element, category: tuple[str, ...], shuffle: bool | None) -> Iterator[Entry]:
        for own in parent:
            if category == (_COPIES,) and own.get("ident") in export.in_quizzes:
                continue
            if own.tag == "item":
                kind = _field(own, "question_type") or _field(own, "cc_profile") or "item"
                read = partial(_draft, own, kind, find, shuffle)
                yield Entry(category, own.get("title") or own.get("ident", ""), kind, read)
            elif own.tag in ("assessment", "objectbank", "section"):
                title = own.get("title") or _field(own, "bank_title")
                inner = (*category, title) if title else category
                yield from walk(own, inner, export.shuffles.get(own.get("ident"), shuffle))
            elif own.tag in ("selection_ordering", "bankentry_item"):
                bank = own.findtext(".//sourcebank_ref") or own.get("sourcebank_ref")
                if bank and bank.strip() not in export.banks:
                    reason = "It draws on a bank that is not in the file. Export the whole course."
                    yield Entry(category, parent.get("title", ""), "group", refusing(reason))

    return walk(root, (), None)


def _field(owner: Element, label: str) -> str:
    for path in ("itemmetadata/qtimetadata/", "qtimetadata/"):
        for field in owner.iterfind(path + "qtimetadatafield"):
            if field.findtext("fieldlabel", "").strip() == label:
                return field.findtext("fieldentry", "").strip()
    return ""


def _html(element: Element) -> str:
    """What the element shows, without the choices inside it."""
    if element.tag in ("mattext", "matemtext"):
        source = inner_html(element) if len(element) else element.text or ""
        if "html" in element.get("texttype", "") or len(element):
            return source
        plain = escape(source.strip(), quote=False).replace("\n", "<br>")
        return f" <em>{plain}</em> " if element.tag == "matemtext" else f"{plain} "
    if element.tag == "matimage":
        held = f"data:{element.get('imagtype', '')};base64,{element.text or ''}"
        address, label = element.get("uri") or held, element.get("label", "")
        return f'<img src="{escape(address)}" alt="{escape(label)}">'
    if element.tag in ("mataudio", "matvideo", "matapplet", "matapplication", "mat_extension"):
        return "<object></object>"
    if element.tag in ("matref", "material_ref"):
        raise KstError("It shows material that is kept outside the question.")
    if element.tag in ("render_choice", "altmaterial"):
        return ""
    label = escape(element.text or "").strip()
    simple = {"matbreak": "<br>", "render_fib": f" {BLANK} ", "response_label": label}
    inside = simple.get(element.tag, "") + "".join(map(_html, element))
    return f"<div>{inside}</div>" if element.tag in ("flow", "flow_mat") else inside


def _draft(item: Element, kind: str, find: FindFile, shuffle: bool | None) -> Draft:
    rules = item.findall("resprocessing/respcondition")
    if sum(1 for rule in rules for _ in rule.iter()) > MOST_RULES:
        raise KstError(f"Its rules have over {MOST_RULES:,} parts.")
    if kind in _REASONS:
        raise KstError(_REASONS[kind])
    if _field(item, "parent_stimulus_item_ident") or item.get("parent_stimulus_item_ident"):
        raise KstError("It is about a passage that stands outside the question.")
    responses = [own for own in item.iterfind("presentation//") if own.tag in _RESPONSES]
    if len(responses) != 1:
        raise KstError(SEVERAL_ANSWERS if responses else NO_QUESTION)
    [response] = responses
    if response.get("rcardinality", "Single").lower() != "single":
        raise KstError(SEVERAL_RIGHT)
    stem = "".join(map(_html, item.iterfind("presentation"))).rstrip().removesuffix(BLANK)
    feedback = {own.get("ident", ""): own for own in item.iterfind("itemfeedback")}

    def feedback_text(name: str) -> Text:
        return Text(_html(feedback[name]) if name in feedback else "", find)

    if (calculated := item.find(".//itemproc_extension/calculated")) is not None:
        draft = _calculated(calculated, Text(stem, find))
        draft.explanation.append(feedback_text("general_fb"))
        draft.if_wrong.append(feedback_text("general_incorrect_fb"))
        return draft
    if (choices := response.find("render_choice")) is not None:
        if len(labels := list(choices.iter("response_label"))) > MOST_ANSWERS:
            raise KstError(f"It has over {MOST_ANSWERS} choices.")
        trials = [
            Trial(Text(_html(own), find), "", _run(rules, own.get("ident"))) for own in labels
        ]
        if "shuffle" in choices.attrib:
            shuffle = choices.get("shuffle", "").lower() == "yes"
        is_fixed = shuffle is False or any(own.get("rshuffle") == "No" for own in labels)
        draft = Draft("choice", Text(stem, find), [], keeps_order=is_fixed or "true_false" in kind)
        return add_answers(draft, trials, None, feedback_text)
    if (blank := response.find("render_fib")) is None:
        raise KstError("Its answer is neither picked from a list nor typed.")
    if blank.get("fibtype", "String").lower() != "string" or response.tag == "response_num":
        draft, trials = Draft("number", Text(stem, find), []), _number_trials(rules)
    else:
        tests = [own for rule in rules for own in rule.iter("varequal")]
        is_exact = any(own.get("case", "").lower() == "yes" for own in tests)
        draft = Draft("exact text" if is_exact else "spelling", Text(stem, find), [])
        typed = dict.fromkeys(text for own in tests if (text := (own.text or "").strip()))
        trials = [Trial(text, "", _run(rules, text)) for text in typed]
    return add_answers(draft, trials, _run(rules, None), feedback_text)


def _number_trials(rules: list[Element]) -> list[Trial]:
    trials = []
    for rule in rules:
        values = [number(own.text) for own in rule.iter("varequal")]
        lows, highs = (
            [number(own.text) for own in rule.iter() if own.tag.startswith(bound)]
            for bound in ("vargt", "varlt")
        )
        if len(lows) != len(highs) or len(lows) > 1 or rule.find(".//not") is not None:
            if any(number(own.text) > 0 for own in rule.iter("setvar")):
                raise KstError("Its right answers are not a number or one range.")
            continue
        keys = [(written(own), "") for own in values if not (lows and lows[0] <= own <= highs[0])]
        keys += map(middle_and_tolerance, lows, highs)
        trials += [Trial(value, margin, _run(rules, Decimal(value))) for value, margin in keys]
    return trials


def _run(rules: list[Element], response: str | Decimal | None) -> Outcome:
    """None stands for an answer that no rule names."""
    score, shown = 0.0, []

    def holds(test: Element) -> bool:
        text = (test.text or "").strip()
        if test.tag == "varequal":
            if isinstance(response, str) and test.get("case", "").lower() != "yes":
                return response.casefold() == text.casefold()
            return response == (number(text) if isinstance(response, Decimal) else text)
        if test.tag in _BOUNDS and not isinstance(response, str):
            return response is not None and _BOUNDS[test.tag](response, number(text))
        if test.tag in ("other", "unanswered"):
            return test.tag == "other" and score <= 0
        if test.tag not in ("conditionvar", "and", "or", "not"):
            raise KstError(f"Its rules use the test <{test.tag}>, which has no counterpart here.")
        # Canvas lists the answers to a blank side by side, and means any of them.
        is_any = test.tag == "or" or all(own.tag == "varequal" for own in test)
        results = list(map(holds, test))
        return (any(results) if is_any else all(results)) != (test.tag == "not")

    for rule in rules:
        if all(map(holds, rule.iterfind("conditionvar"))):
            for change in rule.iterfind("setvar"):
                action, amount = change.get("action", "Set"), float(number(change.text))
                score = {"Add": score + amount, "Subtract": score - amount}.get(action, amount)
            shown += [own.get("linkrefid", "") for own in rule.iterfind("displayfeedback")]
            if rule.get("continue", "No").lower() != "yes":
                break
    return Outcome(score, shown)


def _calculated(calculated: Element, stem: Text) -> Draft:
    """Canvas stores each set of values with its answer, and asks no others."""
    sets = calculated.findall("var_sets/var_set")[:MOST_VARIANTS]
    if not sets:
        raise KstError("It has no sets of values. Generate them in Canvas, and export it again.")
    rows = [{own.get("name", ""): own.text for own in row.iterfind("var")} for row in sets]
    draft = Draft("number", stem, [])

    def place(match: re.Match[str]) -> str:
        if (name := match[1] or match[2]) not in rows[0]:
            return match[0]
        return draft.values.add(name, [str(number(row.get(name))) for row in rows])

    draft.text = Text(re.sub(r"\[([^\[\]]+)\]|`(\w+)`", place, stem.html), stem.find)
    draft.values.formulas += [own.text or "" for own in calculated.iter("formula")]
    keys = [written(number(row.findtext("answer", "").replace("*10^", "e"))) for row in sets]
    margin = calculated.find("answer_tolerance")
    stated = "" if margin is None else (margin.text or "").strip()
    is_percent = "%" in stated or (margin is not None and margin.get("margin_type") == "percent")
    tolerance = written(number(stated.rstrip("%") or "0")) + "%" * is_percent
    draft.answers.append(Answer(draft.values.add("answer", keys), 1, (), tolerance))
    return draft
