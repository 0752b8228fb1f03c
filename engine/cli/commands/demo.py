from pathlib import Path
from shlex import quote

import click

from engine.cli import options
from engine.cli.flags import with_flags
from engine.cli.output import note, print_json, progress_bar, say
from items import BUNDLED_NAME

_WEEKS = 4


@click.command()
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="kst-demo",
    show_default=True,
    help="Where the log and the report go.",
)
@click.option("--students", type=click.IntRange(1), metavar="N", default=4_000, show_default=True)
@click.option(
    "--classroom",
    is_flag=True,
    help="Instead of the school, leave a class of 28 to look at with kst serve.",
)
@click.option(
    "--weeks",
    type=click.IntRange(1, 52),
    help=f"How long that class has worked; it implies --classroom.  [default: {_WEEKS}]",
)
@options.seed_option
@options.workers_options
@options.json_option
def command(
    folder: Path,
    students: int,
    classroom: bool,
    weeks: int | None,
    seed: int,
    workers: int | str | None,
    as_json: bool,
) -> None:
    """Simulate a school on part of the bundled course, analyze its log and write a report.

    A second run finds the students in the log, and only analyzes them again.

    \b
    Example:
      kst demo
      kst demo --classroom --weeks 6
    """
    if classroom or weeks:
        _leave_class(folder, weeks or _WEEKS, seed, as_json)
        return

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
    say("  kst demo --classroom")
    say(f"  kst assess {BUNDLED_NAME}")
    say(f"  kst export {quote(str(db))} answers.csv")
    say("  kst import YOUR_ANSWERS.csv --db class.db && kst analyze class.db --report class.html")


def _leave_class(folder: Path, weeks: int, seed: int, as_json: bool) -> None:
    from engine.simulation.demo import simulate_class

    folder.mkdir(parents=True, exist_ok=True)
    db = folder / "classroom.db"
    with progress_bar("Simulating school days") as progress:
        is_new = simulate_class(db, weeks, seed, progress)
    serve = f"kst serve {BUNDLED_NAME} --db {quote(str(db))}"
    if as_json:
        print_json({"db": db, "new": is_new, "serve": serve})
        return
    if not is_new:
        note(f"{db} has the class already, and was left as it is. Delete it for another.")
    say(f"A simulated class is in {db}. To see it as its teacher would, run\n  {serve}")
