from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.output import note, print_result, progress_bar

_RATE = click.FloatRange(0, 1)


@click.command()
@click.argument("structure", type=options.STRUCTURE)
@click.option("--students", type=int, default=1_000, show_default=True)
@click.option("--db", type=options.OUTPUT, help="The log to add to.  [default: keep none]")
@options.seed_option
@click.option(
    "--population",
    type=click.Choice(["independent", "model", "grades", "gaps"]),
    help="Where students come from.  [default: independent on a learning space, unless fitted]",
)
@click.option("--careless", type=_RATE, help="One careless rate for the model and the students.")
@click.option("--guess", type=_RATE, help="One guess rate for the model and the students.")
@click.option(
    "--true-structure",
    type=options.STRUCTURE,
    help="Students follow this structure and its rates, unknown to the engine.",
)
@click.option("--rushing", type=_RATE, default=0.0, help="The share of students who often slip.")
@click.option("--guessing", type=_RATE, default=0.0, help="The share who guess at everything.")
@click.option("--skipping", type=_RATE, default=0.0, help="The share who break prerequisites.")
@click.option("--learn", type=int, default=0, help="Mastery walks for each student.")
@options.walk_options
@click.option(
    "--follow-up",
    type=click.Choice(["progress", "initial"]),
    help="Assess each student again, after the learning.",
)
@click.option("--forget", type=_RATE, default=0.0, help="Chance to lose each high point before it.")
@options.assessment_options
@options.structure_options
@options.workers_options
@options.json_option
def command(
    structure: Path,
    true_structure: Path | None,
    careless: float | None,
    guess: float | None,
    reading: dict[str, Any],
    settings: dict[str, Any],
    as_json: bool,
    **study: Any,
) -> None:
    """Assess simulated students, and report how many items were misclassified.

    STRUCTURE is a structure, course or model file, or a bundled course (elementary-math, algebra).
    The same command again completes an interrupted run.

    \b
    Example:
      kst simulate course.csv --students 5000 --db study.db --seed 1
    """
    from engine.simulation.study import simulate
    from items.model import course_model, measured
    from kst.formats.structure_files import read_as_course

    course = measured(read_as_course(structure, **reading))
    truth = measured(read_as_course(true_structure, **reading)) if true_structure else course
    model = course_model(course)
    if careless is not None or guess is not None:
        model = model.with_rates(careless, guess)
    with progress_bar("Simulating") as progress:
        result = simulate(
            model,
            true_structure=truth.structure if true_structure else None,
            true_careless=truth.careless or None if careless is None else careless,
            true_guess=truth.guess or None if guess is None else guess,
            title=course.title,
            progress=progress,
            **study,
            **settings,
        )
    if result.added < result.students:
        note(f"The log already had {result.students - result.added:,} students of this run.")
    print_result(result, as_json)
