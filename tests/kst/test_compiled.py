import os
import shutil
import subprocess
import sys
from pathlib import Path

import kst

INNER = "from kst.compiled import compiled\nfrom kst.constants import STEP\n\n@compiled\n"
INNER += "def inner():\n    return {} + STEP\n"
OUTER = "from kst import inner_kernels\nfrom kst.compiled import compiled\n\n@compiled\n"
OUTER += "def outer():\n    return inner_kernels.inner()\n"
PROGRAM = "from kst.outer_kernels import outer; print(outer(), len(outer.stats.cache_hits))"


def test_machine_code_is_kept_until_any_source_that_went_into_it_changes(tmp_path):
    (package := tmp_path / "kst").mkdir()
    shutil.copy(Path(kst.__file__).with_name("compiled.py"), package)
    (package / "__init__.py").touch()
    (package / "outer_kernels.py").write_text(OUTER)

    def run(inner, step):
        (package / "inner_kernels.py").write_text(INNER.format(inner))
        (package / "constants.py").write_text(f"STEP = {step}\n")
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [run(10, 1), run(10, 1)] == [["11", "0"], ["11", "1"]]
    assert [run(20, 1), run(20, 2)] == [["21", "0"], ["22", "0"]]
