from pathlib import Path

import click

from engine.cli import options
from engine.cli.output import print_json, say


@click.command()
@click.argument("db", metavar="LOG", type=options.INPUT)
@click.argument("copy", type=click.Path(path_type=Path))
@options.json_option
def command(db: Path, copy: Path, as_json: bool) -> None:
    """Copy a log, safely even while it is being served.

    COPY is a new file, or a folder, where the copy is named for the log and the time.

    \b
    Example:
      kst backup classroom.db copy.db
    """
    from engine import backup

    file = backup(db, copy)
    if as_json:
        print_json({"file": file, "bytes": file.stat().st_size})
    else:
        say(f"The copy is in {file}.")
