"""What the commands on structures share: a student's state, and writing the result."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli.options import INPUT, OUTPUT, bundled
from engine.cli.output import note
from kst.errors import quoted
from kst.results import Part, Result

if TYPE_CHECKING:
    from kst.formats.course import Course
    from kst.formats.structure_files import Format
    from kst.structures.structure import State, Structure

_FORMAT: dict[str, Any] = {
    "type": click.Choice(["edges", "states", "base", "relation", "surmise-function"]),
    "help": "What to write into a table or a kstIO file.  [default: by name and content]",
}
format_option = click.option("--format", **_FORMAT)
bootstrap_option = click.option(
    "--bootstrap",
    type=click.IntRange(0, 100_000),
    metavar="N",
    help="Samples for the test of fit.  [default: 199, if chi-square fails and they are quick]",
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
    items = [
        item.strip()
        for name in known
        for item in ([name] if name in structure.domain.positions else name.split(","))
    ]
    state = structure.state_with(items)
    if added := structure.in_order(state - set(items)):
        note(f"Note: The state also holds what its items need: {quoted(added, 5)}.")
    return state


@dataclass(frozen=True)
class Together(Result):
    """Results one after another. In JSON, those with a name stand under it."""

    results: list[Result]
    named: dict[str, Result] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        merged = {key: own for result in self.results for key, own in result.to_dict().items()}
        return merged | {name: result.to_dict() for name, result in self.named.items()}

    def parts(self) -> Iterator[Part]:
        for result in (*self.results, *self.named.values()):
            yield from result.parts()


@dataclass(frozen=True)
class Written(Result):
    output: Path | None
    format: str | None

    def parts(self) -> Iterator[Part]:
        if self.output:
            yield f"Wrote {self.output}: {self.format}."


@dataclass(frozen=True)
class Destination:
    """Where a command's structure goes. A name that cannot be written is refused at once."""

    output: Path | None
    format: "Format | None"

    def __post_init__(self) -> None:
        from kst.formats.structure_files import choose_format

        if self.output:
            choose_format(self.output, self.format)

    def save(self, made: "Structure | Course", result: Result) -> Result:
        """Write the structure that a result is about, and add to the result where it went."""
        from kst.formats.structure_files import write_structure

        if self.output is None:
            note("Note: Nothing was written. Name a file with --output to keep the result.")
        written = write_structure(made, self.output, self.format) if self.output else None
        return Together([result, Written(self.output, written)])


destination_options = bundled(
    "destination",
    Destination,
    output={
        "short": ["-o"],
        "type": OUTPUT,
        "help": "The file to write: .toml, .csv, .xlsx, .graphml, .json, .srbt, .kst or .txt.",
    },
    format=_FORMAT,
)
