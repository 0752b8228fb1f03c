from pathlib import Path
from typing import Any

import click

from engine.cli import options, structures
from engine.cli.output import note, print_json, print_table, say

_CANDIDATES = ["Candidate", "Edges", "Held-out log-likelihood a student", "Chosen"]
_CHANGES = ["Prerequisite", "Item", "Students", "Right without it", "By ability alone"]
_CHANGES += ["Strength", "SE", "Log Bayes factor"]


@click.command()
@click.argument("responses", type=options.INPUT)
@click.option(
    "--from",
    "start",
    type=options.STRUCTURE,
    help="Start from these prerequisites, and propose edges to drop or add.",
)
@structures.output_option
@structures.format_option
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
    output: Path | None,
    format: Any,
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
    from kst.plain import plain
    from kst.tables.writing import write_table

    structures.check_structure_output(output, format)
    course = read_as_course(start, **reading) if start else None
    answers = load_responses(responses, columns, chosen, course)
    learned = learn(answers, course.structure if course else None, seed)

    structure, table = learned.structure, learned.changes
    saved = structures.save(
        course.with_structure(structure) if course else structure, output, format
    )
    if changes:
        write_table(changes, list(table.columns), (row.values() for row in plain(table)))
        note(f"Saved the changes to {changes}.")
    of_kind = {change: table[table["change"] == change] for change in ("drop", "add")}
    result = structures.summary(structure) | saved
    result |= {"added": len(of_kind["add"]), "dropped": len(of_kind["drop"])}
    if as_json:
        print_json(result | {"candidates": learned.candidates, "changes": table})
        return
    structures.print_summary(result, as_json)
    print_table(_CANDIDATES, learned.candidates.itertuples(index=False), "Candidates")
    for change, rows in of_kind.items():
        if len(rows):
            first = rows.iloc[: structures.MOST_LINES, 1:].itertuples(index=False)
            print_table(_CHANGES, first, f"Edges to {change}")
        if len(rows) > structures.MOST_LINES:
            say(f"and {len(rows) - structures.MOST_LINES:,} more, which --changes FILE saves")
