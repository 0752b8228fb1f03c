"""Putting a course into a log, with a word on what changed and a question where in doubt."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import click

from engine.cli.output import note

if TYPE_CHECKING:
    from engine.classroom.room import Classroom
    from engine.log.store import Log
    from engine.practice.walk import WalkRule
    from kst.formats.course import Course

removed_option = click.option(
    "--removed",
    metavar="TOPIC",
    multiple=True,
    help="This topic of the last version is removed, and not renamed; may be repeated.",
)


def open_classroom(
    log: "Log",
    course: "Course",
    settings: dict[str, Any],
    walk_rule: "WalkRule",
    removed: Sequence[str],
    beside: Sequence["Course"] = (),
) -> "Classroom":
    from engine.classroom.editions import publish
    from engine.classroom.revisions import revision_of
    from engine.classroom.room import Classroom

    renamed: dict[str, str] = {}
    revision = revision_of(log, course, renamed, removed, beside)
    while revision and revision.changes.likely_renames and _is_at_terminal():
        for old, new, reason in revision.changes.likely_renames:
            note(f"{old!r} is gone, and the new {new!r} {reason}.")
            if click.confirm("Is it the same topic, which keeps its work?", None, err=True):
                renamed[old] = new
            else:
                removed = [*removed, old]
        revision = revision_of(log, course, renamed, removed, beside)
    run = publish(log, course, settings, walk_rule, renamed=renamed, removed=removed, beside=beside)
    if revision and str(revision.changes):
        note(f"The course has changed since it was last served.\n{revision.changes}")
    return Classroom(log, run.id)


def open_classrooms(
    log: "Log",
    courses: Sequence["Course"],
    settings: dict[str, Any],
    walk_rule: "WalkRule",
    removed: Sequence[str],
) -> list["Classroom"]:
    """All or none, since a second course that is taken for the first would rename its topics."""
    from kst.errors import KstError

    with log.writing() if len(courses) > 1 else nullcontext():
        rooms = [
            open_classroom(log, course, settings, walk_rule, removed, courses) for course in courses
        ]
        if len({room.course_id for room in rooms}) < len(rooms):
            raise KstError(
                "Two of these files count as one course, since they have the same id or topics. "
                'Give each a line such as id = "algebra" at its top.'
            )
    return rooms


def _is_at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def require_server() -> None:
    if not all(map(find_spec, ("fastapi", "uvicorn", "python_multipart", "cryptography"))):
        raise click.UsageError("Serving needs an extra: pip install 'kst-engine[serve]'")
