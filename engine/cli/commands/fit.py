import csv
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import options
from engine.cli.output import note, print_result
from engine.cli.structures import bootstrap_option

if TYPE_CHECKING:
    from engine.workers import Workers
    from kst.structures.structure import Structure

_MODELS = ("classes", "blim", "slm")
_TABLES = ("states", "base", "relation")


def _fixed(name: str) -> dict[str, Any]:
    text = f"Fix every {name} rate, or one item's; may be repeated."
    return {"metavar": "[ITEM=]RATE", "multiple": True, "help": text}


def _equal(name: str) -> dict[str, Any]:
    text = f"Items that share a {name} rate, as a row of CSV, or 'all'; may be repeated."
    return {"metavar": "A,B,...", "multiple": True, "help": text}


@click.command()
@click.argument("files", nargs=-1, type=options.STRUCTURE, metavar="[STRUCTURE] RESPONSES")
@click.option("-o", "--output", type=options.OUTPUT, help="Save the model, as JSON.")
@options.structure_options
@click.option(
    "--kind",
    "kinds",
    type=click.Choice([*_MODELS, *_TABLES], case_sensitive=False),
    multiple=True,
    help="The model. Given again, what a table of 0 and 1 holds.  [default: classes]",
)
@options.bundled(
    "estimation",
    options.stated,
    classes={"type": int, "help": "The number of classes, for the default kind."},
    practice={
        "type": bool,
        "default": None,
        "help": "Whether the answers are practice in order.  [default: where they look like it]",
    },
    max_iterations={"type": int, "help": "Stop here, converged or not."},
    method={"metavar": "ML|MD|MDML", "help": "From here on: BLIM and SLM only.  [default: ML]"},
    careless=_fixed("careless"),
    guess=_fixed("guess"),
    equal_careless=_equal("careless"),
    equal_guess=_equal("guess"),
    restarts={"type": int, "help": "Further runs from random starts.  [default: 0]"},
    tolerance={"type": float, "help": "Stop when no parameter moves this much.  [default: 1e-7]"},
)
@bootstrap_option
@click.option(
    "--standard-errors/--no-standard-errors", default=None, help="[default: if they are quick]"
)
@click.option(
    "--residuals", type=options.TABLE, help="Save each pattern's residuals: .csv or .xlsx."
)
@options.seed_option
@options.response_options
@options.selection_options
@options.workers_options
@options.json_option
def command(
    files: tuple[Path, ...],
    output: Path | None,
    reading: dict[str, Any],
    kinds: tuple[str, ...],
    estimation: dict[str, Any],
    residuals: Path | None,
    seed: int,
    columns: dict[str, Any],
    chosen: dict[str, Any],
    workers: "Workers",
    as_json: bool,
    **testing: Any,
) -> None:
    """Fit a model to responses, in a table or in a log.

    The default kind is the one to assess with, at any size. It fits questions where the answers
    name them, and learning and forgetting where they are practice. Without STRUCTURE, there are no
    prerequisites. The basic local independence model
    (blim) and the simple learning model (slm) come with tests of fit and standard errors.
    Every command that takes a structure takes the saved model.

    \b
    Examples:
      kst fit course.csv answers.csv -o model.json
      kst fit practice.tsv -o model.json
      kst fit states.csv answers.csv --kind blim --guess 0.05 --restarts 10
    """
    if len(files) not in (1, 2):
        raise click.UsageError("Give RESPONSES, or STRUCTURE and RESPONSES.")
    from engine.cli.inputs import load_responses
    from engine.workers import spread
    from items.model import fitting_options
    from kst.fitting.classical_fit import ClassicalFit
    from kst.fitting.fit import fit
    from kst.formats.model_file import write_model
    from kst.formats.structure_files import read_as_course

    kind = _one_of(kinds, _MODELS) or "classes"
    asked = estimation | options.stated(residuals=residuals, **testing)
    odd = [name for name in asked if (name in ("classes", "practice")) != (kind == "classes")]
    if odd := [name.replace("_", "-") for name in odd if name != "max_iterations"]:
        needed = "blim or slm" if kind == "classes" else "classes"
        raise click.UsageError(f"--{odd[0]} needs --kind {needed}.")
    reading |= {"kind": _one_of(kinds, _TABLES)}
    course = read_as_course(files[0], **reading) if len(files) == 2 else None
    practice = estimation.get("practice") if kind == "classes" else False
    answers = load_responses(files[-1], columns, chosen, course, practice)
    if course and kind == "classes":
        estimation |= fitting_options(course)
    elif course:
        estimation |= _constraints(estimation, course.structure)
    elif kind != "classes":
        raise click.UsageError(f"--kind {kind} needs a STRUCTURE.")
    in_parallel = partial(spread, workers=workers)
    estimation |= {"seed": seed, "map": partial(in_parallel, compiled=kind == "classes")}
    result = fit(course.structure if course else None, answers, kind, **estimation)
    if output:
        write_model(result.model, output, course)
        note(f"Saved the model to {output}.")
    if isinstance(result, ClassicalFit):
        if residuals:
            result.write_residuals(residuals)
        print_result(result.summarize(seed=seed, map=in_parallel, **testing), as_json)
    else:
        print_result(result, as_json)


def _one_of(kinds: tuple[str, ...], choices: tuple[str, ...]) -> Any:
    chosen = [choice for choice in choices if choice in kinds]
    if len(chosen) > 1:
        raise click.UsageError(f"--kind cannot be both {chosen[0]} and {chosen[1]}.")
    return chosen[0] if chosen else None


def _constraints(given: dict[str, Any], structure: "Structure") -> dict[str, Any]:
    """The fixed and equal rates, as the library takes them."""
    from kst.files import clean
    from kst.tables.table import as_number

    parsed: dict[str, Any] = {}
    for name in ("careless", "guess"):
        parsed[name] = {}
        for text in sorted(given.get(name, ()), key=lambda text: "=" in text):
            item, is_for_one, number = text.rpartition("=")
            if (rate := as_number(number)) is None:
                raise click.UsageError(f"--{name} takes a rate, or ITEM=RATE, not {text!r}.")
            parsed[name] |= dict.fromkeys([clean(item)] if is_for_one else structure.items, rate)
        groups = given.get(f"equal_{name}", ())
        rows = csv.reader(groups, skipinitialspace=True)
        parsed[f"equal_{name}"] = "all" in groups or [list(map(clean, row)) for row in rows]
    return parsed
