"""In Chromium: who may frame the pages, and launches in a browser whose frames get no cookies."""

from urllib.parse import urlencode

import pytest
from accessibility import assert_accessible
from lms import INSTRUCTOR, Lms

from engine.classroom.room import Classroom
from engine.log import links, lms_platforms, roster
from engine.server.app import create_app
from engine.server.site import Site


@pytest.fixture
def lms(register):
    with Lms("localhost") as own:
        register(own)
        yield own


@pytest.fixture
def cookieless(room, _servers_log, serve):
    """The server as such a browser sees it. Chromium has no setting for that."""
    app = create_app(Site(Classroom(_servers_log, room.published)))

    async def without_cookies(scope, receive, send):
        if (b"sec-fetch-dest", b"iframe") in scope.get("headers", []):
            scope["headers"] = [own for own in scope["headers"] if own[0] != b"cookie"]
        await app(scope, receive, send)

    return serve(without_cookies)


def test_the_platform_keeps_the_proof(page, cookieless, lms):
    page.goto(lms.course_page(cookieless, lms.claims(), has_storage=True))
    page.frame("tool").wait_for_url("**/s/*")
    page.goto(lms.course_page(cookieless, lms.claims("t", [INSTRUCTOR]), has_storage=True))
    (frame := page.frame("tool")).wait_for_url("**/lti/entry/*")
    assert_accessible(frame)
    with page.expect_popup() as window:
        frame.get_by_role("button", name="new window").click()
    window.value.wait_for_selector("text=User u1")


def test_without_storage_the_launch_goes_on_in_a_window(page, cookieless, lms):
    page.goto(lms.course_page(cookieless, lms.claims()))
    (frame := page.frame("tool")).wait_for_url("**/lti/login/next?*")
    assert_accessible(frame)
    assert "/login" not in [call.path for call in lms.calls]  # a platform answers only once
    with page.expect_popup() as window:
        frame.get_by_role("link", name="new window").click()
    window.value.wait_for_url("**/s/*")


def test_only_the_platform_frames_only_its_sessions(room, strict_page, address, lms):
    page = strict_page
    page.goto(lms.course_page(address, lms.claims()))
    page.frame("tool").wait_for_url("**/s/*")
    session = page.frame("tool").url
    printed = f"{address}/s/{links.issue_link(room.log, roster.students(room.log)[0].id)}"
    with Lms("localhost") as foreign:
        for site, url, is_shown in (lms, session, 1), (lms, printed, 0), (foreign, session, 0):
            site.pages["/framing"] = f'<iframe src="{url}"></iframe>'
            page.goto(f"{site.url}/framing")
            assert (page.frames[1].url == url) == is_shown


def test_dynamic_registration_closes_its_frame(room, page, address):
    with Lms("localhost") as lms:
        content = {"name": "School", "sites": [lms.url]}
        code = lms_platforms.issue_ticket(room.log, "registration", None, content, 600)
        query = urlencode(lms.take_registrations({"client_id": "c"}))
        lms.pages["/admin"] = (
            "<script>onmessage = event => document.title = event.data.subject</script>"
            f'<iframe height="600" src="{address}/lti/register/{code}?{query}"></iframe>'
        )
        page.goto(f"{lms.url}/admin")
        assert_accessible(page.frames[1])
        page.frames[1].get_by_role("button", name="Finish").click()
        page.wait_for_function("document.title == 'org.imsglobal.lti.close'")


def test_the_answer_box_has_the_focus_in_a_frame(page, address, lms):
    page.goto(lms.course_page(address, lms.claims()))
    (frame := page.frame("tool")).wait_for_url("**/s/*")
    frame.get_by_role("button", name="Start").click()
    frame.wait_for_selector("[autofocus]:focus", timeout=10_000)
