"""The docs' examples run, their links lead somewhere, and no command or export is left out."""

import re
import shlex
from pathlib import Path

import click
import pytest

import engine
import kst
from engine.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


@pytest.mark.filterwarnings("ignore::kst.KstWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli):
    text, names = page.read_text(encoding="utf-8"), {}
    for language, title, code in BLOCK.findall(text):
        if title:
            Path(title).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)  # noqa: S102
        elif language == "console":
            for line in re.findall(r"^\$ kst (.*)", code.replace("\\\n", ""), re.MULTILINE):
                cli(*shlex.split(line, comments=True))
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", text)):
        assert (page.parent / target).exists()
    assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text(encoding="utf-8")


def test_the_reference_has_every_command_and_export():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    commands = [f"`kst {name}" for name in main.list_commands(click.Context(main))]
    exports = [
        f"`{package.__name__}.{name}" for package in (kst, engine) for name in package.__all__
    ]
    assert [name for name in commands + exports if name not in reference] == []
    assert all(
        getattr(package, name) is not None for package in (kst, engine) for name in package.__all__
    )
