"""The `kst` command: finds the subcommands, and turns errors and warnings into messages."""

import atexit
import gc
import logging
import pkgutil
import sys
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from engine.cli import commands
from engine.cli.flags import with_flags
from engine.cli.options import OUTPUT, TABLE, check_output
from engine.cli.output import note
from kst.errors import KstError, KstWarning


class _Mistake(click.ClickException):
    exit_code = 2


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(with_flags(record.getMessage()))


_NOTES = _Notes()
_NEW_OBJECTS_A_COLLECTION = 50_000


@cache
def _checking_outputs(command: click.Command) -> click.Command:
    """No command starts work whose result would have no folder, or replace one of its files."""
    for subcommand in getattr(command, "commands", {}).values():
        _checking_outputs(subcommand)
    callback = command.callback

    def checked(**given: Any) -> Any:
        paths = [
            (parameter.type in (OUTPUT, TABLE), path)
            for parameter in command.params
            for value in [given.get(parameter.name or "")]
            for path in (value if isinstance(value, tuple) else [value])
            if isinstance(path, Path)
        ]
        for index, (is_output, path) in enumerate(paths):
            if is_output:
                check_output(path, *(other for _, other in paths[:index] + paths[index + 1 :]))
        try:
            return callback and callback(**given)
        except KstError as error:
            raise _Mistake(with_flags(str(error))) from None

    command.callback = checked
    return command


# For the help. A command that is not listed here stands under the last heading.
_JOBS = {
    "Start here": "demo",
    "Make and check a structure": "validate build learn repair draw convert",
    "Teach and assess students": "serve assess preview backup",
    "Bring answers in and out": "import export",
    "Fit a model and see how far to trust it": "fit evaluate simulate analyze",
    "Measure learning": "gain critical estimators",
    "Other commands": "",
}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        width = max(map(len, left))
        for job, names in _JOBS.items():
            own = [(name, left.pop(name, None)) for name in names.split() or list(left)]
            rows = [(name.ljust(width), c.get_short_help_str(200)) for name, c in own if c]
            if rows:
                with formatter.section(job):
                    formatter.write_dl(rows)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                found: click.Command = import_module(f"{commands.__name__}.{module.name}").command
                return _checking_outputs(found)
        return None

    def invoke(self, ctx: click.Context) -> Any:
        # Numba and pandas load very many lasting objects. Searching them for cycles again and
        # again, and once more at the end, would take a quarter of a short command's time.
        gc.set_threshold(_NEW_OBJECTS_A_COLLECTION)
        atexit.register(gc.freeze)
        logging.getLogger("kst").setLevel(logging.INFO)
        logging.getLogger("kst").addHandler(_NOTES)
        with warnings.catch_warnings():
            warnings.simplefilter("default", KstWarning)
            warnings.showwarning = lambda message, *_, **__: note(with_flags(f"Note: {message}"))
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise
            except (KstError, OSError) as error:
                raise _Mistake(str(error)) from None
            except MemoryError:
                raise _Mistake("There is not enough memory for this input.") from None
            except KeyboardInterrupt:
                note("Interrupted. What was saved so far is whole.")
                sys.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kst-engine")
def main() -> None:
    """Adaptive assessment in knowledge spaces. Start with `kst demo`."""
