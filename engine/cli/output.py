"""Results go to standard output, as tables or strict JSON. All else goes to standard error."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from engine.cli.flags import with_flags
from kst.plain import plain

if TYPE_CHECKING:
    from engine.workers import Progress
    from kst.results import Result


def _printable(text: str) -> str:
    """A control character in a name could otherwise drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def say(text: str = "") -> None:
    click.echo(_printable(text))


def note(text: str) -> None:
    print(_printable(text), file=sys.stderr, flush=True)  # a progress bar keeps this above it


def print_json(result: Any) -> None:
    click.echo(json.dumps(plain(result), indent=2, allow_nan=False))


def print_result(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        say(with_flags(str(result)))


@contextmanager
def progress_bar(what: str) -> Iterator["Progress"]:
    from rich import progress
    from rich.console import Console

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
