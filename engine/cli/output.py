"""Results go to standard output, as tables or strict JSON. All else goes to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from engine.cli.flags import with_flags
from kst.plain import plain, shown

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


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> None:
    """Numbers are rounded and set to the right. Give no header for a list of facts."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    listed = [[plain(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_header=bool(header), show_edge=False, pad_edge=False)
    for index, name in enumerate(header or ["", ""]):
        is_text = not header or any(isinstance(row[index], str | list) for row in listed)
        table.add_column(_printable(name), justify="left" if is_text else "right", overflow="fold")
    for row in listed:
        table.add_row(*(_printable(shown(cell)) for cell in row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    if title:
        console.print(f"\n{_printable(title)}", style="bold")
    console.print(table)


def print_facts(facts: Mapping[str, Any], title: str = "") -> None:
    print_table([], list(facts.items()), title)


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
