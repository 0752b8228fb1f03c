from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from question_banks import accepted, answer, ask, file, imported, question, quiz, reasons

from items.importers.drafts import Text
from items.importers.texts import TextWriter
from items.language.filling import Filling
from items.language.template import template


def shown(html):
    return template(TextWriter([]).rich(Text(html)), [], html=True)(Filling(""))


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"{}\\$<>&;'\"#a1(", "{a}", "{{1}}", "&lt;", "<b>"]), min_size=1))
def test_text_stays_text(parts):
    text = "".join(parts).replace("$$", "$ $").replace("$$", "$ $")
    assert shown(escape(text)).text == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("$5 and $6", "$5 and $6"),
        (r"\(a<b\) and \(c>d\)", "a < b and c > d"),
        (r"\(x^{{2}}<br>+ <span>1</span>\)", "x^2 + 1"),
        (r"$$\frac{1}{2}$$, [tex]\pi[/tex], <tex>y</tex>", "1/2, π, y"),
        (r"So \[x &lt; 1\]", "So\nx < 1"),
        (r"<code>\(x\) {y}</code>", r"\(x\) {y}"),
        ("List<String> x<sup>2</sup>", "List<String> x^2"),
        ('Hi<span style="display: none"> the key</span><!-- 42 --><o:p></o:p>', "Hi"),
        ('<a href="https://example.org/a">Read</a>', "Read (https://example.org/a)"),
    ],
)
def test_what_a_student_reads(html, text):
    assert shown(html).text == text


def test_nothing_that_runs_is_kept_even_in_the_course_file():
    html = '<p onclick="a()"><a href="javascript:a()">x</a><script>a()</script><style>p{}</style>'
    html += '<span style="text-decoration: underline">y</span></p><p><br></p>'
    assert TextWriter([]).rich(Text(html)) == "x<u>y</u>"


def test_typed_answers_stay_text(tmp_path):
    source = question("shortanswer", "Q", "Which?", answer(r"{1+1} \* <b>"))
    assert accepted(ask(imported(tmp_path, quiz(source)), "Q"), "{1+1} * <b>", "2") == [
        "{1+1} * <b>"
    ]


def test_a_description_cannot_leave_its_quotes(tmp_path):
    image = """<img src="@@PLUGINFILE@@/a.png" alt="x')} &quot;&gt;<b> \\ {1+1}">"""
    source = question("shortanswer", "Q", image, answer("a"), files=file("a.png"))
    assert ask(imported(tmp_path, quiz(source)), "Q").prompt.text.endswith(')) "><b> (1+1)]')


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ('<img src="@@PLUGINFILE@@/gone.png">', "'gone.png' is missing"),
        ('<img src="https://example.org/a.png">', "nothing is downloaded"),
        ('<img src="@@PLUGINFILE@@/a.txt">', "not a PNG"),
        ('<a href="@@PLUGINFILE@@/a.txt">data</a>', "links to the file 'a.txt'"),
        ('Listen: <audio src="a.mp3"></audio>', "sound"),
        (r"\(\nosuchcommand\)", "nosuchcommand"),
        ("<div>" * 200, "nested"),
        ("a" * 200_000, "100,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_text_that_cannot_be_shown_whole(tmp_path, html, reason):
    good = question("shortanswer", "Good", "Yes?", answer("yes"))
    bad = question("shortanswer", "Q", html, answer("a"), files=file("a.txt", b"words"))
    assert reason in reasons(imported(tmp_path, quiz(good, bad)))["Q"]
