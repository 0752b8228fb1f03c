from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli.options import (
    INPUT,
    OUTPUT,
    TABLE,
    json_option,
    response_options,
    seed_option,
    stated,
    workers_options,
)
from engine.cli.output import print_result

if TYPE_CHECKING:
    from engine.analysis.gain.results import LearningGain, MasteryChange

_FOR_A_LOG, _FOR_BOTH = {"runs", "cohort", "pool"}, {"level", "seed", "workers"}


def _number_or_file(_: Any, __: Any, text: str | None) -> float | str | Path | None:
    try:
        number = float((text or "").replace(",", "."))
    except ValueError:
        if text is None or text.casefold() == "open":
            return text
        if Path(text).is_file():
            return Path(text)
        raise click.BadParameter(f"{text!r} is neither a number nor a file.") from None
    return int(number) if number.is_integer() else number


@click.command("gain")
@click.argument("pre", type=INPUT)
@click.argument("post", type=INPUT, required=False)
@click.option(
    "--options",
    metavar="N|open|FILE",
    callback=_number_or_file,
    help="The choices that a question has; a file gives them by question.",
)
@click.option(
    "--guess",
    metavar="RATE|FILE",
    callback=_number_or_file,
    help="In place of --options: the chance that a guess is right.",
)
@click.option("--post-key", type=INPUT, help="The post-test's key, if it is another.")
@click.option("--map", "question_map", type=INPUT, help="A table of question names: pre, post.")
@click.option(
    "--by-position", is_flag=True, default=None, help="Match the questions by their order."
)
@click.option("--groups", type=INPUT, help="A table of students and their groups.")
@click.option("--group-column", metavar="COLUMN", help="The tests' own column of groups.")
@click.option(
    "--attempt",
    type=click.Choice(["first", "last"]),
    help="Which of a student's attempts counts.  [default: first]",
)
@click.option("--guess-error", type=float, help="For the advice: how far off the rate may be.")
@click.option("--forgetting", type=float, help="For the advice: the alpha that you expect.")
@click.option(
    "--run",
    "runs",
    type=click.IntRange(1, 2**63 - 1),
    metavar="N",
    multiple=True,
    help="In a log, use this run.",
)
@click.option("--class", "cohort", metavar="NAME", help="In a log, use this class only.")
@click.option("--pool", is_flag=True, default=None, help="In a log, take all classes as one.")
@click.option("--level", default=0.05, show_default=True, help="The significance level.")
@click.option(
    "--by",
    type=click.Choice(["question", "student", "group"]),
    default="question",
    show_default=True,
    help="The table to print, and to write with --csv.",
)
@click.option("--csv", type=TABLE, help="Write that table with all its columns: .csv or .xlsx.")
@click.option("--report", type=OUTPUT, help="Write a report, as one HTML file.")
@response_options
@seed_option
@workers_options
@json_option
def command(
    pre: Path,
    post: Path | None,
    by: str,
    csv: Path | None,
    report: Path | None,
    columns: dict[str, Any],
    as_json: bool,
    **given: Any,
) -> None:
    """Measure learning between two tests, corrected for guessing.

    PRE and POST are tables, or a platform's exports. Given one table or one log in their place,
    compare each student's first and last sitting in it.

    \b
    kst gain pre.csv post.csv --options 4 --report gain.html
    kst gain pre.csv post.csv --options open --groups groups.csv
    kst gain class.db --class 5B
    """
    from kst.files import is_database

    asked = stated(**given | columns)
    found: LearningGain | MasteryChange
    if post is None and is_database(pre):
        from engine.analysis.gain.change import mastery_change

        _refuse(asked.keys() - _FOR_A_LOG - _FOR_BOTH, "two tests")
        found = mastery_change(pre, **asked)
    elif is_database(pre) or (post and is_database(post)):
        raise click.UsageError("Give two tests, PRE and POST, or one log of assessments.")
    else:
        from engine.analysis.gain.measure import measure_gain

        _refuse(asked.keys() & _FOR_A_LOG, "a log")
        found = measure_gain(pre, post, **asked)
    found = found.showing(by)
    if report:
        found.write_report(report)
    if csv:
        found.write_table(csv)
    print_result(found, as_json)


def _refuse(names: set[str], other_input: str) -> None:
    flags = {p.name: p.opts[0] for p in click.get_current_context().command.params}
    for name in sorted(names):
        raise click.UsageError(
            f"{flags.get(name) or flags[f'columns_{name}']} is for {other_input}."
        )
