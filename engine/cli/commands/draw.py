from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options, structures
from engine.cli.output import note, print_json, say
from kst.errors import KstError, quoted

if TYPE_CHECKING:
    from kst.formats.course import Course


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
    drawn = course.structure.project(_chosen(course, only)) if only else course.structure
    state = None
    if known is not None:
        state = structures.state_of(course.structure, known) & set(drawn.items)
        if only:
            note("Note: The fringes are those within the items drawn.")
    if not hasse and not drawn.family.is_span:
        note("Note: This is no space, so the graph shows its closure. --hasse shows the states.")
    draw(drawn, output, state, hasse=hasse)
    if as_json:
        diagram = "hasse" if hasse else "graph"
        print_json({"output": output, "diagram": diagram, "items": len(drawn.items)})
    else:
        say(f"Wrote {output}.")


def _chosen(course: "Course", only: tuple[str, ...]) -> list[str]:
    tags = {
        item: {item} | {str(course.about(item).get(key, item)) for key in ("area", "grade")}
        for item in course.structure.items
    }
    if unknown := [name for name in only if not any(name in own for own in tags.values())]:
        raise KstError(f"No item, area or grade is called {quoted(unknown)}.")
    return [item for item, own in tags.items() if own & set(only)]
