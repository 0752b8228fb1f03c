"""The library's messages name its arguments. On the command line, those are options."""

import re

import click

_ARGUMENT = re.compile(r"`([a-z_]+)=([^`]*)`")
_SINGULAR = {"runs": "run"}  # an option that may be repeated


def with_flags(message: str) -> str:
    """Rewrite each `name=` or `name=value` as the running command's option.

    >>> with_flags('Give `dont_know=`, `kind="base"`, `by_position=True` or `practice=False`.')
    'Give --dont-know, --kind base, --by-position or --no-practice.'
    """
    context = click.get_current_context(silent=True)
    flags = {p.name: max(p.opts, key=len) for p in context.command.params} if context else {}

    def flag(match: re.Match[str]) -> str:
        name, value = match.groups()
        option = flags.get(name, "--" + _SINGULAR.get(name, name).replace("_", "-"))
        if value == "False":
            return f"--no-{option[2:]}"
        word = re.sub(r"""^(["'])([\w.-]+)\1$""", r"\2", value)
        return option if value in ("", "True") else f"{option} {word}"

    return _ARGUMENT.sub(flag, message)
