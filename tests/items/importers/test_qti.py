import re

import pytest
from question_banks import (
    CANVAS,
    CAPITAL,
    ENTRY,
    PNG,
    QTI2_CHOICE,
    QTI2_TEMPLATE,
    SCORE,
    accepted,
    ask,
    canvas,
    canvas_item,
    imported,
    picked,
    qti2,
    reasons,
    rule,
    typed,
    zipped,
)

import items


@pytest.fixture
def bank(tmp_path):
    return imported(tmp_path, CANVAS)


def test_a_quiz_and_its_groups_become_topics(bank):
    areas = {name: own.get("area") for name, own in bank.course.topics.items()}
    assert areas == {"Week 1": None, "Doubles": "Week 1"}
    assert "several right choices" in reasons(bank)["Several"]


def test_canvas_choices_with_a_formula_and_feedback(bank):
    instance = ask(bank, "Root")
    assert (instance.prompt.text, accepted(instance, "9", "3", "81")) == ("√9?", ["3"])
    assert instance.explanation.text == "Three threes are nine."
    assert instance.feedback("9").text == "Look for a number whose square is 9."
    assert instance.feedback("81").text.startswith("That is the square.\nLook for")


def test_canvas_typed_answers(bank):
    assert ask(bank, "Capital").prompt.text == "The capital of France?"
    assert accepted(ask(bank, "Capital"), "paris", "Lutetia", "Lyon") == ["paris", "Lutetia"]
    assert accepted(ask(bank, "Margin"), "69.9", "70", "84", "84.1") == ["70", "84"]


def test_a_canvas_formula_question(bank):
    instances = [ask(bank, "Double", seed) for seed in range(20)]
    assert {own.prompt.text: accepted(own, "8", "8.2", "109", "111") for own in instances} == {
        "Double 4.50, in [cm].": ["8.2"],
        "Double 50, in [cm].": ["109"],
    }


@pytest.mark.parametrize("folder", ["", "zipped again/"])
def test_a_canvas_course_gives_each_question_once(tmp_path, folder):
    image = '<img src="%24IMS-CC-FILEBASE%24/Uploaded%20Media/a.png?canvas_download=1" alt="A dot">'
    rules = [rule("<varequal>0</varequal>", 100)]
    dot = canvas_item("multiple_choice_question", "Dot", image, picked("a", "b", "c"), rules)
    group = "<section title='G'><selection_ordering><selection><sourcebank_ref>x</sourcebank_ref>"
    group += "</selection></selection_ordering></section>"
    files = {
        "quiz1/assessment_qti.xml": canvas(CAPITAL),
        "quiz1/assessment_meta.xml": '<quiz identifier="quiz1">'
        "<shuffle_answers>false</shuffle_answers></quiz>",
        "non_cc_assessments/quiz1.xml.qti": canvas(CAPITAL, dot, group),
        "non_cc_assessments/b.xml.qti": canvas(dot, tag="objectbank", title="Unfiled Questions"),
        "web_resources/Uploaded Media/a.png": PNG,
    }
    files = {folder + name: content for name, content in files.items()}
    result = items.import_questions(zipped(tmp_path / "course.imscc", files))
    assert list(result.left_out["name"]) == ["G"]
    assert list(result.imported["name"]) == ["Capital", "Dot"]
    assert "bank that is not in the file" in reasons(result)["G"]
    assert len({ask(result, "Dot", seed).choices for seed in range(10)}) == 1


@pytest.mark.parametrize(
    ("kind", "test", "reason"),
    [
        ("String", "<varsubstring>a</varsubstring>", "<varsubstring>"),
        ("String", "<not><varequal>a</varequal></not>", "answers that they do not list"),
        ("Decimal", "<vargte>3</vargte>", "not a number or one range"),
    ],
)
def test_rules_without_a_counterpart(tmp_path, kind, test, reason):
    item = canvas_item("", "Q", "Text", typed(kind), [rule(test, 100)])
    assert reason in reasons(imported(tmp_path, canvas(CAPITAL, item)))["Q"]


def test_qti2_choices_with_mathml_and_feedback(tmp_path):
    instance = ask(imported(tmp_path, QTI2_CHOICE), "Half")
    assert instance.prompt.text == "What is (1/2,3)?"
    assert accepted(instance, "A set", "A point") == ["A point"]
    assert instance.feedback("A set").text == "Sets have braces."


def test_qti2_variables(tmp_path):
    result, seen = imported(tmp_path, QTI2_TEMPLATE), set()
    for instance in (ask(result, "Divide", seed) for seed in range(30)):
        seen.add(shown := re.fullmatch(r"Divide (.*) by 7: _+", instance.prompt.text)[1])
        near = [f"{float(shown) / 7 + step:.4f}" for step in (-0.051, -0.049, 0.049, 0.051)]
        assert accepted(instance, *near) == near[1:3]
    assert seen == {"10.0", "20.0", "40.0"}


RESPONSE, PI = '<variable identifier="R"/>', '<mathConstant name="pi"/>'
THREE, HIGH = (f'<baseValue baseType="float">{n}</baseValue>' for n in (3, 3.14))


@pytest.mark.parametrize(
    ("test", "right"),
    [
        (f'<equalRounded figures="2">{RESPONSE}{PI}</equalRounded>', ["3.06", "3.14"]),
        (f'<equal toleranceMode="relative" tolerance="1">{PI}{RESPONSE}</equal>', ["3.14", "3.17"]),
        (
            f"<and><gte>{RESPONSE}{THREE}</gte><lte>{RESPONSE}{HIGH}</lte></and>",
            ["3", "3.06", "3.14"],
        ),
        (f"<match>{RESPONSE}{THREE}</match>", ["3"]),
    ],
)
def test_qti2_tolerances(tmp_path, test, right):
    rules = f"<responseCondition><responseIf>{test}{SCORE}</responseIf></responseCondition>"
    source = qti2(
        "Q", "float", "", f"Pi? {ENTRY}", f"<responseProcessing>{rules}</responseProcessing>"
    )
    assert accepted(ask(imported(tmp_path, source), "Q"), "3", "3.06", "3.14", "3.17") == right


def test_a_qti2_package(tmp_path):
    mapping = '<mapping><mapEntry mapKey="York" mappedValue="1"/><mapEntry mapKey="Jorvik" '
    mapping += 'mappedValue="1"/><mapEntry mapKey="york" mappedValue="0.5"/></mapping>'
    body = f'<img src="../a.png" alt="A map"/>{ENTRY}'
    refs = "".join(f'<assessmentItemRef href="../items/{n}.xml"/>' for n in range(4))
    files = {
        "tests/t.xml": '<assessmentTest title="History"><testPart>'
        f'<assessmentSection title="Towns">{refs}</assessmentSection></testPart></assessmentTest>',
        "items/0.xml": qti2(
            "York", "string", mapping, body, '<responseProcessing template="a/map_response"/>'
        ),
        "items/1.xml": qti2("Two", "string", "", ENTRY * 2),
        "items/2.xml": "<assessmentItem >",
        "a.png": PNG,
    }
    result = items.import_questions(zipped(tmp_path / "bank.zip", files))
    assert result.course.topics["Towns"]["area"] == "History"
    assert accepted(ask(result, "York"), "York", "Jorvik", "york") == ["York", "Jorvik"]
    assert {name: reason[:21] for name, reason in reasons(result).items()} == {
        "Two": "It asks for several a",
        "items/2.xml": "This is not valid XML",
        "items/3.xml": "The file is missing.",
    }
