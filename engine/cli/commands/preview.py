import json
from contextlib import suppress
from pathlib import Path

import click

from engine.cli import options
from engine.cli.output import say
from engine.cli.publishing import require_server


@click.command()
@click.argument("course", type=options.STRUCTURE)
@options.port_option(8001)
@options.json_option
def command(course: Path, port: int, as_json: bool) -> None:
    """See a course's questions in a browser, and try answers.

    The pages show each topic's instances, answers, explanations and problems. They read COURSE
    again on every reload, can be opened only on this computer, and log nothing.

    \b
    Example:
      kst preview elementary-math
    """
    require_server()
    from engine.server import running
    from engine.server.preview import serve_preview

    with running.bound("127.0.0.1", port) as listener, suppress(KeyboardInterrupt):
        listener.listen()
        url = running.address_of(listener)
        words = f"The preview is at {url}. Press Ctrl+C to stop."
        say(json.dumps({"url": url, "port": listener.getsockname()[1]}) if as_json else words)
        serve_preview(course, listener)
