# ruff: noqa: RUF001
"""Every topic of the algebra course is solved again, and its explanations are checked."""

import re
from collections import Counter
from fractions import Fraction
from itertools import islice

import networkx as nx
import numeric_algebra as algebra
import numpy as np
import pytest
from algebra_solvers import Prompt, formulas, solved
from numeric_algebra import GRID, value

import kst
from items import BUNDLED_COURSES
from items.bank import Bank

COURSE = kst.read_course(BUNDLED_COURSES["algebra"])
BANK = Bank(COURSE.topics)
SOLVED = 12  # instances of each question
FEWEST_DISTINCT = 30

STANDARD = r"[678]\.(RP|NS|EE|F|G|SP)\.[A-C]\.\d[a-d]?|HS[NAFGS]-[A-Z]+\.[A-D]\.\d\d?[a-e]?"
UNTIDY = (
    r"(?<![\w.,/^])[01][a-z√]\b(?!-)|(?<![\w.,/^√])1[(√]|[+−] [+−]|[a-z)]\^1(?!\d)|[{}]{2}"
    r"|(?<![\d.,/])(?<!− )\b1 (?!is|has|goes|gives|makes|comes|cancels)[a-z]+s\b"
    r"|\b[Aa] (?!is)(?:[aeio]\w|8|1[18]\b)| [,.](?!\d)|\.\."
)
REWRITING = r"(\w+ and s|S)implify|Multiply|Factor|Write this (as|in simplest|in slope)|Evaluate\."


def typed(answer, form):
    if isinstance(answer, list | tuple):
        listed = ", ".join(typed(own, form) for own in answer)
        return f"({listed})" if isinstance(answer, tuple) else listed
    if isinstance(answer, str) or form == "simplest" or 10**9 % answer.denominator:
        return str(answer)
    return f"{float(answer):.9f}".rstrip("0").rstrip(".")


def near_misses(answer):
    """The answer with one of its numbers changed."""
    for number in re.finditer(r"\d+", answer):
        yield answer[: number.start()] + str(int(number[0]) + 1) + answer[number.end() :]


def solution_of(prompt, answer):
    """What the equations of an explanation must hold for, or None if that is not plain."""
    if re.match(REWRITING, prompt.text) and "=" not in prompt.last:
        return algebra.anywhere(prompt.last)
    if prompt.text.startswith("Solve the system"):
        return dict(zip("xy", map(float, answer), strict=True))
    if isinstance(answer, list) and re.match("Solve|Find", prompt.text):
        return {"x": np.array(answer, dtype=float)}
    return None


def false_steps(instance, prompt, answer):
    at = solution_of(prompt, answer) or {}
    for step in formulas(instance.explanation):
        letters = set(algebra.letters_of(step))
        if not re.search("[=<>≤≥]", step) or re.search(r"[±≈]|,(?!\d{3})", step):
            continue
        if prompt.text.startswith("Solve the inequality"):
            holds = np.array_equal(value(step, x=GRID), value(prompt.last, x=GRID))
        else:
            holds = not letters <= at.keys() or np.any(value(step, **at))
        if not holds:
            yield step


def test_the_course_is_whole_and_labeled():
    assert BANK.items == COURSE.structure.items
    assert len(BANK.items) >= 180
    assert "questions are model-written" in COURSE.description
    for topic, table in COURSE.topics.items():
        assert table["grade"] in (7, 8, 9)
        assert table["area"]
        assert table["standards"]
        assert all(re.fullmatch(STANDARD, code) for code in table["standards"]), topic
        assert BANK.hint(topic).text
        assert 1 <= len(re.findall(r"[.?](?: |$)", BANK.lesson(topic).text)) <= 3, topic


def test_prerequisites_are_direct_and_never_from_a_later_grade():
    declared = COURSE.structure.prerequisites(as_declared=True)
    edges = [(need, q) for q, ways in declared.items() for needs in ways for need in needs]
    assert set(nx.transitive_reduction(nx.DiGraph(edges)).edges) == set(edges)
    grades = {topic: table["grade"] for topic, table in COURSE.topics.items()}
    assert [(need, q) for need, q in edges if grades[need] > grades[q]] == []
    assert COURSE.model().is_exact


def test_a_false_step_is_found():
    question = {"text": r"Solve for x. \(2x = 6\)", "answer": "3"}
    question["explanation"] = r"\(x = 6 - 2\), \(x = 3\) and \(\frac{1}{2} < \frac{1}{3}\)"
    instance = Bank({"T": {"question": [question]}}).instance("T", 0)
    prompt = Prompt(instance)
    assert solved(prompt) == [3]
    assert len(list(false_steps(instance, prompt, [3]))) == 2


@pytest.mark.parametrize("topic", BANK.items)
def test_instances_agree_with_a_second_solution(topic):
    for position in range(BANK.pool_size(topic)):
        for seed in range(SOLVED):
            instance = BANK.instance(topic, seed, position)
            prompt, text = Prompt(instance), instance.prompt.text
            answer = solved(prompt)
            own = typed(answer, instance.form)
            rights = [
                own,
                instance.answer.text,
                *(t for t, is_right in instance.examples if is_right),
            ]
            assert [t for t in rights if instance.check(t).kind != "right"] == [], text
            wrongs = list(islice(near_misses(own), seed % 2, 3, 2))
            if re.match(REWRITING, text) or text.startswith("Solve"):
                wrongs.append(text.split("\n")[-1])  # the question, typed back
            assert [t for t in wrongs if instance.check(t).kind == "right"] == [], text
            assert list(false_steps(instance, prompt, answer)) == [], text
            shown = instance.prompt, instance.answer, instance.explanation, *instance.choices
            assert re.findall(UNTIDY, "\n".join(part.text for part in shown)) == [], text


@pytest.mark.parametrize("topic", BANK.items)
def test_instances_vary(topic):
    seen = set()
    for seed in range(1000):
        instance = BANK.instance(topic, seed)
        seen.add((instance.prompt.text, frozenset(instance.choices)))
        if len(seen) == FEWEST_DISTINCT:
            break
    assert len(seen) == FEWEST_DISTINCT
    if not instance.choices:
        pool = range(BANK.pool_size(topic))
        answers = [own for q in pool for own in islice(BANK.answers(topic, q), 200 // len(pool))]
        [(_, commonest)] = Counter(answers).most_common(1)
        assert Fraction(commonest, len(answers)) < 0.15  # 10%, and room for chance
