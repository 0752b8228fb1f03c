"""The JSON API."""

from engine.server.routes import Routes
from engine.server.schemas import Problem

DESCRIPTION = (
    "Add a student, begin an assessment, and post an answer to each question until `next` is null. "
    "Then read the result, and begin mastery walks on what the student is ready to learn. "
    "Send an API key or your secret with every request, as `Authorization: Bearer KEY`."
)


def api_routes() -> Routes:
    refused = {"model": Problem, "description": "Refused; nothing was changed."}
    return Routes(prefix="/api", responses={"4XX": refused})
