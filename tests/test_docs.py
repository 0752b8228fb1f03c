"""The docs' examples run, their links lead somewhere, and no command or export is left out."""

import io
import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path

import click
import pytest

import engine
import items
import kst
from engine.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ kst (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def assert_is_part_of(shown, printed):
    """A page may show only some lines of the output, in their order, and "..." for others."""
    lines = (line.split() for line in printed.splitlines())
    for line in shown.splitlines():
        assert line.strip() in ("", "...") or line.split() in lines, f"{line!r} in\n{printed}"


@pytest.mark.filterwarnings("ignore::kst.KstWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli):
    text, names = page.read_text(encoding="utf-8"), {}
    for language, title, code in BLOCK.findall(text):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            with redirect_stdout(output := io.StringIO()):
                exec(compile(code, page.name, "exec"), names)  # noqa: S102
        elif language == "output":  # of the Python above
            assert_is_part_of(code, output.getvalue())
        elif language == "console":
            for line, shown in COMMAND.findall(code.replace("\\\n", "")):
                printed = cli(*shlex.split(line, comments=True)).stdout
                assert_is_part_of(shown, printed)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", text)):
        assert (page.parent / target).exists()
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")


def test_the_reference_has_every_command_and_export():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    commands = [f"`kst {name}" for name in main.list_commands(click.Context(main))]
    exports = [
        f"`{package.__name__}.{name}"
        for package in (kst, engine, items)
        for name in package.__all__
    ]
    assert [name for name in commands + exports if name not in reference] == []
    assert all(
        getattr(package, name) is not None
        for package in (kst, engine, items)
        for name in package.__all__
    )
