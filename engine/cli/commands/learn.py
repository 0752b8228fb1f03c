from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.output import note, print_result
from engine.cli.structures import Destination, destination_options


@click.command()
@click.argument("responses", type=options.INPUT)
@click.option(
    "--from",
    "start",
    type=options.STRUCTURE,
    help="Start from these prerequisites, and propose edges to drop or add.",
)
@destination_options
@click.option(
    "--changes", type=options.TABLE, help="Save every change and its evidence: .csv or .xlsx."
)
@options.structure_options
@options.seed_option
@options.response_options
@options.selection_options
@options.json_option
def command(
    responses: Path,
    start: Path | None,
    destination: Destination,
    changes: Path | None,
    reading: dict[str, Any],
    seed: int,
    columns: dict[str, Any],
    chosen: dict[str, Any],
    as_json: bool,
) -> None:
    """Learn prerequisites from responses, or revise an expert's.

    An edge needs evidence beyond what ability explains. Of several candidate graphs, the one that
    best predicts held-out students is kept.

    \b
    Examples:
      kst learn answers.csv -o learned.csv
      kst learn answers.csv --from course.toml -o revised.toml --changes changes.csv
    """
    from engine.cli.inputs import load_responses
    from kst.building.learning import learn
    from kst.formats.structure_files import read_as_course

    course = read_as_course(start, **reading) if start else None
    answers = load_responses(responses, columns, chosen, course)
    learned = learn(answers, course.structure if course else None, seed)
    made = course.with_structure(learned.structure) if course else learned.structure
    result = destination.save(made, learned)
    if changes:
        learned.write_changes(changes)
        note(f"Saved the changes to {changes}.")
    print_result(result, as_json)
