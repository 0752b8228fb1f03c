"""The API's documentation as a page that needs neither scripts nor a network."""

from typing import Any

from fastapi import Response

from engine.server.guards import Anyone
from engine.server.routes import Routes

router = Routes()


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(f'"{value}"' for value in schema["enum"])
    return f"list of {_type(schema['items'])}" if "items" in schema else schema.get("type", "text")


@router.get("/docs")
async def reference(visit: Anyone) -> Response:
    return visit.site.page("reference.html", api=visit.request.app.openapi(), type_of=_type)
