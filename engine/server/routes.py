"""Routes that are closed by default, and that keep the log off the event loop."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, get_args

from fastapi import APIRouter

from engine.server.guards import Visit


class Routes(APIRouter):
    """Each route takes one of the guards. A plain function runs on the log's thread.

    There a GET only reads, and any other request is one transaction. A coroutine runs on the event
    loop, and reaches the log through `Site.read`, `Site.write` and `elsewhere` alone.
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
        run = visit.site.read if visit.request.method in ("GET", "HEAD") else visit.site.write
        return await run(partial(endpoint, **arguments))

    return handed_over
