from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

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

    from engine.gain.logged import MasteryChange
    from engine.gain.measure import LearningGain

_FOR_A_LOG, _FOR_BOTH = {"runs", "cohort"}, {"level", "seed", "workers"}
_MOST_ITEMS = 15
_SHOWN = {
    "question": "pre post gamma gain hake p_holm verdict table_test",
    "student": "questions pre post mu gamma alpha gain hake",
    "group": "students pre post gamma gain hake p_value verdict",
}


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
@click.option(
    "--run",
    "runs",
    type=click.IntRange(1, 2**63 - 1),
    metavar="N",
    multiple=True,
    help="In a log, use this run.",
)
@click.option("--class", "cohort", metavar="NAME", help="In a log, use this class only.")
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
    compare each student's first and last full assessment in it.

    \b
    kst gain pre.csv post.csv --options 4 --report gain.html
    kst gain pre.csv post.csv --options open --groups groups.csv
    kst gain class.db
    """
    from kst.formats.files import is_database

    stated = {
        name: value
        for name, value in (given | columns).items()
        if value is not None and value is not False and value != ()
    }
    found: LearningGain | MasteryChange
    if post is None and is_database(pre):
        from engine.gain.logged import mastery_change

        _refuse(stated.keys() - _FOR_A_LOG - _FOR_BOTH, "two tests")
        found = mastery_change(pre, **stated)
    elif post is None or is_database(pre) or is_database(post):
        raise click.UsageError("Give two tests, PRE and POST, or one log of assessments.")
    else:
        from engine.gain.measure import measure_gain

        _refuse(stated.keys() & _FOR_A_LOG, "a log")
        found = measure_gain(pre, post, **stated)
    table = getattr(found, "items" if by == "question" and not post else f"{by}s", None)
    if table is None or table.empty:
        raise click.UsageError("--by group needs two tests, with --groups or --group-column.")
    if report:
        found.write_report(report)
    if csv:
        _write_csv(csv, table)
    if as_json:
        print_json(found)
        return
    say(found.summary)
    if post:
        _print_gain(cast("LearningGain", found), by)
    else:
        shown = table if by == "student" else table.nlargest(_MOST_ITEMS, "change")
        title = "By student" if by == "student" else "The items whose share of masters rose most"
        print_table([shown.index.name, *shown.columns], shown.itertuples(), title)
    _print_caveats(found.notes, found.left_out)


def _refuse(names: set[str], other_input: str) -> None:
    flags = {p.name: p.opts[0] for p in click.get_current_context().command.params}
    for name in sorted(names):
        raise click.UsageError(
            f"{flags.get(name) or flags[f'columns_{name}']} is for {other_input}."
        )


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
        header = ["groups", "measure", "difference", header[-1], "p_holm"]
        print_table(header, wording.difference_rows(found.differences), "Between groups")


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
