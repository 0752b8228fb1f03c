"""A student's pages on a phone, used in a hurry."""

import pytest
from accessibility import assert_accessible
from classroom_kit import COURSE, PRODUCT, SIDE_TOPICS, finish, solve

from engine.log import links
from engine.server.preview import preview_app

ROOTS = """
[[topic]]
name = "Roots"
needs = ["Add"]
hint = "Look for a square."
lesson = "A square root undoes a square: {number_line(0, 4, 1)}"
[[topic.question]]
text = "Simplify sqrt(12)."
answer = "2sqrt(3)"
form = "radical"
"""


@pytest.fixture
def course(course):
    course.write_text(COURSE + SIDE_TOPICS + ROOTS, encoding="utf-8")
    return course


@pytest.fixture
def home(room, ada, address, page):
    page.set_viewport_size({"width": 390, "height": 720})
    return f"{address}/s/{links.issue_link(room.log, ada)}"


def enter(page, text=None):
    if text is not None:
        page.locator("input:not([type=hidden])").fill(str(text))
    page.wait_for_selector("input:focus")
    page.evaluate("document.getAnimations().forEach(own => own.finish())")  # a moment passes
    with page.expect_navigation():
        page.keyboard.press("Enter")


def is_in_sight(locator):
    return locator.evaluate("own => own.getBoundingClientRect().bottom <= innerHeight")


def check(page):
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_start_is_in_sight_on_a_phone_and_on_a_small_laptop(page, room, ada, home):
    with room.log.writing():
        room.log.db.execute("UPDATE students SET name = 'Maria Guadalupe Hernández'")
    for width, height in (390, 720), (360, 640), (1280, 720):
        page.set_viewport_size({"width": width, "height": height})
        page.goto(home)
        assert is_in_sight(page.get_by_role("button", name="Start")), width


def test_a_double_enter_does_not_use_up_the_chance_to_check(page, room, ada, home):
    room.begin_assessment(ada, items=["Add"])
    page.goto(home)
    for is_mended in True, False:
        answered = room.log.db["answers"].count
        value = solve(page.inner_text("#prompt"))[1]
        enter(page, value + 1)
        for _ in range(2):
            enter(page)
        assert "I have checked" in page.inner_text("#problem")
        assert room.log.db["answers"].count == answered
        if is_mended:
            check(page)
            enter(page, value)
        else:
            with page.expect_navigation():
                page.get_by_role("button", name="I have checked").click()
    assert [row["correct"] for row in room.log.db["answers"].rows] == [1, 0]


def test_a_double_enter_does_not_confirm_how_an_answer_was_read(page, room, ada, home):
    room.begin_assessment(ada, items=["Roots"])
    page.goto(home)
    enter(page, "2sqrt(3)")
    page.wait_for_selector("#answer:focus")
    page.evaluate("""() => {  // back to the page's first instant, however slow this test is
        const button = document.querySelector(".actions > button");
        button.style.animation = "none"; button.offsetWidth; button.style.animation = "";
        button.getAnimations()[0].pause();
        button.form.addEventListener("submit", () => sessionStorage.sent = true);
    }""")
    page.keyboard.press("Enter")
    assert not page.evaluate("sessionStorage.sent")
    enter(page)
    assert room.log.db["answers"].count == 1


def test_back_and_reload_repeat_nothing_and_show_no_error(page, room, ada, home, address):
    room.begin_assessment(ada, items=["Roots"])
    page.goto(address)
    enter(page, "wrong code")
    check(page)
    enter(page, f"{home}/topics")
    enter(page, "1//")
    check(page)
    enter(page, "2sqrt(3)")
    assert page.locator("#reading").is_visible()
    check(page)
    enter(page)
    methods = []
    page.on("request", lambda request: methods.append(request.method))
    for _ in range(5):
        page.reload()
        page.go_back()
        assert page.inner_text("h1").startswith(("Question 2", "Welcome"))
    assert (set(methods), room.log.db["answers"].count) == ({"GET"}, 1)


def test_every_page_of_a_student_is_accessible_and_fits(page, room, ada, home):
    def visit(path=""):
        page.goto(home + path)
        check(page)

    visit()
    room.begin_assessment(ada, items=[PRODUCT])
    visit()
    room.begin_assessment(ada, restart=True, own_questions=True)
    visit()
    finish(room, ada, ["Add", "Subtract", "Coins"])
    room.begin_walk(ada, "Roots", own_questions=False)
    visit()
    for answer in True, False:
        number = room.answer(ada, room.work(ada).question.number, answer).question.number
        visit(f"/answers/{number}")
    visit(f"/answers/{finish(room, ada, ['Roots']).question.number}")
    room.begin_walk(ada, "Miles")
    visit(f"/answers/{finish(room, ada, []).question.number}")
    visit()
    assert page.locator("button.topic:visible").count() == 3
    assert is_in_sight(page.locator("button.topic").first)


def test_the_other_public_pages_are_accessible_and_fit(page, address, serve, course):
    preview = serve(preview_app(course))
    for url in f"{address}/s/abcd", f"{address}/docs", preview, f"{preview}/topic?name=No":
        page.goto(url)
        check(page)
    page.goto(f"{preview}/topic?name=Roots&tried=q1-0&answer=sqrt(12)")
    check(page)
