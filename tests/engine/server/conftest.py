"""A real browser, and servers for it in threads of the test process."""

import asyncio
import os
import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn

from engine.classroom.room import Classroom
from engine.log.store import Log
from engine.server.app import create_app
from engine.server.site import Site


@pytest.fixture(scope="session")
def _chromium():
    """The browser, and Playwright's event loop."""
    if not (program := shutil.which("chromium")):
        stop = pytest.fail if os.environ.get("KST_REQUIRE_BROWSER") else pytest.skip
        stop("There is no chromium on the PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser, loop = (
            playwright.chromium.launch(executable_path=program),
            asyncio.get_running_loop(),
        )
        yield browser, loop
        asyncio._set_running_loop(loop)


@pytest.fixture
def open_page(_chromium):
    @contextmanager
    def opened():
        browser, loop = _chromium
        asyncio._set_running_loop(loop)
        with browser.new_context(viewport={"width": 360, "height": 700}) as context:
            context.set_default_timeout(90_000)
            yield context.new_page()
        # Playwright leaves its loop marked as running, which would stop others' `asyncio.run`.
        asyncio._set_running_loop(None)

    return opened


@pytest.fixture
def page(open_page):
    """A phone's, without cookies or history. `page.context.new_page()` opens another tab."""
    with open_page() as own:
        yield own


@pytest.fixture
def serve():
    """`serve(app)` gives the address at which it runs until the test ends."""

    def started(app):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    with ExitStack() as stack:
        yield started


@pytest.fixture
def _servers_log(room):
    """A connection of the server's own, so that a test can use `room` while a page loads."""
    with Log(room.log.path) as log:
        yield log


@pytest.fixture
def address(room, _servers_log, serve):
    """Where the browser finds `room`."""
    return serve(create_app(Site(Classroom(_servers_log, room.published))))
