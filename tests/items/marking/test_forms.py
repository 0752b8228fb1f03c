# ruff: noqa: RUF001
import random

import pytest

from items.bank import Bank
from items.marking.forms.catalog import FORMS
from kst.errors import KstError

KINDS = "right", "wrong", "retype", "check-again"


def ask(answer, text="What is it?", **keys):
    return Bank({"t": {"question": [{"text": text, "answer": answer, **keys}]}}).instance("t", 0)


# A question's keys, then the texts that are right, wrong and to be retyped, split by |.
# Any after those are equal answers in the wrong form.
CASES = [
    (
        {"answer": 1234},
        "1234| 1,234 |1 234|1234.|1234.0|+1234|$1,234|x = 1234|=1234|１２３４|2468/2|01234"
        "|1.234e3|1.234 x 10^3|1, 234|1234 = n",
        "1235|-1234|1.234|1234.001|1234 hundred",
        "| |1,23|12,34|1234 5|1000+234|one|1_234|1234k|--1234|١٢٣٤|1234%",
    ),
    (
        {"answer": 0.5},
        ".5|0.50|1/2|1 / 2|½|2/4|1⁄2|¹⁄₂",
        "0.05|5|2/1|0.5000000000000000000001|-.5",
        "0,5|1/2/1|0.5.0|1:2|1/|/2|.",
    ),
    (
        {"answer": "2 1/2"},
        "2 1/2|2½|2 ½|2 and 1/2|5/2|2.5|1 3/2|2  2/4|2-1/2|5 halves",
        "31/2|2 1/3|-2 1/2",
        "2+1/2|2 - 1/2|21/2|2 1/0|2 1",
    ),
    ({"answer": "-1 1/2"}, "−1½|- 1.5|–3/2|-$1.50|$-1.5|(-1.5)|minus 1.5", "1.5|-1/2", "1.5-"),
    ({"answer": 7, "text": "What is 3 + 4?"}, "7|14/2", "34", "3+4|3 + 4|4+3|3 + 4 = 7"),
    ({"answer": 3, "text": "What is 12 ÷ 4?"}, "3|3.0|6/2", "4", "12/4|12 ÷ 4|4/12"),
    ({"answer": 1, "text": "What is 1/2 + 1/2?"}, "1|2/2", "2/4", "1/2 + 1/2"),
    ({"answer": 5, "text": "How many boxes?"}, "5 boxes|5 box", "6 boxes|5 tens", "5 cats"),
    ({"answer": "1 4/15"}, "19/15|1-4/15", "14/15", "1.2 tenths"),
    ({"answer": 5, "text": "How many tens are in 50?"}, "5|5 tens", "50|50 tens", "5 cats"),
    ({"answer": 200, "text": "What number is 2 hundreds?"}, "200", "2", "2 hundreds"),
    ({"answer": 200, "text": "How many cm are in 2 m?"}, "200 cm", "2", "200 m|2 m"),
    ({"answer": 4000, "text": "What is 4 × 10^3?"}, "4,000", "400", "4x10^3|4e3|40*10^2"),
    ({"answer": 82, "unit": "cents", "text": "How many cents is $0.82?"}, "82", "8", "$0.82"),
    (
        {"answer": 37, "unit": "miles per hour", "text": "It goes 74 miles in 2 hours."},
        "37 mph|37 mi/h|37 miles an hour|37 miles each hour",
        "38 mph",
        "37 hours per mile|37 hours|37 miles|37 km/h|37 miles per minute",
    ),
    ({"answer": -4, "unit": "°F"}, "-4°|-4 F|-4 degrees Fahrenheit", "4°F", "-4°C|-4 ft"),
    ({"answer": "9.8 m/s^2"}, "9.8|9.8 m/s²|9.8 m s^-2", "98 m/s^2", "9.8 m/s|9.8 s/m^2|9.8 m"),
    ({"answer": 3, "text": "What is m if 2m = 6?"}, "3|m=3", "2", "3m"),
    ({"answer": 3, "text": "Add 1 m and 2 m."}, "3m|3 meters", "2 m", "3 cm"),
    (
        {"answer": 200, "unit": "cm", "text": "How many cm are in 2 m?"},
        "200|200cm|200 Centimeters|200 centimetres.",
        "2|20 cm",
        "2 m|200 m|$200|200 cm2",
    ),
    (
        {"answer": 12, "unit": "square feet"},
        "12 sq ft|12 sq. ft.|12 ft²|12ft^2|12 square foot",
        "13 sq ft",
        "12 ft|12 cubic feet|12^2|12 2",
    ),
    ({"answer": 58, "unit": "cents"}, "58¢|58c|58 cents|$0.58", "59|$58", "0.58|58 cups"),
    ({"answer": "$1.50"}, "1.5|$1.50|$ 1.50|150 cents|1.5 dollars", "150|1.50¢", "1.5 cm"),
    ({"answer": 45, "unit": "%"}, "45|45%|45 percent", "0.45", "45°"),
    ({"answer": 12, "form": "whole number"}, "12|12.0", "13", "24/2|12.5"),
    ({"answer": -2, "form": "integer"}, "−2", "2", "-4/2"),
    ({"answer": 0.75, "form": "decimal"}, ".75|0.750", "75|1/2", "75%", "3/4|75 hundredths"),
    ({"answer": "7/2", "form": "fraction"}, "7/2|14/4", "2/7|3|3.6", "7/", "3 1/2|3.5"),
    (
        {"answer": "3/2", "form": "simplest"},
        "3/2|1 1/2",
        "2/3|2|4/6|2/1",
        "3/0",
        "6/4|1.5|1 2/4|0 3/2|-3/-2",
    ),
    ({"answer": "3 1/2", "form": "mixed"}, "3 1/2|3 2/4", "3 1/3|3|1/2", "31/2", "7/2|2 3/2|3.5"),
    (
        {"answer": "100, 200, 300", "form": "list"},
        "100,200,300|100 200 300|100; 200; and 300|[100, 200, 300]",
        "300, 200, 100|100, 200",
        "100+200+300|a, b|#",
    ),
    (
        {"answer": "9,500; 12,345", "form": "order"},
        "9500,12345|9,500, 12,345|9,500 < 12,345|9,500 12,345",
        "12,345; 9,500",
        "9,500|9,500, 12,346",
    ),
    ({"answer": "-1/2, 0.3, 1 1/2", "form": "order"}, "-.5,.3,1½|-1/2 .3 3/2", ".3,-.5,1.5", "1"),
    ({"answer": "1, 2, 4", "form": "set"}, "4 2 1|{1,2,4}|1,2,2,4", "1,2|1,2,3,4", "1-4"),
    (
        {"answer": "3/12, 10/12", "form": "like fractions"},
        "3/12 10/12|6/24 and 20/24",
        "1/12, 5/12|1, 2",
        "3/12",
        "1/4, 5/6",
    ),
    ({"answer": "(3, -4)", "form": "point"}, "3,-4|P(3, −4)|x=3, y=-4", "(-4,3)", "3|(1,2,3)"),
    ({"answer": "300 + 5", "form": "sum"}, "5+300|300+0+5|305=300+5", "30+5|200+105", "305"),
    (
        {"answer": "2 × 2 × 3", "form": "product"},
        "3x2x2|2^2*3|2²·3|2 X 2 X 3 = 12|12=2**2*3",
        "4*3|2*3|1*2*2*3",
        "12|2^99*3|2*2*3=13",
    ),
    ({"answer": "7 R 2", "form": "remainder"}, "7r2|7 remainder 2|7, R 2", "7|6 r 9", "7.2|51/7"),
    ({"answer": "6:4", "form": "ratio"}, "6 : 4|3 to 2|6/4", "4:6", "6|1:0"),
    ({"answer": "3:05", "form": "time"}, "3:05|03:05|3.05|305|3:05 p.m.", "3:50|4:05", "3:5|3:65"),
    ({"answer": "3:05 p.m.", "form": "time"}, "3:05PM", "3:05 am", "3:05"),
    (
        {"answer": "3n - 5", "form": "expression"},
        "3n-5|-5+3n|n*3 − 5|3 x n - 5|3(n)-5|(3×N)-5|3n+-5|6n/2-5",
        "5-3n|3n+5|3n^2-5|-2|3(n-5)|3/n",
        "3q-5|3n-5=0|3n/0|3 5n",
        "n+2n-5|3n-2-3|1*3n-5|3(n-1)-2",
    ),
    (
        {"answer": "x ≥ -2", "form": "inequality"},
        "x>=-2|-2 <= x|x => −2",
        "x>-2|x<=-2",
        "-2|1<2|y>=-2",
        "2x>=-4|x>=1-3|[-2,inf)",
    ),
    ({"answer": "-6, -5, 0", "form": "order"}, "-6<-5<0", "0>-5>-6|-5<-6<0", "-6<-5", "-6>-5>0"),
    (
        {"answer": "3.2 × 10^5", "form": "scientific"},
        "3.2e5|3.20x10⁵",
        "3.2e4",
        "3.2^5",
        "320000|32e4",
    ),
    ({"answer": "sin(2x)"}, "2 sin x cos x", "2sin(x)", "sin(2x|sin|hello"),
    ({"answer": "x^2 + 2x", "form": "expanded"}, "2x+x²", "x^2+2", "x^2+", "x(x+2)|x^2+x+x"),
    ({"answer": "2(x+1)", "form": "factored"}, "(1+x)2", "2(x+2)", "2(x+1", "2x+2"),
    ({"answer": "2√3", "form": "radical"}, "2sqrt(3)", "3√2|3.46", "√", "√12|6/√3"),
    ({"answer": "ln(xy)", "form": "condensed"}, "ln(yx)", "ln(x+y)", "ln(", "ln x + ln y"),
    ({"answer": "1/(x+1)", "form": "rational"}, "1/(1+x)", "1/x+1", "1/", "(x-1)/(x^2-1)"),
    ({"answer": "x^2 + C", "form": "antiderivative"}, "x^2+1+k", "2x+C", "x^2+", "x^2"),
    ({"answer": "[1, 3)"}, "[1,3)", "(1,3)", "[3,1)|1,3", "1<=x<3"),
    ({"answer": "São Paulo", "also": ["Sampa"]}, "são  paulo.|SAMPA|Sa\u0303o Paulo", "Rio", " "),
    ({"answer": "007", "form": "text"}, "007", "7", ""),
    ({"answer": "a few", "form": "spelling"}, "a few|A  few.", "few|afew|the few", ""),
    ({"answer": "Co", "form": "exact text"}, "Co| Co.", "CO|co|C o", ""),
    ({"answer": "<b>", "choices": ["<b>", "NA", "a"]}, "<b>| <B> ", "NA|a|na", "z|<i>|"),
    ({"answer": "Co", "choices": ["Co", "CO"]}, "Co", "CO", "co"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: str(case[0]))
def test_verdicts(case):
    keys, *groups = case
    instance = ask(**keys)
    for kind, texts in zip(KINDS, groups, strict=False):
        verdicts = {text: instance.check(text) for text in texts.split("|")}
        assert {text: v.kind for text, v in verdicts.items()} == dict.fromkeys(verdicts, kind)
        assert all(bool(v.message) == (kind in KINDS[2:]) for v in verdicts.values())


def test_every_form_has_a_case():
    assert {ask(**keys).form for keys, *_ in CASES} == {*FORMS, "choice"}


@pytest.mark.parametrize("keys", [keys for keys, *_ in CASES])
def test_hostile_answers_are_refused(keys):
    instance = ask(**keys)
    assert instance.check("9" * 1_000_000).kind == "retype"
    for text in (
        "9^9^9^9",
        "9**9**9**9",
        "1/0",
        "1E999999999",
        "__import__('os')",
        "\x00",
        "\ud800",
    ):
        takes_any_text = instance.form in ("text", "spelling", "exact text")
        assert instance.check(text).kind == ("wrong" if takes_any_text else "retype")


def test_a_letter_picks_the_choice_in_its_shuffled_place():
    instance = ask("red", choices=["red", "green", "blue"])
    kinds = [instance.check(letter).kind for letter in ("A", "b)", "(c)")]
    assert kinds == ["right" if choice.text == "red" else "wrong" for choice in instance.choices]


def test_a_slip_gets_the_same_words_whatever_it_is():
    instance = ask(4, slips=[10, 21, 4])
    assert instance.check("10") == instance.check("21.0")
    assert [instance.check(text).kind for text in ("10", "4", "5")] == [
        "check-again",
        "right",
        "wrong",
    ]


def test_any_typing_gets_a_verdict():
    draw = random.Random(1)
    pieces = [*"0123456789" * 2, *" ,./-+*^:;=<>()$%xnr½²−°\n#", "and", "to", " cm", "pm", "000"]
    for keys, right, *_ in CASES:
        instance, kinds = ask(**keys), set()
        for _ in range(200):
            text = list(draw.choice(right.split("|"))) if draw.random() < 0.5 else []
            for _ in range(draw.randrange(6)):
                text.insert(draw.randint(0, len(text)), draw.choice(pieces))
            kinds.add(instance.check("".join(text)).kind)
        assert {"right", "retype"} <= kinds <= set(KINDS), keys


def test_the_answer_is_shown_to_its_significant_figures():
    instance = ask("{2 / 3}", significant_figures=3, unit="kg")
    assert (instance.answer.text, instance.check("0.667 kg").kind) == ("0.667 kg", "right")


def test_a_tolerance_may_be_worked_out():
    instance = ask("{a}", let="a = 50", tolerance="{a / 100}")
    assert [instance.check(text).kind for text in ("50.5", "50.6")] == ["right", "wrong"]


def test_the_question_itself_is_no_answer():
    instance = ask("x^2 + 2x", text="Multiply out x(x + 2).")
    kinds = [instance.check(text).kind for text in ("x*(x+2)", "2x+x^2", "x")]
    assert kinds == ["retype", "right", "wrong"]
    assert ask("x = 2", text="Solve 2x + 3 = 7.").check("2x = 4").kind == "retype"


@pytest.mark.parametrize("keys", [{"answer": "x = = 2"}, {"answer": "x*x", "form": "expression"}])
def test_a_published_key_that_is_now_refused_is_still_asked(keys):
    topics = {"t": {"question": [{"text": "What is it?", **keys}]}}
    with pytest.raises(KstError):
        Bank(topics).instance("t", 0)
    assert Bank(topics, is_published=True).instance("t", 0).check(keys["answer"]).kind == "right"
