"""Inputs that may be of several kinds of file."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.cli.output import note
from kst.files import is_database

if TYPE_CHECKING:
    from kst.formats.course import Course
    from kst.responses import Responses


def load_responses(
    path: Path,
    columns: Mapping[str, Any],
    chosen: Mapping[str, Any] | None = None,
    course: "Course | None" = None,
    practice: bool | None = False,
) -> "Responses":
    """From a table, given `response_options`, or from a log, given `selection_options`.

    With a course, the items go by its names. `practice` is as for `read_log`.
    """
    from kst.response_reader.reader import read_responses

    if is_database(path):
        from engine.log.reading import read_log

        logged = read_log(path, **(chosen or {}), course=course, practice=practice)
        if logged.flag("simulated").any():
            note(f"{path}: These answers are simulated, and say nothing of real students.")
        return read_responses(logged, **columns)
    from items.lineage import following_renames

    responses = read_responses(path, **columns)
    return following_renames(responses, course) if course else responses
