import sys
from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.output import note, print_json


@click.command()
@click.argument("db", type=options.INPUT)
@click.argument("file", type=options.TABLE, required=False)
@click.option("-o", "--output", type=options.TABLE, help="The same as FILE.")
@click.option(
    "--table",
    "--format",
    type=click.Choice(["answers", "assessments", "states", "walks", "practice", "irw"]),
    default="answers",
    show_default=True,
    help="irw is the Item Response Warehouse's layout: id, item, resp.",
)
@options.selection_options
@click.option("--cohort", metavar="NAME", help="Export only the students of this class.")
@options.json_option
def command(
    db: Path,
    file: Path | None,
    output: Path | None,
    table: str,
    chosen: dict[str, Any],
    cohort: str | None,
    as_json: bool,
) -> None:
    """Write a table of a log to FILE, which is .xlsx or CSV, or as CSV to standard output.

    \b
    Example:
      kst export study.db answers.xlsx
      kst export study.db --table irw > irw.csv
    """
    from engine.log.exporting import export_table
    from engine.log.selection import select
    from engine.log.store import Log

    if file and output:
        raise click.UsageError("Give FILE or --output, not both.")
    path = file or output
    if as_json and not path:
        raise click.UsageError("With --json, name a FILE for the table.")
    with Log(db) as log:
        selection = select(log, **chosen, cohort=cohort)
        rows = export_table(log, path or sys.stdout, table, selection, cohort)
    if as_json:
        print_json({"table": table, "rows": rows, "file": path})
    elif path or not rows:
        note(f"Rows written to {path or 'standard output'}: {rows:,}.")
