from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli.options import (
    INPUT,
    OUTPUT,
    json_option,
    response_options,
    seed_option,
    workers_options,
)
from engine.cli.output import print_json, print_table, say

if TYPE_CHECKING:
    import pandas as pd

    from engine.gain.measure import LearningGain

_SHOWN = {
    "question": "students pre post mu gamma alpha gain hake p_holm verdict table_test",
    "student": "questions pre post mu gamma alpha gain hake",
    "group": "students pre post mu gamma alpha gain hake p_value verdict",
}


def _number_or_file(_: Any, __: Any, text: str | None) -> float | str | None:
    try:
        number = float((text or "").replace(",", "."))
    except ValueError:
        if text is None or text.casefold() == "open" or Path(text).is_file():
            return text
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
@click.option("--key", type=INPUT, help="The right answers, for tables of letters.")
@click.option("--post-key", type=INPUT, help="The post-test's key, if it is another.")
@click.option("--map", "question_map", type=INPUT, help="A table of question names: pre, post.")
@click.option("--by-position", is_flag=True, help="Match the questions by their order.")
@click.option("--groups", type=INPUT, help="A table of students and their groups.")
@click.option("--group-column", metavar="COLUMN", help="The tests' own column of groups.")
@click.option("--credit", type=float, help="The share of marks that is right.  [default: 1]")
@click.option(
    "--attempt",
    type=click.Choice(["first", "last"]),
    help="Which of a student's attempts counts.  [default: first]",
)
@click.option(
    "--empty",
    type=click.Choice(["not-asked", "wrong"]),
    help="What an empty cell of a plain table means.  [default: not-asked]",
)
@click.option("--guess-error", type=float, help="For the advice: how far off the rate may be.")
@click.option("--forgetting", type=float, help="For the advice: the alpha that you expect.")
@click.option("--level", default=0.05, show_default=True, help="The significance level.")
@click.option(
    "--by",
    type=click.Choice(list(_SHOWN)),
    default="question",
    show_default=True,
    help="The table to print, and to write with --csv.",
)
@click.option("--csv", type=OUTPUT, help="Write that table, with all its columns.")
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

    PRE and POST are plain tables, or Moodle or Canvas exports. Given one log in their place,
    compare each student's first and last assessment in it.

    \b
    kst gain pre.csv post.csv --options 4 --report gain.html
    kst gain pre.csv post.csv --options open --groups groups.csv
    kst gain class.db
    """
    inputs = [path for path in (pre, post, *given.values()) if isinstance(path, str | Path)]
    for output in filter(None, (csv, report)):
        if any(output.resolve() == Path(path).resolve() for path in inputs):
            raise click.UsageError(f"{output} is one of the inputs. Choose another name.")
    stated = {k: v for k, v in (given | columns).items() if v is not None and v is not False}
    if post is None:
        raise click.UsageError("Give two tests, PRE and POST, or one log of assessments.")
    from engine.gain.measure import measure_gain

    found = measure_gain(pre, post, **stated)
    table = getattr(found, f"{by}s")
    if table.empty:
        raise click.UsageError("--by group needs --groups or --group-column.")
    if report:
        found.write_report(report)
    if csv:
        _write_csv(csv, table)
    if as_json:
        print_json(found)
    else:
        _print_gain(found, by)


def _write_csv(path: Path, table: "pd.DataFrame") -> None:
    from engine.plain import plain
    from kst.formats.csv_output import write_table

    rows = plain(table)
    for row in (row for row in rows if "undefined" in row):
        row["undefined"] = "; ".join(f"{name}: {why}" for name, why in row["undefined"].items())
    write_table(path, list(rows[0]), [row.values() for row in rows])


def _print_gain(found: "LearningGain", by: str) -> None:
    from engine.gain import wording

    overall = found.overall
    say(found.summary)
    header = ["", "Estimate", f"{wording.confidence(found.level)} interval"]
    size = (
        wording.counted(overall.students, "student"),
        wording.counted(overall.questions, "question"),
    )
    print_table(header, wording.estimate_rows(overall), ", ".join(size))
    say(f"\nUse {found.advice.title}. {' '.join(found.advice.reasons)}")
    say(f"\nThe paper's test gives {wording.p_text(overall.paper_p_value)}. {wording.PAPER_TEST}")
    for kind in dict.fromkeys([by, "group"]):
        if len(table := getattr(found, f"{kind}s")):
            names = _SHOWN[kind].split()
            print_table([kind, *names], wording.table_rows(table, names), f"By {kind}")
            for line in wording.undefined_in(table, names):
                say(line)
    if len(found.differences):
        table = found.differences.set_index("first")
        names = list(table.columns)
        print_table(["first", *names], wording.table_rows(table, names), "First group minus second")
    _print_caveats(found.notes, found.left_out)


def _print_caveats(notes: list[str], left_out: "pd.DataFrame") -> None:
    from engine.gain.wording import reasons_left_out
    from kst.errors import quoted

    say()
    for line in notes:
        say(line)
    reasons = reasons_left_out(left_out)
    for heading, names in reasons:
        say(f"Left out: {heading}: {quoted(names)}.")
    if any(len(names) > 12 for _, names in reasons):
        say("--report and --json list them all.")
