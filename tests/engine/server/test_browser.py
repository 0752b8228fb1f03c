from real_servers import serving

from engine.classroom.room import Classroom
from engine.log import links, questions, roster
from engine.log.store import Log
from items import BUNDLED_NAME


def press(page, *keys):
    """The last key leads to another page, which must fit a phone."""
    page.evaluate("document.getAnimations().forEach(own => own.finish())")  # a moment passes
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press(key)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def answer(page, instance, knows):
    """By keyboard alone."""
    page.wait_for_selector("#prompt:focus" if instance.choices else "#answer:focus")
    if instance.choices:
        page.keyboard.press("Tab")
    if not knows:
        return press(page, "Tab", "Tab", "Enter")
    if instance.choices:
        position = [choice.text for choice in instance.choices].index(instance.answer.text)
        return press(page, "Space", *["ArrowDown"] * position, "Enter")
    page.keyboard.insert_text(instance.answer.text)
    if instance.reading(instance.answer.text):
        press(page, "Enter")
        page.wait_for_selector("#answer:focus")
    return press(page, "Enter")


def test_a_student_is_assessed_and_learns_and_the_teacher_sees_it(page, tmp_path):
    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    with serving(BUNDLED_NAME, tmp_path / "class.db") as server, Log(tmp_path / "class.db") as log:
        room = Classroom(log, 1)
        page.goto(f"{server['url']}/teacher")
        page.get_by_label("secret").fill(server["secret"])
        press(page, "Enter")
        page.get_by_label("Name of the class").fill("Room 12")
        page.get_by_label("Students").fill("Zoë <b>\nBen")
        press(page, "Tab", "Tab", "Enter")
        page.get_by_role("button", name="Add and make links").focus()
        press(page, "Enter")
        with page.expect_download() as download:
            page.get_by_role("link", name="Links (CSV)").click()
        code = page.locator(".slips li", has_text="Zoë").locator(".code").inner_text()
        assert code in download.value.path().read_text(encoding="utf-8")

        page.goto(server["url"])
        page.get_by_label("code").fill(code)
        press(page, "Enter")
        assert page.locator("h1").inner_text() == "Hello, Zoë <b>!"
        press(page, "Tab", "Enter")
        first = page.locator("main").inner_text()
        page.reload()
        assert page.locator("main").inner_text() == first

        # The second half of a double click finds the next page, whose button must wait.
        page.evaluate("""() => document.querySelector('[name=dont_know]').click()""")
        page.get_by_role("heading", name="Question 2").wait_for()
        assert (
            page.locator("[name=dont_know]").evaluate("""button => {
            button.style.animation = 'none'; button.offsetWidth; button.style.animation = '';
            return getComputedStyle(button).pointerEvents }""")
            == "none"
        )

        known, right = list(room.course.area_of)[:60], 0
        while question := room.work(1).question:
            assert f"Question {question.reached + 1} " in page.locator("h1").inner_text()
            answer(page, room.instance(question), question.item in known)
            right += question.item in known
        assert log.value("SELECT sum(correct) FROM answers") == right
        can_do = len(room.work(1).standing.state)
        assert page.locator(".ring .big").text_content() == str(can_do)

        page.locator("button.topic").first.focus()
        press(page, "Enter")
        topic = page.locator("h1").inner_text()
        for heading in "Here is how", "right!", "right!", "right!", "You learned it!":
            answer(page, room.instance(room.work(1).question), heading != "Here is how")
            assert heading in page.locator("#verdict h2").inner_text()
            assert page.locator(".explanation p").count()
            page.locator(".actions button").focus()
            press(page, "Enter")
        assert page.locator(".can", has_text=topic).count()

        page.goto(f"{server['url']}/teacher")
        page.get_by_role("link", name="Room 12").click()
        cells = page.locator("tr", has_text="Zoë <b>").locator("td").all_text_contents()
        assert (cells[0], cells[1], cells[3]) == ("Assessed", str(can_do + 1), "1")
        assert "Not started" in page.locator("tr", has_text="Ben").inner_text()
        page.locator(".everyone a", has_text="Zoë").click()
        page.wait_for_load_state()
        assert page.locator(".map img").evaluate("image => image.naturalWidth") > 500

        # The assessment above may by chance have had no choices to pick from.
        topic = next(
            topic for topic in room.course.area_of if room.course.instance(topic, 0).choices
        )
        question = room.begin_assessment(1, seed=1, items=[topic]).question
        assert room.instance(question).choices
        page.goto(f"{server['url']}/s/{code}")
        answer(page, room.instance(question), True)
        assert log.value("SELECT correct FROM answers WHERE assessment = 2") == 1
    assert all(url.startswith((server["url"], "data:")) for url in requested)
    assert not [text for text in complaints if "Content Security Policy" in text]


def test_a_root_is_typed_with_the_keys_and_confirmed(page, tmp_path):
    course = tmp_path / "course.toml"
    question = 'text = "Simplify sqrt(12)."\nanswer = "2sqrt(3)"\nform = "radical"'
    course.write_text(f'[[topic]]\nname = "Roots"\n[[topic.question]]\n{question}')
    with serving(course, tmp_path / "class.db") as server, Log(tmp_path / "class.db") as log:
        ada = roster.enrol(log, ["Ada"])[0].id
        page.goto(f"{server['url']}/s/{links.issue_link(log, ada)}")
        press(page, "Tab", "Enter")
        page.locator("#answer").fill("23)")
        page.keyboard.press("Home")
        page.keyboard.press("ArrowRight")
        page.get_by_role("button", name="square root").click()
        press(page, "Enter")
        assert page.locator("#reading msqrt").text_content() == "3"
        page.wait_for_selector("#answer:focus")
        press(page, "Enter")
        answered = questions.find(log, ada, 1)
        assert (answered.given, answered.verdict) == ("2√(3)", "right")
