# ruff: noqa: RUF001
import json
import random
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from items import BUNDLED_COURSE, BUNDLED_COURSES
from items.bank import Bank
from items.check import check_course
from items.figures import FIGURES
from items.language.filling import DRAWS
from items.language.functions import FUNCTIONS
from items.marking.forms.catalog import FORMS
from kst.errors import KstError, TooLargeError
from kst.formats.course import read_course

TOPICS = read_course(BUNDLED_COURSE).topics
TAGS = "div p table tr th td svg path polygon rect circle text g"


def bank(*questions):
    return Bank({"Sums": {"question": [{"text": "?", "answer": 1} | q for q in questions]}})


def make(seed=0, **keys):
    return bank(keys).instance("Sums", seed)


def assert_safe(instance):
    for content in (instance.prompt, instance.answer, instance.explanation, *instance.choices):
        for element in ElementTree.fromstring(f"<div>{content.html}</div>").iter():
            assert element.tag in TAGS.split() or re.fullmatch("m[a-z]+", element.tag)
            assert not [k for k in element.attrib if re.match("on|style|href|src|class|id", k)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("{0.1 + 0.2} {1/3 + 1/6} {6/3} {7 // 2} {2**-2} {-1200}", "0.3 1/2 2 3 1/4 −1,200"),
        ("{0.5 / 3} {decimal(1/8)} {decimal(2.675, 2)} {decimal(-0.001, 1)}", "1/6 0.125 2.68 0.0"),
        ("{frac(6, 8)} {mixed(-7/2)} {mixed(3/2, 4)} {power(1/2, 3)}", "6/8 −3 1/2 1 2/4 (1/2)^3"),
        (
            "{nearest(25, 10)} {nearest(-25, 10)} {money(1234.5)} {plain(2024)}",
            "30 −30 $1,234.50 2024",
        ),
        ("{count(1, 'box')}, {count(2, 'box')}, {an(8)}, {an(110)}", "1 box, 2 boxes, an 8, a 110"),
        ("{words(1.001)}; {time(12, 65)}", "one and one thousandth; 1:05"),
        ("{[n * n for n in span(1, 5) if n != 2][1:]}", "9, 16, 25"),
        ("{'yes' if 1 < 2 < 2 else 'no'} {f'{1/2} cup'}", "no 1/2 cup"),
        (r"It costs $3, or $4 for \{a, b\}.", "It costs $3, or $4 for {a, b}."),
        (r"\(2\frac{1}{2} - \sqrt{x+1} \le -{{1/2}}^2\)", "2 1/2 − √(x + 1) ≤ −(1/2)^2"),
        (r"\(\frac{{10 + 2}}{{30}} {{'+'}} \text{ {{5}} cats}\)", "12/30 + 5 cats"),
    ],
)
def test_values_are_exact_and_shown_as_at_school(text, shown):
    assert make(text=text).prompt.text == shown


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> & {'<img src=x onerror=y>'}",
        r"\(\text{<script>alert(1)</script>}\)",
        r"\(\text{&lt;img src=x&gt;} < b\)",
        r"\(\href{javascript:alert(1)}{x} \style{color:red}{y} \color{red} z\)",
        r'\(\hspace{1em" onclick="x} {{"<b>"}}\)',
        """{bar_graph('<b>"', ['</svg><i>'], [1])}\n{table(['<b>'], ['<i>'])}""",
        "{frac('<b>', '</math>')} {join([1, 2], '<br>')} {count(2, '<b>')}",
    ],
)
def test_an_authors_markup_stays_text(text):
    assert_safe(make(text=text, explanation=text, answer=text, choices=[text, "other"]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"anwser": 1}, "Did you mean 'answer'"),
        ({"text": " "}, "needs a line text"),
        ({"text": ["a"]}, "'text' must be text"),
        ({"text": "{total}", "let": "totl = 1"}, "'text': There is no variable 'total'.*'totl'"),
        ({"text": "a {b"}, "'text': The { .* has no partner"),
        ({"text": "{1, 2}"}, "To show braces"),
        ({"text": "\frac{1}{2}"}, "single quotes"),
        ({"text": r"\(\frak{1}{2} \nope\)"}, "not a LaTeX command"),
        ({"text": r"\(\def\a{\a\a}\a\)"}, "cannot define"),
        ({"let": "a = betwen(1, 2)"}, "'let': .*Did you mean 'between'"),
        ({"let": "a = between(1)"}, r"between\(low, high, step\)"),
        ({"let": "a = between(5, 1)"}, "no number from 5 up to 1"),
        ({"let": "a = between(1, 1,000)"}, "without commas"),
        ({"let": "a = 1,500"}, "without commas"),
        ({"let": "a = 2; b = 3a"}, r"Write \* to multiply"),
        ({"let": "a = 2^3"}, r"with \*\*"),
        ({"let": "a = 1; a = 2"}, "twice"),
        ({"let": "a = 1; a > 0"}, "Conditions go in 'where'"),
        ({"let": "a = 1", "where": "a = 2"}, "'where': Write conditions"),
        ({"let": "a = 1", "where": "a == 2"}, "Loosen"),
        ({"let": "a = 0", "answer": "{1 / a}"}, "'answer': It divides by zero"),
        ({"let": "a = 1; b = 2", "answer": "a + b"}, r"braces .* \{a \+ b\}"),
        ({"answer": "3 pears"}, "not an answer of the form 'number'"),
        ({"answer": "2/4", "form": "simplest"}, "not an answer of the form 'simplest'"),
        ({"form": "roman"}, "'form' cannot be 'roman'"),
        ({"choices": ["2", "3"]}, "not one of the choices"),
        ({"choices": ["1", "1"]}, "choices all differ"),
        ({"choices": ["1"]}, "from 2 to 26"),
        ({"figure": "clock(13, 0)"}, "'figure': The hour must be"),
        ({"figure": "array(10**9, 10**9)"}, "rows must be"),
        ({"figure": "number_line(0, 10, 2, dot=3)"}, "not at a mark"),
        ({"text": "{decimal('x', 9)}"}, "'number' of decimal must be a number"),
        ({"text": "{'x' * 10**9}"}, "Arithmetic needs numbers"),
        ({"text": "{'%999999999d' % 1}"}, "Arithmetic needs numbers"),
        ({"text": "{__import__('os')}"}, "no function '__import__'"),
        ({"text": "{(1).__class__}"}, "not in the question language"),
        ({"text": "{(lambda: 1)()}"}, "not in the question language"),
        ({"text": "{f'{1:999999999}'}"}, "not in the question language"),
    ],
)
def test_a_mistake_names_the_topic_the_key_and_the_fix(keys, message):
    with pytest.raises(KstError, match=f"^Topic 'Sums', question 1: .*{message}"):
        make(**keys)


@pytest.mark.parametrize(
    "let",
    [
        "a = 9**9**9**9",
        "a = 10**29 * 10**29",
        "a = span(1, 10**20)",
        "a = factors(10**20)",
        "a = " + "-" * 100 + "1",
        "a = " + "1" * 1_000_000,
        "a = span(1, 900); b = [a for x in a]",
        "a = span(1, 900); b = [len([1 for y in a if y < 0]) for x in a]",
        "a0 = 'xx'\n" + "\n".join(f"a{n + 1} = a{n} + a{n}" for n in range(60)),
        "a0 = [1]\n" + "\n".join(f"a{n + 1} = [a{n}, a{n}]" for n in range(60)),
    ],
    ids=range(10),
)
def test_runaway_work_is_refused(let):
    with pytest.raises(TooLargeError):
        make(let=let)


def test_a_condition_guards_the_lines_after_it():
    pool = bank({"let": "a = between(0, 2); b = 6 / a", "where": "a != 0", "text": "{b}"})
    assert {pool.instance("Sums", seed).prompt.text for seed in range(50)} == {"3", "6"}


def test_a_seed_always_gives_the_same_instance():
    keys = {"let": "a = between(1, 999); b = shuffle([1, 2, 3])", "text": "{a} {b} {person()}"}
    assert [make(seed, **keys).prompt.text for seed in (0, -1, 2**70)] == [
        "250 2, 3, 1 Elena",
        "349 2, 3, 1 Priya",
        "586 2, 3, 1 Nia",
    ]
    first, stored = Bank(TOPICS), Bank(json.loads(json.dumps(TOPICS, sort_keys=True)))
    assert all(first.instance(topic, 5) == stored.instance(topic, 5) for topic in TOPICS)


def test_pools_and_choices_are_drawn_evenly():
    pool = bank(*({"text": name, "choices": [1, 2, 3]} for name in "ab"))
    instances = [pool.instance("Sums", seed) for seed in range(1200)]
    counts = Counter((i.prompt.text, i.choices.index(i.answer)) for i in instances)
    assert len(counts) == 6
    assert all(160 < count < 240 for count in counts.values())


def test_guess_rates():
    assert bank({}).guess_rates == {}
    assert bank({"choices": [1, 2, 3, 4]}).guess_rates == {"Sums": 1 / 4}
    assert bank({"choices": [1, 2]}, {}).guess_rates == {"Sums": 1 / 4}
    assert bank({"answer": "1,000, 2,000, 3,000", "form": "order"}).guess_rates == {"Sums": 1 / 6}


def test_a_faulty_question_spoils_only_its_own_topic():
    topics = {"a": {"question": [{"text": "{"}]}, "b": {"question": [{"text": "?", "answer": 1}]}}
    questions = Bank(topics | {"c": {}})
    assert questions.items == ("a", "b")
    assert questions.instance("b", 0).explanation.text == "The answer is 1."
    with pytest.raises(KstError, match="'c' has no questions"):
        questions.instance("c", 0)


def test_check_course(tmp_path):
    questions = {
        "good": 'let = "a = between(1, 99)"\ntext = "{a} + 1?"\nanswer = "{a + 1}"',
        "dull": 'text = "Pick one."\nanswer = 1\nchoices = [1, 2, 3, 4]',
        "rare": 'let = "a = between(0, 9)"\ntext = "?"\nanswer = "{1 / a}"',
        "unit": 'text = "?"\nanswer = "2:3"\nform = "ratio"\nunit = "cm"',
    }
    tables = [f'[[topic]]\nname = "{k}"\n[[topic.question]]\n{v}\n' for k, v in questions.items()]
    (tmp_path / "c.toml").write_text("".join(tables) + '[[topic]]\nname = "bare"')
    result = check_course(read_course(tmp_path / "c.toml"))
    assert (result.topics, result.questions, result.without_questions) == (5, 4, ["bare"])
    causes = dict(result.problems)
    assert list(causes) == ["dull", "rare", "unit"]
    assert "only 1 distinct instance," in causes["dull"]
    assert causes["rare"].startswith("Question 1: 'answer': It divides by zero")
    assert "its own answer" in causes["unit"]


def test_damaged_questions_work_or_give_a_plain_error():
    draw = random.Random(1)
    tables = [table for topic in TOPICS.values() for table in topic["question"]]
    pieces = [
        *"(){}[],;=<>-*/'\"\\\n^_.",
        "0",
        "-1",
        "99999",
        "0.5",
        "'a'",
        "[]",
        "1/3",
        r"\(",
        "if",
    ]
    pieces += [*FUNCTIONS, *DRAWS]
    outcomes = Counter()
    for _ in range(2500):
        table = dict(draw.choice(tables))
        key = draw.choice([key for key, source in table.items() if isinstance(source, str)])
        tokens = re.findall(r"\w+|\W", table[key])
        tokens[draw.randrange(len(tokens))] = draw.choice(pieces + tokens)
        try:
            assert_safe(bank(table | {key: "".join(tokens)}).instance("Sums", 0))
            outcomes["worked"] += 1
        except KstError:
            outcomes["refused"] += 1
    assert min(outcomes["worked"], outcomes["refused"]) > 400


@pytest.mark.parametrize("name", [*FUNCTIONS, *DRAWS])
def test_any_arguments_work_or_give_a_plain_error(name):
    draw = random.Random(name)
    values = [
        "0",
        "1",
        "3",
        "5",
        "-2",
        "1/3",
        "0.5",
        "10**25",
        "'<i>'",
        "[]",
        "[1, 2]",
        "[3, 4, 5]",
    ]
    refused = 0
    for _ in range(80):
        call = f"{name}({', '.join(draw.choices(values, k=draw.randrange(6)))})"
        try:
            assert_safe(make(figure=call))
        except KstError:
            refused += 1
    assert refused


def test_every_figure_is_used_and_has_its_words():
    courses = "".join(path.read_text("utf-8") for path in BUNDLED_COURSES.values())
    assert {name for name in FIGURES if f"{name}(" not in courses} == {"image"}
    figure = make(figure="clock(3, 7)").prompt
    label = ElementTree.fromstring(f"<div>{figure.html}</div>").find(".//svg").get("aria-label")
    assert figure.text == f"?\n[{label}]"
    assert "2 small marks past the 1" in label


def test_the_guide_lists_every_function_and_form():
    guide = (Path(__file__).parents[2] / "docs" / "writing-questions.md").read_text("utf-8")
    assert [name for name in [*FUNCTIONS, *DRAWS] if f"`{name}(" not in guide] == []
    forms = (Path(__file__).parents[2] / "docs" / "marking.md").read_text("utf-8")
    assert [name for name in FORMS if f"`{name}`" not in forms] == []


def test_choices_keep_their_order_on_request():
    question = {"text": "Which?", "choices": ["1", "2", "both of the above"], "answer": "1"}

    def orders(table):
        bank = Bank({"T": {"question": [table]}})
        return {tuple(own.text for own in bank.instance("T", seed).choices) for seed in range(60)}

    assert orders(question | {"shuffle": False}) == {("1", "2", "both of the above")}
    assert len(orders(question)) == 6
