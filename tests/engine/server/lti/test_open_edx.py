"""A course's whole way, against Open edX's own views, in Chromium with third-party cookies blocked.

The platform is at localhost and the tool at 127.0.0.1, which are different sites.
"""

import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from accessibility import assert_accessible
from classroom_kit import solve
from lms import eventually

from engine.log import access, roster


@pytest.fixture
def open_edx(address, tmp_path):
    command = [sys.executable, Path(__file__).with_name("open_edx.py"), address, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.kill()


def answer_rightly(frame, signs):
    """To the question shown, if its sign is among these."""
    sign, value = solve(frame.inner_text(".prompt"))
    if sign not in signs:
        button = frame.get_by_role("button", name="know")
    else:
        frame.fill("[name=answer]", str(value))
        button = frame.locator("form:has([name=answer]) .actions > button").first
    with frame.expect_navigation():
        button.click()


def test_launch_deep_linking_roster_and_grade(room, address, strict_page, open_edx):
    page, lms = strict_page, open_edx["issuer"]
    page.goto(f"{address}/teacher")
    page.fill("#secret", access.new_secret(room.log))
    page.keyboard.press("Enter")
    page.get_by_role("link", name="LMS").click()
    assert_accessible(page)
    page.get_by_role("link", name="register by hand").click()
    for name, value in (open_edx | {"name": "Open edX"}).items():
        page.fill(f"#{name}", value)
    assert_accessible(page)
    page.get_by_role("button", name="Save the registration").click()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_selector("#secret")

    def open_unit(query):
        page.goto(f"{lms}/unit?{query}")
        return page.frame("tool")

    frame = open_unit("user=Teacher+T&choose")
    frame.get_by_label("Graded assessment").check()
    assert_accessible(frame)
    frame.get_by_role("button", name="Use this activity").click()
    frame.wait_for_url(f"{lms}/**/lti-dl/response")
    assert "successfully" in frame.inner_text("body")

    frame = open_unit("user=Teacher+T")
    frame.get_by_role("link", name="Settings").click()
    frame.wait_for_url("**/settings?*")
    with frame.expect_navigation():
        frame.get_by_role("button", name="Fetch the list now").click()
    frame.wait_for_selector("text=The list of members was fetched")
    assert_accessible(frame)
    # Pupil C helps in the forum, and so has the role of an assistant beside that of a learner.
    students = roster.students(room.log, "Maths 2027")
    assert [own.name for own in students] == [f"Pupil {letter}" for letter in "ABCD"]

    frame = open_unit("user=Pupil+C")
    frame.locator("form[action$='/start'] button").click()
    frame.wait_for_selector(".prompt")
    while room.work(students[2].id).question:
        answer_rightly(frame, "+-")
    assert eventually(lambda: httpx.get(f"{lms}/gradebook").json()) == {"Pupil-C": 2 / 3}
    assert len(roster.students(room.log)) == 4
