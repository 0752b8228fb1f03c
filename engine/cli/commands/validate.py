import sys
from pathlib import Path
from typing import Any

import click

from engine.cli import options
from engine.cli.agreement import agreement_options, print_agreement
from engine.cli.inputs import load_responses
from engine.cli.output import print_json
from engine.cli.structures import state_of, state_options
from kst.plain import plain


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
@agreement_options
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
    agreement: dict[str, Any],
    columns: dict[str, Any],
    chosen: dict[str, Any],
    seed: int,
    workers: int | str | None,
    as_json: bool,
) -> None:
    """Judge a structure by the axioms, with a witness for each failure.

    STRUCTURE is a structure, course or model file, or elementary-math for the bundled course.
    With RESPONSES, a table or a log, it is also judged by how well it agrees with them.

    \b
    Examples:
      kst validate course.csv --strict
      kst validate states.csv --show base --state add
      kst validate states.csv answers.csv --rival other.csv
    """
    from engine.cli import diagnosis
    from kst.formats.structure_files import read_as_course

    if rival and not responses:
        raise click.UsageError("Rivals are compared on data. Give RESPONSES too.")
    course = read_as_course(structure, **reading)
    result = diagnosis.diagnosis_as_dict(course.structure)
    for part in show:
        result |= diagnosis.part_as_dict(course.structure, part, paths)
    if known is not None:
        state = state_of(course.structure, known)
        result |= diagnosis.state_as_dict(course.structure, state, distance)
    if responses:
        from engine.judging import judge

        rivals = {str(path): read_as_course(path, **reading).structure for path in rival}
        data = load_responses(responses, columns, chosen, course)
        structures = {str(structure): course.structure} | rivals
        result["agreement"] = judge(structures, data, seed, workers, **agreement)
    if questions and any(topic.get("question") for topic in course.topics.values()):
        from items.check import check_course

        result["questions"] = plain(check_course(course))
    if as_json:
        print_json(result)
    else:
        diagnosis.print_diagnosis(result)
        if "questions" in result:
            diagnosis.print_question_check(result["questions"])
        if responses:
            print_agreement(result["agreement"])
    if strict and (not result["learning_space"] or result.get("questions", {}).get("problems")):
        sys.exit(1)
