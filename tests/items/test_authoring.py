"""Images, rich text, lessons, examples and feedback."""

import io
import re
from base64 import b64decode

import pytest
from PIL import Image

import kst
from items.bank import Bank
from items.check import check_course
from kst.errors import KstError
from kst.formats.course import course_from_dict
from kst.formats.structure_files import read_as_course, write_structure

SVG = b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"><script>1</script></svg>'


def instance(seed=0, **question):
    return Bank({"T": {"question": [{"text": "?", "answer": "1"} | question]}}).instance("T", seed)


def problems(**question):
    question = {"let": "a = between(2, 40)", "text": "Double {a}.", "answer": "{2 * a}"} | question
    course = course_from_dict({"topic": [{"name": "T", "question": [question]}]}, "")
    return [problem.cause for problem in check_course(course).problems]


def picture(kind):
    file = io.BytesIO()
    Image.new("RGB", (3, 2)).save(file, kind)
    return file.getvalue()


def course_with_image(folder, name):
    (folder / "course.toml").write_text(
        f"""[[topic]]
name = "T"
standards = ["3.MD.C.7"]
hint = "Count {{2 + 2}} <sides>."
lesson = "{{image('{name}', 'A square')}}"
[[topic.question]]
text = "What is it?"
figure = "image('{name}', 'A <b> shape')"
answer = "square"
"""
    )
    return kst.read_course(folder / "course.toml")


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "svg"])
@pytest.mark.parametrize("suffix", [".toml", ".graphml", ".json"])
def test_a_topic_travels_with_its_images_and_help(tmp_path, kind, suffix):
    content = SVG if kind == "svg" else picture(kind)
    (file := tmp_path / f"a é.{kind}").write_bytes(content)
    course = course_with_image(tmp_path, file.name)
    file.unlink()
    write_structure(course, tmp_path / f"copy{suffix}")
    copy = read_as_course(tmp_path / f"copy{suffix}")
    assert copy.about("T") == course.about("T")
    bank = Bank(copy.topics)
    prompt = bank.instance("T", 0).prompt
    [data] = re.findall(
        rf'<img src="data:image/{kind}[^,]*,([^"]*)" alt="A &lt;b&gt; shape">', prompt.html
    )
    assert b64decode(data) == content
    assert prompt.text == "What is it?\n[A <b> shape]"
    assert data in bank.lesson("T").html
    assert bank.hint("T").html == "<p>Count 4 &lt;sides&gt;.</p>"


def test_images_that_are_refused(tmp_path):
    (folder := tmp_path / "course").mkdir()
    (tmp_path / "private.png").write_bytes(picture("png"))
    (folder / "link.png").symlink_to(tmp_path / "private.png")
    (folder / "text.png").write_text("A password")
    (folder / "huge.png").write_bytes(picture("png") + bytes(2_000_000))
    for name, cause in [
        ("../private.png", "outside"),
        (tmp_path / "private.png", "outside"),
        ("link.png", "outside"),
        ("text.png", "not a PNG"),
        ("huge.png", "over 2,000,000 bytes"),
    ]:
        with pytest.raises(KstError, match=cause):
            course_with_image(folder, name)
    found = check_course(course_with_image(folder, "absent.png")).problems
    assert ["no image 'absent.png'" in problem.cause for problem in found] == [True, True]
    with pytest.raises(KstError, match="data URLs"):
        course_from_dict({"topic": [{"name": "T", "images": {"a.png": '" onload="1'}}]}, "")


def test_an_image_cannot_be_shown_without_end():
    question = {"text": "{[image('a.png', 'A dot') for n in span(1, 20)]}", "answer": "1"}
    images = {"a.png": "data:image/png;base64," + "A" * 1_000_000}
    with pytest.raises(KstError, match="over 10 MB"):
        Bank({"T": {"question": [question], "images": images}}).instance("T", 0)


def test_rich_text_keeps_structure_and_reads_as_text():
    shown = instance(
        html=True,
        let="a = 3",
        text="<h1>Water</h1><p style='x'>H<sub>2</sub>O &amp; <em>{a}</em> m<sup>2</sup></p>"
        r"<ol><li>\(x &lt; {{a}}\)</li> <li><math><mfrac><mn>1</mn><mi>y</mi></mfrac></math></ol>"
        "<table><tr><th colspan=2>n<tr><td>1<td>2</table>",
        choices=["<p>x<sup>2</sup></p>", "x<br>2"],
        answer="<p>x<sup>2</sup></p>",
    )
    assert shown.prompt.text == "Water\nH_2O & 3 m^2\n1. x < 3\n2. 1/y\nn\n1 | 2"
    assert "<h3>Water</h3><p>H<sub>2</sub>O &amp; <em>3</em>" in shown.prompt.html
    assert {choice.html for choice in shown.choices} == {"x<sup>2</sup>", "x<br>2"}
    assert (shown.check("x^2").kind, shown.check("x 2").kind) == ("right", "wrong")


@pytest.mark.parametrize(
    "source",
    [
        "<script>alert(1)</script><img src=x onerror=alert(1)><a href='javascript:1'>a</a>",
        "<svg onload=alert(1)><style>a</style><iframe src=x></iframe><form><input></form>",
        "<table><tr><td colspan='{v}' title='{v}'>{v}</table><p {v}>",
        "<math><mtext><table><mglyph><style><img src=x onerror=alert(1)>",
        r"\(\text{<img src=x onerror=alert(1)>} \href{javascript:1}{a}\)",
        "&lt;script&gt;</div></div><!--{v}-->",
    ],
)
def test_rich_text_runs_nothing(source):
    html = instance(html=True, let="""v = '"><script>'""", text=source).prompt.html
    tags = re.findall(r"<(\w+)([^>]*)>", html)
    safe = {"div", "p", "table", "tbody", "tr", "td", "math", "mrow", "mtext", "mi"}
    assert {tag for tag, _ in tags} <= safe
    assert {attributes for _, attributes in tags} <= {"", ' displaystyle="true"'}
    assert html.count("<div>") == html.count("</div>")


def test_examples_are_tested_on_every_instance():
    assert problems(right=["{4 * a}/2"], wrong=["{a}", "nothing"]) == []
    assert "'right', but is not marked right" in problems(right=["{2 * a + 1}"])[0]
    assert "'wrong', but is marked right" in problems(wrong=["{2 * a if a > 30 else 0}"])[0]


def test_untidy_signs_are_reported_unless_meant():
    assert "Add tidy = true" in problems(text="Solve x + {-a} = 0.")[0]
    assert problems(text="Solve x + {-a} = 0.", tidy=True) == []
    assert problems(text="Solve x + {-a} = 0.", tidy=False) == []
    assert problems(text="Work out 5 + {-a}.") == []


def test_feedback_is_for_equal_wrong_answers():
    known = [{"answer": "{a + 2}", "say": "You added 2 to {a}."}]
    five = instance(let="a = 5", answer="{2 * a}", feedback=known)
    assert five.feedback("7.0").text == "You added 2 to 5."
    assert [five.feedback(typed) for typed in ("10", "8", "", "?")] == [None] * 4
    assert instance(let="a = 2", answer="{2 * a}", feedback=known).feedback("4") is None
    picked = instance(let="a = 5", choices=["1", "7"], feedback=known)
    assert picked.feedback("7").text == "You added 2 to 5."
    assert instance(let="a = 9", choices=["1", "7"], feedback=known).feedback("7") is None
    assert "not one of the choices" in problems(choices=["{2 * a}", "0"], feedback=known)[0]
    with pytest.raises(KstError, match="must be a list such as"):
        instance(feedback=["7"])
