"""The benchmarks are too slow to run here, but what they take from the project must exist."""

import ast
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_imports(script):
    for node in ast.walk(ast.parse(script.read_text(encoding="utf-8"))):
        package = node.module.partition(".")[0] if isinstance(node, ast.ImportFrom) else None
        if package in ("kst", "engine", "items"):
            names = [alias.name for alias in node.names]
            module = __import__(node.module, fromlist=names)
            assert [name for name in names if not hasattr(module, name)] == []
