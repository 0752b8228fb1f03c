from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.output import print_result, progress_bar


@click.command("import")
@click.argument("file", type=options.INPUT)
@click.option("--db", type=options.OUTPUT, required=True, help="The log to add to, or to start.")
@click.option(
    "--structure",
    type=options.STRUCTURE,
    help="A structure, course or model file.  [default: no prerequisites]",
)
@options.structure_options
@options.response_options
@click.option("--cohort", metavar="NAME", help="The students' class.  [default: imported]")
@click.option("--occasion-name", metavar="NAME", help="A name for this sitting, such as june.")
@click.option(
    "--overlap",
    type=click.Choice(["same", "new"]),
    help="What answers are that look like logged ones, with no time or occasion to tell.  "
    "[default: ask]",
)
@click.option("--renamed", is_flag=True, help="An id under another name is the same student.")
@click.option(
    "--practice/--no-practice",
    default=None,
    help="Read repeated attempts as mastery walks.  [default: if most answers are repeats]",
)
@options.walk_options
@options.workers_options
@options.json_option
def command(
    file: Path,
    structure: Path | None,
    reading: dict[str, Any],
    columns: dict[str, Any],
    as_json: bool,
    **settings: Any,
) -> None:
    """Add a long or wide table of answers to a log, for kst analyze.

    Answers with times or occasions may come in any order and more than once: each is logged once.
    Where the log may already have others, you are asked.

    \b
    Examples:
      kst import answers.csv --db class.db --structure course.csv
      kst import retest.xlsx --db class.db --structure course.csv --occasion-name june
    """
    from engine.log.importing import import_responses
    from items import course_model
    from kst.formats.structure_files import read_as_course

    model = course_model(read_as_course(structure, **reading)) if structure else None
    with progress_bar("Replaying") as progress:
        result = import_responses(file, model=model, progress=progress, **settings, **columns)
    print_result(result, as_json)
