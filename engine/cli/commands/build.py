from functools import partial
from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.inputs import load_responses
from engine.cli.output import print_result
from engine.cli.querying import Querying, query_options
from engine.cli.structures import Destination, destination_options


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
@destination_options
@click.option("--any", "any_skill", is_flag=True, help="Any one of an item's skills is enough.")
@click.option("--competence", type=options.STRUCTURE, help="A structure on the skills.")
@options.structure_options
@options.json_option
def skills(
    skill_map: Path,
    destination: Destination,
    any_skill: bool,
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
    from kst.formats.skill_map import from_skills
    from kst.formats.structure_files import read_structure
    from kst.structures.overview import Overview

    allowed = read_structure(competence, **reading) if competence else None
    built = from_skills(skill_map, allowed, any_skill=any_skill)
    print_result(destination.save(built, Overview.of(built)), as_json)


@command.command()
@click.argument("responses", type=options.INPUT)
@destination_options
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
    destination: Destination,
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

    analysis = analyze(load_responses(responses, columns, chosen), variant)
    print_result(destination.save(analysis.structure, analysis), as_json)


@command.command()
@click.argument("items", type=options.STRUCTURE, required=False)
@destination_options
@query_options
@options.structure_options
@options.response_options
@options.json_option
def query(
    items: Path | None,
    destination: Destination,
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

    data = querying.data_oracle(columns)
    source = items or querying.truth
    course = read_items(source, **reading) if source else None
    if not (names := course.structure.items if course else data and data.items):
        raise click.UsageError("Give a file of ITEMS, or --responses.")
    found = querying.run(partial(ask, names), data, destination.output, reading)
    made = course.with_structure(found.structure) if course else found.structure
    print_result(destination.save(made, found), as_json)
