"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from items import BUNDLED_COURSES
from kst.errors import KstError

Command = Callable[..., Any]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)


def check_output(output: Path, *others: Path) -> None:
    if not output.resolve().parent.is_dir():
        raise KstError(f"{output}: there is no folder {output.parent}.")
    for other in others:
        both_exist = output.exists() and other.exists()
        if output.samefile(other) if both_exist else output.resolve() == other.resolve():
            raise KstError(
                f"{output} is an input, or another result, of this command. Choose another name."
            )


class _TableFile(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from kst.tables.writing import names_workbook

        names_workbook(value)  # a name that cannot be written is refused before the work begins
        return super().convert(value, param, ctx)


TABLE = _TableFile(dir_okay=False, readable=False, path_type=Path)


class _StructureFile(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_bundled = value in BUNDLED_COURSES and not Path(value).is_file()
        return BUNDLED_COURSES[value] if is_bundled else super().convert(value, param, ctx)


STRUCTURE = _StructureFile(exists=True, dir_okay=False, path_type=Path)
STRUCTURE_OR_BANK = _StructureFile(exists=True, path_type=Path)  # a bank may be a folder

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
as_is_option = click.option(
    "--as-is", is_flag=True, help="Do not refit a model that was fitted to other students."
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    metavar="N",
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)


def port_option(default: int) -> Callable[[Command], Command]:
    ports, text = click.IntRange(0, 65535), "0: any free one."
    return click.option("--port", type=ports, default=default, show_default=True, help=text)


def _is_switch(details: dict[str, Any]) -> bool:
    return details.get("type", type(details.get("default"))) is bool


def bundled(
    name: str, make: Callable[..., Any], **options: dict[str, Any]
) -> Callable[[Command], Command]:
    """Several options that reach the command as one argument, `name`, which is make(**options).

    An option that the command already has, from a decorator further down, serves both.
    """

    def decorate(command: Command) -> Command:
        declared = {p.opts[0]: p.name for p in getattr(command, "__click_params__", [])}
        flags = {key: "--" + key.replace("_", "-") for key in options}
        shared = {key: declared[flag] for key, flag in flags.items() if flag in declared}

        @wraps(command)
        def gathered(**given: Any) -> Any:
            own = {key: given.pop(f"{name}_{key}") for key in options if key not in shared}
            own |= {key: click.get_current_context().params[shared[key]] for key in shared}
            return command(**given, **{name: make(**own)})

        for key, details in reversed(options.items()):
            if key in shared:
                continue
            flag = flags[key]
            flag += f"/--no-{flag[2:]}" if _is_switch(details) else ""
            rest = {"show_default": True, **details}
            gathered = click.option(*rest.pop("short", ()), flag, f"{name}_{key}", **rest)(gathered)
        return gathered

    return decorate


def _workers(workers: int | None, scheduler: str | None) -> int | str | None:
    if workers and scheduler:
        raise click.UsageError("Give --workers or --scheduler, not both.")
    return scheduler or workers


# Gives `workers`, for `engine.workers.spread`.
workers_options = bundled(
    "workers",
    _workers,
    workers={"type": click.IntRange(1), "help": "Processes to use.  [default: all cores]"},
    scheduler={"metavar": "ADDRESS", "help": "Run on the Dask cluster with this scheduler."},
)

_SHEET = {"metavar": "NAME", "help": "The sheet to read, in a workbook with several tables."}

# Gives `reading`, for `kst.read_structure(path, **reading)`.
structure_options = bundled(
    "reading",
    dict,
    kind={
        "type": click.Choice(["states", "base", "relation"]),
        "help": "What a table of 0 and 1 holds, where the file does not show it.",
    },
    prerequisite={
        "metavar": "COLUMN",
        "help": "An edge list's column of prerequisites; its number, if there is no header.",
    },
    dependent={"metavar": "COLUMN", "help": "Its column of the items that need them."},
    label={"metavar": "COLUMN", "help": "Its column that says which pairs count, or 'none'."},
    label_values={"metavar": "A,B,...", "help": "The labels that mark a prerequisite."},
    separator={"metavar": "MARK", "help": "What separates prerequisites in a cell, or 'none'."},
    encoding={"metavar": "NAME", "help": "The encoding of text tables, such as cp1250."},
    sheet=_SHEET,
)


def _column(help: str) -> dict[str, Any]:
    return {"metavar": "COLUMN", "help": help}


def stated(**given: Any) -> dict[str, Any]:
    """The options that the user gave. The library has the defaults of the others."""
    return {name: value for name, value in given.items() if value is not None and value != ()}


def _number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


# Gives `columns`, for `kst.read_responses(path, **columns)`.
response_options = bundled(
    "columns",
    stated,
    student=_column("The column of student ids."),
    item=_column("In a long table, the column of items."),
    question=_column("In a long table, the column of questions within the items."),
    correct=_column("In a long table, the column of marks."),
    occasion=_column("The column that tells a student's sittings apart, or 'row'."),
    time=_column("The column that says when an answer was given."),
    order=_column("The column that orders the answers."),
    out_of={"type": _number_or_text, "metavar": "N|COLUMN", "help": "The full marks."},
    credit={"type": float, "help": "The share of full marks that is right.  [default: 1]"},
    key={"type": INPUT, "help": "The right answers, for a table of chosen answers."},
    missing={"metavar": "CODE", "multiple": True, "help": "A code for not asked; repeatable."},
    dont_know={"metavar": "CODE", "help": 'The code for "I don\'t know".'},
    empty={
        "type": click.Choice(["not-asked", "wrong"]),
        "help": "What an empty cell of a plain table means.  [default: not-asked]",
    },
    ignore=_column("Leave this column out; repeatable.") | {"multiple": True},
    keep=_column("This column of a wide table is an item; repeatable.") | {"multiple": True},
    day_first={"type": bool, "default": None, "help": "Whether 01/02/2026 is in February."},
    encoding={"metavar": "NAME", "help": "That of a text file, such as cp1250."},
    sheet=_SHEET,
)


# Gives `settings`, for `engine.Assessment(model, **settings)`.
assessment_options = bundled(
    "settings",
    stated,
    min_questions={"type": int, "help": "Ask at least this many.  [default: 0]"},
    max_questions={"type": int, "help": "Ask at most this many.  [default: 29]"},
    max_errors={
        "type": float,
        "help": "Stop when at most this many misclassified items are to be expected.  "
        "[default: 0.3 for 20 items, 0.7 for 200]",
    },
    grade={"metavar": "GRADE", "help": "The students' grade, which moves the prior."},
    settled={"type": float, "help": "Stop instead when every item is this sure, such as 0.8."},
    select={"metavar": "RULE", "help": "information or half-split.  [default: information]"},
    method={"metavar": "NAME", "help": "exact or published.  [default: exact]"},
    extra_problem={"default": True, "help": "Ask one more question, to check the result."},
    repeats={"default": True, "help": "Allow an item to be asked again."},
)

# Gives `chosen`, for `engine.log.selection.select(log, **chosen)`.
selection_options = bundled(
    "chosen",
    lambda run, assessments: {"runs": run, "assessments": assessments},
    run={
        "type": click.IntRange(1, 2**63 - 1),
        "metavar": "N",
        "multiple": True,
        "help": "Use this run of the log; may be repeated.",
    },
    assessments={
        "type": click.Choice(["initial", "progress", "all"]),
        "help": "Which of the log's assessments to use.  [default: initial]",
    },
)


def _walk_rule(walk_rule: str, barriers: tuple[int, int]) -> Any:
    from engine.practice.walk import WalkRule

    return WalkRule(walk_rule, *barriers)


# Gives `walk_rule`, a `WalkRule`.
walk_options = bundled(
    "walk_rule",
    _walk_rule,
    walk_rule={
        "type": click.Choice(["paper", "aleks"]),
        "default": "paper",
        "help": "How a run of answers decides mastery.",
    },
    barriers={
        "type": (int, int),
        "default": (-3, 3),
        "metavar": "LOW HIGH",
        "help": "Where the paper's walk fails and masters.",
    },
)
