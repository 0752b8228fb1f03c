from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options
from engine.cli.output import note, print_result

if TYPE_CHECKING:
    from engine.workers import Workers


@click.command()
@click.argument("files", nargs=-1, type=options.STRUCTURE, metavar="[STRUCTURE] RESPONSES")
@click.option(
    "--from",
    "start",
    type=options.STRUCTURE,
    help="Learn the structure, starting from these prerequisites.",
)
@click.option("--questions", default=30, show_default=True, help="The longest test to try.")
@click.option(
    "--method",
    type=click.Choice(["exact", "published"]),
    default="exact",
    show_default=True,
    help="The tree of projections, or the paper's disjoint parts.",
)
@click.option(
    "--practice/--no-practice",
    default=None,
    help="Whether the answers are practice in order.  [default: where they look like it]",
)
@options.as_is_option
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
    practice: bool | None,
    as_is: bool,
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
    The baselines are a model without prerequisites, and IRT.
    In a log of practice, each next answer is predicted, beside a logistic regression.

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
        from engine.analysis.prediction.plot import check_plot_name

        check_plot_name(plot)
    course = read_as_course(files[0], **reading) if len(files) == 2 else None
    first = read_as_course(start, **reading) if start else None
    evaluation = evaluate(
        load_responses(files[-1], columns, chosen, course or first, bool(practice)),
        course_model(course) if course else None,
        start=first.structure if first else None,
        questions=questions,
        method=method,
        practice=practice,
        as_is=as_is,
        seed=seed,
        workers=workers,
    )
    if plot:
        evaluation.write_plot(plot)
        note(f"Saved the plot to {plot}.")
    print_result(evaluation, as_json)
