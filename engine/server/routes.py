"""Routes that are closed by default, and that keep the log off the event loop."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, get_args

from fastapi import APIRouter

from engine.server.visits import Staff, Visit


class Routes(APIRouter):
    """Each route takes one of the guards. A plain function runs on the log's thread.

    There a GET only reads, and any other request is one transaction; a teacher's form that comes
    twice is acted on once. A coroutine runs on the event loop, and reaches the log through
    `Site.read`, `Site.write`, `write_once` and `elsewhere` alone.
    """

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        guards = [
            name
            for name, own in inspect.signature(endpoint).parameters.items()
            for kind in get_args(own.annotation)[:1]
            if isinstance(kind, type) and issubclass(kind, Visit)
        ]
        if len(guards) != 1:
            raise TypeError(f"The route {path!r} must take exactly one guard.")
        if not inspect.iscoroutinefunction(endpoint):
            endpoint = _on_the_logs_thread(endpoint, guards[0])
        super().add_api_route(path, endpoint, **options)


def _on_the_logs_thread(endpoint: Callable[..., Any], guard: str) -> Callable[..., Any]:
    @wraps(endpoint)
    async def handed_over(**arguments: Any) -> Any:
        visit: Visit = arguments[guard]
        work = partial(endpoint, **arguments)
        if visit.request.method in ("GET", "HEAD"):
            return await visit.site.read(work)
        return await (visit.write_once if isinstance(visit, Staff) else visit.site.write)(work)

    return handed_over
