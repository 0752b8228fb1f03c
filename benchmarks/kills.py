"""A server on loopback under SIGKILL: python -m benchmarks.kills [TIMES]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import print_rows
from items import BUNDLED_NAME
from tests.real_servers import kills

if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        times = int(sys.argv[1]) if sys.argv[1:] else 50
        found = kills(BUNDLED_NAME, Path(scratch, "log.db"), times, students=50)
    print_rows(list(found), [list(found.values())], "Answers and grades under SIGKILL")
