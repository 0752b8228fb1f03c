"""The teacher's Today, Plan and Topics pages, and the same through the API."""

import re

import pytest
from accessibility import assert_accessible
from classroom_kit import PRODUCT, finish, solve

from engine.log import access, roster

COHORT = "5/b & <i>"
API = "/api/classes/5/b & <i>"


@pytest.fixture
def pupils(room):
    """Ada is stuck on subtraction, Ben is ready for it, Cy for products, and Dee has not begun."""
    students = roster.enrol(room.log, ["Ada <b>", "Ben", "Cy", "Dee"], COHORT)
    for student, knows in zip(students, [["Add"], ["Add"], ["Add", "Subtract"]], strict=False):
        room.begin_assessment(student.id, seed=1)
        finish(room, student.id, knows)
    for _ in range(3):
        room.begin_walk(students[0].id, "Subtract")
        finish(room, students[0].id)
    return students


def test_a_teacher_goes_from_the_help_list_to_printed_practice(page, address, room, pupils):
    def check():
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not re.search("fringe|Simulated", page.content())

    def follow(name, role="link"):
        with page.expect_navigation():
            page.get_by_role(role, name=name).first.click()

    page.goto(f"{address}/teacher/sign-in")
    page.fill("#secret", access.new_secret(room.log))
    follow("Sign in", "button")
    follow(COHORT)
    assert page.locator(".needs h3").all_inner_texts() == ["Ada <b>", "Dee"]
    assert "“Subtract” 3 times" in page.locator(".needs li").first.inner_text()
    check()
    follow("Can do")
    follow("Can do")
    assert page.locator(".everyone tbody a").all_inner_texts() == ["Cy", "Ada <b>", "Ben", "Dee"]
    assert page.locator("[aria-sort=descending]").inner_text() == "Can do"
    follow("Ada <b>")
    assert "Subtract (3 times)" in page.locator(".concerns").inner_text()
    check()
    follow(COHORT)
    follow("Topics")
    assert page.locator(".coverage .count").all_inner_texts() == ["67%", "0%"]
    check()
    follow("Plan")
    assert page.locator(".groups h3").all_inner_texts() == ["Subtract", PRODUCT]
    assert "No result yet" in page.locator(".alone section", has_text="Dee").inner_text()
    page.fill("#groups", "1")
    follow("Plan again", "button")
    assert page.locator(".groups .card").count() == 1
    assert PRODUCT in page.locator(".alone li", has_text="Cy").inner_text()
    check()
    page.go_back()
    follow("Practice for all groups")
    check()
    questions, key = page.locator(".questions > li").all(), page.locator(".key li b").all()
    assert len(questions) == len(key) == 12
    for question, answer in zip(questions, key, strict=True):
        value = f"{solve(question.inner_text())[1]:,}"
        if choices := question.locator(".options li").all_inner_texts():
            value = f"{'ABCD'[choices.index(value)]}. {value}"
        assert answer.inner_text() == value
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 3  # no sheet shares one with the key


def test_the_api_gives_the_same(web, pupils):
    def get(path, **params):
        return web.get(f"{API}/{path}", params=params, headers=key)

    key = {"Authorization": f"Bearer {web.secret}"}
    ada, dee = get("help").json()
    assert (ada["id"], ada["class"], ada["reasons"][0]["item"]) == (1, COHORT, "Subtract")
    assert (dee["name"], dee["reasons"][0]["kind"]) == ("Dee", "not-working")
    plan = get("plan", groups=2).json()
    assert [own["item"] for own in plan["groups"]] == ["Subtract", PRODUCT]
    assert [(own["name"], own["reason"]) for own in plan["ungrouped"]][-1] == ("Dee", "no-result")
    numbers = get("topics").json()[0]
    assert numbers["items"][1] == {"item": "Subtract", "can_do": 1, "ready": 2, "not_yet": 0}
    assert [own["name"] for own in get("topics", by="standard").json()] == [None]
    for own in get("worksheet", item=PRODUCT, questions=2).json()["questions"]:
        assert own["choices"][own["right_choice"]]["text"] == f"{solve(own['prompt']['text'])[1]:,}"
    assert "'Subtract'" in get("worksheet", item="Subtrac").json()["detail"]
    assert get("plan", groups=0).status_code == get("topics", by="x").status_code == 422


@pytest.mark.parametrize("tab", ["", "/plan", "/topics"])
def test_a_class_without_results_or_students_has_its_pages(web, ada, tab):
    web.post("/teacher/sign-in", data={"secret": web.secret})
    web.post("/api/classes", json={"name": "0"}, headers={"Authorization": f"Bearer {web.secret}"})
    for name in roster.DEFAULT_CLASS, "0":
        reply = web.get(f"/teacher/class{tab}", params={"name": name})
        assert reply.status_code == 200 and 'class="card quiet"' in reply.text
