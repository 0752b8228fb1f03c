"""An expression is shown back before it counts, and one in the wrong form gets one prompt."""

import pytest

from engine.classroom import answering
from engine.cli import terminal
from engine.log import links

FACTORING = """
[[topic]]
name = "Factoring"
[[topic.question]]
text = "Factor x^2 + 3x + 2."
answer = "(x + 1)(x + 2)"
form = "factored"
"""
PROMPT = "Keep going: factor it completely."


@pytest.fixture
def course(course):
    course.write_text(FACTORING, encoding="utf-8")
    return course


@pytest.fixture
def post(room, ada, web):
    home = f"/s/{links.issue_link(room.log, ada)}"
    web.post(f"{home}/start")
    return lambda **form: web.post(f"{home}/answer", data={"number": 1, **form})


def open_number(room, student):
    question = room.work(student).question
    return question and question.number


def test_an_expression_counts_only_once_its_reading_was_seen(room, ada, post):
    for form in {"answer": "x^12"}, {"answer": "x^13", "seen": "x^12"}:
        page = post(**form).text
        assert f"<msup><mi>x</mi><mn>{form['answer'][2:]}</mn></msup>" in page
        assert open_number(room, ada) == 1
    post(answer="x^13", seen="x^13")
    assert answering.reply(room, ada, 1).question.given == "x^13"


def test_the_reading_tells_nothing_of_the_mark(post):
    right, wrong = (post(answer=f"(x+1)(x+{n})").text for n in (2, 7))
    assert wrong.replace("x+7", "x+2").replace("<mn>7<", "<mn>2<") == right


def test_a_plain_number_counts_at_once(room, ada, post):
    post(answer="-3/4")
    assert answering.reply(room, ada, 1).question.given == "-3/4"


def test_a_key_adds_its_sign_without_a_script(room, ada, post):
    assert 'value="2√("' in post(answer="2", key="√(").text
    post(answer="2", key="^", number=2)  # from an old tab
    assert open_number(room, ada) == 1


def test_idk_points_to_the_button(room, ada, post):
    assert "Choose the button" in post(answer="idk").text
    assert open_number(room, ada) == 1


def test_the_prompt_for_the_form_lasts_and_is_given_once(room, open_room, ada, web, post):
    typed = "x^2+3x+2"
    page = post(answer=typed, seen=typed)
    assert PROMPT in page.text and PROMPT in web.get(page.url).text
    assert open_room().answer(ada, 1, typed).message == PROMPT
    assert room.answer(ada, 2, typed).question.verdict == "wrong"


def test_the_api_gives_the_reading_before_and_with_the_answer(room, ada, web):
    api = f"/api/students/{ada}"
    web.headers["Authorization"] = f"Bearer {web.secret}"
    web.post(f"{api}/assessments")
    body = {"number": 1, "text": "1/2x"}
    reading = web.post(f"{api}/reading", json=body).json()["reading"]
    assert (reading["text"], open_number(room, ada)) == ("(1/2)x", 1)
    assert web.post(f"{api}/reading", json=body | {"text": "7"}).json() == {"reading": None}
    assert web.post(f"{api}/reading", json=body | {"number": 9}).status_code == 404
    assert web.post(f"{api}/answers", json=body).json()["reading"] == reading


@pytest.mark.parametrize(("is_live", "counted"), [(True, "1/(2x)"), (False, "1/2x")])
def test_the_terminal_asks_whoever_is_typing(room, ada, monkeypatch, capsys, is_live, counted):
    lines = iter(["1/2x", "1/(2x)", ""])
    monkeypatch.setattr(terminal, "_read", lambda: next(lines, None))
    monkeypatch.setattr(terminal, "_is_live", lambda: is_live)
    room.begin_if_due(ada)
    terminal.Terminal(room, ada).assess()
    assert "Read as: (1/2)x" in capsys.readouterr().err
    assert answering.reply(room, ada, 1).question.given == counted
