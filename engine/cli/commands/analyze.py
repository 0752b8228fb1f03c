from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options
from engine.cli.output import note, print_result, progress_bar

if TYPE_CHECKING:
    from engine.analysis.results import ResultWithReport


@click.command()
@click.argument("db", metavar="LOG", type=options.INPUT)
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
@click.option(
    "--practice",
    is_flag=True,
    help="Study the practice instead: prediction, learning, retention and bad questions.  "
    "[default: for a table]",
)
@click.option("--structure", type=options.STRUCTURE, help="The prerequisites, for practice.")
@options.as_is_option
@options.seed_option
@options.response_options
@options.workers_options
@options.json_option
def command(
    db: Path,
    report: Path | None,
    practice: bool,
    structure: Path | None,
    as_is: bool,
    columns: dict[str, Any],
    chosen: dict[str, Any],
    as_json: bool,
    **settings: Any,
) -> None:
    """Show how far to trust a log's assessments, and which items to mend.

    A table of practice needs no import. It gives learning curves, retention and bad questions.

    \b
    Examples:
      kst analyze study.db --report report.html
      kst analyze practice.tsv --structure course.csv --report report.html
    """
    from engine import analyze, analyze_practice
    from engine.cli.inputs import load_responses
    from items import course_model
    from kst.files import is_database
    from kst.formats.structure_files import read_as_course

    study: ResultWithReport
    if practice or (db.suffix != ".db" and not is_database(db)):
        course = read_as_course(structure) if structure else None
        chosen |= {"cohort": settings["cohort"]}
        answers = load_responses(db, columns, chosen, course, practice=True)
        study = analyze_practice(
            answers, course_model(course) if course else None, settings["seed"], as_is=as_is
        )
    elif structure or columns or as_is:
        raise click.UsageError("--structure, --as-is and the options on columns need --practice.")
    else:
        with progress_bar("Predicting") as progress:
            study = analyze(db, progress=progress, **chosen, **settings)
    if report:
        study.write_report(report)
        note(f"The report is in {report}.")
    print_result(study, as_json)
