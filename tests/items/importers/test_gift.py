import pytest
from question_banks import GIFT, PNG, accepted, ask, imported, reasons, zipped

import items


@pytest.fixture
def bank(tmp_path):
    return imported(tmp_path, GIFT, "bank.txt")


def test_every_question_is_accounted_for(bank):
    assert dict(bank.imported.groupby("topic")["name"].agg(list)) == {
        "Sums": ["Sum", "Gap", "Even", "Pi", "Range"],
        "Words": ["Word", "Set"],
    }
    assert list(reasons(bank)) == ["Pairs", "Primes"]


@pytest.mark.parametrize(
    ("name", "text", "right", "wrong"),
    [
        ("Sum", "What is 2 + 2?", ["4"], ["3", "5"]),
        ("Gap", "Two = one _____ one.", ["plus"], ["minus"]),
        ("Even", "4 is even.", ["True"], ["False"]),
        ("Pi", "Give π to within 0.01.", ["3.13", "3.15"], ["3.12", "3.16"]),
        ("Range", "Name a number from 1 to 5.", ["1", "5"], ["0.9", "5.1"]),
        ("Word", "Write 2 in words:", ["Two"], ["too"]),
    ],
)
def test_questions(bank, name, text, right, wrong):
    instance = ask(bank, name)
    assert (instance.prompt.text, accepted(instance, *right, *wrong)) == (text, right)


def test_feedback(bank):
    assert ask(bank, "Sum").feedback("3").text == "One more."
    assert ask(bank, "Sum").explanation.text == "Count on from 2."
    assert ask(bank, "Even").feedback("False").text == "It is twice 2."
    assert ask(bank, "Word").feedback("too").text == "Check the spelling."


@pytest.mark.parametrize(
    ("last", "orders"), [("None of the above", 1), ("B. y", 1), ("a and b", 1), ("Above zero", 2)]
)
def test_choices_that_speak_of_their_places_keep_them(tmp_path, last, orders):
    result = imported(tmp_path, f"::Q::Which? {{=x ~{last}}}", "a.gift")
    assert len({ask(result, "Q", seed).choices for seed in range(20)}) == orders


def test_markdown_leaves_formulas_alone(bank):
    html = ask(bank, "Set").prompt.html
    assert "<strong>this</strong> a set: {1, 2}" in html
    assert html.count("<msub>") == 2 and "<em>" not in html


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(tmp_path, bank, encoding):
    (path := tmp_path / "saved.txt").write_text(GIFT, encoding, newline="\r\n")
    assert items.import_questions(path).course.topics == bank.course.topics


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("One {=a ~b} and two {=c ~d}.", "several answers"),
        ("Which? {=a ~b", "no partner"),
        ("Is it? {true}", "in capitals"),
        ("Fill {1:MC:=a~b} in.", "cloze"),
        ("How far? {#about 3}", "where a number should be"),
        ("Which? {a =b ~c}", "neither = nor ~"),
    ],
)
def test_mistakes_are_named(tmp_path, source, reason):
    assert reason in reasons(imported(tmp_path, f"Yes? {{T}}\n\n::Q::{source}", "a.gift"))["Q"]


def test_a_zip_of_files_with_images(tmp_path):
    dot = r'::Dot::<img src\="@@PLUGINFILE@@/pics/a.png" alt\="A dot"> A dot? {T}'
    files = {"Dots.gift": dot, "Lines.txt": "A line? {F}", "pics/a.png": PNG, "README.txt": "Hi"}
    result = items.import_questions(zipped(tmp_path / "bank.zip", files))
    assert result.course.structure.items == ("Dots", "Lines") and result.left_out.empty
    assert ask(result, "Dot").prompt.text == "[A dot] A dot?"


@pytest.mark.parametrize(
    ("answers", "right", "not_right"),
    [
        ("=2x+1", ["2x + 1", "1+2x"], ["x+x+1", "2x-1"]),
        ("=(x+1)(x+2)", ["(x+2)(x+1)"], ["x^2+3x+2"]),
        ("=x^2+x =%0%x+x^2#Put the highest power first.", ["x^2+x"], ["x+x^2"]),
        ("=i+1", ["I+1"], ["1+i"]),
        ("=10m/s", ["10M/s"], ["m10/s"]),
    ],
)
def test_a_formula_as_a_short_answer_is_marked_as_one(tmp_path, answers, right, not_right):
    instance = ask(imported(tmp_path, f"::Q::Type it. {{{answers}}}", "bank.gift"), "Q")
    assert accepted(instance, *right, *not_right) == right
