"""For a monitor or a load balancer. It tells nothing about anybody."""

import shutil

from engine.log.errors import StorageError
from engine.server.guards import Anyone
from engine.server.routes import Routes

router = Routes()

_LEAST_FREE = 16 * 2**20  # bytes


@router.get("/health", responses={503: {"description": "Answers cannot be logged."}})
def health(visit: Anyone) -> dict[str, str]:
    """Whether answers can be logged just now. It needs no key."""
    if shutil.disk_usage(visit.log.path).free < _LEAST_FREE:
        raise StorageError("The disk is nearly full.")
    if visit.site.clerk.is_held_up():
        raise StorageError("Writes are waiting for another program's lock on the log.")
    visit.log.runs()
    return {"status": "ok"}
