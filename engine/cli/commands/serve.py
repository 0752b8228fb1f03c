import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from engine.cli import options
from engine.cli.output import note, say
from engine.cli.publishing import open_classrooms, removed_option, require_server

if TYPE_CHECKING:
    from engine.practice.walk import WalkRule


def _address(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    with suppress(ValueError):
        parts = urlsplit(url or "")
        if not url or (parts.scheme in ("http", "https") and parts.netloc and parts.path in "/"):
            return url and f"{parts.scheme}://{parts.netloc}"
    raise click.BadParameter("Give just the scheme and host, as in https://math.example.org.")


@click.command()
@click.argument("courses", metavar="COURSE...", type=options.STRUCTURE, nargs=-1, required=True)
@click.option(
    "--db", type=options.OUTPUT, default="classroom.db", show_default=True, help="The log."
)
@options.port_option(8000)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other computers in."
)
@click.option("--url", callback=_address, help="The address for students' links, behind a proxy.")
@click.option(
    "--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Processes to use."
)
@click.option("--new-secret", is_flag=True, help="Replace the teacher's secret, if it was lost.")
@click.option(
    "--refit/--no-refit",
    default=True,
    show_default=True,
    help="Fit the model anew as answers come in, and adopt it when it predicts better.",
)
@removed_option
@options.assessment_options
@options.walk_options
@options.structure_options
@options.json_option
def command(
    courses: tuple[Path, ...],
    db: Path,
    port: int,
    host: str,
    url: str | None,
    workers: int,
    new_secret: bool,
    refit: bool,
    removed: tuple[str, ...],
    settings: dict[str, Any],
    walk_rule: "WalkRule",
    reading: dict[str, Any],
    as_json: bool,
) -> None:
    """Assess and teach students in a browser, or through a JSON API.

    COURSE is a course file or a bundled course (elementary-math, algebra). A structure or a model
    without questions is served through the API alone. Give several, and each class takes one. The
    teacher's secret is shown once, at the first start; it also invites other teachers.

    \b
    Example:
      kst serve elementary-math --db classroom.db --port 8000
    """
    require_server()
    from engine.log import access
    from engine.log.store import Log
    from engine.server import running
    from engine.server.site import EVERYWHERE, LOOPBACK, Site
    from kst.formats.structure_files import read_as_course

    read = [read_as_course(course, **reading) for course in courses]
    with running.bound(host, port) as listener, Log(db, create=True) as log:
        rooms = open_classrooms(log, read, settings, walk_rule, removed)
        running.warm_up(rooms)
        listener.listen(running.BACKLOG)
        secret = access.new_secret(log) if new_secret or not access.has_secret(log) else None
        address = url or running.address_of(listener)
        if as_json:
            say(json.dumps({"url": address, "port": listener.getsockname()[1], "secret": secret}))
        else:
            _announce(" and ".join(room.course.title for room in rooms), address, secret)
        for title in (room.course.title for room in rooms if not room.course.with_questions):
            note(f"{title} has no questions, so students are assessed through the API alone.")
        if host not in LOOPBACK and not address.startswith("https:"):
            note("Traffic is not encrypted. Beyond a network that you trust, use an HTTPS proxy.")
        with suppress(KeyboardInterrupt):
            site = Site(*rooms, url=url, is_everywhere=host in EVERYWHERE, refits=refit)
            running.serve(site, listener, workers)


def _announce(title: str, address: str, secret: str | None) -> None:
    say(f"Serving {title}. Press Ctrl+C to stop.\n")
    say(f"  Teacher's page    {address}/teacher")
    say(f"  API reference     {address}/docs")
    if secret:
        say(f"  Teacher's secret  {secret}\n\nKeep the secret safe: it is shown only this once.")
    else:
        say("\nIf the teacher's secret is lost, start again with --new-secret.")
