from pathlib import Path
from typing import Any

import click

from engine.cli import options, structures
from engine.cli.output import print_result


@click.command()
@click.argument("structure", type=options.STRUCTURE)
@click.option("-o", "--output", type=options.OUTPUT, required=True, help="An .svg or .png file.")
@click.option("--hasse", is_flag=True, help="Draw the states, of which there may be 500.")
@structures.state_options
@click.option(
    "--only",
    metavar="NAME",
    multiple=True,
    help="Draw only this item, or this area or grade of a course; repeatable.",
)
@options.structure_options
@options.json_option
def command(
    structure: Path,
    output: Path,
    hasse: bool,
    known: list[str] | None,
    only: tuple[str, ...],
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Draw the prerequisite graph, or the Hasse diagram of the states.

    With --state, what a student has mastered and is ready to learn is marked.

    \b
    Examples:
      kst draw elementary-math -o map.svg --state "Subtract within 20"
      kst draw states.csv -o states.png --hasse
    """
    from engine.drawing import draw
    from kst.formats.structure_files import read_as_course

    course = read_as_course(structure, **reading)
    state = None if known is None else structures.state_of(course.structure, known)
    drawing = draw(course, output, state, hasse=hasse, only=only)
    written = structures.Written(output, output.suffix[1:].lower())
    print_result(structures.Together([drawing, written]), as_json)
