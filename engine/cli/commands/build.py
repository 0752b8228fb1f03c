from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options, structures
from engine.cli.inputs import load_responses
from engine.cli.output import note
from engine.cli.querying import Querying, query_facts, query_options
from kst.errors import KstError, quoted

if TYPE_CHECKING:
    from kst.formats.structure_files import Format


@click.group()
def command() -> None:
    """Build a structure from a skill map, from responses, or by asking questions.

    \b
    Examples:
      kst build skills skills.csv -o states.csv
      kst build iita answers.csv -o course.csv
      kst build query items.txt -o course.toml
    """


@command.command()
@click.argument("skill_map", type=options.INPUT)
@structures.output_option
@structures.format_option
@click.option("--any", "is_any", is_flag=True, help="Any one of an item's skills is enough.")
@click.option("--competence", type=options.STRUCTURE, help="A structure on the skills.")
@options.structure_options
@options.json_option
def skills(
    skill_map: Path,
    output: Path | None,
    format: "Format | None",
    is_any: bool,
    competence: Path | None,
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """From the skills that each item needs.

    SKILL_MAP has a column `item` and a column of 0 and 1 for each skill; an item's rows are its
    alternatives. Or it has the columns `item`, `skill` and perhaps `alternative`.

    \b
    Example:
      kst build skills skills.csv -o states.csv
    """
    from kst.building.skills import from_skills
    from kst.formats.skill_map import read_skill_map
    from kst.formats.structure_files import read_structure

    structures.check_structure_output(output, format)
    ways = read_skill_map(skill_map)
    if is_any:
        ways = {item: [[s] for way in own for s in way] or [[]] for item, own in ways.items()}
    built = from_skills(ways, read_structure(competence, **reading) if competence else None)
    result = structures.summary(built) | structures.save(built, output, format)
    structures.print_summary(result, as_json)


@command.command()
@click.argument("responses", type=options.INPUT)
@structures.output_option
@structures.format_option
@click.option(
    "--variant",
    type=click.Choice(["minimized", "corrected", "original"]),
    default="minimized",
    show_default=True,
)
@options.response_options
@options.selection_options
@options.json_option
def iita(
    responses: Path,
    output: Path | None,
    format: "Format | None",
    variant: str,
    columns: dict[str, Any],
    chosen: dict[str, Any],
    as_json: bool,
) -> None:
    """From responses, by inductive item tree analysis. Answers may be missing.

    \b
    Example:
      kst build iita answers.csv -o course.csv --variant corrected
    """
    from kst.building.iita import iita as analyze

    structures.check_structure_output(output, format)
    analysis = analyze(load_responses(responses, columns, chosen), variant)
    built = analysis.structure.project(analysis.structure.items)  # without transitive pairs
    result = structures.summary(built) | analysis.summary() | structures.save(built, output, format)
    structures.print_summary(result | {"relation": analysis.implications}, as_json)


@command.command()
@click.argument("items", type=options.STRUCTURE, required=False)
@structures.output_option
@structures.format_option
@query_options
@options.structure_options
@options.response_options
@options.json_option
def query(
    items: Path | None,
    output: Path | None,
    format: "Format | None",
    querying: Querying,
    reading: dict[str, Any],
    columns: dict[str, Any],
    as_json: bool,
) -> None:
    """By QUERY, from your answers or from response data. The result is a learning space.

    ITEMS is a text file with one item a line, easy ones first, or a course whose topics are to
    get new prerequisites. Stop whenever you like: the same command goes on from there.

    \b
    Examples:
      kst build query items.txt -o course.toml
      kst build query --responses answers.csv -o course.csv
    """
    from kst.building.query import query as ask
    from kst.formats.query_files import read_items

    structures.check_structure_output(output, format)
    data = querying.data_oracle(columns)
    source = items or querying.truth
    course = read_items(source, **reading) if source else None
    names = list(course.structure.items) if course else []
    if data:
        if unseen := [name for name in names if name not in data.items]:
            note(f"Note: The responses have no answers to {quoted(unseen)}.")
        names = [name for name in data.items if name in names or not course] + unseen
    if not names:
        raise KstError("Give a file of ITEMS, or --responses.")
    found = querying.run(partial(ask, names), data, output, reading)
    built = found.structure.project(course.structure.items) if course else found.structure
    saved = structures.save(course.with_structure(built) if course else built, output, format)
    structures.print_summary(structures.summary(built) | query_facts(found) | saved, as_json)
