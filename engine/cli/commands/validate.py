import sys
from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.inputs import load_responses
from engine.cli.output import print_result
from engine.cli.structures import Together, bootstrap_option, state_of, state_options


@click.command()
@click.argument("structure", type=options.STRUCTURE)
@click.argument("responses", type=options.INPUT, required=False)
@options.structure_options
@click.option(
    "--show",
    type=click.Choice(["base", "atoms", "function", "relation", "paths", "states"]),
    multiple=True,
    help="List this too; repeatable. The atoms of each item are its surmise function.",
)
@click.option(
    "--paths",
    type=click.IntRange(1, 100_000),
    metavar="N",
    default=20,
    show_default=True,
    help="The most learning paths to show.",
)
@state_options
@click.option(
    "--distance",
    type=click.IntRange(1, 10_000),
    metavar="N",
    default=1,
    show_default=True,
    help="How many items a neighbour may differ in from --state.",
)
@click.option(
    "--strict", is_flag=True, help="Exit with 1 unless it is a learning space with sound questions."
)
@click.option("--questions/--no-questions", default=True, help="Try out a course's questions.")
@click.option(
    "--rival",
    type=options.STRUCTURE,
    multiple=True,
    help="Another structure to compare on the responses; repeatable.",
)
@click.option(
    "--suspects",
    type=click.IntRange(0),
    metavar="N",
    default=10,
    show_default=True,
    help="How many of the most contradicted prerequisites to show.",
)
@click.option(
    "--fit",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    show_default=True,
    help="Whether to fit and test a BLIM; auto does if that is quick.",
)
@bootstrap_option
@options.response_options
@options.selection_options
@options.seed_option
@options.workers_options
@options.json_option
def command(
    structure: Path,
    responses: Path | None,
    reading: dict[str, Any],
    show: tuple[str, ...],
    paths: int,
    known: list[str] | None,
    distance: int,
    strict: bool,
    questions: bool,
    rival: tuple[Path, ...],
    columns: dict[str, Any],
    chosen: dict[str, Any],
    as_json: bool,
    **comparing: Any,
) -> None:
    """Judge a structure by the axioms, with a witness for each failure.

    STRUCTURE is a structure, course or model file, or a bundled course (elementary-math, algebra).
    With RESPONSES, a table or a log, it is also judged by how well it agrees with them.

    \b
    Examples:
      kst validate course.csv --strict
      kst validate states.csv --show base --state add
      kst validate states.csv answers.csv --rival other.csv
    """
    from kst.formats.structure_files import read_as_course
    from kst.structures.details import Listings, Surroundings
    from kst.structures.diagnosis import diagnose

    if rival and not responses:
        raise click.UsageError("Rivals are compared on data. Give RESPONSES too.")
    course = read_as_course(structure, **reading)
    diagnosis, has_problems = diagnose(course.structure), False
    result = Together([diagnosis, Listings(course.structure, show, paths)])
    if known is not None:
        state = state_of(course.structure, known)
        result.results.append(Surroundings(course.structure, state, distance))
    if questions and any(topic.get("question") for topic in course.topics.values()):
        from items.check import check_course

        result.named["questions"] = check = check_course(course)
        has_problems = bool(check.problems)
    if responses:
        from engine.analysis.agreement import compare_structures

        rivals = {str(path): read_as_course(path, **reading).structure for path in rival}
        answers = load_responses(responses, columns, chosen, course)
        structures = {str(structure): course.structure} | rivals
        result.named["agreement"] = compare_structures(structures, answers, **comparing)
    print_result(result, as_json)
    if strict and (has_problems or not diagnosis.learning_space):
        sys.exit(1)
