"""What the commands on structures share: a student's state, and writing the result."""

from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli.options import INPUT, OUTPUT, bundled
from engine.cli.output import note, print_facts, print_json, say
from kst.errors import KstError, TooLargeError, quoted

if TYPE_CHECKING:
    from kst.formats.course import Course
    from kst.formats.structure_files import Format
    from kst.structures.structure import State, Structure

MOST_LINES = 20

format_option = click.option(
    "--format",
    type=click.Choice(["edges", "states", "base", "relation", "surmise-function"]),
    help="What to write into a table or a kstIO file.  [default: by name and content]",
)
output_option = click.option(
    "-o",
    "--output",
    type=OUTPUT,
    help="The file to write: .toml, .csv, .xlsx, .graphml, .json, .srbt, .kst or .txt.",
)


def _state_names(state: tuple[str, ...], state_file: Path | None) -> list[str] | None:
    if not state and not state_file:
        return None
    from kst.files import clean, naming, read_text

    lines = list(state)
    if state_file:
        with naming(state_file):
            lines += read_text(state_file).splitlines()
    return [name for name in map(clean, lines) if name]


# Gives `known`, for `state_of`.
state_options = bundled(
    "known",
    _state_names,
    state={
        "metavar": "ITEM",
        "multiple": True,
        "help": 'An item that a student knows, with all that it needs; repeatable. "" is none.',
    },
    state_file={"type": INPUT, "help": "A file of such items, one a line."},
)


def state_of(structure: "Structure", known: list[str]) -> "State":
    """The state that some items amount to. `a,b` is two items unless it is the name of one."""
    from kst.bits import union

    items = [
        item.strip()
        for name in known
        for item in ([name] if name in structure.domain.positions else name.split(","))
    ]
    notions = structure.notion_of[list(map(structure.domain.position, items))]
    state = structure.named(union(structure.family.necessary[q] for q in notions))
    if added := structure.in_order(state - set(items)):
        note(f"Note: The state also holds what its items need: {quoted(added, 5)}.")
    if state not in structure:
        raise KstError(
            f"{{{quoted(structure.in_order(state))}}} is not a state of this structure. Where an "
            "item has alternative prerequisites, name those of one alternative too."
        )
    return state


def state_count(structure: "Structure") -> str | None:
    """As text, since JSON readers round large numbers. None where it is out of reach."""
    try:
        return str(structure.count_states())
    except TooLargeError:
        return None


def count_text(count: str | None) -> str:
    if count is None:
        return "out of reach"
    return f"{int(count):,}" if len(count) < 16 else f"about {Decimal(count):.2e}"


def label(key: str) -> str:
    """A JSON key as a heading."""
    return key.replace("_", " ").capitalize()


def braced(items: list[str]) -> str:
    return "{" + quoted(items, len(items)) + "}"


def section(title: str, lines: list[str], most: int | None = None) -> None:
    if lines:
        say(f"\n{title}")
        say("\n".join(f"  {line}" for line in lines[:most]))
    if most and len(lines) > most:
        say(f"  and {len(lines) - most:,} more, which --json lists")


def check_structure_output(output: Path | None, format: "Format | None") -> None:
    """Refuse a name that the format cannot have, before any work is done."""
    from kst.formats.structure_files import choose_format

    if output:
        choose_format(output, format)


def save(
    result: "Structure | Course", output: Path | None, format: "Format | None"
) -> dict[str, Any]:
    from kst.formats.structure_files import write_structure

    if output is None:
        note("Note: Nothing was written. Name a file with --output to keep the result.")
        return {"output": None, "format": None}
    return {"output": output, "format": write_structure(result, output, format)}


def summary(structure: "Structure") -> dict[str, Any]:
    return {
        "items": len(structure.items),
        "states": state_count(structure),
        "learning_space": structure.is_learning_space,
    }


def print_summary(result: dict[str, Any], as_json: bool) -> None:
    """People are shown the single facts; lists are for JSON."""
    if as_json:
        print_json(result)
        return
    facts = result | {"states": count_text(result["states"])}
    print_facts(
        {
            label(name): value
            for name, value in facts.items()
            if value is not None and not isinstance(value, list | dict)
        }
    )
