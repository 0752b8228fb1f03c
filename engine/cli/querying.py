"""Running QUERY from the command line: who answers, and the dialogue with a person."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from engine.cli import options
from engine.cli.inputs import load_responses
from engine.cli.output import note

if TYPE_CHECKING:
    from kst.building.data_oracle import DataOracle
    from kst.building.query import QueryResult

_Found = TypeVar("_Found", bound="QueryResult")

_KEYS = "y, n (also if unsure), u to undo, q to stop for now"


@dataclass(frozen=True)
class Querying:
    responses: Path | None
    truth: Path | None
    answers: Path | None
    max_failed: int
    threshold: float
    min_people: int

    def __post_init__(self) -> None:
        if sum(map(bool, (self.responses, self.truth, self.answers))) > 1:
            raise click.UsageError("Give only one of --responses, --truth and --answers.")

    def data_oracle(self, columns: dict[str, Any]) -> "DataOracle | None":
        from kst.building.data_oracle import DataOracle

        if not self.responses:
            return None
        return DataOracle(load_responses(self.responses, columns), self.threshold, self.min_people)

    def run(
        self,
        ask: Callable[..., _Found],
        data: "DataOracle | None",
        output: Path | None,
        reading: dict[str, Any],
    ) -> _Found:
        """`ask` is `query` or `place_item`, given all that comes before the oracle."""
        from kst.building.query import structure_oracle
        from kst.formats.structure_files import read_structure

        most = self.max_failed or None
        if (
            oracle := structure_oracle(read_structure(self.truth, **reading))
            if self.truth
            else data
        ):
            return ask(oracle, most)
        if output is None:
            raise click.UsageError("Name the file for the result with --output.")
        path = self.answers or output.with_suffix(".answers.json")
        options.check_output(path, output)
        person = _Person(path)
        while True:
            person.has_undone = False
            result = ask(person, most, list(person.replies))
            if not person.has_undone:
                break
        if not result.finished:
            note(f"\nStopped. The answers are in {path}; the same command goes on from here.")
        return result


# Gives `querying`.
query_options = options.bundled(
    "querying",
    Querying,
    responses={"type": options.INPUT, "help": "Take the answers from this response data."},
    truth={"type": options.STRUCTURE, "help": "Take the answers from this structure."},
    answers={
        "type": options.OUTPUT,
        "help": "Where a person's answers are kept.  [default: beside the output]",
    },
    max_failed={
        "type": click.IntRange(0),
        "metavar": "N",
        "default": 2,
        "help": "The most failed items in a question; 0 is no limit.",
    },
    threshold={
        "type": float,
        "default": 0.2,
        "help": "With data, the largest share of those failing who may still solve the item.",
    },
    min_people={
        "type": int,
        "default": 20,
        "help": "With data, the fewest people that a yes rests on.",
    },
)


class _Person:
    """An oracle at the terminal. Each answer is saved before the next question."""

    def __init__(self, path: Path) -> None:
        from kst.formats.query_files import read_replies

        self._path = path
        self.replies = read_replies(path) if path.exists() else []
        self.has_undone = False
        if self.replies:
            note(f"Going on from the {len(self.replies):,} answers in {path}.")

    def __call__(self, failed: tuple[str, ...], item: str) -> bool | None:
        from kst.building.query import Reply
        from kst.formats.query_files import write_replies

        names = " and ".join(map(repr, failed))
        note(f"\n{len(self.replies) + 1}. A student has not mastered {names}.")
        note(f"   Is it practically certain that they have not mastered {item!r} either?")
        if (key := self._key()) == "q":
            return None
        self.has_undone = key == "u"
        if self.has_undone:
            del self.replies[-1:]
        else:
            self.replies.append(Reply(failed, item, key == "y"))
        write_replies(self.replies, self._path)
        return None if self.has_undone else key == "y"

    def _key(self) -> str:
        while True:
            try:
                word: str = click.prompt(f"   {_KEYS}", err=True).strip().lower()
            except click.Abort:  # Ctrl-C, or the end of the input
                return "q"
            if word in ("y", "yes", "n", "no", "u", "undo", "q", "quit"):
                return word[0]
