from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options
from engine.cli.output import note, print_json
from engine.cli.publishing import open_classroom, removed_option
from items import BUNDLED_NAME

if TYPE_CHECKING:
    from engine.practice.walk import WalkRule


@click.command()
@click.argument("course", type=options.STRUCTURE, default=BUNDLED_NAME)
@click.option("--db", type=options.OUTPUT, help="The log, to stop and go on.  [default: keep none]")
@click.option("--student", metavar="NAME", default="Me", show_default=True)
@click.option("--class", "cohort", metavar="NAME", default="Students", show_default=True)
@click.option("--learn", is_flag=True, help="After the result, go on to learn.")
@click.option(
    "--again",
    type=click.Choice(["progress", "initial"]),
    help="Take another assessment, after one that is finished.",
)
@click.option("--seed", type=click.IntRange(0, 2**63 - 1), metavar="N", help="[default: at random]")
@removed_option
@options.assessment_options
@options.walk_options
@options.structure_options
@options.json_option
def command(
    course: Path,
    db: Path | None,
    student: str,
    cohort: str,
    learn: bool,
    again: Any,
    seed: int | None,
    removed: tuple[str, ...],
    settings: dict[str, Any],
    walk_rule: "WalkRule",
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Take an assessment at the terminal.

    COURSE is a course file or a bundled course: algebra or, by default, elementary-math. For a
    structure without questions, you are told which topic to ask, and say whether the answer was
    right. With --db, the same command goes on where it stopped.

    \b
    Example:
      kst assess elementary-math --db classroom.db --student Ada --learn
    """
    from engine.classroom import overview
    from engine.cli.terminal import Terminal
    from engine.log import roster
    from engine.log.store import Log
    from kst.errors import KstError
    from kst.formats.structure_files import read_as_course

    read = read_as_course(course, **reading)
    grade = settings.pop("grade", None)
    with ExitStack() as stack:
        log = stack.enter_context(
            Log(db or Path(stack.enter_context(TemporaryDirectory()), "log.db"), create=True)
        )
        room = open_classroom(log, read, settings, walk_rule, removed)
        cohort = roster.spelled_like(cohort, roster.classes(log)) or cohort
        with log.writing():
            (own,) = roster.enrol(log, [student], cohort)
            room.claim(own)
        if grade is not None:
            room.set_grade(roster.tidy_name(cohort), grade)
        if own.due or again:
            room.begin_assessment(own.id, again, seed=seed)
        terminal = Terminal(room, own.id)
        if not terminal.assess():
            advice = "The same command goes on from here." if db else "With --db it would be kept."
            raise KstError(f"The input ended before the assessment did. {advice}")
        if not as_json:
            terminal.print_result()
        if learn:
            terminal.learn()
        if as_json:
            print_json(overview.result(room, own.id))
        if db:
            note(f"Everything is saved in {db}.")
