from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.output import note, print_result, progress_bar


@click.command()
@click.argument("db", type=options.INPUT)
@click.option("--report", type=options.OUTPUT, help="Write the study to this HTML file.")
@options.selection_options
@click.option("--cohort", metavar="NAME", help="Use only the students of this class.")
@click.option(
    "--model",
    type=click.Choice(["logged", "fitted"]),
    help="Predict with the logged model, or with one fitted on other students.  "
    "[default: fitted for imported logs and those without extra problems]",
)
@click.option(
    "--guess",
    type=click.FloatRange(0, 1, max_open=True),
    help="The guess rate that careless rates allow for.  [default: the model's]",
)
@click.option(
    "--careless-method",
    type=click.Choice(["chi-square", "likelihood"]),
    default="chi-square",
    show_default=True,
)
@click.option(
    "--first-questions",
    type=click.IntRange(1),
    metavar="N",
    help="Estimate careless rates from the first N questions only; the paper has 5.",
)
@click.option(
    "--bootstrap",
    type=click.IntRange(0),
    metavar="N",
    default=200,
    show_default=True,
    help="Resamples of the students, for the intervals.",
)
@options.seed_option
@options.workers_options
@options.json_option
def command(
    db: Path, report: Path | None, chosen: dict[str, Any], as_json: bool, **settings: Any
) -> None:
    """Show how far to trust a log's assessments, and which items to mend.

    \b
    Example:
      kst analyze study.db --report report.html
    """
    from engine import analyze

    with progress_bar("Predicting") as progress:
        study = analyze(db, progress=progress, **chosen, **settings)
    if report:
        study.write_report(report)
        note(f"The report is in {report}.")
    print_result(study, as_json)
