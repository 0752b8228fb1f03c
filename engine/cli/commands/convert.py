from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options, structures
from engine.cli.output import print_result

if TYPE_CHECKING:
    from kst.formats.structure_files import Format


@click.command()
@click.argument("source", type=options.STRUCTURE_OR_BANK)
@click.argument("output", type=options.OUTPUT)
@click.option(
    "--structure",
    type=options.STRUCTURE,
    help="Put a question bank's questions on this structure's topics, by their names.",
)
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
    structure: Path | None,
    reading: dict[str, Any],
    kind: Any,
    format: "Format | None",
    columns: dict[str, Any],
    as_json: bool,
) -> None:
    """Write a structure, responses or a question bank in another format.

    OUTPUT's suffix decides: .toml (course), .csv, .xlsx, .graphml, .json (model), or kstIO's .srbt,
    .kst and .txt. No state is ever added or dropped, and whatever else is lost is named.
    A question bank in Moodle XML, GIFT or QTI becomes a course.

    \b
    Examples:
      kst convert course.toml edges.csv
      kst convert bank.xml course.toml
      kst convert space.srbt table.csv --format base
      kst convert answers.csv answers.srbt --kind responses
    """
    import items
    from items.importers.recognizing import holds_questions
    from kst.formats.conversion import convert
    from kst.formats.structure_files import read_as_course

    reading |= {"kind": kind}
    if structure or holds_questions(source):
        base = read_as_course(structure, **reading) if structure else None
        result = items.import_questions(source, base, encoding=reading["encoding"])
        result.write(output)
        print_result(result, as_json)
    else:
        print_result(convert(source, output, format, reading, columns), as_json)
