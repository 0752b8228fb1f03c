"""The bundled courses' figures, as a phone shows them."""

import re

import pytest

from items import BUNDLED_COURSES, Bank
from items.figures import FIGURES
from kst.formats.structure_files import read_as_course

LEAST_PIXELS = 14
DRAWS = re.compile(rf"\b({'|'.join(FIGURES)})\(")
FAULTS = """least => [...document.querySelectorAll("svg[role=img]")].flatMap(svg => {
    const whole = svg.getBoundingClientRect(), scale = whole.width / svg.viewBox.baseVal.width;
    const room = svg.closest(".prompt, .explanation").getBoundingClientRect();
    const faults = whole.left < room.left || whole.right > room.right ? ["cut off"] : [];
    const boxes = [];
    for (const text of svg.querySelectorAll("text")) {
        const size = text.getAttribute("font-size") * scale, box = text.getBoundingClientRect();
        if (size < least - 0.01) faults.push(`${text.textContent} is ${size} px`);
        if (text.parentNode != svg) continue;  // turned, so its box says little
        if (boxes.some(other => Math.abs(other.y - box.y) < 0.7 * size
            && other.left < box.right - 1 && box.left < other.right - 1))
            faults.push(`${text.textContent} covers other text`);
        boxes.push(box);
    }
    return faults.slice(0, 1).map(fault => `${fault}: ${svg.ariaLabel}`) })"""


def cards(topics):
    bank = Bank(topics)
    for topic in bank.items:
        for help in filter(None, [bank.hint(topic), bank.lesson(topic)]):
            yield f'<details class="help" open><div class="explanation">{help.html}</div></details>'
        for position, question in enumerate(topics[topic]["question"]):
            for seed in range(3) if DRAWS.search(str(question)) else ():
                own = bank.instance(topic, seed, position)
                assert not any("<svg" in choice.html for choice in own.choices)
                yield (
                    f'<div class="card"><div class="prompt">{own.prompt.html}</div>'
                    f'<div class="explanation">{own.explanation.html}</div></div>'
                )


@pytest.mark.parametrize("path", BUNDLED_COURSES.values(), ids=BUNDLED_COURSES)
def test_all_text_in_figures_is_large_whole_and_uncovered(page, address, path):
    course = read_as_course(path)
    topics = {item: course.about(item) for item in course.structure.items}
    page.set_viewport_size({"width": 390, "height": 720})
    page.goto(address)
    html = "".join(card for card in cards(topics) if "<svg" in card)
    page.locator("main").evaluate("(main, html) => main.innerHTML = html", html)
    assert page.locator("svg text").count() > 1000
    assert page.evaluate(FAULTS, LEAST_PIXELS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
