from functools import partial
from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.output import print_result
from engine.cli.querying import Querying, query_options
from engine.cli.structures import Destination, destination_options


@click.command()
@click.argument("structure", type=options.STRUCTURE)
@destination_options
@click.option("--merge", is_flag=True, help="Merge equivalent items into the first of them.")
@click.option("--close", is_flag=True, help="Add all unions, the empty state and the full one.")
@click.option("--complete", is_flag=True, help="Add just enough states for a learning space.")
@click.option("--prune", is_flag=True, help="Drop redundant prerequisites.")
@click.option("--remove", metavar="ITEM", multiple=True, help="Take an item out; repeatable.")
@click.option("--place", metavar="ITEM", help="Place this item anew, by QUERY.")
@query_options
@options.response_options
@options.structure_options
@options.json_option
def command(
    structure: Path,
    destination: Destination,
    place: str | None,
    querying: Querying,
    columns: dict[str, Any],
    reading: dict[str, Any],
    as_json: bool,
    **steps: Any,
) -> None:
    """Make a learning space of a structure, or move an item in it, and list what changed.

    With no step named, it does --merge, --close and --complete.

    \b
    Examples:
      kst repair basis.csv -o repaired.csv
      kst repair course.toml --place "Long division" -o new.toml
    """
    from kst.building.query import place_item
    from kst.building.repair import repair
    from kst.formats.structure_files import read_as_course

    if not place and (querying.responses or querying.truth or querying.answers):
        raise click.UsageError("--responses, --truth and --answers go with --place.")
    if not place and not any(steps.values()):
        steps |= dict.fromkeys(["merge", "close", "complete"], True)
    course = read_as_course(structure, **reading)
    result = repair(course.structure, **steps)
    if place:
        result.structure.domain.position(place)  # refuses a mistyped name
        ask = partial(place_item, result.structure, place)
        result.placed = querying.run(
            ask, querying.data_oracle(columns), destination.output, reading
        )
        result.structure = result.placed.structure
    made = course.with_structure(result.structure, result.merged)
    print_result(destination.save(made, result), as_json)
