import math
import re

import pytest
from question_banks import (
    MOODLE,
    PNG,
    accepted,
    answer,
    ask,
    category,
    datasets,
    file,
    imported,
    question,
    quiz,
    reasons,
)

from items.importers.moodle_formulas import calculate

GOOD = question("shortanswer", "Good", "Say yes.", answer("yes"))


@pytest.fixture
def bank(tmp_path):
    return imported(tmp_path, MOODLE)


def test_categories_become_topics_and_areas(bank):
    assert {name: own["area"] for name, own in bank.course.topics.items()} == {
        "Speed": "Mechanics",
        "Forces": "Mechanics",
    }
    assert list(bank.imported["name"]) == ["Fall", "Gravity", "Arrow", "Mass", "Unit"]
    assert bank.left_out.to_numpy().tolist() == [
        ["Forces", 4, "Derivative", "stack", "STACK's Maxima code cannot be run here."]
    ]


def test_categories_of_one_name_stay_apart(tmp_path):
    source = quiz(category("top/A/Quiz"), GOOD, category("top/B/Quiz"), GOOD, GOOD)
    result = imported(tmp_path, source)
    assert result.course.structure.items == ("A: Quiz", "B: Quiz")
    assert reasons(result) == {"Good": "Its topic has the same question already."}


def test_a_calculated_question_asks_its_stored_sets(bank):
    seen = set()
    for seed in range(30):
        instance = ask(bank, "Fall", seed)
        h, g = map(
            float, re.search(r"falls (\d+) m.* g = ([\d.]+)\.", instance.prompt.text).groups()
        )
        seen.add((h, g))
        near = [f"{math.sqrt(2 * h / g) * share:.6f}" for share in (0.989, 0.991, 1.009, 1.011)]
        assert accepted(instance, *near) == near[1:3]
        assert accepted(instance, f"{near[1]} s", f"{near[1]} kg") == [f"{near[1]} s"]
        assert f"<mn>{h:.0f}</mn>" in instance.prompt.html
        assert instance.feedback(str(2 * h / g)).text == f"Take the root of {2 * h / g:.1f}."
    assert seen == {(20, 10), (45, 9.8), (1200, 1.6)}


def test_numerical(bank):
    instance = ask(bank, "Gravity")
    assert accepted(instance, "9.78", "9.79", "9.83", "9.84", "10") == ["9.79", "9.83"]
    assert "below ten" in instance.explanation.text
    assert "Answers that earn part of the marks count as wrong." in bank.imported["notes"][1]


def test_multiple_choice(bank):
    instance = ask(bank, "Arrow")
    assert accepted(instance, *(own.text for own in instance.choices)) == ["Weight, mg"]
    assert instance.explanation.text == "Weight points down."
    assert instance.feedback("Friction").text == "Friction acts along the floor."
    assert '<img src="data:image/png;base64,' in instance.prompt.html
    assert len({ask(bank, "Arrow", seed).choices for seed in range(20)}) > 1


def test_true_or_false_and_short_answer(bank):
    assert [own.text for own in ask(bank, "Mass").choices] == ["True", "False"]
    assert accepted(ask(bank, "Mass"), "True", "False") == ["False"]
    assert accepted(ask(bank, "Unit"), "Newton", "n", "joule") == ["Newton", "n"]


@pytest.mark.parametrize(
    ("feedback", "explanation"),
    [
        ("Yes, that's right. Ice floats on water.", "Ice floats on water."),
        ("Muy bien hecho!", "The answer is ice."),
        ("No net force acts.", "No net force acts."),
    ],
)
def test_the_explanation_gives_no_verdict(tmp_path, feedback, explanation):
    source = question("shortanswer", "Q", "What floats?", answer("ice", feedback=feedback))
    assert ask(imported(tmp_path, quiz(source)), "Q").explanation.text == explanation


def test_case_counts_where_the_source_says_so(tmp_path):
    source = question("shortanswer", "Q", "Cobalt?", answer("Co"), "<usecase>1</usecase>")
    assert accepted(ask(imported(tmp_path, quiz(source)), "Q"), "Co", "CO", "co") == ["Co"]


def test_calculated_choices_are_rounded_and_never_alike(tmp_path):
    source = question(
        "calculatedmulti",
        "Q",
        "{a} times {b}?",
        answer("{={a}*{b}} m", correctanswerformat=1, correctanswerlength=1),
        answer("{={a}+{b}} m", 0, correctanswerformat=2, correctanswerlength=2),
        datasets(a=[2, 2.5], b=[2, 2.5]),
    )
    result = imported(tmp_path, quiz(source))
    shown = {tuple(own.text for own in ask(result, "Q", seed).choices) for seed in range(10)}
    assert shown == {("6.3 m", "5.0 m")}


def test_very_large_and_small_numbers(tmp_path):
    key = answer("6.626e-34 * {f}", tolerance=0.01)
    source = question("calculated", "Q", "E at {f} Hz?", key, datasets(f=["5e14", "5e14"]))
    instance = ask(imported(tmp_path, quiz(source)), "Q")
    assert accepted(instance, "3.3e-19", "3.2e-19", "0") == ["3.3e-19"]


def test_a_long_whole_number_keeps_its_digits(tmp_path):
    source = question("numerical", "Q", "2 to the 64?", answer(str(2**64)))
    assert accepted(ask(imported(tmp_path, quiz(source)), "Q"), str(2**64)) == [str(2**64)]


def test_values_come_from_the_ranges_if_none_are_stored(tmp_path):
    source = question(
        "calculated", "Q", "{a}", answer("1/({a} - 5)", tolerance=0.01), datasets(a=[])
    )
    result = imported(tmp_path, quiz(source))
    values = {float(ask(result, "Q", seed).prompt.text) for seed in range(60)}
    assert len(values) > 20 and values <= {n / 10 for n in range(20, 91)} - {5}


def test_each_choice_has_its_own_image(tmp_path):
    image = '<img src="@@PLUGINFILE@@/image.png">'
    choices = (answer(image, p, more=file("image.png", PNG + bytes([p]))) for p in (100, 0))
    instance = ask(imported(tmp_path, quiz(question("multichoice", "Q", "Which?", *choices))), "Q")
    assert [own.text for own in instance.choices] == ["[Image]", "[Image 2]"]
    assert len({re.search('src="(.*?)"', own.html)[1] for own in instance.choices}) == 2


@pytest.mark.parametrize(
    ("kind", "parts", "reason"),
    [
        ("cloze", [], "cloze"),
        ("ddmarker", [], "'ddmarker' has no counterpart"),
        ("multichoice", [answer("a", 50), answer("b", 50), "<single>false</single>"], "several"),
        ("multichoice", [answer("a"), answer("b"), answer("c", 0)], "several right"),
        ("multichoice", [answer("a", 90), answer("b", 0)], "fully right"),
        ("multichoice", [answer("a"), answer("a", 0)], "same as the right one"),
        ("shortanswer", [answer("*paris*")], "stands for any text"),
        ("numerical", [answer("1", tolerance=1), answer("9", tolerance=2)], "different tolerances"),
        ("numerical", [answer("1.1", 0), answer("1", tolerance=1)], "would be right"),
        ("numerical", [answer("1,5")], "where a number should be"),
        ("calculated", [answer("gamma({a})"), datasets(a=[1])], "unknown function 'gamma'"),
        ("calculated", [answer("{a}^2"), datasets(a=[1])], "no power"),
        ("calculated", [answer("{b}"), datasets(a=[1])], "no values for {b}"),
        ("calculated", [answer("sqrt(-{a})"), datasets(a=[1])], "none of its sets"),
        ("calculated", [answer("1", tolerance=1, tolerancetype=3)], "geometric"),
    ],
)
def test_what_cannot_be_carried_over_is_listed(tmp_path, kind, parts, reason):
    result = imported(tmp_path, quiz(GOOD, question(kind, "Q", "Text", *parts)))
    assert list(result.imported["name"]) == ["Good"]
    assert reason in reasons(result)["Q"]


@pytest.mark.parametrize(
    ("formula", "value"),
    [  # as the PHP manual defines them
        ("-2**2", -4),
        ("2**-1", 0.5),
        ("2**3**2", 512),
        ("{a}**2", 49),
        ("1 - {a}", 8),
        ("{a} % 3", -1),
        ("7.9 % 2.9", 1),
        ("fmod(5.7, 1.3)", 0.5),
        ("round(2.5) + round(-0.5)", 2),
        ("round(1.955, 2)", 1.96),
        ("round(1241757, -3)", 1242000),
        ("log(8, 2) + LOG10(100) + log(exp(1))", 6),
        ("rad2deg(atan2(1, 0)) + cos(pi())", 89),
        ("{a} > 0 ? 1 : max(2, 3, .5)", 3),
        ("decbin(12) + bindec(110)", 1106),
    ],
)
def test_formulas(formula, value):
    assert calculate(formula, {"a": -7}) == pytest.approx(value)
