from pathlib import Path

import click

from engine.cli import options
from engine.cli.flags import with_flags
from engine.cli.output import note, print_json, progress_bar, say
from items import BUNDLED_NAME


@click.command()
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="kst-demo",
    show_default=True,
    help="Where the log and the report go.",
)
@click.option("--students", type=click.IntRange(1), metavar="N", default=4_000, show_default=True)
@options.seed_option
@options.workers_options
@options.json_option
def command(
    folder: Path, students: int, seed: int, workers: int | str | None, as_json: bool
) -> None:
    """Simulate a school on part of the bundled course, analyze its log and write a report.

    A second run finds the students in the log, and only analyzes them again.

    \b
    Example:
      kst demo
    """
    from shlex import quote

    from engine.analysis.validity.study import analyze
    from engine.simulation.demo import demo_course, simulate_school

    course = demo_course()
    db, report = folder / "study.db", folder / "report.html"
    folder.mkdir(parents=True, exist_ok=True)
    note(f"{course.title}: {len(course.structure.items)} topics. The first run compiles some code.")
    with progress_bar("Simulating") as progress:
        simulation = simulate_school(course, students, db, seed, workers=workers, progress=progress)
    study = analyze(db, [simulation.run], seed=seed, workers=workers)
    study.write_report(report)
    if as_json:
        files = {"db": db, "report": report}
        print_json(study.to_dict() | files | {"simulation": simulation})
        return
    say(with_flags(f"{simulation}\n\n{study}"))
    say(f"\nThe report is in {report}: open it in a browser. Then try")
    say(f"  kst assess {BUNDLED_NAME}")
    say(f"  kst export {quote(str(db))} answers.csv")
    say("  kst import YOUR_ANSWERS.csv --db class.db && kst analyze class.db --report class.html")
