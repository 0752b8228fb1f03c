"""The course that comes with the package."""

from pathlib import Path

BUNDLED_NAME = "elementary-math"  # stands for the file on the command line
BUNDLED_COURSE = Path(__file__).parent / "courses" / "elementary_mathematics.toml"
