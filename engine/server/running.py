"""Starting the server: everything is ready before the first connection is let in."""

import gc
import json
import os
import signal
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from engine.assessment import Assessment
from engine.classroom.room import Classroom
from engine.log.store import Log
from engine.practice.learner import Learner
from engine.server.app import create_app
from engine.server.background import end_with_parent
from engine.server.site import EVERYWHERE, Site
from kst.errors import KstError

_SETUP = "KST_WORKER"  # the environment variable that tells a worker what to serve
BACKLOG = 4096
# Everybody waits for a collection of garbage, so young ones are kept short, and full ones rare.
_COLLECTIONS = 2_000, 2, 1_000


@contextmanager
def bound(host: str, port: int) -> Iterator[socket.socket]:
    """A socket that has the port, but does not listen yet."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        try:
            listener.bind((host, port))
        except OSError as error:
            raise KstError(
                f"Cannot listen on {host}, port {port}: {error.strerror}. "
                "Choose another `port=` or `host=`."
            ) from None
        yield listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if host in EVERYWHERE else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"


def warm_up(rooms: Sequence[Classroom]) -> None:
    """Compile all that an answer can need, so that no student waits for it."""
    for room in rooms:
        _rehearse(room)
    gc.freeze()  # else each full collection walks through all of Numba, while students wait
    gc.set_threshold(*_COLLECTIONS)


def _rehearse(room: Classroom) -> None:
    assessment = Assessment(room.log.model(room.course.run), 0, min_questions=1, max_questions=1)
    while assessment.next_item() is not None:
        assessment.answer(False)
    learner = Learner(assessment)
    for item in learner.choices()[:1]:
        learner.start(item)
        while not learner.answer(False):
            pass
    learner.go_back()
    learner.due_for_review()
    learner.progress_assessment(0).next_item()
    assessment.model.trace().assess([])


def serve(site: Site, listener: socket.socket, workers: int) -> None:
    """Until interrupted. There is no access log, since a student's address is a secret."""
    # Uvicorn raises the signal again once it has stopped. That must not skip closing the log.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    config = uvicorn.Config(
        create_app(site) if workers == 1 else f"{__name__}:worker",
        factory=workers > 1,
        workers=workers,
        access_log=False,
        log_level="warning",
        server_header=False,
        ws="none",
        backlog=BACKLOG,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    if workers == 1:
        uvicorn.Server(config).run([listener])
        return
    runs = [room.published for room in site.rooms.values()]
    options = {"url": site.url, "is_everywhere": site.is_everywhere, "refits": site.refits}
    os.environ[_SETUP] = json.dumps([str(site.log.path), runs, options])
    Multiprocess(config, sockets=[listener]).run()


def worker() -> FastAPI:
    path, runs, options = json.loads(os.environ[_SETUP])
    log = Log(path)
    warm_up(rooms := [Classroom(log, run) for run in runs])
    threading.Thread(target=end_with_parent, daemon=True).start()
    return create_app(Site(*rooms, **options))
