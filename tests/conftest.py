import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from engine.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("KST_SHARED", Path(__file__).parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip("The shared data is absent; set KST_SHARED to its folder.")
    return folder.resolve()


class Cli:
    """The `kst` command, run in this process."""

    def __call__(self, *arguments, input=None, exit_code=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    def json(self, *arguments):
        output = self(*arguments, "--json").stdout
        return json.loads(output, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))

    def error(self, *arguments):
        result = self(*arguments, exit_code=2)
        assert result.stdout == ""
        return result.stderr


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Cli()
