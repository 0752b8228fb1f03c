"""API keys. Only a teacher's or the administrator's own secret may list, make or revoke them."""

from typing import Any

from engine.log import access
from engine.server import schemas
from engine.server.api import api_routes
from engine.server.guards import CallerInPerson
from engine.server.site import Id

router = api_routes()


@router.get("/keys", response_model=list[schemas.Key])
def list_keys(visit: CallerInPerson) -> Any:
    """Your API keys. The administrator gets everybody's."""
    return [key._asdict() for key in access.keys(visit.log, visit.actor)]


@router.post("/keys", status_code=201, response_model=schemas.MadeKey)
def add_key(visit: CallerInPerson, body: schemas.NewKey) -> Any:
    """Make a key for all of your classes, or for some."""
    id, key = visit.permit.add_key(body.name, body.classes)
    return {"id": id, "key": key}


@router.delete("/keys/{id}", status_code=204)
def revoke_key(visit: CallerInPerson, id: Id) -> None:
    """The key stops working at once."""
    access.revoke_key(visit.log, visit.actor, id)
