import pytest

import kst


@pytest.fixture
def read(tmp_path):
    """Read a table whose rows are parted by bars."""

    def read(text, **options):
        (tmp_path / "answers.csv").write_text(text.replace("|", "\n"), encoding="utf-8")
        return kst.read_responses(tmp_path / "answers.csv", **options)

    return read
