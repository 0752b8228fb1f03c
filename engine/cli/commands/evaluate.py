from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options
from engine.cli.output import note, print_json, print_table, say

if TYPE_CHECKING:
    from engine.workers import Workers

_HEADER = ["Questions", "Log loss", "AUROC", "Accuracy"]
_HEADER += ["Log loss (none)", "AUROC (none)", "Accuracy (none)"]


@click.command()
@click.argument("files", nargs=-1, type=options.STRUCTURE, metavar="[STRUCTURE] RESPONSES")
@click.option(
    "--from",
    "start",
    type=options.STRUCTURE,
    help="Learn the structure, starting from these prerequisites.",
)
@click.option("--questions", default=30, show_default=True, help="The longest test to replay.")
@click.option(
    "--method",
    type=click.Choice(["exact", "published"]),
    default="exact",
    show_default=True,
    help="The tree of projections, or the paper's disjoint parts.",
)
@click.option("--plot", type=options.OUTPUT, help="Draw the curves: .png, .svg or .pdf.")
@options.structure_options
@options.seed_option
@options.response_options
@options.selection_options
@options.workers_options
@options.json_option
def command(
    files: tuple[Path, ...],
    start: Path | None,
    questions: int,
    method: str,
    plot: Path | None,
    reading: dict[str, Any],
    seed: int,
    columns: dict[str, Any],
    chosen: dict[str, Any],
    workers: "Workers",
    as_json: bool,
) -> None:
    """See whether a structure helps, and how long a test should be.

    A model is fitted to four students in five. The others are assessed with their own recorded
    answers, a quarter of which are hidden and predicted. Without STRUCTURE, one is learned.
    A fitted model file is used as it is.

    \b
    Examples:
      kst evaluate course.csv answers.csv --plot accuracy.png
      kst evaluate answers.csv
    """
    if len(files) not in (1, 2):
        raise click.UsageError("Give RESPONSES, or STRUCTURE and RESPONSES.")
    from engine.analysis.prediction.evaluation import evaluate
    from engine.cli.inputs import load_responses
    from items import course_model
    from kst.formats.structure_files import read_as_course

    if plot:
        from engine.analysis.prediction.plot import check_plot_name, write_plot

        check_plot_name(plot)
    course = read_as_course(files[0], **reading) if len(files) == 2 else None
    first = read_as_course(start, **reading) if start else None
    evaluation = evaluate(
        load_responses(files[-1], columns, chosen, course or first),
        course_model(course) if course else None,
        start=first.structure if first else None,
        questions=questions,
        method=method,
        seed=seed,
        workers=workers,
    )
    if plot:
        write_plot(evaluation, plot)
        note(f"Saved the plot to {plot}.")
    if as_json:
        print_json(evaluation.summary())
        return
    say(
        f"{evaluation.hidden_answers:,} hidden answers of {evaluation.test_students:,} held-out "
        'students were predicted. "None" is a model with no prerequisites.\n'
    )
    always = {0, 1, 2, 3, len(evaluation.table) - 2, evaluation.enough_questions, "all"}
    rows = evaluation.table.itertuples()
    print_table(_HEADER, [row for row in rows if row[0] in always or row[0] % 5 == 0])
    say("\n" + "\n".join(evaluation.verdict()))
