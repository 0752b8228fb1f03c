from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options, structures
from engine.cli.output import print_result

if TYPE_CHECKING:
    from kst.formats.structure_files import Format


@click.command()
@click.argument("source", type=options.STRUCTURE)
@click.argument("output", type=options.OUTPUT)
@options.structure_options
@click.option(
    "--kind",
    type=click.Choice(["states", "base", "relation", "responses"]),
    help="What SOURCE holds, where the file does not show it.",
)
@structures.format_option
@options.response_options
@options.json_option
def command(
    source: Path,
    output: Path,
    reading: dict[str, Any],
    kind: Any,
    format: "Format | None",
    columns: dict[str, Any],
    as_json: bool,
) -> None:
    """Write a structure, or responses, in another format.

    OUTPUT's suffix decides: .toml (course), .csv, .xlsx, .graphml, .json (model), or kstIO's .srbt,
    .kst and .txt. No state is ever added or dropped, and whatever else is lost is named.

    \b
    Examples:
      kst convert course.toml edges.csv
      kst convert space.srbt table.csv --format base
      kst convert answers.csv answers.srbt --kind responses
    """
    from kst.formats.conversion import convert

    print_result(convert(source, output, format, reading | {"kind": kind}, columns), as_json)
