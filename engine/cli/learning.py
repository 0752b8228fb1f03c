"""The result of `kst gain`, for people and as CSV."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.analysis.gain import wording
from engine.cli.flags import with_flags
from engine.cli.output import print_table, say
from kst.errors import counted, quoted
from kst.plain import plain
from kst.tables.writing import write_table

if TYPE_CHECKING:
    import pandas as pd

    from engine.analysis.gain.change import MasteryChange
    from engine.analysis.gain.measure import LearningGain

_MOST_ITEMS = 15
_SHOWN = {
    "question": "pre post gamma gain hake p_holm verdict table_test",
    "student": "questions pre post mu gamma alpha gain hake",
    "group": "students pre post gamma gain hake p_value verdict",
}


def print_gain(found: "LearningGain", by: str) -> None:
    overall = found.overall
    header = ["", "Estimate", f"{wording.confidence(found.level)} interval"]
    size = (
        counted(overall.students, "student"),
        counted(overall.questions, "question"),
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


def print_change(found: "MasteryChange", by: str) -> None:
    shown = found.students if by == "student" else found.items.nlargest(_MOST_ITEMS, "change")
    title = "By student" if by == "student" else "The items whose share of masters rose most"
    print_table([str(shown.index.name), *shown.columns], shown.itertuples(), title)


def print_caveats(notes: list[str], left_out: "pd.DataFrame") -> None:
    say()
    for line in notes:
        say(with_flags(line))
    reasons = wording.reasons_left_out(left_out)
    for heading, names in reasons:
        say(f"Left out: {heading}: {quoted(names)}.")
    if any(len(names) > 12 for _, names in reasons):
        say("--report and --json list them all.")


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    rows = plain(table)
    for row in (row for row in rows if "undefined" in row):
        row["undefined"] = "; ".join(f"{name}: {why}" for name, why in row["undefined"].items())
    write_table(path, list(rows[0]), [row.values() for row in rows])
